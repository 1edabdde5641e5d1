"""The console's pages, and signing in."""

from pathlib import Path

from fastapi import APIRouter, Request
from fastapi.responses import FileResponse, PlainTextResponse, RedirectResponse, Response

from hotfire.web.backend import TheBackend
from hotfire.web.identity import cookie_name, matches, session_of

STATIC = Path(__file__).parent / "static"
_IS_BUILT = (STATIC / "index.html").exists()

router = APIRouter(include_in_schema=False)


def _page(name: str, status: int = 200) -> Response:
    if _IS_BUILT:
        return FileResponse(STATIC / name, status)  # read in a thread, so a slow disk holds up no abort
    advice = "In console/, run `npm ci && npm run build`, and start the server again."
    return PlainTextResponse(f"The console is not built. {advice}", 503)


def sign_in_page(status: int) -> Response:
    return _page("signin.html", status)


@router.get("/")
async def console() -> Response:
    return _page("index.html")


@router.get("/signin")
async def sign_in(request: Request, backend: TheBackend, token: str | None = None) -> Response:
    if token is None:
        return sign_in_page(200)
    if not matches(token.strip(), backend.launch.token):
        return sign_in_page(401)
    response = RedirectResponse("/", 303)
    session = session_of(backend.launch.token)
    response.set_cookie(cookie_name(request), session, httponly=True, samesite="strict")
    return response

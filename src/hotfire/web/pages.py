"""The console's pages, and signing in."""

import re
from dataclasses import dataclass
from pathlib import Path

from fastapi import APIRouter, BackgroundTasks, Request
from fastapi.responses import FileResponse, PlainTextResponse, RedirectResponse, Response

from hotfire.web.identity import cookie_name, matches, session_of

STATIC = Path(__file__).parent / "static"
_IS_BUILT = (STATIC / "index.html").exists()
PAGES = (
    *("schematic", "plots", "channels", "environmental", "boards", "checkout", "controller", "cameras"),
    *("calibration", "profile", "broadcast", "account", "pages"),
)
_OWN_PAGE = re.compile(rf"/({'|'.join(PAGES)}|runs)([/?][!-~]*)?")  # where signing in may lead, besides "/"

router = APIRouter()


@dataclass(frozen=True)
class Site:
    """What differs between the server of a live stand and the viewer alone."""

    token: str | None  # None on a public viewer, where nobody signs in
    page: str  # the file that every page starts from


@dataclass(slots=True)
class Session:
    signed_in: bool  # false only on a public viewer


def _page(name: str, status: int = 200) -> Response:
    if _IS_BUILT:
        return FileResponse(STATIC / name, status)  # read in a thread, so a slow disk holds up no abort
    advice = "In console/, run `npm ci && npm run build`, and start the server again."
    return PlainTextResponse(f"The console is not built. {advice}", 503)


def sign_in_page(status: int) -> Response:
    return _page("signin.html", status)


@router.get("/", include_in_schema=False)
async def console(request: Request) -> Response:
    return _page(request.app.state.site.page)


for _name in PAGES:
    router.add_api_route(f"/{_name}", console, include_in_schema=False)


@router.get("/runs", include_in_schema=False)
@router.get("/runs/{rest:path}", include_in_schema=False)
async def viewer(request: Request, afterwards: BackgroundTasks) -> Response:
    afterwards.add_task(request.app.state.viewer.queries.warm_up)  # while the browser loads the scripts
    return _page(request.app.state.site.page)


@router.get("/signin", include_in_schema=False)
async def sign_in(request: Request, token: str | None = None, page: str = "/") -> Response:
    site: Site = request.app.state.site
    if site.token is None:
        return RedirectResponse("/", 303)
    if token is None:
        return sign_in_page(200)
    if not matches(token.strip(), site.token):
        return sign_in_page(401)
    response = RedirectResponse(page if _OWN_PAGE.fullmatch(page) else "/", 303)
    response.set_cookie(cookie_name(request), session_of(site.token), httponly=True, samesite="strict")
    return response


@router.get("/api/session")
async def session(request: Request) -> Session:
    return Session(hasattr(request.state, "sender"))

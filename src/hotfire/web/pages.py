"""The console's pages."""

import re
from pathlib import Path

from fastapi import APIRouter, BackgroundTasks, Request
from fastapi.responses import FileResponse, PlainTextResponse, Response

STATIC = Path(__file__).parent / "static"
_IS_BUILT = (STATIC / "index.html").exists()
PAGES = (
    *("schematic", "plots", "channels", "environmental", "boards", "checkout", "controller", "cameras"),
    *("calibration", "profile", "broadcast", "account", "pages"),
)
_OWN_PAGE = re.compile(rf"/({'|'.join(PAGES)}|runs)([/?][!-~]*)?")

router = APIRouter()


def _page(name: str, status: int = 200) -> Response:
    if _IS_BUILT:
        return FileResponse(STATIC / name, status)  # read in a thread, so a slow disk holds up no abort
    advice = "In console/, run `npm ci && npm run build`, and start the server again."
    return PlainTextResponse(f"The console is not built. {advice}", 503)


def own_page(path: str) -> str:
    """Where signing in may lead."""
    return path if _OWN_PAGE.fullmatch(path) else "/"


def sign_in_page(status: int) -> Response:
    return _page("signin.html", status)


@router.get("/", include_in_schema=False)
async def console(request: Request) -> Response:
    return _page(request.app.state.first_page)


for _name in PAGES:
    router.add_api_route(f"/{_name}", console, include_in_schema=False)


@router.get("/runs", include_in_schema=False)
@router.get("/runs/{rest:path}", include_in_schema=False)
async def viewer(request: Request, afterwards: BackgroundTasks) -> Response:
    afterwards.add_task(request.app.state.viewer.queries.warm_up)  # while the browser loads the scripts
    return _page(request.app.state.first_page)

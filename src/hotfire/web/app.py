"""The HTTP and WebSocket API, put together."""

from importlib.metadata import version

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from hotfire.web import commands, live, pages, queries, simulation
from hotfire.web.access import Gate
from hotfire.web.backend import Backend

MAX_BODY_BYTES = 16 * 1024


async def _explain_invalid(_: Request, error: RequestValidationError) -> JSONResponse:
    """FastAPI's own reply quotes the input, and fails where that is NaN or not Unicode."""
    problems = [{key: problem[key] for key in ("loc", "msg", "type")} for problem in error.errors()]
    return JSONResponse({"detail": problems}, 422)


def create_api(simulated: bool) -> FastAPI:
    """The routes alone, which is enough to describe them."""
    api = FastAPI(
        title="hotfire",
        version=version("hotfire"),
        docs_url=None,
        redoc_url=None,
        max_body_size=MAX_BODY_BYTES,
        exception_handlers={RequestValidationError: _explain_invalid},
    )
    for module in (commands, queries, live, pages):
        api.include_router(module.router)
    if simulated:
        api.include_router(simulation.router)
    return api


def create_app(backend: Backend) -> FastAPI:
    app = create_api(backend.launch.simulated)
    app.state.backend = backend
    app.state.site = pages.Site(backend.launch.token, "index.html")
    app.mount("/assets", StaticFiles(directory=pages.STATIC / "assets", check_dir=False))
    app.add_middleware(Gate, token=backend.launch.token)
    return app

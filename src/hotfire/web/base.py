"""What the server of a live stand and the viewer alone have in common."""

import asyncio
import time
from importlib.metadata import version

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.middleware.body_limit import MAX_BODY_SIZE_SCOPE_KEY, RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.protocols.http.h11_impl import H11Protocol

from hotfire.web import pages, signin, statuses
from hotfire.web.access import Gate
from hotfire.web.certificate import Certificate
from hotfire.web.identity import People
from hotfire.web.viewer import campaign_routes, routes, video
from hotfire.web.viewer.jobs import JobError

MAX_BODY_BYTES = 16 * 1024
MAX_PROBLEMS = 20  # that are listed of one request
MAX_MESSAGE_BYTES = 1024  # to a WebSocket
MAX_CONNECTIONS = 128  # besides the WebSockets


async def _explain_invalid(_: Request, error: RequestValidationError) -> JSONResponse:
    """FastAPI's own reply quotes the input, and fails where that is NaN or not Unicode."""
    problems = [
        {key: problem[key] for key in ("loc", "msg", "type")} for problem in error.errors()[:MAX_PROBLEMS]
    ]
    return JSONResponse({"detail": problems}, 422)


async def _explain_job(_: Request, error: JobError) -> JSONResponse:
    return JSONResponse({"detail": str(error)}, error.status)


def _stating_the_limit(app: ASGIApp) -> ASGIApp:
    """Starlette's own 413 says only "Content Too Large"."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        is_replaced = False

        async def pass_on(message: Message) -> None:
            nonlocal is_replaced
            if message.get("status") == 413:
                is_replaced = True
                detail = f"the request is over its limit of {scope[MAX_BODY_SIZE_SCOPE_KEY] // 1024} KiB"
                await JSONResponse({"detail": detail}, 413)(scope, receive, send)
            elif not is_replaced:
                await send(message)

        await app(scope, receive, pass_on)

    return serve


def new_api() -> FastAPI:
    """The pages and the viewer's routes."""
    api = FastAPI(
        title="hotfire",
        version=version("hotfire"),
        docs_url=None,
        redoc_url=None,
        responses=statuses.OF_ANY_ROUTE,
        exception_handlers={RequestValidationError: _explain_invalid, JobError: _explain_job},
    )
    api.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BODY_BYTES)
    api.add_middleware(_stating_the_limit)
    api.include_router(pages.router)
    api.include_router(signin.router)
    for module in (routes, video, campaign_routes):
        api.include_router(module.router, responses=statuses.OF_A_WORKER)
    api.state.filler = campaign_routes.Filler()
    api.mount("/assets", StaticFiles(directory=pages.STATIC / "assets", check_dir=False))
    return api


def guard(app: FastAPI, people: People, tls: tuple[str, str] | None) -> None:
    app.state.people = people
    app.add_middleware(Gate, people=people, certified=Certificate.read(tls[0]).names if tls else ())


class _Connection(H11Protocol):
    """The oldest gives way at the limit. Refusing the newest, as uvicorn would, could refuse an abort."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self.opened_s = time.monotonic()
        super().connection_made(transport)
        others = [c for c in self.connections if isinstance(c, _Connection) and not c.transport.is_closing()]
        if len(others) > MAX_CONNECTIONS:
            min(others, key=lambda connection: connection.opened_s).transport.abort()


def server_config(app: FastAPI, tls: tuple[str, str] | None) -> uvicorn.Config:
    certificate, key = tls or (None, None)
    return uvicorn.Config(
        app,
        ssl_certfile=certificate,
        ssl_keyfile=key,
        http=_Connection,
        lifespan="off",
        log_level="error",
        access_log=False,  # it would hold the sign-in link
        proxy_headers=False,
        server_header=False,
        ws_max_size=MAX_MESSAGE_BYTES,
        timeout_graceful_shutdown=1,
    )

"""The viewer without a stand."""

import socket
from pathlib import Path

import uvicorn
from fastapi import FastAPI

from hotfire.web.access import PublicGate
from hotfire.web.base import guard, new_api, server_config
from hotfire.web.identity import People
from hotfire.web.viewer.service import Viewer


def create_app(data: Path, token: str | None, tls: tuple[str, str] | None) -> FastAPI:
    """With no token it is public."""
    app = new_api()
    app.state.first_page = "viewer.html"
    app.state.viewer = Viewer(data, on_a_stand=False)
    if token is None:
        app.state.people = None
        app.add_middleware(PublicGate)
    else:
        guard(app, People(data, token), tls)
    return app


def serve(data: Path, token: str | None, tls: tuple[str, str] | None, listener: socket.socket) -> None:
    # Otherwise a small answer's body waits 40 ms for the acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    app = create_app(data, token, tls)
    app.state.viewer.queries.warm_up()
    uvicorn.Server(server_config(app, tls)).run([listener])

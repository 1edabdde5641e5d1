"""The viewer without a stand."""

import socket

import uvicorn
from fastapi import FastAPI

from hotfire.runs.location import AnyPath
from hotfire.web.access import PublicGate
from hotfire.web.base import guard, new_api, server_config
from hotfire.web.identity import People
from hotfire.web.viewer.service import Viewer


def create_app(data: AnyPath, people: People | None, tls: tuple[str, str] | None) -> FastAPI:
    """With no people it is public."""
    app = new_api()
    app.state.first_page = "viewer.html"
    app.state.viewer = Viewer(data, on_a_stand=False)
    if people is None:
        app.state.people = None
        app.add_middleware(PublicGate)
    else:
        guard(app, people, tls)
    return app


def serve(data: AnyPath, people: People | None, tls: tuple[str, str] | None, listener: socket.socket) -> None:
    # Otherwise a small answer's body waits 40 ms for the acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    app = create_app(data, people, tls)
    app.state.viewer.queries.warm_up()
    uvicorn.Server(server_config(app, tls)).run([listener])

"""A live stand's HTTP and WebSocket API, put together."""

from pathlib import Path

from fastapi import FastAPI

from hotfire.web import (
    attendance,
    boards,
    calibration,
    cameras,
    checkout,
    commands,
    controller,
    crew,
    editor,
    firmware,
    live,
    plots,
    queries,
    schematic,
    simulation,
    statuses,
)
from hotfire.web.backend import Backend
from hotfire.web.base import guard, new_api
from hotfire.web.identity import People
from hotfire.web.viewer.service import Viewer


def create_api(simulated: bool) -> FastAPI:
    """The routes alone, which is enough to describe them."""
    api = new_api()
    for module in (
        commands,
        queries,
        live,
        calibration,
        crew,
        attendance,
        editor,
        plots,
        schematic,
        boards,
        firmware,
        controller,
        cameras,
    ):
        api.include_router(module.router)
    api.include_router(checkout.router, responses=statuses.NOT_FOUND)
    if simulated:
        api.include_router(simulation.router)
    return api


def create_app(backend: Backend, people: People, tls: tuple[str, str] | None) -> FastAPI:
    app = create_api(backend.launch.simulated)
    app.state.backend = backend
    app.state.first_page = "index.html"
    app.state.viewer = Viewer(Path(backend.launch.run).parents[1], on_a_stand=True)
    guard(app, people, tls)
    return app

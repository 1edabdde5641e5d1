"""A live stand's HTTP and WebSocket API, put together."""

from pathlib import Path

from fastapi import FastAPI

from hotfire.web import (
    calibration,
    cameras,
    checkout,
    commands,
    controller,
    crew,
    editor,
    live,
    pages,
    plots,
    queries,
    schematic,
    simulation,
)
from hotfire.web.access import Gate
from hotfire.web.backend import Backend
from hotfire.web.base import new_api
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
        checkout,
        editor,
        plots,
        schematic,
        controller,
        cameras,
    ):
        api.include_router(module.router)
    if simulated:
        api.include_router(simulation.router)
    return api


def create_app(backend: Backend) -> FastAPI:
    app = create_api(backend.launch.simulated)
    app.state.backend = backend
    app.state.site = pages.Site(backend.launch.token, "index.html")
    app.state.viewer = Viewer(Path(backend.launch.run).parents[1], on_a_stand=True)
    app.add_middleware(Gate, token=backend.launch.token)
    return app

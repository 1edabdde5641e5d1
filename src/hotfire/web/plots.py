"""Saved views of the plots, and what arrives on each channel. Routes that use the disk run in threads."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from fastapi import APIRouter, HTTPException
from pydantic import Field

from hotfire.profile.model import NO_BOARD
from hotfire.services.clock import now_ns
from hotfire.web.backend import Sender, TheBackend
from hotfire.web.commands import DONE, Body, Reply
from hotfire.web.description import ChannelInfo
from hotfire.web.views import SavedView, View, ViewError, ViewName, delete_view, read_views, save_view

router = APIRouter(prefix="/api")


@dataclass(slots=True)
class Arriving:
    name: str
    raw: float | None  # the last code; None while the channel is silent
    rate_hz: float | None  # over 5 s, failed reads included; None until a second packet


@dataclass(slots=True)
class SavedViews:
    views: list[SavedView]
    problem: str | None  # why they cannot be read


class SaveViewBody(Body):
    view: View
    replaces: int | None = Field(None, description="The revision of the saved view of this name")


class DeleteViewBody(Body):
    name: ViewName
    revision: int


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except ViewError as error:
        raise HTTPException(409, str(error)) from None


@router.get("/channels")
async def channels(backend: TheBackend) -> list[Arriving]:
    """Each channel's raw code and rate. Its value and age are in the status."""
    time_ns = now_ns()
    return [Arriving(name, m.raw(time_ns), m.rate_hz(time_ns)) for name, m in backend.feed.meters.items()]


@router.get("/published")
async def published(backend: TheBackend) -> list[ChannelInfo]:
    """The channels that programs have published on the Elodin port, and that the profile does not declare."""
    return [
        ChannelInfo(c.name, c.entity, NO_BOARD, c.unit, None, None, None, "", None)
        for c in backend.feed.published.values()
    ]


@router.get("/views")
def views(backend: TheBackend) -> SavedViews:
    try:
        return SavedViews(read_views(Path(backend.launch.data)), None)
    except ViewError as error:
        return SavedViews([], str(error))


@router.post("/views/save", responses={409: {"description": "Refused, and nothing has changed"}})
def save(backend: TheBackend, sender: Sender, body: SaveViewBody) -> Reply:
    with _refusing():
        save_view(Path(backend.launch.data), body.view, body.replaces, sender)
    return DONE


@router.post("/views/delete", responses={409: {"description": "Refused, and nothing has changed"}})
def delete(backend: TheBackend, body: DeleteViewBody) -> Reply:
    with _refusing():
        delete_view(Path(backend.launch.data), body.name, body.revision)
    return DONE

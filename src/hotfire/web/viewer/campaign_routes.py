"""The routes for the figures of all runs, and the one worker that works them out."""

import asyncio
from datetime import datetime
from typing import Annotated

import msgspec
from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import AwareDatetime, BeforeValidator

from hotfire.campaign.model import Filter, Kind, Reality, Result
from hotfire.web.viewer import campaign_messages as m
from hotfire.web.viewer.download import Download, attachment
from hotfire.web.viewer.jobs import Folders, Job, JobError
from hotfire.web.viewer.pool import Pool
from hotfire.web.viewer.service import TheViewer, Viewer

_Text = Annotated[str | None, Query(max_length=300)]
# Pydantic alone would take 20260101 for a Unix time, in 1970.
_Moment = Annotated[AwareDatetime, BeforeValidator(datetime.fromisoformat)]

router = APIRouter(prefix="/api/campaign")


class Filler:
    """It goes on when the browser leaves. It fills only a cache, so any reader may set it off."""

    def __init__(self) -> None:
        self.work = m.Filling()
        self._pool = Pool("figures", size=1, queue=0, limit_s=None, reuse=False)
        self._task: asyncio.Task[None] | None = None

    def start_once(self, folders: Folders) -> None:
        if self._task is None:
            self.start(folders)

    def start(self, folders: Folders) -> None:
        if not self.work.running:
            self.work = m.Filling(running=True)
            self._task = asyncio.create_task(self._fill(folders))

    async def _fill(self, folders: Folders) -> None:
        async def note(part: bytes) -> None:
            self.work = msgspec.json.decode(part, type=m.Filling)

        try:
            await self._pool.do(Job("campaign.fill", folders, (), in_parts=True), note)
            self.work = m.Filling()
        except JobError as error:
            self.work = m.Filling(problem=str(error))


class _Scoped(msgspec.Struct):
    scope: m.Scope


async def _filter(
    stand: _Text = None,
    profile: _Text = None,
    since: _Moment | None = None,
    before: _Moment | None = None,
    result: Result | None = None,
    search: _Text = None,
    show: Reality | None = None,
    originals: bool = False,
) -> Filter:
    return Filter(stand, profile, since, before, result, search or "", show, originals)


async def _page(
    sort: _Text = None,
    descending: bool = True,
    skip: Annotated[int, Query(ge=0, le=10**9)] = 0,
    trend: Annotated[list[str] | None, Query(max_length=m.MAX_TRENDS)] = None,
) -> m.Page:
    return m.Page(sort or "time", descending, skip, trend)


Wanted = Annotated[Filter, Depends(_filter)]
Paged = Annotated[m.Page, Depends(_page)]


async def _ask(request: Request, viewer: Viewer, function: str, *arguments: object) -> Response:
    response = await viewer.ask(request, function, *arguments)
    if msgspec.json.decode(response.body, type=_Scoped).scope.pending:
        request.app.state.filler.start(viewer.folders)
    return response


@router.get("/firings", response_model=m.Firings)
async def firings(
    request: Request, viewer: TheViewer, wanted: Wanted, page: Paged, kind: Kind = "burn"
) -> Response:
    """It answers at once with the runs that are known, and has the others worked out."""
    return await _ask(request, viewer, "campaign.firings", kind, wanted, page)


@router.get("/drift", response_model=m.Drift)
async def drift(request: Request, viewer: TheViewer, wanted: Wanted, sensor: _Text = None) -> Response:
    return await _ask(request, viewer, "campaign.drift", wanted, sensor)


@router.get("/work")
async def work(request: Request) -> m.Filling:
    filler: Filler = request.app.state.filler
    return filler.work


@router.get("/csv", response_class=Response)
async def campaign_csv(viewer: TheViewer, wanted: Wanted, page: Paged, kind: Kind | None = None) -> Response:
    """Every firing of that kind that matches; with no kind, every point of drift."""
    job = Job("campaign.as_csv", viewer.folders, (kind, wanted, page), in_parts=True)
    name = {"burn": "burns", "flow": "flow_tests", None: "drift"}[kind]
    return Download(viewer, job, "text/csv", attachment(f"{name}.csv"))

"""The viewer's routes. Each hands its work to a worker process, and none touches the disk."""

from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import HTMLResponse, PlainTextResponse

from hotfire.runs.location import ArchivePath
from hotfire.web.commands import Body
from hotfire.web.viewer import messages as m
from hotfire.web.viewer.download import Download, attachment
from hotfire.web.viewer.jobs import Job, JobError
from hotfire.web.viewer.pool import BUSY
from hotfire.web.viewer.service import TheViewer

MAX_POINTS = 50_000  # of one channel
MAX_ANSWER_POINTS = 400_000
MAX_CONFIG_BYTES = 1024 * 1024
_REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'"

Seconds = Annotated[float | None, Query(ge=-1e9, le=1e9, description="Seconds from the run's start")]

router = APIRouter(prefix="/api")


class DescriptionBody(Body):
    text: str


async def _selection(
    channel: Annotated[list[str], Query(default_factory=list, max_length=500)],
    start: Seconds = None,
    end: Seconds = None,
    clock: m.Clock = "sample",
) -> m.Selection:
    return m.Selection(channel, start, end, clock)


Selected = Annotated[m.Selection, Depends(_selection)]


@router.get("/runs", response_model=list[m.RunEntry])
async def runs(request: Request, viewer: TheViewer, discarded: bool = False) -> Response:
    """Newest first."""
    response = await viewer.ask(request, "library.entries", discarded)
    # So that the figures are ready when they are asked for. Not at the cost of a stand, or of a download.
    if not viewer.on_a_stand and isinstance(viewer.folders.data, Path):
        request.app.state.filler.start_once(viewer.folders)
    return response


@router.get("/archive")
async def archive(viewer: TheViewer) -> str | None:
    """The URL of the archive that is shown, which cannot be changed; null for a data folder."""
    return str(viewer.folders.data) if isinstance(viewer.folders.data, ArchivePath) else None


@router.get("/runs/{run}", response_model=m.RunInfo)
async def run_info(request: Request, viewer: TheViewer, run: str) -> Response:
    return await viewer.ask(request, "reading.info", run)


@router.get("/runs/{run}/events", response_model=list[m.RunLine])
async def run_events(request: Request, viewer: TheViewer, run: str) -> Response:
    return await viewer.ask(request, "reading.events", run)


@router.get("/runs/{run}/series", response_model=list[m.RunSeries])
async def series(
    request: Request,
    viewer: TheViewer,
    run: str,
    selection: Selected,
    points: Annotated[int, Query(ge=10, le=MAX_POINTS)] = 4000,
) -> Response:
    """About `points` real samples of each channel at most, which include every bucket's extremes."""
    if points * len(selection.channels) > MAX_ANSWER_POINTS:
        raise JobError(400, f"channels times points is over {MAX_ANSWER_POINTS}; ask for fewer, or export")
    return await viewer.ask(request, "reading.series", run, selection, points)


@router.get("/runs/{run}/statistics", response_model=list[m.RunStatistics])
async def statistics(request: Request, viewer: TheViewer, run: str, selection: Selected) -> Response:
    """Over every sample, both ends included."""
    return await viewer.ask(request, "reading.statistics", run, selection)


@router.get("/runs/{run}/export", response_class=Response)
async def export(
    viewer: TheViewer, run: str, selection: Selected, format: m.ExportFormat = "csv"
) -> Response:
    """The chosen channels, or all, as a file."""
    ending = {"csv": "_selection.csv", "long-csv": ".csv", "parquet": ".parquet"}[format]
    media_type = "application/vnd.apache.parquet" if format == "parquet" else "text/csv"
    job = Job("reading.export", viewer.folders, (run, selection, format), in_parts=True)
    return Download(viewer, job, media_type, attachment(run + ending))


@router.get("/exports", status_code=204)
async def exports(viewer: TheViewer) -> None:
    """429 while no further export can start. A page asks first, since it cannot see a download fail."""
    viewer.exports.check_room()


@router.get("/runs/{run}/report", response_class=HTMLResponse)
async def report(request: Request, viewer: TheViewer, run: str, download: bool = False) -> Response:
    headers = {"content-security-policy": _REPORT_POLICY}
    try:
        page = await viewer.do(request, viewer.reports, "reporting.page", run)
    except JobError as error:  # it is shown in a frame, where no script can read an error or try again
        again = {"refresh": "1"} if error.status == BUSY else {}
        return PlainTextResponse(f"No report: {error}", error.status, headers | again)
    return HTMLResponse(page, headers=headers | (attachment(f"{run}_report.html") if download else {}))


@router.get("/runs/{run}/files", response_model=list[m.ProfileFile])
async def files(request: Request, viewer: TheViewer, run: str) -> Response:
    """The profile that the run was made with."""
    return await viewer.ask(request, "profiles.files", run)


@router.get("/runs/{run}/config", response_class=PlainTextResponse)
async def config(request: Request, viewer: TheViewer, run: str, file: str = "config.toml") -> Response:
    """One of the profile's files, byte for byte."""
    content = await viewer.do(request, viewer.queries, "profiles.file", run, file)
    return PlainTextResponse(content, headers=attachment(f"{run}_{file.rpartition('/')[2]}"))


@router.get("/runs/{run}/difference", response_model=m.Difference)
async def difference(request: Request, viewer: TheViewer, run: str, other: str) -> Response:
    """What changes in profile and calibration from `other` to this run."""
    return await viewer.ask(request, "profiles.difference", other, run)


@router.put("/runs/{run}/description", response_model=m.Described)
async def describe(request: Request, viewer: TheViewer, run: str, body: DescriptionBody) -> Response:
    return await viewer.ask(request, "library.describe", run, body.text)


@router.post("/runs/{run}/discard", response_model=None)
async def discard(request: Request, viewer: TheViewer, run: str) -> Response:
    return await viewer.ask(request, "library.discard", run)


@router.post("/runs/{run}/restore", response_model=None)
async def restore(request: Request, viewer: TheViewer, run: str) -> Response:
    return await viewer.ask(request, "library.restore", run)


@router.put("/runs/{run}/config", response_model=None, max_body_size=MAX_CONFIG_BYTES)
async def supply_config(request: Request, viewer: TheViewer, run: str) -> Response:
    """The body is a config snapshot, which names the channels of an imported run."""
    return await viewer.ask(request, "elodin.supply_config", run, await request.body())


@router.get("/elodin", response_model=list[m.ElodinRun])
async def elodin_runs(request: Request, viewer: TheViewer) -> Response:
    """The runs in `ELODIN_DB_DIR` that are not yet imported."""
    return await viewer.ask(request, "elodin.waiting")


@router.get("/elodin/{source}/files", response_model=list[m.ProfileFile])
async def elodin_files(request: Request, viewer: TheViewer, source: str) -> Response:
    return await viewer.ask(request, "elodin.files", source)


@router.get("/elodin/{source}/config", response_class=PlainTextResponse)
async def elodin_config(request: Request, viewer: TheViewer, source: str) -> Response:
    content = await viewer.do(request, viewer.queries, "elodin.config", source)
    return PlainTextResponse(content, headers=attachment(f"{source}.toml"))


@router.post("/elodin/{source}/import", status_code=202)
async def start_import(request: Request, viewer: TheViewer, source: str) -> m.ImportProgress:
    await viewer.ask(request, "elodin.check", source)
    return viewer.start_import(source)


@router.get("/imports")
async def imports(viewer: TheViewer) -> list[m.ImportProgress]:
    """Those asked for since the server started."""
    return list(viewer.imports.values())

"""The routes of footage."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import JSONResponse

from hotfire.video.finding import Footage
from hotfire.web.viewer.clips import read_part
from hotfire.web.viewer.download import Download
from hotfire.web.viewer.jobs import Job, JobError
from hotfire.web.viewer.service import TheViewer

PATIENCE_ON_A_STAND_S = 0.5  # four videos that wait for a disk hold connections that Abort may need
_PATIENCE_S = 60
_HEADERS = {"accept-ranges": "bytes", "cache-control": "private, max-age=3600"}
_readers = ThreadPoolExecutor(2, "video")  # its own, so that a disk that hangs takes nobody else's threads

router = APIRouter(prefix="/api")


@router.get("/runs/{run}/video", response_model=Footage)
async def footage(request: Request, viewer: TheViewer, run: str) -> Response:
    """The clips that share the run's time, and the files that had to be skipped."""
    return await viewer.ask(request, "footage.of_run", run)


@router.get("/video/{recording}/{stream}/frames", response_model=list[float])
async def frames(
    request: Request,
    viewer: TheViewer,
    recording: str,
    stream: str,
    around: Annotated[float, Query(ge=0, le=1e7)] = 0,
) -> Response:
    """When each frame within 3 s of that second of the file is shown."""
    return await viewer.ask(request, "footage.frames", recording, stream, around)


@router.get("/video/{recording}/{stream}.mp4", response_class=Response)
async def clip(request: Request, viewer: TheViewer, recording: str, stream: str) -> Response:
    """With a Range, its first 256 KiB at most. Without, the whole file, as one of the exports."""
    wanted = request.headers.get("range", "")
    try:
        async with asyncio.timeout(PATIENCE_ON_A_STAND_S if viewer.on_a_stand else _PATIENCE_S):
            reading = _readers.submit(read_part, viewer.folders, recording, stream, wanted)
            size, etag, start, content = await asyncio.wrap_future(reading)
    except TimeoutError:
        raise JobError(503, "the video folder's disk is slow to answer; try again") from None
    if not wanted or request.headers.get("if-range", etag) != etag:
        job = Job("footage.whole", viewer.folders, (recording, stream), in_parts=True)
        return Download(viewer, job, "video/mp4", _HEADERS | {"content-length": str(size)})
    if not content:
        refusal = {"detail": f"ask for one range within the clip's {size} bytes"}
        return JSONResponse(refusal, 416, {"content-range": f"bytes */{size}"})
    place = {"etag": etag, "content-range": f"bytes {start}-{start + len(content) - 1}/{size}"}
    return Response(content, 206, _HEADERS | place, "video/mp4")

"""The live cameras, and Record, Stop and Save."""

import asyncio
import struct
from pathlib import Path

from fastapi import APIRouter, WebSocket, WebSocketDisconnect

from hotfire.journal.commands import Note
from hotfire.journal.records import MS, SECOND
from hotfire.services.camera_link import RECORD, SAVE, STOP, Picture, PictureLink, VideoStatus, video_status
from hotfire.services.clock import now_ns
from hotfire.services.runtime import Runtime
from hotfire.video.folder import video_folder
from hotfire.video.listing import Recording, newest_recordings
from hotfire.web.backend import TheBackend
from hotfire.web.commands import NOT_DONE, Commander, Core, Reply

MAX_WATCHERS = 48  # one for each tile on each screen
MAX_BYTES_PER_S = 3_000_000  # to all of them together, so that pictures crowd out no command
_POLL_S = 0.04
_SHARED_NS = 30 * MS
_ACT_NS = SECOND
_POLICY, _TRY_AGAIN_LATER = 1008, 1013

router = APIRouter(prefix="/api/cameras")


@router.get("")
async def cameras(backend: TheBackend) -> VideoStatus:
    return video_status(backend.runtime)


@router.get("/recordings")
def recordings(backend: TheBackend) -> list[Recording]:
    """The newest hundred."""
    return newest_recordings(video_folder(Path(backend.launch.data)))


@router.post("/record", responses=NOT_DONE)
async def record(core: Core, backend: TheBackend) -> Reply:
    """Keep what every camera sends from now until Stop."""
    status = video_status(backend.runtime)
    refusal = "video is being recorded already" if status.recording else status.record_refusal
    return await _press(core, backend.runtime, RECORD, refusal or status.problem)


@router.post("/stop", responses=NOT_DONE)
async def stop(core: Core, backend: TheBackend) -> Reply:
    status = video_status(backend.runtime)
    refusal = "video is not being recorded" if status.answering and not status.recording else None
    return await _press(core, backend.runtime, STOP, refusal if status.cameras else status.summary)


@router.post("/save", responses=NOT_DONE)
async def save(core: Core, backend: TheBackend) -> Reply:
    """Keep what is in the buffer."""
    status = video_status(backend.runtime)
    refusal = None
    if not status.answering:
        refusal = status.summary
    elif "save" in status.saving:
        refusal = "the last Save is still being written"
    elif not any(camera.buffered_s for camera in status.cameras):
        refusal = "the buffer is empty"
    return await _press(core, backend.runtime, SAVE, refusal)


async def _press(core: Commander, runtime: Runtime, button: Note, refusal: str | None) -> Reply:
    if refusal:
        return core.refuse(refusal)
    reply, noted_ns = await core.ask(button), now_ns()
    while reply.outcome == "done" and video_status(runtime).time_ns < noted_ns:
        if now_ns() - noted_ns > _ACT_NS:
            return Reply("done", "the cameras will act on it, as of now, once their process catches up", None)
        await asyncio.sleep(_POLL_S)
    return reply


class _Gallery:
    """What the watchers share, so that their number adds little work."""

    def __init__(self) -> None:
        self.watchers = 0
        self._newest: dict[str, tuple[int, Picture | None]] = {}
        self._free_ns = 0

    def newest(self, camera: str, link: PictureLink) -> Picture | None:
        if now_ns() - self._newest.get(camera, (0, None))[0] > _SHARED_NS:
            self._newest[camera] = now_ns(), link.newest()
        return self._newest[camera][1]

    async def take_turn(self, size: int) -> None:
        turn_ns = max(self._free_ns, now_ns())
        self._free_ns = turn_ns + size * SECOND // MAX_BYTES_PER_S
        await asyncio.sleep((turn_ns - now_ns()) / SECOND)


_gallery = _Gallery()


@router.websocket("/{camera}/pictures")
async def pictures(socket: WebSocket, backend: TheBackend, camera: str) -> None:
    """Each message, "small" or "large", is answered with the next picture, so none waits in a queue.

    An answer is a big-endian float64 and a JPEG. The number is the milliseconds from the question's arrival
    to the filming, from which a browser gets the picture's greatest possible age on its own clock.
    """
    await socket.accept()
    if camera not in [each.name for each in video_status(backend.runtime).cameras]:
        return await socket.close(_POLICY, "there is no such camera")
    if _gallery.watchers >= MAX_WATCHERS:
        return await socket.close(_TRY_AGAIN_LATER, f"{MAX_WATCHERS} tiles are being watched already")
    questions: asyncio.Queue[tuple[int, bool]] = asyncio.Queue(1)
    _gallery.watchers += 1
    try:
        async with asyncio.TaskGroup() as tasks:
            sending = tasks.create_task(
                _answer(socket, camera, PictureLink(backend.runtime, camera), questions)
            )
            while (message := await socket.receive())["type"] == "websocket.receive" and questions.empty():
                questions.put_nowait((now_ns(), message.get("text") == "large"))
            sending.cancel()
    except* WebSocketDisconnect:
        pass
    finally:
        _gallery.watchers -= 1


async def _answer(
    socket: WebSocket, camera: str, link: PictureLink, questions: asyncio.Queue[tuple[int, bool]]
) -> None:
    left_over = link.newest()  # from whenever somebody last watched
    last = left_over and left_over.filmed_ns
    while True:
        asked_ns, large = await questions.get()
        link.ask(large)
        while not (picture := _gallery.newest(camera, link)) or picture.filmed_ns == last:
            await asyncio.sleep(_POLL_S)
            link.ask(large)
        await _gallery.take_turn(len(picture.jpeg))
        picture = _gallery.newest(camera, link) or picture
        last = picture.filmed_ns
        await socket.send_bytes(struct.pack(">d", (last - asked_ns) / MS) + picture.jpeg)

"""Between the cameras' process and the others. Buttons reach it as notes in the journal, so none is lost."""

from dataclasses import dataclass
from typing import Literal

from msgspec import Struct

from hotfire.journal.commands import Note
from hotfire.journal.records import SECOND
from hotfire.services.clock import now_ns
from hotfire.services.runtime import Runtime

RECORD = Note("pressed Record", "video")
STOP = Note("stopped recording video", "video")
SAVE = Note("saved the video buffer", "video")

LATE_NS = 2 * SECOND  # a picture that is older is not live


@dataclass(slots=True)
class CameraStatus:
    name: str
    signal: Literal["live", "stale", "no signal"]
    cause: str | None  # why it is not live
    format: str | None  # "h264 1920x1080"
    warning: str | None
    buffered_s: int  # how far back a Save would reach


@dataclass(slots=True)
class VideoStatus:
    time_ns: int  # every button that was pressed before this has been acted on
    well: bool  # every camera is live, and a burn would be saved
    summary: str
    answering: bool  # if false, what follows is unknown
    cameras: list[CameraStatus]
    recording: bool
    recording_s: int | None
    saving: list[str]  # the labels of the recordings that are still to be written
    last_saved: str | None
    free_bytes: int | None
    problem: str | None  # why footage is not being kept
    record_refusal: str | None


class Picture(Struct, frozen=True):
    filmed_ns: int
    jpeg: bytes


def video_status(runtime: Runtime) -> VideoStatus:
    status = runtime.slot("video").get(VideoStatus)
    if status and now_ns() - status.time_ns <= LATE_NS:
        return status
    cause = "the cameras' process is not answering" if status else "no camera has started"
    cameras = (
        [CameraStatus(c.name, "no signal", cause, None, None, 0) for c in status.cameras] if status else []
    )
    return VideoStatus(0, False, cause, False, cameras, False, None, [], None, None, None, cause)


def publish_status(runtime: Runtime, status: VideoStatus) -> None:
    runtime.slot("video").put(status)


class PictureLink:
    """One camera's newest picture, which is made only while somebody asks for it."""

    def __init__(self, runtime: Runtime, camera: str) -> None:
        self._picture = runtime.slot(f"picture-{camera}")
        self._asked = {large: runtime.slot(f"asked-{large:d}-{camera}") for large in (False, True)}

    def ask(self, large: bool) -> None:
        self._asked[large].write(now_ns().to_bytes(8))

    def is_asked(self, large: bool) -> bool:
        return now_ns() - int.from_bytes(self._asked[large].read() or b"") < LATE_NS

    def publish(self, picture: Picture) -> None:
        self._picture.put(picture)

    def newest(self) -> Picture | None:
        return self._picture.get(Picture)

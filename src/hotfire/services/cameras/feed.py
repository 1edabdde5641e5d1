"""One camera, on threads of its own: into the buffer, and to whoever watches."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import NoReturn

from hotfire.journal.records import SECOND
from hotfire.profile.cameras import Camera
from hotfire.services.camera_link import LATE_NS, CameraStatus, Picture, PictureLink
from hotfire.services.clock import now_ns
from hotfire.video.buffer import MAX_KEY_GAP_US, US, Format, Frame, Head, SegmentWriter
from hotfire.video.placing import DRIFT, JUMP_US
from hotfire.video.preview import Preview
from hotfire.video.source import CameraError, Coded, Connection

_RETRY_S = 1
_MAX_BEHIND_US = 10 * US
_PICTURE_EVERY_S = 0.1
_SMALL_PIXELS, _LARGE_PIXELS = 640, 1280  # along the longer side
_ALARM_AFTER_NS = 10 * SECOND


class CameraFeed:
    def __init__(
        self,
        camera: Camera,
        connect: Callable[[], AbstractContextManager[Connection]],
        folder: Path,
        clock_us: Callable[[], int],
    ) -> None:
        self.name, self.folder = camera.name, folder
        self._connect, self._clock_us = connect, clock_us
        self._latency_us = camera.latency_ms * 1000
        self._format: Format | None = None
        self._preview: Preview | None = None
        self._filmed_us: int | None = None  # of the newest frame; None without a connection
        self._cause = "connecting"
        self._lost_ns: int | None = None
        self.lacks_keys = False
        self.may_write = False
        self.write_problem: str | None = None

    def keep_reading(self) -> NoReturn:
        while True:
            try:
                with self._connect() as (head, frames):
                    self._take(head, frames)
            except CameraError as error:
                self._cause = str(error)
            except Exception as error:  # its text may hold the password
                self._cause = f"it could not be read ({type(error).__name__})"
            self._filmed_us = self._preview = None
            self._lost_ns = self._lost_ns or now_ns()
            time.sleep(_RETRY_S)

    def keep_showing(self, link: PictureLink) -> NoReturn:
        while True:
            began_s, preview, large = time.monotonic(), self._preview, link.is_asked(large=True)
            is_watched = large or link.is_asked(large=False)
            if (
                preview
                and is_watched
                and (made := preview.picture(_LARGE_PIXELS if large else _SMALL_PIXELS))
            ):
                link.publish(Picture(now_ns() - (self._clock_us() - made[0]) * 1000, made[1]))
            time.sleep(max(0, began_s + _PICTURE_EVERY_S - time.monotonic()))

    def status(self, buffered_s: int) -> CameraStatus:
        filmed_us, kind = self._filmed_us, self._format
        if filmed_us is None or kind is None:
            return CameraStatus(self.name, "no signal", self._cause, None, None, buffered_s)
        text = f"{kind.codec} {kind.width}x{kind.height}"
        warning = None
        if kind.codec not in ("h264", "vp9", "av1"):
            warning = f"It is recorded, but many browsers cannot play {kind.codec}. Set the camera to H.264."
        if self.lacks_keys:
            gap_s = MAX_KEY_GAP_US // US
            warning = (
                f"Its key frames are over {gap_s} s apart, so a burn may be missed. Set them to 1 or 2 s."
            )
        if (self._clock_us() - filmed_us) * 1000 > LATE_NS:
            return CameraStatus(
                self.name, "stale", "its frames have stopped or are late", text, warning, buffered_s
            )
        return CameraStatus(self.name, "live", None, text, warning, buffered_s)

    def alarm(self) -> str | None:
        lost_ns = self._lost_ns
        if lost_ns is None or now_ns() - lost_ns < _ALARM_AFTER_NS:
            return None
        return f"Camera {self.name} has no signal: {self._cause}"

    def _take(self, head: Head, frames: Iterator[Coded]) -> None:
        self._format, self._cause = head.format, "waiting for a key frame"
        preview = self._preview = Preview(head.format)
        last: Frame | None = None
        last_key_us: int | None = None
        lag_us = 0.0  # the least, as in `placing`, but from the frames so far
        with closing(SegmentWriter(self.folder, head)) as writer:
            for stamp_us, is_key, data, held_us in frames:
                if last is None and not is_key:
                    continue
                seen_us = self._clock_us() - held_us - self._latency_us
                frame = Frame(seen_us if stamp_us is None else stamp_us, seen_us, is_key, data)
                if last is None or abs(frame.stamp_us - last.stamp_us) > JUMP_US:
                    lag_us = seen_us - frame.stamp_us
                else:
                    lag_us = min(seen_us - frame.stamp_us, lag_us + DRIFT * (seen_us - last.seen_us))
                last, filmed_us = frame, frame.stamp_us + round(lag_us)
                is_overdue = last_key_us is not None and seen_us - last_key_us > MAX_KEY_GAP_US
                if is_key or is_overdue:
                    self.lacks_keys = is_overdue
                last_key_us = seen_us if is_key else last_key_us
                self._store(writer, frame)
                preview.add(frame, filmed_us)
                self._filmed_us, self._lost_ns = filmed_us, None
                if seen_us - filmed_us > _MAX_BEHIND_US:
                    raise CameraError(f"its frames came over {_MAX_BEHIND_US // US} s late")

    def _store(self, writer: SegmentWriter, frame: Frame) -> None:
        try:
            if self.may_write:
                writer.write(frame)
            else:
                writer.close()
        except OSError as error:
            self.write_problem = error.strerror
        if writer.is_open:
            self.write_problem = None

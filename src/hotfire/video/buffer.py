"""A camera's rolling buffer: its frames as they came, in files of a few seconds.

A segment is a `Head` and then `Frame`s, each checksummed as the journal's records are. So it can be read
while it is written, and after a kill. Times are microseconds of Unix time on the run's clock, unless noted.
"""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from msgspec import Struct, msgpack
from msgspec.structs import replace

from hotfire.journal import frames

US = 1_000_000  # in a second
MAX_FRAME_BYTES = 16 * 1024 * 1024
MAX_KEY_GAP_US = 30 * US  # past it, a segment begins without a key frame, and so a clip cannot begin there

_SEGMENT_US = 2 * US  # and on to the next key frame
_MAX_SEGMENT_US = MAX_KEY_GAP_US
_MAX_SEGMENT_BYTES = 64 * 1024 * 1024


class Format(Struct, frozen=True):
    """Frames can share a clip if theirs are equal."""

    codec: str
    width: int
    height: int
    pixels: str | None
    extradata: bytes


class Head(Struct, frozen=True):
    format: Format
    template: bytes  # a tiny file from which FFmpeg can copy the stream's settings
    follows: int | None = None  # the start of the segment before, if no frame is missing between them
    simulated_run: str | None = None  # the run that a simulated camera drew it for


class Frame(Struct, frozen=True, array_like=True, gc=False):
    stamp_us: int  # on the camera's clock
    seen_us: int  # when it arrived, less the camera's latency
    is_key: bool
    data: bytes


@dataclass(frozen=True)
class Segment:
    path: Path
    start_us: int
    end_us: int  # no frame of it is later
    size: int

    def overlaps(self, start_us: int, end_us: int | None) -> bool:
        return self.end_us >= start_us and (end_us is None or self.start_us <= end_us)

    def read(self) -> tuple[Head | None, Iterator[Frame]]:
        """As far as it is sound."""
        bodies = _bodies(self.path.read_bytes())
        head = next(bodies, None)
        rest = (msgpack.decode(body, type=Frame) for body in bodies)
        return msgpack.decode(head, type=Head) if head else None, rest


def sync_file(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file)


def segments(folder: Path) -> list[Segment]:
    """Oldest first."""
    starts = sorted((int(path.stem), path) for path in folder.glob("[0-9]*.frames"))
    found = []
    for index, (start_us, path) in enumerate(starts):
        next_us = starts[index + 1][0] if index + 1 < len(starts) else start_us + _MAX_SEGMENT_US
        try:
            found.append(
                Segment(path, start_us, min(next_us, start_us + _MAX_SEGMENT_US), path.stat().st_size)
            )
        except FileNotFoundError:
            continue  # it has just rolled out
    return found


def _bodies(content: bytes) -> Iterator[bytes]:
    offset = 0
    while found := frames.unpack(content, offset, 2 * MAX_FRAME_BYTES):
        yield found[1][frames.HEAD_BYTES :]
        offset += len(found[1])


class SegmentWriter:
    """For one connection to a camera."""

    def __init__(self, folder: Path, head: Head) -> None:
        self._folder, self._head = folder, head
        self._file: BinaryIO | None = None
        self._start_us = 0

    def write(self, frame: Frame) -> None:
        """After a failure or `close`, it goes on from the next key frame."""
        try:
            if self._is_due(frame):
                self._begin(frame.seen_us)
            self._append(frame)
        except OSError:
            self.close()
            raise

    @property
    def is_open(self) -> bool:
        return self._file is not None

    def close(self) -> None:
        file, self._file = self._file, None
        if file:
            file.close()

    def _is_due(self, frame: Frame) -> bool:
        if self._file is None:
            return frame.is_key
        limit_us = _SEGMENT_US if frame.is_key else _MAX_SEGMENT_US
        return frame.seen_us - self._start_us >= limit_us or self._file.tell() >= _MAX_SEGMENT_BYTES

    def _begin(self, start_us: int) -> None:
        follows = self._start_us if self._file else None
        self.close()
        self._folder.mkdir(parents=True, exist_ok=True)
        self._start_us = max(start_us, self._start_us + 1)
        self._file = (self._folder / f"{self._start_us}.frames").open("xb")
        self._append(replace(self._head, follows=follows))

    def _append(self, record: Head | Frame) -> None:
        if self._file:
            self._file.write(frames.pack(0, msgpack.encode(record)))
            self._file.flush()

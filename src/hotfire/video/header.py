"""An MP4's outline. FFmpeg would decode a frame to give it, and would pass a file that is cut short."""

import struct
from collections.abc import Iterator
from itertools import islice
from typing import BinaryIO, NamedTuple

from hotfire.runs.location import AnyPath, ArchivePath
from hotfire.video.folder import FootageError

_MAX_BOXES = 100_000  # side by side; a fragmented file has two for each fragment
_ARCHIVED_BOXES = 8  # each may take a request, and a fragmented file's lie all over it
_UNFINISHED = "it has no complete header: it is still being written, or is damaged"

_Extent = tuple[int, int]


class Header(NamedTuple):
    codec: str  # its four letters, such as avc1
    duration_s: float | None  # a fragmented file's header does not have it


def read_header(path: AnyPath) -> Header:
    with path.open("rb") as file:
        try:
            most = _ARCHIVED_BOXES if isinstance(path, ArchivePath) else _MAX_BOXES
            if not (movies := _all(file, (0, path.stat().st_size), b"moov", most)):
                raise FootageError(_UNFINISHED)
            return Header(_codec(file, movies[0]), _duration_s(file, movies[0]))
        except struct.error:
            raise FootageError(_UNFINISHED) from None


def _boxes(file: BinaryIO, within: _Extent) -> Iterator[tuple[bytes, _Extent]]:
    at, end = within
    while end - at >= 8:
        file.seek(at)
        size, kind = struct.unpack("!I4s", file.read(8))
        if size == 1:
            (size,) = struct.unpack("!Q", file.read(8))
        content, at = file.tell(), at + size if size else end
        if not content <= at <= end:
            is_cut = kind == b"mdat"
            raise FootageError("it is cut short: it may still be being copied" if is_cut else _UNFINISHED)
        yield kind, (content, at)


def _all(file: BinaryIO, within: _Extent, kind: bytes, most: int = _MAX_BOXES) -> list[_Extent]:
    return [extent for found, extent in islice(_boxes(file, within), most) if found == kind]


def _inside(file: BinaryIO, within: _Extent, *kinds: bytes) -> _Extent:
    for kind in kinds:
        if not (found := _all(file, within, kind)):
            raise FootageError(_UNFINISHED)
        within = found[0]
    return within


def _content(file: BinaryIO, within: _Extent, *kinds: bytes) -> bytes:
    """As much of it as anything here needs."""
    start, end = _inside(file, within, *kinds)
    file.seek(start)
    return file.read(min(32, end - start))


def _codec(file: BinaryIO, movie: _Extent) -> str:
    for track in _all(file, movie, b"trak"):
        if _content(file, track, b"mdia", b"hdlr")[8:12] == b"vide":
            return _content(file, track, b"mdia", b"minf", b"stbl", b"stsd")[12:16].decode("latin-1")
    raise FootageError("it holds no video")


def _duration_s(file: BinaryIO, movie: _Extent) -> float | None:
    content = _content(file, movie, b"mvhd")
    scale, ticks = struct.unpack_from("!20xIQ" if content.startswith(b"\1") else "!12xII", content)
    return ticks / scale if scale and ticks and not _all(file, movie, b"mvex") else None

"""The journal on disk: a header, then frames in the order of their numbers.

    "HOTFIRE JOURNAL\\n" | u32 version | frame | frame | ...

Whatever is not a sound frame is skipped, so damage costs only the records that it touches, and shows as a
jump in the numbers.
"""

import errno
import fcntl
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple, Protocol

import msgspec

from hotfire.disk import sync_folder
from hotfire.journal import frames
from hotfire.journal.records import Record

VERSION = 1
_MAGIC = b"HOTFIRE JOURNAL\n"
HEADER = _MAGIC + VERSION.to_bytes(4, "little")

_LONGEST_FRAME_BYTES = frames.HEAD_BYTES + frames.MAX_BODY_BYTES
_READ_BYTES = 1024 * 1024
_TAIL_BYTES = 4 * 1024


class JournalError(ValueError):
    """The file is not a journal that this version can read."""


class Readable(Protocol):
    """A Path, or a file somewhere else."""

    def open(self, mode: Literal["rb"], buffering: Literal[0]) -> BinaryIO: ...


class JournalWriter:
    """Goes on after the last sound record. Raises BlockingIOError while another writer has the file."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
        try:
            self._end, self.next_number = self._resume()
        except BaseException:
            self.close()
            raise

    def _resume(self) -> tuple[int, int]:
        fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        with open(self._descriptor, "rb", buffering=0, closefd=False) as file:
            _check_header(file, self._path)
            last = _last_frame(file)
        if last:
            end, number, _ = last
            os.ftruncate(self._descriptor, end)
            return end, number + 1
        os.ftruncate(self._descriptor, min(len(HEADER), os.fstat(self._descriptor).st_size))
        self._write(HEADER, 0)
        sync_folder(self._path.parent)
        return len(HEADER), 0

    def append(self, frames: list[bytes]) -> None:
        """After an OSError, append the same frames again: they go over whatever part was written."""
        if frames:
            data = b"".join(frames)
            self._write(data, self._end)
            self._end += len(data)
            self.next_number = _number_of(frames[-1]) + 1

    def _write(self, data: bytes, offset: int) -> None:
        written = 0
        while written < len(data):
            written += os.pwrite(self._descriptor, data[written:], offset + written)

    def sync(self) -> None:
        os.fsync(self._descriptor)
        if os.fstat(self._descriptor).st_nlink == 0:
            raise FileNotFoundError(errno.ENOENT, "the journal has been deleted", str(self._path))

    def close(self) -> None:
        os.close(self._descriptor)


def read_journal(path: Readable) -> Iterator[tuple[int, Record]]:
    """The number and record of each sound frame that the file holds when reading starts."""
    return ((number, record) for _, number, record in read_part(path, 0, None, 0))


def read_part(path: Readable, start: int, stop: int | None, least: int) -> Iterator[tuple[int, int, Record]]:
    """The end, number and record of each sound frame between two offsets, from a number on."""
    with path.open("rb", buffering=0) as file:
        _check_header(file, path)
        stop = file.seek(0, os.SEEK_END) if stop is None else stop
        for end, number, frame in _scan(file, start, stop):
            if number >= least and (record := _decode(frame)):
                least = number + 1
                yield end, number, record


class Soundness(NamedTuple):
    end: int  # of the last sound frame
    damaged: int  # bytes before that
    torn: int  # bytes after it
    missing: int  # records


def check_journal(path: Readable) -> Soundness:
    with path.open("rb", buffering=0) as file:
        _check_header(file, path)
        size, header = file.seek(0, os.SEEK_END), _read_at(file, 0, len(HEADER))
        end, expected, missing = len(header), 0, 0
        damaged = sum(found != wanted for found, wanted in zip(header, HEADER, strict=False))
        for frame_end, number, frame in _scan(file, end, size):
            damaged += frame_end - len(frame) - end
            missing += max(0, number - expected)
            end, expected = frame_end, max(expected, number + 1)
    return Soundness(end, damaged, size - end, missing)


def has_writer(path: Path) -> bool:
    with path.open("rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def last_record(path: Path) -> Record | None:
    """The last sound record, found from the file's end."""
    with path.open("rb", buffering=0) as file:
        _check_header(file, path)
        last = _last_frame(file)
    return _decode(last[2]) if last else None


def _number_of(frame: bytes) -> int:
    return int.from_bytes(frame[frames.HEAD_BYTES - 8 : frames.HEAD_BYTES], "little")


def _decode(frame: bytes) -> Record | None:
    try:
        return frames.record_of(frame)
    except msgspec.DecodeError:
        return None


def _read_at(file: BinaryIO, start: int, length: int) -> bytes:
    file.seek(start)
    return file.read(length)


def _check_header(file: BinaryIO, path: Readable) -> None:
    header = _read_at(file, 0, len(HEADER))
    if HEADER.startswith(header):
        return  # whole, or torn before there was any record
    if header.startswith(_MAGIC):
        version = int.from_bytes(header[len(_MAGIC) :], "little")
        raise JournalError(f"{path} has format {version}, and this hotfire reads {VERSION}: upgrade hotfire")
    # A sound frame shows that only the header is damaged. A power cut can leave zeros in place of both.
    if next(_scan(file, 0, _READ_BYTES), None) is None and any(header):
        raise JournalError(f"{path} is not a hotfire journal")


def _last_frame(file: BinaryIO) -> tuple[int, int, bytes] | None:
    size = file.seek(0, os.SEEK_END)
    start, length = size, _TAIL_BYTES
    while start > 0:
        start, length = max(0, size - length), length * 4
        if last := max(_scan(file, start, size), default=None):
            return last
    return None


def _scan(file: BinaryIO, start: int, stop: int) -> Iterator[tuple[int, int, bytes]]:
    """The end, number and bytes of each sound frame between two offsets."""
    while start < stop:
        buffer = _read_at(file, start, min(_READ_BYTES, stop - start))
        is_last = len(buffer) < _READ_BYTES
        # A frame that begins past this may be cut short by the buffer, and is left to the next one.
        limit = len(buffer) if is_last else len(buffer) - _LONGEST_FRAME_BYTES
        offset = 0
        while offset < limit:
            if found := frames.unpack(buffer, offset):
                for number, frame in enumerate(frames.consecutive(buffer, offset, limit, found[0]), found[0]):
                    offset += len(frame)
                    yield start + offset, number, frame
            else:
                mark = buffer.find(frames.MARK, offset + 1)
                offset = limit if mark < 0 else mark
        start = stop if is_last else start + offset

"""The journal's recent records, in memory that the server's processes share.

The core writes and never waits; followers poll. The memory is a circle of segments, each filled with
whole frames from its start, and the oldest segment gives way. There is no lock and no header: a frame's
checksum and number say whether it is the one that a follower expects.
"""

from collections.abc import Iterator
from mmap import mmap
from typing import NamedTuple

from hotfire.journal import frames
from hotfire.journal.records import Record

RING_BYTES = 32 * 1024 * 1024
SEGMENT_BYTES = 512 * 1024


class Batch(NamedTuple):
    lost: int  # records that were overwritten before these
    frames: list[bytes]


def _first_numbers(memory: mmap) -> dict[int, int]:
    """The offset of each segment in use, by the number of its first record."""
    starts = range(0, len(memory), SEGMENT_BYTES)
    return {found[0]: start for start in starts if (found := frames.unpack(memory, start))}


def _walk(memory: mmap, segment: int, offset: int, number: int) -> list[bytes]:
    """To the segment's end. Frames of an earlier lap have other numbers, and end the walk."""
    return frames.consecutive(memory, offset, segment + SEGMENT_BYTES, number)


class RingWriter:
    """Goes on after the last whole record of the writer before it."""

    def __init__(self, memory: mmap) -> None:
        self._memory = memory
        self._number, self._segment = max(_first_numbers(memory).items(), default=(0, 0))
        self._offset = self._segment
        for frame in _walk(memory, self._segment, self._offset, self._number):
            self._offset += len(frame)
            self._number += 1

    @property
    def has_records(self) -> bool:
        return self._number > 0

    def append(self, record: Record) -> None:
        frame = frames.pack(self._number, frames.encode_record(record))
        end = self._offset + len(frame)
        if end > self._segment + SEGMENT_BYTES:
            self._offset = self._segment = (self._segment + SEGMENT_BYTES) % len(self._memory)
            end = self._offset + len(frame)
        self._memory[self._offset : end] = frame
        self._offset = end
        self._number += 1


class RingFollower:
    def __init__(self, memory: mmap, from_number: int = 0) -> None:
        self._memory = memory
        self.next_number = from_number
        # The segment being read: its offset and first number. Then where in it the next record would be.
        self._segment: tuple[int, int] | None = None
        self._offset = 0

    def read(self) -> Batch:
        """The next records, about a segment's worth at most. An empty batch means that it has caught up."""
        if found := self._take():
            return Batch(0, found)
        if self._segment and self._is_newest(*self._segment):
            return Batch(0, [])
        lost = self._seek()
        return Batch(lost, self._take())

    @property
    def is_behind(self) -> bool:
        """Whether a later segment waits. To read until a batch is empty would chase a busy core for ever."""
        return self._segment is not None and not self._is_newest(*self._segment)

    def catch_up(self) -> Iterator[Batch]:
        """Batches, up to one from the newest segment. A flood has no end, so it stops after a lap."""
        for _ in range(len(self._memory) // SEGMENT_BYTES + 1):
            if not any(batch := self.read()):
                return
            is_last = not self.is_behind
            yield batch
            if is_last:
                return

    def _take(self) -> list[bytes]:
        if not self._segment:
            return []
        found = _walk(self._memory, self._segment[0], self._offset, self.next_number)
        self._offset += sum(map(len, found))
        self.next_number += len(found)
        return found

    def _is_newest(self, start: int, first: int) -> bool:
        own = frames.unpack(self._memory, start)
        following = frames.unpack(self._memory, (start + SEGMENT_BYTES) % len(self._memory))
        return own is not None and own[0] == first and (following is None or following[0] < first)

    def _seek(self) -> int:
        segments = _first_numbers(self._memory)
        if not segments:
            return 0
        first = max((n for n in segments if n <= self.next_number), default=min(segments))
        lost = max(0, first - self.next_number)
        self.next_number += lost
        self._segment, self._offset = (segments[first], first), segments[first]
        if self.next_number > first:
            earlier = _walk(self._memory, self._offset, self._offset, first)[: self.next_number - first]
            self._offset += sum(map(len, earlier))
        return lost

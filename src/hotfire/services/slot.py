"""The latest value of something, in a shared file that one process writes and any may read.

Writes alternate between two halves, so a reader, or a writer's death, always leaves one whole value.
"""

import mmap
import os
from pathlib import Path
from typing import TypeVar

from msgspec import msgpack

from hotfire.journal import frames

_MAX_VALUE_BYTES = 2 * 1024 * 1024  # the status of the largest profile, with every alarm raised, fits
_HALF_BYTES = frames.HEAD_BYTES + _MAX_VALUE_BYTES

_Value = TypeVar("_Value")


class Slot:
    def __init__(self, path: Path) -> None:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            os.ftruncate(descriptor, 2 * _HALF_BYTES)
            self._memory = mmap.mmap(descriptor, 0)
        finally:
            os.close(descriptor)
        latest = self._latest()
        self._number = latest[0] if latest else 0

    def write(self, value: bytes) -> None:
        self._number += 1
        frame = frames.pack(self._number, value)
        start = self._number % 2 * _HALF_BYTES
        self._memory[start : start + len(frame)] = frame

    def read(self) -> bytes | None:
        latest = self._latest()
        return latest[1][frames.HEAD_BYTES :] if latest else None

    def put(self, value: object) -> None:
        self.write(msgpack.encode(value))

    def get(self, kind: type[_Value]) -> _Value | None:
        """What was last `put`, if anything."""
        value = self.read()
        return msgpack.decode(value, type=kind) if value else None

    def _latest(self) -> tuple[int, bytes] | None:
        halves = (frames.unpack(self._memory, start, _MAX_VALUE_BYTES) for start in (0, _HALF_BYTES))
        return max(filter(None, halves), default=None)

"""A stream of bytes to frames.

    u32 count of the bytes that follow | u8 type | two bytes of id | u8 request id | payload

Message ids and table ids overlap, so an id means nothing without its type.
"""

import struct
from collections.abc import Iterator
from typing import NamedTuple

MESSAGE, ROW, TIME_SERIES, TIMED_MESSAGE = range(4)
MAX_FRAME_BYTES = 8 * 1024 * 1024  # as Elodin's. Any HTTP or TLS request reads as a longer one.
MAX_PAYLOAD_BYTES = 64 * 1024  # a longer one is passed over, and never held

HEADER = struct.Struct("<IB2sB")
_COUNTED = HEADER.size - 4
_TIME_BYTES = 8


class FramingError(ValueError):
    """The sender's fault. Nothing that follows can be trusted, so the connection must end."""


class Frame(NamedTuple):
    kind: int
    id: bytes
    request: int
    payload: bytes | None  # None if it was too long


def frame(kind: int, id_: bytes, request: int, payload: bytes) -> bytes:
    return HEADER.pack(len(payload) + _COUNTED, kind, id_, request) + payload


def label(id_: bytes) -> str:
    """As people write it: `45 00`."""
    return id_.hex(" ").upper()


class Framer:
    """It yields messages and rows. As in Elodin, a time series is ignored, and so is a message's time."""

    def __init__(self) -> None:
        self._data, self._at = b"", 0  # `_at` lies past the end while a long payload is passed over

    def feed(self, data: bytes) -> None:
        self._data, self._at = self._data[self._at :] + data, max(0, self._at - len(self._data))

    def frames(self) -> Iterator[Frame]:
        """Those that are complete. The caller may stop early, and ask again."""
        data = self._data
        while self._at + HEADER.size <= len(data):
            length, kind, id_, request = HEADER.unpack_from(data, self._at)
            size, start = length - _COUNTED, self._at + HEADER.size
            least = _TIME_BYTES if kind > ROW else 0
            if size < least or kind > TIMED_MESSAGE or length > MAX_FRAME_BYTES:
                raise FramingError(f"a frame of type {kind} and length {length}")
            fits = size <= MAX_PAYLOAD_BYTES
            if fits and start + size > len(data):
                return
            self._at = start + size
            if kind != TIME_SERIES:
                payload = data[start + least : self._at] if fits else None
                yield Frame(ROW if kind == ROW else MESSAGE, id_, request, payload)

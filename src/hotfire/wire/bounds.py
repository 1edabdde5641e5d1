"""Whether every code of a SENSOR_DATA datagram is within its connector's bounds, with no loop over them.

The datagram is read as one long integer, and all but its codes are masked out. That leaves a free bit above
each code, so one addition and one subtraction compare them all at once: each leaves that bit set only where
the code is on the right side of its bound.
"""

import math
import struct
from functools import lru_cache

from hotfire.wire.codec import CHUNKS_OFFSET, SENSOR_DATA

_CARRY = 2**32

Limits = tuple[tuple[int, float, float], ...]  # each connector in the packet's order, its least and most code


class Bounds:
    def __init__(self, chunks: int, is_signed: bool, limits: Limits) -> None:
        width = 4 + 5 * len(limits)
        self._size = CHUNKS_OFFSET + chunks * width
        self._shape_mask = 0xFF | 0xFFFF << 8 * (CHUNKS_OFFSET - 2)
        self._shape = SENSOR_DATA | (chunks | len(limits) << 8) << 8 * (CHUNKS_OFFSET - 2)
        each_chunk = sum(1 << 8 * start for start in range(CHUNKS_OFFSET, self._size, width))
        bias = 2**31 * is_signed  # which makes every code unsigned, and keeps their order
        self._lows = self._highs = ones = 0
        for place, (connector, least, most) in enumerate(limits):
            each_connector = each_chunk << 8 * (4 + 5 * place)
            self._shape_mask |= 0xFF * each_connector
            self._shape |= connector * each_connector
            each_code = each_connector << 8
            ones |= each_code
            self._lows |= (_CARRY - math.ceil(min(max(least, -bias), _CARRY - bias)) - bias) * each_code
            self._highs |= (
                _CARRY + math.floor(max(min(most, _CARRY - 1 - bias), -1 - bias)) + bias
            ) * each_code
        self._codes, self._bias, self._carries = (_CARRY - 1) * ones, bias * ones, _CARRY * ones
        self.stamps_ms = stamps_layout(chunks, len(limits)).unpack_from
        last_chunk = f"<{self._size - width + 4}x" + ("xi" if is_signed else "xI") * len(limits)
        self.last_codes = struct.Struct(last_chunk).unpack_from

    def admit(self, data: bytes) -> bool:
        """False too for a datagram of any other type, length or connectors."""
        whole = int.from_bytes(data, "little")
        if len(data) != self._size or whole & self._shape_mask != self._shape:
            return False
        codes = whole & self._codes ^ self._bias
        return (codes + self._lows) & (self._highs - codes) & self._carries == self._carries


@lru_cache(maxsize=64)
def stamps_layout(chunks: int, sensors: int) -> struct.Struct:
    return struct.Struct(f"<{CHUNKS_OFFSET}x" + f"I{5 * sensors}x" * chunks)

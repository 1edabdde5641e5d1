"""The time of each of a table's rows, on the run's clock."""

import struct

from hotfire.services.elodin.registry import RefusedError
from hotfire.wire.elodin.vtable import Stamp

_STAMP = struct.Struct("<q")


class RowClock:
    """Its times never go back."""

    def __init__(self, stamp: Stamp | None, started_ns: int, utc_offset_ns: int) -> None:
        self._stamp, self._started_ns, self._utc_offset_ns = stamp, started_ns, utc_offset_ns
        self._last_stamp: int | None = None
        self._last_ns = started_ns
        self._is_foreign = False

    def time_ns(self, row: bytes, now_ns: int, arrival_ns: int) -> int:
        """`arrival_ns` serves for a row with no time of its own that can be used."""
        own_ns = self._own_ns(self._stamp, row, now_ns) if self._stamp else None
        self._last_ns = max(self._last_ns, arrival_ns if own_ns is None else own_ns)
        return self._last_ns

    def _own_ns(self, where: Stamp, row: bytes, now_ns: int) -> int | None:
        (stamp,) = _STAMP.unpack_from(row, where.offset)
        if self._last_stamp is not None and stamp < self._last_stamp:
            raise RefusedError(f"time travel: {stamp} follows {self._last_stamp}")
        if stamp == self._last_stamp:  # on any clock, it is no newer than the one before
            return self._last_ns
        self._last_stamp, time_ns = stamp, stamp * where.unit_ns - self._utc_offset_ns
        # A clock that began before the run is another one, or slow, and stays so when it reaches the run.
        self._is_foreign |= time_ns < self._started_ns
        return None if self._is_foreign or time_ns > now_ns else int(time_ns)

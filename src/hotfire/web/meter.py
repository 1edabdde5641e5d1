"""A channel's last raw code, and how fast its samples arrive."""

import math
from collections import deque

from hotfire.journal.records import SECOND
from hotfire.telemetry.samples import Samples

_WINDOW_NS = 5 * SECOND


class Meter:
    def __init__(self, silence_ns: int) -> None:
        self._silence_ns = silence_ns
        self._raw = math.nan
        self._totals: deque[tuple[int, int]] = deque()  # (arrival, samples until then)

    def add(self, samples: Samples) -> None:
        arrival_ns = int(samples.arrival_ns[samples.arrival_ns.argmax()])  # `max` is slower, for a few
        self._raw = float(samples.raw[-1])
        self._totals.append((arrival_ns, len(samples) + (self._totals[-1][1] if self._totals else 0)))
        while len(self._totals) > 2 and self._totals[1][0] < arrival_ns - _WINDOW_NS:
            self._totals.popleft()

    def raw(self, now_ns: int) -> float | None:
        return self._raw if self._is_heard(now_ns) and math.isfinite(self._raw) else None

    def rate_hz(self, now_ns: int) -> float | None:
        """From packet to packet, so that it does not swing with a slow board's batches."""
        if not self._is_heard(now_ns):
            return 0
        (first_ns, before), (last_ns, total) = self._totals[0], self._totals[-1]
        return (total - before) * SECOND / (last_ns - first_ns) if last_ns > first_ns else None

    def _is_heard(self, now_ns: int) -> bool:
        return bool(self._totals) and now_ns - self._totals[-1][0] <= self._silence_ns

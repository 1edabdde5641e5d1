"""What the controller remembers of the stand: the last seconds of readings, valve moves and pulses."""

from collections import deque
from collections.abc import Iterable
from itertools import takewhile
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hotfire.journal.records import SECOND

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Times = NDArray[np.int64]

_KEPT_NS = 30 * SECOND
_MAX_BATCHES = 4096  # of one channel
_MAX_PULSES = 512
_MAX_MOVES = 16  # of one valve


class Pulse(NamedTuple):
    time_ns: int
    on_ms: tuple[int, int]


class Trace:
    """One channel's good readings, in its own unit."""

    def __init__(self) -> None:
        self._batches: deque[tuple[Times, Floats]] = deque(maxlen=_MAX_BATCHES)

    def add(self, time_ns: Times, value: Floats) -> None:
        good = np.isfinite(value)
        if good.any():
            self._batches.append((time_ns[good], value[good].astype(np.float64, copy=False)))
            while self._batches[0][0][-1] < self._batches[-1][0][-1] - _KEPT_NS:
                self._batches.popleft()

    @property
    def last_ns(self) -> int | None:
        return int(self._batches[-1][0][-1]) if self._batches else None

    def between(self, start_ns: int, end_ns: int) -> tuple[Times, Floats]:
        batches = list(takewhile(lambda batch: batch[0][-1] >= start_ns, reversed(self._batches)))[::-1]
        if not batches:
            return np.empty(0, np.int64), np.empty(0)
        time_ns, value = (np.concatenate(column) for column in zip(*batches, strict=True))
        within = (time_ns >= start_ns) & (time_ns < end_ns)
        return time_ns[within], value[within]

    def latest(self, now_ns: int, max_age_ns: int = SECOND) -> float | None:
        last_ns = self.last_ns
        return None if last_ns is None or now_ns - last_ns > max_age_ns else float(self._batches[-1][1][-1])

    def near(self, time_ns: int) -> float | None:
        """The reading that is closest to a moment, within a second."""
        times, values = self.between(time_ns - SECOND, time_ns + SECOND)
        return float(values[np.argmin(abs(times - time_ns))]) if len(times) else None


class History:
    def __init__(self, channels: Iterable[str], valves: Iterable[str]) -> None:
        self.traces = {name: Trace() for name in channels}
        self.moves: dict[str, deque[tuple[int, bool]]] = {name: deque(maxlen=_MAX_MOVES) for name in valves}
        self.pulses: deque[Pulse] = deque(maxlen=_MAX_PULSES)

    def pulses_from(self, start_ns: int) -> list[Pulse]:
        return list(takewhile(lambda pulse: pulse.time_ns >= start_ns, reversed(self.pulses)))[::-1]

    def is_open(self, valve: str, time_ns: int) -> bool | None:
        """As it was last commanded before a moment, if that is known."""
        return next((is_open for at_ns, is_open in reversed(self.moves[valve]) if at_ns < time_ns), None)

"""Fewer points for a plot, with nothing hidden: extremes, changes and gaps.

Buckets are 2**shift nanoseconds wide and counted from the epoch, so they nest. Thinning points that were
thinned with a smaller shift therefore gives just what thinning the samples would, and that is the pyramid.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hotfire.journal.records import MS

Times = NDArray[np.int64]
Values = NDArray[np.float64]

_SILENT_STEPS = 2.5
_LEAST_SILENCE_NS = 5 * MS  # boards stamp whole milliseconds, so fast ones step unevenly


class Points(NamedTuple):
    time_ns: Times
    value: Values  # NaN where there is none

    def take(self, rows: NDArray[np.bool_] | NDArray[np.intp] | slice) -> "Points":
        return Points(self.time_ns[rows], self.value[rows])

    def in_order(self) -> "Points":
        """Points that share a time keep their order."""
        if (self.time_ns[:-1] <= self.time_ns[1:]).all():
            return self
        return self.take(np.argsort(self.time_ns, kind="stable"))

    def between(self, start_ns: int, end_ns: int) -> "Points":
        return self.take(
            slice(self.time_ns.searchsorted(start_ns), self.time_ns.searchsorted(end_ns, "right"))
        )


NO_POINTS = Points(np.empty(0, np.int64), np.empty(0))


def joined(parts: Iterable[Points]) -> Points:
    times, values = zip(NO_POINTS, *parts, strict=True)
    return Points(np.concatenate(times), np.concatenate(values)).in_order()


def thinned(points: Points, shift: int) -> Points:
    """Each bucket's first minimum, first maximum and first point with no value."""
    if len(points.time_ns) < 2:
        return points
    starts = _bucket_starts(points.time_ns, shift)
    sizes = np.diff(starts, append=len(points.value))
    kept = []
    for found in (
        points.value == np.fmin.reduceat(points.value, starts).repeat(sizes),
        points.value == np.fmax.reduceat(points.value, starts).repeat(sizes),
        np.isnan(points.value),
    ):
        rows = np.flatnonzero(found)
        firsts = rows.searchsorted(starts)
        kept.append(rows[firsts[firsts < len(rows)]])
    rows = np.sort(np.concatenate(kept))
    return points.take(rows[np.diff(rows, prepend=-1) > 0])


def _bucket_starts(times_ns: Times, shift: int) -> NDArray[np.intp]:
    first, last = int(times_ns[0]) >> shift, int(times_ns[-1]) >> shift
    if last - first > len(times_ns) // 16:
        return np.flatnonzero(np.diff(times_ns >> shift, prepend=first - 1))
    starts = times_ns.searchsorted(np.arange(first, last + 1) << shift)
    return starts[np.diff(starts, prepend=-1) > 0]


def changes(points: Points) -> Points:
    """The first point, and each that differs from the one before."""
    now, before = points.value[1:], points.value[:-1]
    kept = np.ones(len(points.value), bool)
    kept[1:] = (now != before) & ~(np.isnan(now) & np.isnan(before))
    return points.take(kept)


def silence_ns(times_ns: Times, arrivals_ns: Times) -> int:
    """The longest step between sorted times that is no gap, by the rate of these very samples.

    A board may pause between packets, but a lost packet leaves more than a packet's period.
    """
    return max(
        round(_SILENT_STEPS * _usual_step_ns(times_ns, 0.9)),
        _usual_step_ns(arrivals_ns, 0.5),
        _LEAST_SILENCE_NS,
    )


def _usual_step_ns(times_ns: Times, quantile: float) -> int:
    steps = np.diff(times_ns)
    steps = np.sort(steps[steps > 0])
    return int(steps[int(quantile * (len(steps) - 1))]) if len(steps) else 0


def silences(times_ns: Times, longest_ns: int) -> Points:
    """The time before each gap, and the gap's length in microseconds."""
    steps = np.diff(times_ns)
    rows = np.flatnonzero(steps > longest_ns)
    return Points(times_ns[rows], (steps[rows] // 1000).astype(np.float64))

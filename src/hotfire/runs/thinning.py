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

    def split(self, at_ns: int) -> tuple["Points", "Points"]:
        """Those before a time, and the rest."""
        row = int(self.time_ns.searchsorted(at_ns))
        return self.take(slice(row)), self.take(slice(row, None))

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
    sizes = np.concatenate([starts[1:], [len(points.value)]]) - starts
    kept = []
    for extreme in (np.fmin, np.fmax):
        kept.append(_firsts(points.value == extreme.reduceat(points.value, starts).repeat(sizes), starts))
    if (is_gap := np.isnan(points.value)).any():
        kept.append(_firsts(is_gap, starts))
    rows = np.sort(np.concatenate(kept))
    return points.take(rows[_differs(rows)])


def _firsts(found: NDArray[np.bool_], starts: NDArray[np.intp]) -> NDArray[np.intp]:
    (rows,) = found.nonzero()
    firsts = rows.searchsorted(starts)
    return rows[firsts[firsts < len(rows)]]


def _differs(numbers: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Each from the one before. `np.diff` takes several times as long over a few."""
    found = np.ones(len(numbers), bool)
    found[1:] = numbers[1:] != numbers[:-1]
    return found


def _bucket_starts(times_ns: Times, shift: int) -> NDArray[np.intp]:
    first, last = int(times_ns[0]) >> shift, int(times_ns[-1]) >> shift
    if last - first > len(times_ns) // 16:
        return np.flatnonzero(_differs(times_ns >> shift))
    starts = times_ns.searchsorted(np.arange(first, last + 1) << shift)
    return starts[_differs(starts)]


def changes(points: Points) -> Points:
    """The first point, and each that differs from the one before."""
    now, before = points.value[1:], points.value[:-1]
    kept = np.ones(len(points.value), bool)
    kept[1:] = (now != before) & ~(np.isnan(now) & np.isnan(before))
    return points.take(kept)


def silence_ns(steps_ns: Times, packet_ns: int) -> int:
    """The longest step between sorted times that is no gap, by the rate of these very samples.

    A board may pause between packets, but a lost packet leaves more than a packet's period.
    """
    if _SILENT_STEPS * steps_ns.max(initial=0) <= _LEAST_SILENCE_NS:  # it spares a fast board the sorting
        return max(packet_ns, _LEAST_SILENCE_NS)
    return max(round(_SILENT_STEPS * usual_step_ns(steps_ns, 0.9)), packet_ns, _LEAST_SILENCE_NS)


def usual_step_ns(steps_ns: Times, quantile: float) -> int:
    steps_ns = steps_ns[steps_ns > 0]
    return int(np.sort(steps_ns)[int(quantile * (len(steps_ns) - 1))]) if len(steps_ns) else 0


def silences(times_ns: Times, longest_ns: int) -> Points:
    """The time before each gap, and the gap's length in microseconds."""
    steps = np.diff(times_ns)
    rows = np.flatnonzero(steps > longest_ns)
    return Points(times_ns[rows], (steps[rows] // 1000).astype(np.float64))

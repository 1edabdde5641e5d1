"""A channel's last minutes, thinned for plotting so that no spike is lost."""

import numpy as np

from hotfire.journal.records import MS, SECOND
from hotfire.runs.thinning import Points

SPAN_NS = 300 * SECOND
BUCKET_NS = 50 * MS
_FEW, _FULL_BUCKET = 24, 100  # samples


def join(*parts: Points) -> Points:
    return Points(np.concatenate([p.time_ns for p in parts]), np.concatenate([p.value for p in parts]))


def envelope(points: Points, bucket_ns: int) -> Points:
    """Each bucket's lowest and highest sample at their own times, and one of its gaps. Takes any order."""
    if len(points.time_ns) < 2:
        return points
    if len(points.time_ns) <= _FEW and (few := _envelope_of_few(points, bucket_ns)):
        return few
    # A bucket's gaps make a group of their own, of which only the first is kept.
    is_gap = np.isnan(points.value)
    group = points.time_ns // bucket_ns * 2 + is_gap
    order = np.lexsort((points.time_ns, points.value, group))
    is_edge = np.empty(len(order) + 1, bool)
    group = group[order]
    is_edge[0] = is_edge[-1] = True
    is_edge[1:-1] = group[1:] != group[:-1]
    kept = order[is_edge[:-1] | (is_edge[1:] & ~is_gap[order])]
    return points.take(kept[points.time_ns[kept].argsort(kind="stable")])


def _envelope_of_few(points: Points, bucket_ns: int) -> Points | None:
    """For a packet's worth, a loop is quicker than a dozen calls of NumPy. None for a gap or a disorder."""
    times_ns, values = points.time_ns.tolist(), points.value.tolist()
    kept: list[int] = []
    low = high = 0
    for row, value in enumerate(values):
        if value != value or (row and times_ns[row] <= times_ns[row - 1]):
            return None
        if times_ns[row] // bucket_ns != times_ns[low] // bucket_ns:
            kept += sorted({low, high})
            low = high = row
        elif value < values[low]:
            low = row
        elif value >= values[high]:
            high = row
    return points.take(np.array(kept + sorted({low, high})))


def _candidates(points: Points, bucket_ns: int) -> Points:
    """The points, less most of those that `envelope` would drop. It is far quicker for full buckets."""
    times_ns, values = points
    if len(times_ns) < _FULL_BUCKET:
        return points
    first, last = int(times_ns[0]) // bucket_ns, int(times_ns[-1]) // bucket_ns
    if len(times_ns) < _FULL_BUCKET * (last - first + 1) or (times_ns[1:] < times_ns[:-1]).any():
        return points
    starts = np.unique(times_ns.searchsorted(np.arange(first, last + 1) * bucket_ns))
    sizes = np.diff(starts, append=len(values))
    lows, highs = (extreme.reduceat(values, starts).repeat(sizes) for extreme in (np.fmin, np.fmax))
    return points.take(np.flatnonzero(~((values > lows) & (values < highs))))


class History:
    def __init__(self, silence_ns: int, bucket_ns: int = BUCKET_NS) -> None:
        self._bucket_ns = bucket_ns
        # Two kept samples may be two buckets apart with no silence between them.
        self._silence_ns = max(silence_ns, 2 * bucket_ns)
        self.clear()

    def clear(self) -> None:
        # The points are a part of the room, so that adding to them does not copy them all.
        self._room = Points(np.empty(0, np.int64), np.empty(0))
        self._start = self._end = 0
        self._last_asked: tuple[int, Points] | None = None  # every browser that keeps up asks the same

    def add(self, samples: Points) -> int:
        """Take a batch of samples, which may be late. Returns the time from which the history has changed."""
        samples = _candidates(samples, self._bucket_ns)
        from_ns = int(samples.time_ns[samples.time_ns.argmin()]) // self._bucket_ns * self._bucket_ns
        cut = self._index(from_ns)
        if cut < self._end:
            samples = join(self._room.take(slice(cut, self._end)), samples)
        new = envelope(samples, self._bucket_ns)
        if cut + len(new.time_ns) > len(self._room.time_ns):
            settled = self._room.take(slice(self._start, cut))
            spare = len(settled.time_ns) // 4 + 2 * len(new.time_ns)
            self._room = join(settled, Points(np.empty(spare, np.int64), np.empty(spare)))
            self._start, cut = 0, len(settled.time_ns)
        self._end = cut + len(new.time_ns)
        self._room.time_ns[cut : self._end], self._room.value[cut : self._end] = new
        self._start = self._index(int(new.time_ns[-1]) - SPAN_NS)
        self._last_asked = None
        return from_ns

    def since(self, from_ns: int) -> Points:
        """The points from a time on. Silences are marked only here, since a late packet may yet fill one."""
        if not self._last_asked or self._last_asked[0] != from_ns:
            self._last_asked = from_ns, self._with_silences(from_ns)
        return self._last_asked[1]

    def _index(self, from_ns: int) -> int:
        """Of the first point at or after a time."""
        return self._start + int(self._room.time_ns[self._start : self._end].searchsorted(from_ns))

    def _with_silences(self, from_ns: int) -> Points:
        first, (times_ns, values) = self._index(from_ns), self._room
        rows = slice(first, self._end)
        points = Points(times_ns[rows].copy(), values[rows].copy())  # as `add` overwrites
        if first == self._end:
            return points
        before = times_ns[max(first - 1, self._start)]
        if times_ns[self._end - 1] - before <= self._silence_ns:  # as for every browser that keeps up
            return points
        silent = np.flatnonzero(np.diff(points.time_ns, prepend=before) > self._silence_ns)
        if not len(silent):
            return points
        return Points(
            np.insert(points.time_ns, silent, np.maximum(points.time_ns[silent] - 1, from_ns)),
            np.insert(points.value, silent, np.nan),
        )

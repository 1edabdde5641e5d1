"""When the engine burned, by its chamber pressure or its thrust, less what that read at rest."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hotfire.runs.report.trace import Interval, Trace

# The least rise that counts as burning. A nozzle chokes at about one atmosphere over ambient, and a cold
# flow stays far below that.
LEAST_RISE = {"psi": 15.0, "kg": 5.0}
LEAST_NOISES = 5
TAIL_S = 1.0  # an engine may go on for this long after it was shut down

_SHORTEST_S = 0.1  # of a burn; anything shorter is a pop or a spike
_SHORTEST_RELIGHT_S = 0.25
_LONGEST_DIP_S = 0.15  # of chugging; anything longer is a flame-out
_SPIKE = 1.5  # times the burn's level
_SLOPES_S = 0.3  # a clean burn takes no longer to rise and to fall
_MOST_NAMED = 3


@dataclass(frozen=True)
class Burn:
    rise: Trace
    level: float  # at which it stayed while it was up
    parts: list[Interval]  # several, if the flame went out and came back
    strays: list[Interval]  # the other times above half of the level

    @property
    def span(self) -> Interval:
        return Interval(self.parts[0].start_s, self.parts[-1].end_s)

    @property
    def length_s(self) -> float:
        return sum(part.length_s for part in self.parts)

    @property
    def longest(self) -> Interval:
        return max(self.parts, key=lambda part: part.length_s)

    @property
    def is_whole(self) -> bool:
        """Whether there are readings on both sides of it."""
        return bool(self.rise.time_s[0] < self.span.start_s and self.span.end_s < self.rise.time_s[-1])

    @property
    def plus_minus_s(self) -> float:
        """Each edge may lie anywhere between two samples."""
        time_s = self.rise.time_s
        rows = np.searchsorted(time_s, np.ravel(self.parts))
        return float((time_s[rows] - time_s[rows - 1]).sum()) / 2

    def doubts(self, t0_s: float) -> Iterator[str]:
        """All that sets it apart from one clean rise and fall."""
        rise, burning = self.rise, self.rise.within(*self.span)
        if any(rise.gaps(Interval(edge_s - 1e-6, edge_s + 1e-6)) for edge_s in np.ravel(self.parts)):
            yield f"{rise} has a gap where the burn begins or ends"
        if self.strays:
            yield f"{rise} was also up {named(self.strays, t0_s)}, which is not counted as burning"
        if outs := [Interval(a.end_s, b.start_s) for a, b in pairwise(self.parts)]:
            yield (
                f"{rise} was down {named(outs, t0_s)}, as in a flame-out. That time is not counted as "
                "burning, and the steady figures are of the longest part"
            )
        if dips := len(_above(burning, self.level / 2)) - len(self.parts):
            yield (
                f"{rise} crossed half of its level {2 * dips} more times in the burn, as in chugging or "
                "noise. Short dips are counted as burning"
            )
        if (peak := burning.value.max() / self.level) > _SPIKE:
            at_s = burning.time_s[burning.value.argmax()] - t0_s
            yield f"{rise} reached {peak:.1f} times its level at T{at_s:+.2f} s: a hard start, or a glitch"
        top = _top(burning)
        low_s, high_s = (self._time_above(share * top) for share in (0.2, 0.6))
        if low_s - high_s > _SLOPES_S + 2 * self.plus_minus_s:
            yield (
                f"{rise} has no sharp edges: it was above 20 % of its top for {low_s:.2f} s, "
                f"and above 60 % for {high_s:.2f} s"
            )

    def _time_above(self, level: float) -> float:
        stretches = _joined(_above(self.rise, level))
        return sum(stretch.length_s for stretch in stretches if any(map(stretch.overlaps, self.parts)))


def find_burn(rise: Trace, least: float, firing: Interval) -> Burn | None:
    """None if the trace never held a level above `least`, in the firing or its tail."""
    reach = Interval(firing.start_s, firing.end_s + TAIL_S)
    level = held_level(rise.within(*reach), least)
    if level is None:
        return None
    stretches = _joined(_above(rise, level / 2))
    held = [
        s for s in stretches if s.overlaps(reach) and s.length_s >= _SHORTEST_S and len(rise.within(*s)) > 1
    ]
    if not held:
        return None
    main = max(held, key=lambda stretch: (stretch.overlaps(firing), stretch.length_s))
    parts = [s for s in held if s is main or (s.overlaps(firing) and s.length_s >= _SHORTEST_RELIGHT_S)]
    return Burn(rise, level, parts, [stretch for stretch in stretches if stretch not in parts])


def held_level(rise: Trace, least: float) -> float | None:
    """The level at which a trace stayed while it was up. None if it never was."""
    top = _top(rise, least)
    return float(np.median(rise.value[rise.value > max(least, top / 4)])) if top else None


def named(spans: list[Interval], t0_s: float) -> str:
    texts = [f"for {span.length_s:.2f} s from T{span.start_s - t0_s:+.2f} s" for span in spans[:_MOST_NAMED]]
    more = len(spans) - len(texts)
    return ", ".join(texts) + (f" and {more} more times" if more else "")


def _top(rise: Trace, least: float = 0) -> float:
    """The level that has half of the area under it, which neither a spike nor a long, low purge moves.

    A running median first takes out all that is too short to be a burn. It is 0 if nothing is left.
    """
    half = max(math.ceil(_SHORTEST_S / rise.period_s - 0.01), 2) if rise.period_s else 2
    windows = sliding_window_view(np.pad(rise.value, half), 2 * half - 1)[:: math.ceil(half / 4)]
    smooth = np.median(windows, axis=1)
    up = np.sort(smooth[smooth > least])
    return float(up[np.searchsorted(up.cumsum(), up.sum() / 2)]) if len(up) else 0.0


def _above(trace: Trace, level: float) -> list[Interval]:
    """Each time above a level. One that the trace begins or ends in stops at that sample."""
    rows = np.flatnonzero(np.diff(trace.value > level, prepend=False, append=False)).tolist()
    edges_s = [
        trace.crossing(row, level) if 0 < row < len(trace) else float(trace.time_s[min(row, len(trace) - 1)])
        for row in rows
    ]
    return [Interval(*edges) for edges in zip(edges_s[::2], edges_s[1::2], strict=True)]


def _joined(stretches: list[Interval]) -> list[Interval]:
    """Over short dips. A pop at either end stays apart, as the quiet beside it is far longer than it is."""
    groups: list[list[Interval]] = []
    for stretch in stretches:
        if not groups or stretch.start_s - groups[-1][-1].end_s > _LONGEST_DIP_S:
            groups.append([])
        groups[-1].append(stretch)
    joined = []
    for group in groups:
        joined.append(group[0])
        for before, after in pairwise(group):
            outer_s = min(before.end_s - group[0].start_s, group[-1].end_s - after.start_s)
            if after.start_s - before.end_s > 3 * outer_s:
                joined.append(after)
            else:
                joined[-1] = Interval(joined[-1].start_s, after.end_s)
    return joined

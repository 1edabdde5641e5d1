"""One channel's samples within a span, on one clock, block by block."""

from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from hotfire.runs.blocks import SHIFTS, Clock, Extent, Quantity, status_of, view_name
from hotfire.runs.channels import PUBLISHED, RunChannel, Tare
from hotfire.runs.contents import Contents, Place
from hotfire.runs.pieces import Column
from hotfire.runs.span import Span
from hotfire.runs.thinning import NO_POINTS, Points, Times, Values, joined, silences
from hotfire.telemetry.samples import NO_SAMPLES, Samples, merged


class Reader:
    def __init__(
        self,
        contents: Contents,
        channel: RunChannel,
        span: Span,
        clock: Clock,
        tares: Sequence[Tare],
        tare_clock: Clock,
    ) -> None:
        self.channel, self.span, self.clock = channel, span, clock
        self._contents = contents
        self._tare_clock = tare_clock
        self._tares_ns = np.array([tare.from_utc_ns for tare in tares], np.int64)
        self._offsets = np.array([0, *(tare.offset for tare in tares)], np.float64)
        self.tared = channel.field == "tared" and channel.of is not None
        self.quantity: Quantity = "value"
        if channel.of and channel.field in ("raw", "status"):
            self.quantity = "raw" if channel.field == "raw" else "status"
        elif channel.family == PUBLISHED:
            self.quantity = "raw"  # which is the value, not rounded to 32 bits
        self._all = list(contents.places(channel.key))
        self.places = self._reaching(span)
        self._lost: dict[tuple[int, int], Extent] = {}

    def _reaching(self, span: Span) -> list[Place]:
        extents = map(self.extent, self._all)
        return [
            place
            for place, extent in zip(self._all, extents, strict=True)
            if extent.first_ns <= span.end_ns and extent.last_ns >= span.start_ns
        ]

    def widened(self) -> Self:
        """So as to hold the next sample on each side, unless a silence lies between."""
        start_ns, end_ns = self.span
        near = (
            extent.silence_ns
            for extent in map(self.extent, self._all)
            if extent.first_ns - extent.silence_ns <= end_ns
            and extent.last_ns + extent.silence_ns >= start_ns
        )
        margin_ns, wide = max(near, default=0), copy(self)
        wide.span = Span(max(start_ns - margin_ns, Span().start_ns), min(end_ns + margin_ns, Span().end_ns))
        wide.places = self._reaching(wide.span)
        return wide

    @property
    def has_lost_samples(self) -> bool:
        """To damage, as far as the reading so far can tell."""
        return bool(self._lost) or self._contents.lacks_pieces

    def losses(self) -> Points:
        """A point with no value where each lost block that has been met begins."""
        starts_ns = sorted(max(extent.first_ns, self.span.start_ns) for extent in self._lost.values())
        return Points(np.array(starts_ns, np.int64), np.full(len(starts_ns), np.nan)).between(*self.span)

    def extent(self, place: Place) -> Extent:
        return place.block.outline.extent(self.clock)

    def covers(self, place: Place) -> bool:
        extent = self.extent(place)
        return self.span.start_ns <= extent.first_ns and extent.last_ns <= self.span.end_ns

    def points(self, place: Place) -> Points:
        """All of a block's that lie in the span."""
        return self._whole(place).between(*self.span)

    def before(self) -> float | None:
        """The value that is in force when the span begins, unless a sample at that instant changes it."""
        start_ns = self.span.start_ns
        earlier = [place for place in self._all if self.extent(place).first_ns < start_ns]
        ended_ns = max((ns for p in earlier if (ns := self.extent(p).last_ns) < start_ns), default=-(2**63))
        lasts = [
            self._whole(place).between(ended_ns, start_ns - 1).take(slice(-1, None))
            for place in earlier
            if self.extent(place).last_ns >= ended_ns
        ]
        values = joined(lasts).value
        return float(values[-1]) if len(values) else None

    def summary(self, place: Place, level: int | Literal["changes"]) -> Points | None:
        """A block's stored changes, or its coarsest level up to a shift, if the span allows."""
        if not self.covers(place):
            return None
        levels = [level] if level == "changes" else [shift for shift in reversed(SHIFTS) if shift <= level]
        names = (view_name(self.quantity, self.clock, each) for each in levels)
        name = next((name for name in names if name in place.block.views), None)
        points = self._contents.view(place, name) if name else None
        if points is None or not self.tared:
            return points
        extent = place.block.outline.extent(self._tare_clock)
        first, last = self._tares_ns.searchsorted([extent.first_ns, extent.last_ns], "right")
        return Points(points.time_ns, points.value - self._offsets[first]) if first == last else None

    def silences(self, place: Place) -> Points:
        extent = self.extent(place)
        if not extent.has_gaps:
            return NO_POINTS
        stored = self._contents.view(place, view_name("gaps", self.clock))
        return stored or silences(self._whole(place).time_ns, extent.silence_ns)

    def stream(self, lean: bool = False) -> Iterator[Samples]:
        """The span's samples in order of the clock, whose times are in `time_ns`, a block or so at a time.

        A lean stream reads only those times and the values, and repeats them as its other two columns.
        """
        places = sorted(self.places, key=lambda place: self.extent(place).first_ns)
        waiting: dict[tuple[int, int], Samples] = {}
        for place, following in zip(places, [*places[1:], None][: len(places)], strict=True):
            waiting[place.piece, place.position] = self._lean(place) if lean else self._samples(place)
            until_ns = self.extent(following).first_ns if following else None
            ready = []
            for order in sorted(waiting):  # samples that share a time stay as they were recorded
                samples = waiting.pop(order)
                count = len(samples) if until_ns is None else int(samples.time_ns.searchsorted(until_ns))
                ready.append(samples.take(slice(count)))
                if count < len(samples):
                    waiting[order] = samples.take(slice(count, None))
            if batch := ready[0] if len(ready) == 1 else merged(ready):
                yield batch

    def _lean(self, place: Place) -> Samples:
        times_ns, values = self.points(place)
        return Samples(times_ns, values, values, times_ns)

    def _samples(self, place: Place) -> Samples:
        columns = self._columns(place, ("time", "raw", "value", "arrival"))
        if columns is None:
            return NO_SAMPLES
        times_ns, raw, value, arrivals_ns = columns
        value = self._shown(
            raw if self.quantity == "raw" else value,
            times_ns if self._tare_clock == "sample" else arrivals_ns,
        )
        samples = Samples(times_ns if self.clock == "sample" else arrivals_ns, raw, value, arrivals_ns)
        if self.clock == "arrival":
            samples = merged([samples])
        start_ns, end_ns = self.span
        return samples.take(
            slice(samples.time_ns.searchsorted(start_ns), samples.time_ns.searchsorted(end_ns, "right"))
        )

    def _whole(self, place: Place) -> Points:
        names: list[Column] = [_column(self.clock), "raw" if self.quantity == "raw" else "value"]
        if self.tared and self._tare_clock != self.clock:
            names.insert(1, _column(self._tare_clock))
        columns = self._columns(place, names)
        if columns is None:
            return NO_POINTS
        points = Points(columns[0], self._shown(columns[-1], columns[-2]))
        return points if self.clock == "sample" else points.in_order()

    def _columns(self, place: Place, names: Sequence[Column]) -> list[NDArray[Any]] | None:
        columns = self._contents.columns(place, names)
        if columns is None or len(columns[0]) < place.block.outline.count:
            self._lost[place.piece, place.position] = self.extent(place)
        return columns

    def _shown(self, stored: Values, tare_times_ns: Times) -> Values:
        if self.tared:
            return stored - self._offsets[self._tares_ns.searchsorted(tare_times_ns, "right")]
        return status_of(stored) if self.quantity == "status" else stored


def _column(clock: Clock) -> Column:
    return "time" if clock == "sample" else "arrival"

"""A block is a bounded number of one channel's samples. This is what is known of one without reading it."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from hotfire.runs.thinning import Points, Values, changes, silence_ns, silences, thinned, usual_step_ns
from hotfire.telemetry.samples import Samples

Clock = Literal["sample", "arrival"]
Quantity = Literal["value", "raw", "status"]

CLOCKS: tuple[Clock, ...] = ("sample", "arrival")
MAX_SAMPLES = 32_768
# The pyramid's levels, from 67 ms. Only the usual view has the finest, which is most of the bytes.
SHIFTS = range(26, 63, 3)
_LEAST_SAVING = 24
_FEW_POINTS = 64


class Extent(Struct, frozen=True, array_like=True, gc=False):
    first_ns: int
    last_ns: int
    silence_ns: int  # a longer step is a gap
    has_gaps: bool


class Moments(Struct, frozen=True, array_like=True, gc=False):
    """Of the samples that have a value."""

    count: int
    mean: float
    squares: float  # of the distances from the mean, summed
    low: tuple[float, int]  # value, time
    high: tuple[float, int]
    first: tuple[float, int]
    last: tuple[float, int]


class Outline(Struct, frozen=True, array_like=True, gc=False):
    count: int
    sample: Extent
    arrival: Extent
    moments: Moments | None  # of the value, by sample time

    def extent(self, clock: Clock) -> Extent:
        return self.sample if clock == "sample" else self.arrival


def blocks_of(samples: Samples) -> list[Samples]:
    """Of equal size, so that none is too short to show its rate."""
    count = -(-len(samples) // MAX_SAMPLES)
    return [
        samples.take(slice(len(samples) * n // count, len(samples) * (n + 1) // count)) for n in range(count)
    ]


def outline_of(block: Samples) -> Outline:
    arrivals_ns = np.sort(block.arrival_ns, kind="stable")
    by_sample, by_arrival = np.diff(block.time_ns), np.diff(arrivals_ns)
    packet_ns, extents = usual_step_ns(by_arrival, 0.5), []
    for times_ns, steps_ns in ((block.time_ns, by_sample), (arrivals_ns, by_arrival)):
        longest_ns = silence_ns(steps_ns, packet_ns)
        has_gaps = bool(steps_ns.max(initial=0) > longest_ns)
        extents.append(Extent(int(times_ns[0]), int(times_ns[-1]), longest_ns, has_gaps))
    return Outline(len(block), extents[0], extents[1], moments_of(Points(block.time_ns, block.value)))


def moments_of(points: Points) -> Moments | None:
    is_gap = np.isnan(points.value)
    times_ns, values = points.take(~is_gap) if is_gap.any() else points
    if not len(values):
        return None
    with np.errstate(invalid="ignore", over="ignore"):  # a float channel can carry infinities
        mean = float(values.mean())
        squares = float(np.square(values - mean).sum())
    low, high, first, last = (
        (float(values[n]), int(times_ns[n])) for n in (values.argmin(), values.argmax(), 0, -1)
    )
    return Moments(len(values), mean, squares, low, high, first, last)


def status_of(value: Values) -> NDArray[np.float64]:
    return (~np.isnan(value)).astype(np.float64)


def view_name(quantity: str, clock: Clock, level: int | Literal["changes"] | None = None) -> str:
    return f"{quantity} {clock}" if level is None else f"{quantity} {clock} {level}"


def views_of(block: Samples, outline: Outline, discrete: bool) -> Iterator[tuple[str, Points]]:
    """The summaries that are worth their bytes. A reader works out any other from the samples."""
    most = max(len(block) // _LEAST_SAVING, _FEW_POINTS)
    is_whole = outline.moments is not None and outline.moments.count == len(block)
    for clock in CLOCKS:
        ordered = block if clock == "sample" else _by_arrival(block)
        times_ns = ordered.time_ns if clock == "sample" else ordered.arrival_ns
        value = Points(times_ns, ordered.value)
        views = {}
        if discrete:
            views[view_name("value", clock, "changes")] = changes(value)
        else:
            rows = slice(1 if is_whole else None)
            status = Points(times_ns[rows], status_of(ordered.value[rows]))
            views[view_name("status", clock, "changes")] = changes(status)
            if (extent := outline.extent(clock)).has_gaps:
                views[view_name("gaps", clock)] = silences(times_ns, extent.silence_ns)
            views |= _levels("value", clock, value)
            views |= _levels("raw", clock, Points(times_ns, ordered.raw))
        yield from ((name, view) for name, view in views.items() if 0 < len(view.time_ns) <= most)


def _by_arrival(block: Samples) -> Samples:
    is_sorted = (block.arrival_ns[:-1] <= block.arrival_ns[1:]).all()
    return block if is_sorted else block.take(np.argsort(block.arrival_ns, kind="stable"))


def _levels(quantity: Quantity, clock: Clock, points: Points) -> dict[str, Points]:
    levels = {}
    for shift in SHIFTS if (quantity, clock) == ("value", "sample") else SHIFTS[1:]:
        points = levels[view_name(quantity, clock, shift)] = thinned(points, shift)
        if len(points.time_ns) <= _FEW_POINTS // 2:
            break
    return levels

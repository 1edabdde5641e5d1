"""What a plot and its cursors ask of a channel."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hotfire.journal.records import SECOND
from hotfire.runs.blocks import Moments, moments_of
from hotfire.runs.channels import RunChannel
from hotfire.runs.reader import Reader
from hotfire.runs.thinning import NO_POINTS, Points, Values, changes, joined, thinned

_MICROSECOND_NS = 1000


class Series(NamedTuple):
    channel: RunChannel
    time_s: Values  # from the run's start
    value: Values  # NaN breaks the line
    thinned: bool
    lost: bool  # damage has cost it samples
    # The time and value of the sample on each side of the span, for a line to be drawn to.
    before: tuple[float, float] | None = None
    after: tuple[float, float] | None = None


class Statistics(NamedTuple):
    """Of the samples that have a value. Times are seconds from the run's start."""

    channel: RunChannel
    count: int  # type: ignore[assignment]
    missing: int
    min: float | None = None
    min_s: float | None = None
    max: float | None = None
    max_s: float | None = None
    mean: float | None = None
    std: float | None = None
    first: float | None = None
    last: float | None = None


def series_of(reader: Reader, length_ns: int, most: int, zero_ns: int) -> Series:
    """`length_ns` is the part of the reader's span that the run fills."""
    shift = (length_ns // max(most // 2, 1)).bit_length()
    before = after = NO_POINTS
    if reader.channel.discrete:
        points = _steps(reader)
        # A status can change with every sample. A state or a valve keeps all of its changes.
        is_thinned = reader.channel.kind == "sensor" and len(points.time_ns) > most
        if is_thinned:
            points = changes(joined([thinned(points, shift), points.take(slice(-1, None))]))
    elif sum(place.block.outline.count for place in reader.places if reader.covers(place)) > most:
        parts = [
            reader.summary(place, shift) or thinned(reader.points(place), shift) for place in reader.places
        ]
        points, is_thinned = thinned(_line(reader, parts), shift), True
    else:
        wide = reader.widened()
        parts = [wide.points(place) for place in wide.places]
        line = _line(wide, parts)
        first = int(line.time_ns.searchsorted(reader.span.start_ns))
        last = int(line.time_ns.searchsorted(reader.span.end_ns, "right"))
        before, after = line.take(slice(max(first - 1, 0), first)), line.take(slice(last, last + 1))
        points = line.take(slice(first, last))
        if is_thinned := sum(len(part.between(*reader.span).time_ns) for part in parts) > most:
            points = thinned(points, shift)
    time_s, edges = (points.time_ns - zero_ns) / SECOND, (_edge(before, zero_ns), _edge(after, zero_ns))
    return Series(reader.channel, time_s, points.value, is_thinned, reader.has_lost_samples, *edges)


def _line(reader: Reader, parts: list[Points]) -> Points:
    return joined([*parts, _breaks(reader), reader.losses()])


def _edge(point: Points, zero_ns: int) -> tuple[float, float] | None:
    if not len(point.value) or not np.isfinite(point.value[0]):
        return None
    return (int(point.time_ns[0]) - zero_ns) / SECOND, float(point.value[0])


def _breaks(reader: Reader) -> Points:
    """A point with no value at the start of each silence that no other block's late samples fill."""
    starts, ends, limits = [], [], list[int]()
    for place in reader.places:
        extent = reader.extent(place)
        starts.append(extent.first_ns)
        if extent.has_gaps:
            before_ns, lengths_us = reader.silences(place)
            starts += (before_ns + lengths_us.astype(np.int64) * 1000).tolist()
            ends += before_ns.tolist()
        ends.append(extent.last_ns)
        limits += [extent.silence_ns] * (len(starts) - len(limits))
    stretches = np.array([starts, ends, limits], np.int64)
    starts_ns, ends_ns, limits_ns = stretches[:, np.argsort(stretches[0], kind="stable")]
    reached_ns = np.maximum.accumulate(ends_ns)[:-1]
    silent = starts_ns[1:] - reached_ns > np.maximum(limits_ns[1:], limits_ns[:-1])
    return Points(reached_ns[silent] + _MICROSECOND_NS, np.full(silent.sum(), np.nan)).between(*reader.span)


def _steps(reader: Reader) -> Points:
    extents = [reader.extent(place) for place in reader.places]
    if all(earlier.last_ns <= later.first_ns for earlier, later in pairwise(extents)):
        parts = [reader.summary(place, "changes") or changes(reader.points(place)) for place in reader.places]
    else:
        # Where blocks overlap, a repeat within one may be a change once the other is sorted in.
        parts = [changes(Points(samples.time_ns, samples.value)) for samples in reader.stream(lean=True)]
    start_ns, before = reader.span.start_ns, reader.before()
    points = joined([*parts, reader.losses()])
    if before is not None and not (len(points.time_ns) and points.time_ns[0] == start_ns):
        points = joined([Points(np.array([start_ns]), np.array([before])), points])
    return changes(points)


def statistics_of(reader: Reader, zero_ns: int) -> Statistics:
    is_outlined = (reader.quantity, reader.clock, reader.tared) == ("value", "sample", False)
    total, found = 0, list[Moments | None]()
    for place in reader.places:
        if is_outlined and reader.covers(place):
            total += place.block.outline.count
            found.append(place.block.outline.moments)
        else:
            points = reader.points(place)
            total += len(points.time_ns)
            found.append(moments_of(points))
    parts = [part for part in found if part]
    count = sum(part.count for part in parts)
    if not count:
        return Statistics(reader.channel, 0, total)
    mean = sum(part.mean * part.count for part in parts) / count
    squares = sum(part.squares + part.count * (part.mean - mean) * (part.mean - mean) for part in parts)
    low, low_ns = min(part.low for part in parts)
    high, high_ns = min((part.high for part in parts), key=lambda point: (-point[0], point[1]))
    return Statistics(
        reader.channel,
        count,
        total - count,
        min=low,
        min_s=(low_ns - zero_ns) / SECOND,
        max=high,
        max_s=(high_ns - zero_ns) / SECOND,
        mean=mean,
        std=math.sqrt(squares / count),
        first=min((part.first for part in parts), key=lambda point: point[1])[0],
        last=max((part.last for part in reversed(parts)), key=lambda point: point[1])[0],
    )

"""One quantity over a stretch of a run, and the arithmetic on it. It is straight between its samples."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hotfire.journal.records import SECOND
from hotfire.runs.run import Run
from hotfire.telemetry.samples import merged

Column = NDArray[np.float64]

_GAP_PERIODS = 1.8  # one lost sample makes an interval of two periods


class Interval(NamedTuple):
    start_s: float
    end_s: float

    @property
    def length_s(self) -> float:
        return self.end_s - self.start_s

    def overlaps(self, other: "Interval") -> bool:
        return self.start_s <= other.end_s and other.start_s <= self.end_s


@dataclass(frozen=True)
class Trace:
    name: str
    time_s: Column  # of the samples that have a value
    value: Column
    period_s: float  # the usual time between samples; 0 if there are too few to tell
    damaged: bool = False  # some of its samples were recorded, and cannot be read

    def __str__(self) -> str:
        """For remarks, which must not blame a sensor for what a file has lost."""
        return f"{self.name} (damaged on disk)" if self.damaged else self.name

    def __len__(self) -> int:
        return len(self.time_s)

    def mapped(self, change: Callable[[Column], Column]) -> "Trace":
        return replace(self, value=change(self.value))

    def within(self, start_s: float, end_s: float) -> "Trace":
        rows = (self.time_s >= start_s) & (self.time_s <= end_s)
        return replace(self, time_s=self.time_s[rows], value=self.value[rows])

    def at(self, time_s: Column) -> Column:
        """Level beyond its two ends."""
        return np.interp(time_s, self.time_s, self.value)

    def integral(self, span: Interval) -> float:
        times_s = np.concatenate([[span.start_s], self.within(*span).time_s, [span.end_s]])
        return float(np.trapezoid(self.at(times_s), times_s))

    def mean(self, span: Interval) -> float:
        return self.integral(span) / span.length_s

    @cached_property
    def median(self) -> float:
        return float(np.median(self.value))

    @property
    def noise(self) -> float:
        """The standard deviation of a sample, by a measure that steps and slopes hardly move."""
        return float(np.median(np.abs(np.diff(self.value)))) * 1.048 if len(self) > 1 else 0.0

    def gaps(self, span: Interval) -> list[Interval]:
        """The parts of a span in which samples, or their values, are missing."""
        if not len(self) or not self.period_s:
            return [span]
        times_s = np.concatenate([[-np.inf], self.time_s, [np.inf]])
        rows = np.flatnonzero(np.diff(times_s) > _GAP_PERIODS * self.period_s)
        gaps = [Interval(max(times_s[i], span.start_s), min(times_s[i + 1], span.end_s)) for i in rows]
        return [Interval(float(gap.start_s), float(gap.end_s)) for gap in gaps if gap.length_s > 0]

    def crossing(self, row: int, level: float) -> float:
        """When it passed a level, between the sample before a row and that row."""
        (t0, t1), (v0, v1) = self.time_s[row - 1 : row + 1], self.value[row - 1 : row + 1]
        return float(t0 + (t1 - t0) * (level - v0) / (v1 - v0))


def read_trace(run: Run, name: str, span: Interval) -> Trace:
    (reader,) = run.readers([name], *span)
    samples = merged(reader.stream())
    time_s = (samples.time_ns - run.started_utc_ns) / SECOND
    steps_s = np.diff(np.unique(time_s))
    known = np.isfinite(samples.value)
    period_s = float(np.median(steps_s)) if len(steps_s) else 0.0
    trace = Trace(name, time_s[known], samples.value[known], period_s)
    # A piece that is lost whole may be from another part of the run.
    return replace(trace, damaged=reader.has_lost_samples and bool(trace.gaps(span)))


def combined(name: str, traces: Sequence[Trace], weights: Sequence[float]) -> Trace:
    """A weighted sum, at the times of the slowest. A gap in any of them is a gap in the sum."""
    slowest = max(traces, key=lambda trace: trace.period_s)
    damaged = any(trace.damaged for trace in traces)
    if not all(map(len, traces)):
        return Trace(name, np.empty(0), np.empty(0), slowest.period_s, damaged)
    time_s = slowest.time_s
    for trace in traces:
        for gap in trace.gaps(Interval(-np.inf, np.inf)):
            time_s = time_s[(time_s <= gap.start_s) | (time_s >= gap.end_s)]
    value = np.sum([weight * t.at(time_s) for t, weight in zip(traces, weights, strict=True)], axis=0)
    return Trace(name, time_s, value, slowest.period_s, damaged)


def read_steps(run: Run, name: str, span: Interval | None = None) -> list[tuple[float, int]]:
    """A state or a commanded position: its level at the span's start, if it had one, and each change."""
    start_s, end_s = span or (None, None)
    (series,) = run.series([name], start_s, end_s, points=50_000)
    steps: list[tuple[float, int]] = []
    for time_s, value in zip(series.time_s.tolist(), series.value.tolist(), strict=True):
        if np.isfinite(value) and (not steps or steps[-1][1] != int(value)):
            steps.append((time_s, int(value)))
    return steps

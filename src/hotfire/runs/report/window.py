"""The stretch of a run around one firing. All that is measured of the firing is read through this."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hotfire.calibration.curve import Curve
from hotfire.journal.records import SECOND
from hotfire.runs.report.firings import AFTER_S, BEFORE_S, Firing
from hotfire.runs.report.trace import Interval, Trace, read_steps, read_trace
from hotfire.runs.run import Run

TRACE_LEAD_S = 1.0  # a firing that was found by its trace began some time before that rose
# A channel is read past both ends, so that a slow one has samples on either side of each.
_MARGIN_S = 2.5
# An import's channels had several clocks, so an effect may be stamped this long before its cause.
_IMPORT_SKEW_S = 0.05


class Command(NamedTuple):
    time_s: float
    open: bool


def span_around(firings: Sequence[Firing], index: int) -> Interval:
    """Around a firing, but not into its neighbours."""
    firing = firings[index]
    start_s = firing.t0_s - BEFORE_S - (TRACE_LEAD_S if firing.found_by == "trace" else 0)
    if index:
        start_s = max(start_s, (firings[index - 1].end_s + firing.t0_s) / 2)
    end_s = min([firing.end_s + AFTER_S, *(later.t0_s - 1e-6 for later in firings[index + 1 :])])
    return Interval(start_s, max(end_s, firing.end_s))


class Window:
    def __init__(self, run: Run, firing: Firing, span: Interval) -> None:
        self.run, self.firing, self.span = run, firing, span
        self.begin_s = firing.t0_s - (TRACE_LEAD_S if firing.found_by == "trace" else 0)
        self.skew_s = _IMPORT_SKEW_S if run.source else 0.0
        self.traces: dict[str, Trace] = {}  # those that have been read
        self._calibrations = run.calibrations()

    def trace(self, name: str) -> Trace:
        if name not in self.traces:
            span = Interval(self.span.start_s - _MARGIN_S, self.span.end_s + _MARGIN_S)
            self.traces[name] = read_trace(self.run, name, span)
        return self.traces[name]

    def before(self, trace: Trace) -> Trace:
        """Its samples while the stand was still at rest."""
        return trace.within(self.span.start_s, self.begin_s - 1e-6)

    def steps(self, valve: str) -> list[Command]:
        """The position in force at the window's start, if there is one, and each change."""
        return [Command(time_s, bool(level)) for time_s, level in read_steps(self.run, valve, self.span)]

    def moves(self, valve: str) -> list[Command]:
        return [step for step in self.steps(valve) if step.time_s >= self.begin_s - self.skew_s]

    def curves(self, name: str) -> list[tuple[float, Curve]]:
        """The curve in force at the window's start, and those that followed in it. An import has none."""
        curves = [
            (change.elapsed_s, change.calibration.curve)
            for change in self._calibrations
            if change.calibration.channel == name and change.elapsed_s <= self.span.end_s
        ]
        earlier = [curve for curve in curves if curve[0] <= max(self.span.start_s, 0)]
        kept = earlier[-1:]
        for time_s, curve in curves[len(earlier) :]:
            if not kept or curve != kept[-1][1]:  # a tare changes no value
                kept.append((time_s, curve))
        return kept

    def calibrated(self, name: str) -> bool:
        curves = self.curves(name)
        return all(curve.calibrated for _, curve in curves) if curves else self.run.channels[name].calibrated

    def extrapolated(self, name: str, span: Interval) -> int:
        curves = self.curves(name)
        if not any(curve.fitted for _, curve in curves):
            return 0
        samples = self.run.samples(name, *span)
        arrival_s = (samples.arrival_ns - self.run.started_utc_ns) / SECOND
        outside = np.zeros(len(samples), np.bool_)
        for from_s, curve in curves:
            low, high = curve.fitted or (-np.inf, np.inf)
            outside = np.where(arrival_s >= from_s, (samples.raw < low) | (samples.raw > high), outside)
        return int((outside & np.isfinite(samples.value)).sum())

    def doubts(self, span: Interval, *names: str) -> tuple[str, ...]:
        """What a figure that is taken from these channels has to say of their calibration."""
        notes = []
        for name in names:
            if not self.calibrated(name):
                notes.append(f"{name} is not calibrated")
            if len(self.curves(name)) > 1:
                notes.append(f"{name} was recalibrated within seconds of this firing")
            if self.extrapolated(name, span):
                notes.append(f"{name} read outside the points of its calibration")
        return tuple(notes)

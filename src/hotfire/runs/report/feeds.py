"""What one liquid did in a firing: how much flowed, how fast, and through what area."""

import math
from functools import cached_property, partial
from itertools import pairwise

import numpy as np

from hotfire.profile.pressure import PA_PER_PSI
from hotfire.runs.report.figure import Measured, UnknownError, bridged, figure
from hotfire.runs.report.model import FeedReport, FlowArea, Lag
from hotfire.runs.report.setup import AMBIENT, Feed, valve_name
from hotfire.runs.report.trace import Interval, Trace, combined
from hotfire.runs.report.window import Window

_NITROGEN_RT = 296.8 * 293  # pressure over density, at room temperature
_SCALE_SETTLES_S, _WEIGHING_S = 0.3, 2.0
_TAP_SETTLES_S = 0.03
_LEAST_TAP_RISE_PSI = 5.0


class FeedFlow:
    def __init__(self, window: Window, feed: Feed) -> None:
        self.feed, self._window = feed, window
        self._taps = feed.taps.value if feed.taps else ()

    def report(self) -> FeedReport:
        figures = {
            "open_time": figure("Valve commanded open", "s", lambda: Measured(self.open.length_s)),
            "used": figure("Used", "kg", self.used),
            "mean_flow": figure("Mean flow", "kg/s", lambda: self.used().over(Measured(self.open.length_s))),
        }
        pairs = list(pairwise(self._taps)) + (
            [(self._taps[0], self._taps[-1])] if len(self._taps) > 2 else []
        )
        areas = [FlowArea(*pair, figure("CdA", "mm²", partial(self._cda, *pair))) for pair in pairs]
        if not areas:
            figures["cda"] = figure("CdA", "mm²", self._no_taps)
        return FeedReport(self.feed.name, figures, areas)

    @cached_property
    def open(self) -> Interval:
        if not self.feed.valve:
            raise UnknownError(
                f"no valve is known to feed {self.feed.name}: {self.feed.how_to_give('valve')}"
            )
        name, moves = valve_name(self.feed.valve.value), self._window.moves(self.feed.valve.value)
        opened = [move.time_s for move in moves if move.open and move.time_s <= self._window.firing.end_s]
        if not opened:
            raise UnknownError(f"{name} was not commanded open in this firing")
        if len(opened) > 1:
            raise UnknownError(f"{name} was opened {len(opened)} times in this firing")
        closed_s = next((move.time_s for move in moves if not move.open and move.time_s > opened[0]), None)
        if closed_s is None:
            raise UnknownError(f"{name} was not commanded closed again")
        return Interval(opened[0], closed_s)

    @property
    def stop_s(self) -> float:
        """A valve may close some time after the firing's state was left."""
        try:
            return max(self.open.end_s, self._window.firing.end_s)
        except UnknownError:
            return self._window.firing.end_s

    def used(self) -> Measured:
        if self.feed.used_kg:
            return Measured(self.feed.used_kg.value)
        scale, window = self._scale(), self._window
        # A slow board stamps a sample with the end of its scan, so it may be a whole period older than that.
        settled_s = self.stop_s + _SCALE_SETTLES_S + scale.period_s
        before = window.before(scale)
        after = scale.within(settled_s, min(settled_s + max(_WEIGHING_S, scale.period_s), window.span.end_s))
        for when, part in (("just before", before), ("at rest after", after)):
            if not len(part) or not window.firing.ended:
                raise UnknownError(f"{scale} has no reading {when} the firing: {self.feed.how_to_give('kg')}")
        # The last half, since a fill may only just have ended.
        before = before.within(float(before.time_s[(len(before) - 1) // 2]), math.inf)
        used_kg = before.median - after.median
        spread_kg = float(np.ptp(before.value) + np.ptp(after.value)) / 2
        notes = window.doubts(window.span, scale.name) + self._pressurant()
        if spread_kg > 0.02 * abs(used_kg) and abs(used_kg) > 0.1:
            notes += (f"{scale} was not steady before or after the firing",)
        return Measured(used_kg, spread_kg, notes)

    def flowed(self) -> Measured:
        """What was used, as something to divide by."""
        used = self.used()
        if used.value <= 3 * used.plus_minus:
            raise UnknownError(f"the scale shows no {self.feed.name} used: {self.feed.how_to_give('kg')}")
        return used

    def weighings(self, span: Interval) -> Trace:
        """The scale's samples whose whole scan lies in a span."""
        scale = self._scale()
        samples = scale.within(span.start_s + scale.period_s, span.end_s)
        if len(samples) < 3:
            raise UnknownError(f"{scale} has {len(samples)} readings in the steady part, and 3 are needed")
        return samples

    def rate(self, span: Interval) -> Measured:
        scale = self._scale()
        first_kg, last_kg = scale.at(np.array(span)).tolist()
        if first_kg <= last_kg:
            raise UnknownError(f"{scale} did not fall during the burn")
        notes = self._window.doubts(span, scale.name) + self._pressurant()
        return Measured((first_kg - last_kg) / span.length_s, notes=notes)

    def pressure_lag(self) -> Lag | None:
        """From the command until the second tap, the first past the tank, is half way up."""
        if len(self._taps) < 2 or self._taps[1] == AMBIENT:
            return None
        try:
            span = self.open
        except UnknownError:
            return None
        tap = self._window.trace(self._taps[1])
        before, during = tap.within(span.start_s - 0.1 - tap.period_s, span.start_s), tap.within(*span)
        if not len(before) or not len(during) or during.median - before.median < _LEAST_TAP_RISE_PSI:
            return Lag(tap.name, problem="it shows no rise")
        row = int(np.argmax(during.value > (before.median + during.median) / 2))
        least_s = during.time_s[row - 1] if row else span.start_s
        least_ms, most_ms = (float(at_s - span.start_s) * 1000 for at_s in (least_s, during.time_s[row]))
        return Lag(tap.name, least_ms, most_ms)

    def _scale(self) -> Trace:
        if not self.feed.scale:
            how = self.feed.how_to_give("scale") + (f" or --{self.feed.side}-kg" if self.feed.side else "")
            raise UnknownError(f"no load cell is known to weigh {self.feed.name}: {how}")
        return self._window.trace(self.feed.scale.value)

    def _pressurant(self) -> tuple[str, ...]:
        if self._window.run.simulated:  # the simulator weighs liquid alone
            return ()
        note = (
            f"{self._scale().name} also weighs the gas that replaces the liquid, so it shows too little used"
        )
        tank = self._window.before(self._window.trace(self._taps[0])) if self._taps else None
        if tank and self.feed.density_kg_m3:
            share = tank.median * PA_PER_PSI / _NITROGEN_RT / self.feed.density_kg_m3.value
            note += f" (by about {share * 100:.1f} % for nitrogen at 20 °C)"
        return (note,)

    def _no_taps(self) -> Measured:
        raise UnknownError(f"no two pressure taps are known on its way: {self.feed.how_to_give('tap')}")

    def _cda(self, upstream: str, downstream: str) -> Measured:
        if not self.feed.density_kg_m3:
            raise UnknownError(f"its density is not known: {self.feed.how_to_give('density')}")
        span, lag = self.open, self.pressure_lag()
        lag_s = ((lag.least_ms or 0) + (lag.most_ms or 0)) / 2000 if lag else 0.0
        taps = [name for name in (upstream, downstream) if name != AMBIENT]
        traces = [self._window.trace(name) for name in taps]
        drop = combined(" less ".join(taps), traces, [PA_PER_PSI, -PA_PER_PSI][: len(taps)])
        notes = bridged(drop, span) + self._window.doubts(span, *taps)
        # While the valve moves, the drop across it says nothing of its open area, and once it shuts a purge
        # may follow. So the flow is taken to follow the command by the lag, at the nearest settled drop.
        settled = drop.within(span.start_s + 2 * lag_s + _TAP_SETTLES_S, span.end_s)
        if len(settled) < 3:
            raise UnknownError("the flow was too short for its pressures to settle")
        if settled.median <= 3 * settled.noise:
            raise UnknownError(f"{upstream} was not above {downstream} while the valve was open")
        roots = settled.mapped(lambda drop_pa: np.sqrt(np.maximum(drop_pa, 0)))
        integral = roots.integral(Interval(span.start_s + lag_s, span.end_s + lag_s))
        per_m2 = Measured(math.sqrt(2 * self.feed.density_kg_m3.value) * integral, notes=notes)
        # A valve need not shut as it opened, so the flow's length is only known to about a lag.
        per_m2 = per_m2._replace(plus_minus=per_m2.value * max(lag_s, drop.period_s) / span.length_s)
        if self._window.firing.kind == "flow" and self.feed.density_kg_m3.source != "option":
            how = self.feed.how_to_give("density")
            per_m2 = per_m2.noting(f"Taken to be {self.feed.name}; if another liquid flowed, {how}")
        return self.flowed().over(per_m2).times(1e6)

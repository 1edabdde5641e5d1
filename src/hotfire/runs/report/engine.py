"""What the engine did in a burn."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np

from hotfire.profile.physics import GRAVITY_M_S2
from hotfire.profile.pressure import PA_PER_PSI
from hotfire.runs.report.burning import LEAST_NOISES, LEAST_RISE, TAIL_S, Burn, find_burn, held_level, named
from hotfire.runs.report.feeds import FeedFlow
from hotfire.runs.report.figure import Figure, Measured, UnknownError, bridged, figure, total
from hotfire.runs.report.setup import Setup
from hotfire.runs.report.trace import Interval, Trace, combined
from hotfire.runs.report.window import Window

_SENSOR_LAG_S = 0.1  # by which a sound load cell and pressure sensor may differ
_START_UP_S, _SHUT_DOWN_S = 0.2, 0.1  # are left out of the steady part
_NO_THRUST = "no load cell is known to take the thrust: give --thrust"
_NO_CHAMBER = "no sensor is known to be on the chamber: give --chamber"

_TimeUp = Callable[[], Burn | None]


class Engine:
    def __init__(self, window: Window, setup: Setup, flows: Sequence[FeedFlow]) -> None:
        self._window, self._setup = window, setup
        self._flows = [flow for flow in flows if flow.feed.side]
        self._stop_s = max([window.firing.end_s, *(flow.stop_s for flow in flows)])
        self._cells = setup.thrust.value if setup.thrust else ()

    def figures(self) -> dict[str, Figure]:
        measures: dict[str, tuple[str, str, Callable[[], Measured]]] = {
            "ignition": ("Ignition, after T-0", "s", self._ignition),
            "duration": ("Burn duration", "s", self._duration),
            "total_impulse": ("Total impulse", "N·s", self._impulse),
            "peak_thrust": (
                "Peak thrust",
                "N",
                lambda: self._peak(self.thrust, self._thrust_up, self._cells),
            ),
            "mean_thrust": ("Mean thrust", "N", self._mean_thrust),
            "peak_chamber": (
                "Peak chamber pressure",
                "psig",
                lambda: self._peak(self.chamber, self._chamber_up),
            ),
            "mean_chamber": ("Mean chamber pressure", "psig", lambda: self._mean_chamber(self.burn.parts)),
            "propellant": ("Propellant used", "kg", lambda: total([f.used() for f in self._propellants()])),
            "isp": ("Isp, overall", "s", self._isp),
            "c_star": ("c*, overall", "m/s", self._c_star),
            "steady_flow": ("Flow, steady", "kg/s", self._steady_flow),
            "mixture_ratio": ("Mixture ratio, steady", "O/F", self._mixture_ratio),
            "steady_isp": ("Isp, steady", "s", self._steady_isp),
            "steady_c_star": ("c*, steady", "m/s", self._steady_c_star),
        }
        return {key: figure(*measure) for key, measure in measures.items()}

    @cached_property
    def thrust(self) -> Trace:
        """In newtons, less what the cells read at rest."""
        if not self._cells:
            raise UnknownError(_NO_THRUST)
        cells = [self._window.trace(name) for name in self._cells]
        rise = self._rise(combined(" + ".join(self._cells), cells, [GRAVITY_M_S2] * len(cells)))
        # A cell that is mounted to be pushed the other way falls as the thrust rises.
        during = rise.within(self._window.begin_s, self._stop_s)
        falls = held_level(during.mapped(np.negative), LEAST_RISE["kg"] * GRAVITY_M_S2)
        return rise.mapped(np.negative) if falls and during.value.sum() < 0 else rise

    @cached_property
    def chamber(self) -> Trace:
        if not self._setup.chamber:
            raise UnknownError(_NO_CHAMBER)
        return self._window.trace(self._setup.chamber.value)

    def _rise(self, trace: Trace) -> Trace:
        at_rest = self._window.before(trace)
        if not len(at_rest):
            raise UnknownError(f"{trace} has no reading just before T-0, to take as its zero")
        return trace.mapped(lambda value: value - at_rest.median)

    def _time_up(self, rise: Trace, least: float) -> Burn | None:
        """None if it never rose."""
        window = self._window
        least = max(least, LEAST_NOISES * window.before(rise).noise)
        burn = find_burn(rise.within(*window.span), least, Interval(window.begin_s, self._stop_s))
        if burn and not burn.is_whole:
            raise UnknownError(f"the readings of {rise} end before it has fallen again")
        return burn

    def _thrust_up(self) -> Burn | None:
        return self._time_up(self.thrust, LEAST_RISE["kg"] * GRAVITY_M_S2)

    def _chamber_up(self) -> Burn | None:
        return self._time_up(self._rise(self.chamber), LEAST_RISE["psi"])

    @cached_property
    def _burns(self) -> list[Burn]:
        """As each trace shows it."""
        found, reasons = [], []
        ways: list[tuple[Callable[[], Trace], _TimeUp]] = [
            (lambda: self.chamber, self._chamber_up),
            (lambda: self.thrust, self._thrust_up),
        ]
        for read, time_up in ways:
            try:
                if burn := time_up():
                    found.append(burn)
                else:
                    bridged(read(), Interval(self._window.begin_s, self._stop_s))
                    reasons.append(f"{read()} shows no burn")
            except UnknownError as error:
                reasons.append(str(error))
        if not found:
            raise UnknownError("; ".join(reasons))
        return found

    @cached_property
    def burn(self) -> Burn:
        """By whichever trace has its samples closest to the edges."""
        return min(self._burns, key=lambda burn: round(burn.plus_minus_s / len(burn.parts), 6))

    @cached_property
    def _doubts(self) -> tuple[str, ...]:
        """For every figure that depends on when the engine burned."""
        t0_s, span = self._window.firing.t0_s, self.burn.span
        doubts = [doubt for burn in self._burns for doubt in burn.doubts(t0_s)]
        if span.start_s < self._window.begin_s - self._window.skew_s:
            doubts.append(f"{self.burn.rise} was up before T-0, and the totals count from T-0")
        if span.start_s > self._stop_s:
            doubts.append(f"{self.burn.rise} only rose after the shutdown, so this may be a purge")
        for other in self._burns:
            apart_s = np.subtract((*span, self.burn.length_s), (*other.span, other.length_s))
            if np.abs(apart_s).max() > _SENSOR_LAG_S + self.burn.plus_minus_s + other.plus_minus_s:
                used, unused = (f"{b.rise} was up {named(b.parts, t0_s)}" for b in (self.burn, other))
                doubts.append(f"The traces disagree, and the first is used: {used}; {unused}")
        return tuple(doubts)

    def _duration(self) -> Measured:
        return Measured(self.burn.length_s, self.burn.plus_minus_s, self._doubts)

    def _ignition(self) -> Measured:
        plus_minus_s = self.burn.plus_minus_s / len(self.burn.parts) / 2
        return Measured(self.burn.span.start_s - self._window.firing.t0_s, plus_minus_s, self._doubts)

    def _whole(self, trace: Trace) -> Interval:
        """From T-0 until the tail has died away, or as much of the tail as was read."""
        window, end_s = self._window, self._stop_s
        with suppress(UnknownError):
            end_s = max(end_s, self.burn.span.end_s)
        last_s = float(trace.time_s[-1]) if len(trace) else end_s
        return Interval(window.begin_s, max(end_s, min(end_s + TAIL_S, window.span.end_s, last_s)))

    def _impulse(self) -> Measured:
        thrust, up = self.thrust, self._thrust_up()
        span = self._whole(thrust)
        notes = bridged(thrust, span) + self._window.doubts(up.span if up else span, *self._cells)
        if not up:
            self._refuse_if_deaf(thrust, self._thrust_up)
            return Measured(thrust.integral(span), notes=(*notes, f"{thrust} shows no burn"))
        # A step may lie anywhere between two samples, which is worth half a period at each end.
        plus_minus = up.level * thrust.period_s * len(up.parts)
        for gap in thrust.gaps(span):
            plus_minus += gap.length_s * float(np.ptp(thrust.at(np.array(gap)))) / 2
        rest = thrust.within(span.end_s, self._window.span.end_s)
        if len(rest) and abs(rest.median) > 0.01 * up.level:
            notes += (f"{thrust} came to rest {rest.median:+.0f} N from its zero",)
        return Measured(thrust.integral(span), plus_minus, notes + self._doubts)

    def _mean_thrust(self) -> Measured:
        impulse, burn = self._impulse(), self.burn
        self._need_thrust()
        bridged(self.thrust, burn.span)
        return impulse._replace(value=sum(map(self.thrust.integral, burn.parts))).times(1 / burn.length_s)

    def _refuse_if_deaf(self, trace: Trace, time_up: _TimeUp) -> None:
        """A sensor that stayed flat through a burn has failed, and its zero is no measurement."""
        try:
            up, witness = time_up(), self.burn.rise
        except UnknownError:
            return
        if not up:
            raise UnknownError(f"{trace} shows no burn, though {witness} does")

    def _peak(self, trace: Trace, time_up: _TimeUp, names: Sequence[str] = ()) -> Measured:
        self._refuse_if_deaf(trace, time_up)
        span = self._whole(trace)
        burning, doubts = span, tuple[str, ...]()
        with suppress(UnknownError):
            burning, doubts = self.burn.span, self._doubts
        notes = self._window.doubts(burning, *(names or [trace.name]))
        if trace.gaps(span):
            notes += (f"{trace} has gaps, so the true peak may be higher",)
        if not len(during := trace.within(*span)):
            raise UnknownError(f"{trace} has no sample in the firing")
        return Measured(float(during.value.max()), notes=notes + doubts)

    def _mean_chamber(self, parts: Sequence[Interval]) -> Measured:
        chamber, span = self.chamber, Interval(parts[0].start_s, parts[-1].end_s)
        notes = bridged(chamber, span) + self._window.doubts(span, chamber.name)
        self._refuse_if_deaf(chamber, self._chamber_up)
        mean_psi = sum(map(chamber.integral, parts)) / sum(part.length_s for part in parts)
        at_rest = self._window.before(chamber)
        if len(at_rest) and abs(at_rest.median) > 0.01 * mean_psi:
            notes += (f"{chamber} read {at_rest.median:.1f} psi before T-0, which is not subtracted",)
        return Measured(mean_psi, notes=notes + self._doubts)

    def _propellants(self) -> list[FeedFlow]:
        if len(self._flows) < 2:
            raise UnknownError(
                "the fuel and the oxidiser are not both known: give --fuel-scale and --ox-scale"
            )
        return self._flows

    def _flowed(self) -> Measured:
        return total([flow.flowed() for flow in self._propellants()])

    def _isp(self) -> Measured:
        self._need_thrust()
        return self._impulse().over(self._flowed()).times(1 / GRAVITY_M_S2)

    def _need_thrust(self) -> None:
        if not self._thrust_up():
            raise UnknownError(f"{self.thrust} shows no burn")

    def _throat_force(self, parts: Sequence[Interval]) -> Measured:
        """The mean absolute chamber pressure times the throat's area, in newtons."""
        gauge = self._mean_chamber(parts)
        if not self._setup.throat_mm2:
            raise UnknownError("the throat's area is not known: give --throat-mm2")
        absolute = gauge._replace(value=gauge.value + self._setup.ambient_psi.value)
        return absolute.times(PA_PER_PSI * self._setup.throat_mm2.value / 1e6)

    def _c_star(self) -> Measured:
        return self._throat_force(self.burn.parts).over(self._flowed().over(self._duration()))

    @cached_property
    def _steady(self) -> Interval:
        """Between the first and last weighings that both scales made with the engine fully up."""
        up = Interval(self.burn.longest.start_s + _START_UP_S, self.burn.longest.end_s - _SHUT_DOWN_S)
        times_s = [flow.weighings(up).time_s for flow in self._propellants()]
        span = Interval(max(float(t[0]) for t in times_s), min(float(t[-1]) for t in times_s))
        if span.length_s <= 0:
            raise UnknownError("the two scales have no readings in common")
        return span

    def _steady_flow(self) -> Measured:
        return total([flow.rate(self._steady) for flow in self._propellants()]).noting(*self._doubts)

    def _mixture_ratio(self) -> Measured:
        fuel, oxidiser = (flow.rate(self._steady) for flow in self._propellants())
        return oxidiser.over(fuel).noting(*self._doubts)

    def _steady_isp(self) -> Measured:
        self._need_thrust()
        notes = bridged(self.thrust, self._steady) + self._window.doubts(self._steady, *self._cells)
        thrust = Measured(self.thrust.mean(self._steady), notes=notes)
        return thrust.over(self._steady_flow()).times(1 / GRAVITY_M_S2)

    def _steady_c_star(self) -> Measured:
        return self._throat_force([self._steady]).over(self._steady_flow())

"""The thrust controller. It is told what happens on the stand, and proposes the next period's pulses."""

from math import cos, inf, isfinite, radians
from typing import NamedTuple

import numpy as np

from hotfire.control.burn import Burn
from hotfire.control.estimator import Estimate, Estimator
from hotfire.control.history import Floats, History, Pulse, Times
from hotfire.control.planner import HORIZON, Aim, Problem
from hotfire.control.pulses import best_on_ms
from hotfire.control.safety import Filter
from hotfire.journal.control import Diagnostics, Measurement, Step
from hotfire.journal.records import MS, SECOND
from hotfire.profile.controller_settings import Altitude, Control, Duties, Pressures, Thrust
from hotfire.profile.physics import GRAVITY_M_S2
from hotfire.profile.pressure import AMBIENT_PA, PA_PER_PSI

_FROZEN_NS, _FROZEN_SOUGHT_NS = 300 * MS, 2 * SECOND
_HEIGHT_GAIN, _SPEED_GAIN = 1.0, 2.0  # in 1/s² and 1/s
_LEAST_COSINE = 0.1
_FIRST_GUESS = 0.1
_LIT_PA = 2 * AMBIENT_PA


class BlindError(Exception):
    """An input cannot be trusted. The text says which, and why."""


class _Wish(NamedTuple):
    """The duties that are wanted, and how the cost grows away from them."""

    duties: Floats
    gradient: Floats = np.zeros(2)
    hessian: Floats = np.eye(2)
    cost: float | None = None
    iterations: int = 0


class Controller:
    def __init__(self, settings: Control) -> None:
        self._control = settings
        named = [name for f in settings.feeds for name in (f.injector, f.regulator, f.scale) if name]
        self.channels = tuple(dict.fromkeys([*settings.stale_ms, *settings.chambers, *named]))
        valves = [main.valve for side in settings.engine.sides for main in side.mains]
        self._history = History(self.channels, [*valves, *(feed.valve for feed in settings.feeds)])
        self._firing: _Firing | None = None

    def observe(self, channel: str, time_ns: Times, value: Floats) -> None:
        """Readings in the channel's own unit, in order of time. One that failed is NaN."""
        self._history.traces[channel].add(time_ns, value)

    def moved(self, valve: str, open: bool, time_ns: int) -> None:
        moves = self._history.moves.get(valve)
        if moves is not None and not (moves and moves[-1][1] == open):
            moves.append((time_ns, open))

    def pulsed(self, time_ns: int, on_ms: tuple[int, int]) -> None:
        """What was really sent, for the period that started then."""
        self._history.pulses.append(Pulse(time_ns, on_ms))

    def step(self, now_ns: int, period_ns: int, entered_ns: int) -> Step:
        """Proposes for the period from `period_ns`, in the burn whose state began at `entered_ns`."""
        self._check_inputs(now_ns)
        if self._firing is None or self._firing.burn.entered_ns != entered_ns:
            self._firing = _Firing(self._control, self._history, entered_ns)
        on_ms, diagnostics = self._firing.step(now_ns, period_ns)
        return Step(on_ms, diagnostics, self._measurement(now_ns))

    def _check_inputs(self, now_ns: int) -> None:
        history = self._history
        for name, stale_ms in self._control.stale_ms.items():
            if history.traces[name].latest(now_ns, stale_ms * MS) is None:
                raise BlindError(f"{name} has had no reading for {stale_ms} ms")
        # A frozen reading looks fresh, so nothing else would end the burn.
        for i, feed in enumerate(self._control.feeds):
            last_ns = history.traces[feed.tank].last_ns or 0
            time_ns, psi = history.traces[feed.tank].between(last_ns - _FROZEN_SOUGHT_NS, last_ns + 1)
            since_ns = int(time_ns[np.flatnonzero(psi != psi[-1]).max(initial=-1) + 1])
            was_pulsed = any(
                p.on_ms[i] and p.time_ns < last_ns - 100 * MS for p in history.pulses_from(since_ns)
            )
            if was_pulsed and last_ns - since_ns >= _FROZEN_NS:
                raise BlindError(f"{feed.tank} is frozen: a pulse did not change its reading at all")

    def _measurement(self, now_ns: int) -> Measurement:
        def gauge_pa(channel: str | None) -> float | None:
            psi = self._history.traces[channel].latest(now_ns) if channel else None
            return None if psi is None else psi * PA_PER_PSI

        fuel, ox = self._control.feeds
        channels = (fuel.supply or ox.supply, fuel.regulator or ox.regulator, fuel.tank, ox.tank)
        return Measurement(*map(gauge_pa, (*channels, fuel.injector, ox.injector, *self._control.chambers)))


class _Firing:
    """The controller's work in one burn."""

    def __init__(self, control: Control, history: History, entered_ns: int) -> None:
        self._control, self._history = control, history
        self.burn = Burn(control, history, entered_ns)
        self._estimator = Estimator(control, history, self.burn)
        self._filters = [Filter(control, history, self.burn, i) for i in (0, 1)]
        self._plan, self._planned_ns = np.full((HORIZON, 2), _FIRST_GUESS), entered_ns
        self._is_cut_off = False

    def step(self, now_ns: int, period_ns: int) -> tuple[tuple[int, int], Diagnostics]:
        control, goal = self._control, self._control.goal
        estimate = self._estimator.estimate(now_ns, period_ns)
        aim = None if isinstance(goal, Duties) else self._aim(goal, period_ns)
        if self._is_cut_off:
            wish = _Wish(np.zeros(2))
        elif aim:
            wish = self._look_up(estimate, aim) or self._solve(estimate, aim, period_ns)
        else:
            wish = _Wish(self._scheduled(period_ns))
        limits_ms = [each.longest_ms(estimate) for each in self._filters]
        wanted_ms, on_ms = (best_on_ms(control, *wish[:3], most_ms) for most_ms in ([inf, inf], limits_ms))

        tracked = aim if aim and aim.thrust_n is not None and not self._is_cut_off else None
        is_known = isfinite(chamber_pa := estimate.chamber_pa)
        thrust_n = chamber_pa * control.engine.newtons_per_pa if chamber_pa > _LIT_PA else 0.0
        return on_ms, Diagnostics(
            F_ref=float(tracked.thrust_n[0]) if tracked and tracked.thrust_n is not None else None,
            MR_ref=tracked.mixture_ratio if tracked else None,
            F_estimated=thrust_n if is_known else None,
            MR_estimated=estimate.mixture_ratio,
            P_ch=chamber_pa - AMBIENT_PA if is_known else None,
            cost=wish.cost,
            solver_iters=wish.iterations,
            safety_filtered=on_ms != wanted_ms,
            cutoff_active=self._is_cut_off,
        )

    def _scheduled(self, period_ns: int) -> Floats:
        goal = self._control.goal
        assert isinstance(goal, Duties)
        since_s = (period_ns - self.burn.gate_ns) / SECOND
        if since_s < 0:
            return np.zeros(2)
        return np.array(goal.steps[min(int(since_s / goal.step_s), len(goal.steps) - 1)])

    def _aim(self, goal: Thrust | Pressures | Altitude, period_ns: int) -> Aim:
        length_ns = self._control.period_ms * MS
        starts_ns = range(period_ns, period_ns + HORIZON * length_ns, length_ns)
        flowing_s = np.array(
            [self.burn.flowing_s(start_ns, start_ns + length_ns) for start_ns in starts_ns]
        ).T
        if isinstance(goal, Pressures):
            return Aim(flowing_s, tanks_pa=goal.tanks_pa)
        if isinstance(goal, Altitude):
            return Aim(flowing_s, np.full(HORIZON, self._guide(goal, period_ns)), goal.mixture_ratio)
        middles_s = [(start_ns + length_ns / 2 - self.burn.gate_ns) / SECOND for start_ns in starts_ns]
        return Aim(flowing_s, np.array(list(map(goal.at, middles_s))), goal.mixture_ratio)

    def _guide(self, goal: Altitude, period_ns: int) -> float:
        """The thrust that an altitude goal asks for. Cuts off once coasting would reach it."""

        def reading(channel: str | None) -> tuple[float, float]:
            """Its value, and its age when the period starts."""
            trace = self._history.traces.get(channel or "")
            if trace is None or trace.last_ns is None:
                return 0, 0
            return trace.latest(trace.last_ns) or 0, (period_ns - trace.last_ns) / SECOND

        (height_m, age_s), (speed_m_s, _), (tilt, _) = map(
            reading, (goal.altitude, goal.vertical_speed, goal.tilt)
        )
        height_m += speed_m_s * age_s
        apogee_m = height_m + max(speed_m_s, 0) ** 2 / (2 * GRAVITY_M_S2)
        self._is_cut_off |= apogee_m >= goal.goal_m - goal.cutoff_margin_m
        lift = _HEIGHT_GAIN * (goal.goal_m - height_m) - _SPEED_GAIN * speed_m_s + GRAVITY_M_S2
        thrust_n = goal.mass_kg * lift / max(cos(radians(tilt)), _LEAST_COSINE)
        ceilings_pa = [0.9 * ceiling_pa for ceiling_pa in self._control.ceilings_pa]
        return min(max(thrust_n, 0), self._control.engine.most_thrust_n(goal.mixture_ratio, ceilings_pa))

    def _look_up(self, estimate: Estimate, aim: Aim) -> _Wish | None:
        """None where the policy table has no answer. It knows only of an engine that is running."""
        policy = self._control.policy
        if (
            policy is None
            or policy.duty_outputs is None
            or aim.thrust_n is None
            or not aim.flowing_s[:, 0].all()
        ):
            return None
        tank_pa = estimate.state.tank_pa
        point = {
            "P_u_fuel": tank_pa[0],
            "P_u_ox": tank_pa[1],
            "thrust_desired": aim.thrust_n[0],
            "MR_ref": aim.mixture_ratio,
            "P_ch": estimate.model.burn(tank_pa).chamber_pa,
        }
        duties = np.array([policy.read(output, point) for output in policy.duty_outputs])
        return _Wish(duties.clip(0, 1)) if np.isfinite(duties).all() else None

    def _solve(self, estimate: Estimate, aim: Aim, period_ns: int) -> _Wish:
        passed = round((period_ns - self._planned_ns) / (self._control.period_ms * MS))
        guess = self._plan[np.clip(np.arange(HORIZON) + passed, 0, HORIZON - 1)]
        solution = Problem(self._control, estimate.model, estimate.state, aim).solve(guess)
        self._plan, self._planned_ns = solution.controls, period_ns
        return _Wish(
            solution.controls[0], solution.gradient, solution.hessian, solution.cost, solution.iterations
        )

"""The state of the engine, and the model's errors, from readings of any age: a moving-horizon estimator.

Each step fits the last few periods to their readings, each at its own time, and carries the fit forward
through the pulses that no reading shows yet. A period whose readings must all have come is folded into the
prior, as a Kalman filter would do.
"""

from typing import NamedTuple

import numpy as np

from hotfire.control.burn import Burn
from hotfire.control.history import Floats, History, Mask, Pulse
from hotfire.control.model import Model, Period, State
from hotfire.control.window import CARRIED, FACTORS, TANKS, ULLAGES, Window, factors_of
from hotfire.journal.records import MS
from hotfire.profile.controller_settings import Control
from hotfire.profile.pressure import AMBIENT_PA, absolute_pa

# As fractions: the press valves, the lines, the injectors and c*.
_FACTOR_DOUBT = (0.25, 0.25, 0.02, 0.02, 0.08, 0.08, 0.04)
_TANK_DOUBT, _WEIGHED_DOUBT, _UNWEIGHED_DOUBT = 0.05, 0.1, 0.3
_DRIFT = np.array((1e-4, 1e-4, 0.003, 0.003, 0.01, 0.01, 0.001, 0.001, 0.002, 0.002, 0.003))  # each period
_MAX_FACTOR = 4.0
_LIKELY_FACTOR = 1.5  # a line, injector or c* that seems further off is not what is wrong
_LATE_NS = 250 * MS  # by when a reading has come
_MAX_PERIODS = 6  # in one window
_NUDGE = 1e-6
_LINEAR = 0.1  # a correction that is larger is worked out again from where it led
_MAX_ROUNDS = 3
_MISFIT = 3.0  # times a channel's noise


class Estimate(NamedTuple):
    state: State  # at the start of the period that is to be planned
    model: Model
    chamber_pa: float  # these two are means over the period before it
    mixture_ratio: float | None
    drained_m3: Floats  # since the burn began, counting only periods that the readings bear out


class _Fit(NamedTuple):
    """The model made linear about `unknowns`, in units of each reading's noise."""

    unknowns: Floats
    slopes: Floats
    misses: Floats
    periods: list[Period]


class Estimator:
    def __init__(self, control: Control, history: History, burn: Burn) -> None:
        self._control, self._history, self._burn = control, history, burn
        # After a restart, the burn's first periods may be out of reach.
        known = history.pulses_from(burn.entered_ns)
        self._start_ns = known[0].time_ns if known else burn.entered_ns
        sides, tank_pa, ullage_m3 = control.engine.sides, [], []
        for feed, side, weighed_kg in zip(control.feeds, sides, burn.weighed_kg, strict=True):
            trace = history.traces[feed.tank]
            psi = trace.near(self._start_ns) or trace.latest(self._start_ns) or 0
            tank_pa.append(absolute_pa(max(psi, 0)))
            ullage_m3.append(side.ullage_m3(feed.load_kg if weighed_kg is None else weighed_kg))
        doubts = [_UNWEIGHED_DOUBT if kg is None else _WEIGHED_DOUBT for kg in burn.weighed_kg]
        self._mean = np.log([*tank_pa, *ullage_m3, *[1.0] * len(_FACTOR_DOUBT)])
        self._covariance = np.diag([_TANK_DOUBT, _TANK_DOUBT, *doubts, *_FACTOR_DOUBT]) ** 2
        self._supply_pa = [side.supply_pa for side in sides]
        self._drained_m3 = np.zeros(2)
        self._low, self._high = np.full(CARRIED, -np.log(_MAX_FACTOR)), np.full(CARRIED, np.log(_MAX_FACTOR))
        self._low[TANKS], self._high[TANKS] = (
            np.log(AMBIENT_PA / 2),
            np.log([4 * f.meop_pa for f in control.feeds]),
        )
        self._high[ULLAGES] = np.log([2 * side.tank_m3 for side in sides])
        self._low[ULLAGES] = np.log([side.tank_m3 / 200 for side in sides])

    def estimate(self, now_ns: int, period_ns: int) -> Estimate:
        pulses = self._pulses_until(period_ns)
        while len(pulses) > _MAX_PERIODS:
            count = _MAX_PERIODS // 2
            window = self._window(pulses[:count], pulses[count].time_ns)
            self._fold(window, self._fit(window), count, pulses[count].time_ns)
            pulses = pulses[count:]
        window = self._window(pulses, period_ns)
        fit = self._fit(window)
        estimate = self._conclude(window, fit, pulses[-1].time_ns, period_ns)
        heard_ns = [self._history.traces[feed.tank].last_ns or 0 for feed in self._control.feeds]
        if count := sum(pulse.time_ns <= min(now_ns - _LATE_NS, *heard_ns) for pulse in pulses[1:]):
            self._fold(window, fit, count, pulses[count].time_ns)
        return estimate

    def _pulses_until(self, end_ns: int) -> list[Pulse]:
        """One for each period. Where none was sent, the valves were shut."""
        sent = {p.time_ns: p for p in self._history.pulses_from(self._start_ns) if p.time_ns < end_ns}
        starts_ns, step_ns = sorted({self._start_ns, *sent}), self._control.period_ms * MS
        return [
            sent.get(time_ns, Pulse(time_ns, (0, 0)))
            for start_ns, next_ns in zip(starts_ns, [*starts_ns[1:], end_ns], strict=True)
            for time_ns in range(start_ns, max(next_ns - step_ns // 2, start_ns + 1), step_ns)
        ]

    def _window(self, pulses: list[Pulse], end_ns: int) -> Window:
        for i, feed in enumerate(self._control.feeds):
            if feed.supply and (psi := self._history.traces[feed.supply].near(self._start_ns)) is not None:
                self._supply_pa[i] = absolute_pa(max(psi, 0))
        values = np.exp(self._mean).tolist()
        start = State(values[TANKS], values[ULLAGES], tuple(self._supply_pa))
        return Window(self._control, self._history, self._burn, pulses, end_ns, start)

    def _fit(self, window: Window) -> _Fit:
        unknowns = np.concatenate([self._mean, np.zeros_like(window.jumps)])
        nudges = _NUDGE * np.eye(len(unknowns), len(unknowns) + 1, 1)
        for _ in range(_MAX_ROUNDS):
            expected, periods = window.expect(unknowns[:, None] + nudges)
            slopes = _slopes(expected) / window.noise_pa[:, None]
            fit = _Fit(unknowns, slopes, (window.measured_pa - expected[:, 0]) / window.noise_pa, periods)
            change = self._solve(window, fit, np.ones(len(slopes), bool))[0]
            if abs(change).max() < _LINEAR:
                break
            unknowns = unknowns + change
        return fit

    def _solve(self, window: Window, fit: _Fit, used: Mask) -> tuple[Floats, Floats, bool]:
        """The change that best suits the prior and the used readings, its covariance, and whether they agree.

        A sensor that the rest contradict is believed less, unless it is a tank's.
        """
        prior = np.diag(np.concatenate([np.zeros(CARRIED), window.jumps**-2]))
        prior[:CARRIED, :CARRIED] = np.linalg.inv(self._covariance)
        pull = prior @ (np.concatenate([self._mean, np.zeros_like(window.jumps)]) - fit.unknowns)
        counts = np.maximum(np.bincount(window.source, used & np.isfinite(window.noise_pa)), 1)
        weights, agrees = used.astype(float), True
        for _ in range(_MAX_ROUNDS):
            weighted = fit.slopes.T * weights
            covariance = np.linalg.inv(prior + weighted @ fit.slopes)
            change = covariance @ (pull + weighted @ fit.misses)
            squares = np.bincount(window.source, used * (fit.misses - fit.slopes @ change) ** 2) / counts
            if not (squares > _MISFIT**2).any():
                break
            agrees = False
            weights = used / np.where(window.is_tank, 1, np.maximum(squares, 1)[window.source])
        change[CARRIED:] = np.clip(change[CARRIED:], -1, 1)
        change[:CARRIED] = self._bounded((fit.unknowns + change)[:CARRIED]) - fit.unknowns[:CARRIED]
        engine_factors = (fit.unknowns + change)[FACTORS][2:]
        return change, covariance, agrees and bool(abs(engine_factors).max() < np.log(_LIKELY_FACTOR))

    def _bounded(self, carried: Floats) -> Floats:
        return np.clip(carried, self._low, self._high)

    def _carry(self, fit: _Fit, period: Period, change: Floats) -> tuple[Floats, Floats]:
        """The unknowns as they stand at the end of a period, and their slopes."""
        ends = np.log([*period.end.tank_pa, *period.end.ullage_m3])
        slopes = np.vstack([_slopes(ends), np.eye(len(change))[FACTORS]])
        return self._bounded(np.concatenate([ends[:, 0], fit.unknowns[FACTORS]]) + slopes @ change), slopes

    def _fold(self, window: Window, fit: _Fit, count: int, end_ns: int) -> None:
        used, period = np.asarray(window.period < count), fit.periods[count - 1]
        change, covariance, agrees = self._solve(window, fit, used)
        if agrees:
            self._drained_m3 = self._drained_m3 + self._drained(window, fit, change, count)
        self._mean, slopes = self._carry(fit, period, change)
        self._covariance = slopes @ covariance @ slopes.T + np.diag(count * _DRIFT**2)
        self._supply_pa = [float(pa[0]) for pa in period.end.supply_pa]
        self._start_ns = end_ns

    def _drained(self, window: Window, fit: _Fit, change: Floats, count: int) -> Floats:
        """In as many of the first periods as have been read to their end, with the engine running."""
        is_read = window.is_tank & (window.time_ns >= self._burn.settled_ns)
        count = min(count, int(np.max(window.period * is_read, initial=0)))
        if not count:
            return np.zeros(2)
        ullage_m3 = np.exp(self._carry(fit, fit.periods[count - 1], change)[0][ULLAGES])
        return np.asarray(np.maximum(ullage_m3 - np.exp((fit.unknowns + change)[ULLAGES]), 0))

    def _conclude(self, window: Window, fit: _Fit, start_ns: int, end_ns: int) -> Estimate:
        last = fit.periods[-1]
        change, _, agrees = self._solve(window, fit, np.ones(len(fit.misses), bool))
        drained_m3 = self._drained_m3 + agrees * self._drained(window, fit, change, len(fit.periods))
        values = np.exp(self._carry(fit, last, change)[0]).tolist()
        state = State(values[TANKS], values[ULLAGES], [float(pa[0]) for pa in last.end.supply_pa])
        model = Model(self._control.engine, factors_of(values))
        means = np.log(last.mean_pa)
        burning = model.burn(np.exp(means[:, 0] + np.clip(_slopes(means) @ change, -1, 1)).tolist())
        is_burning = start_ns >= self._burn.settled_ns and min(self._burn.flowing_s(start_ns, end_ns)) > 0
        if is_burning and agrees:
            return Estimate(state, model, burning.chamber_pa, burning.mixture_ratio, drained_m3)
        return Estimate(state, model, self._chamber_read_pa(end_ns), None, drained_m3)

    def _chamber_read_pa(self, time_ns: int) -> float:
        chambers = self._control.chambers
        psi = self._history.traces[chambers[0]].latest(time_ns) if chambers else None
        return np.nan if psi is None else absolute_pa(psi)


def _slopes(columns: Floats) -> Floats:
    return (columns[:, 1:] - columns[:, :1]) / _NUDGE

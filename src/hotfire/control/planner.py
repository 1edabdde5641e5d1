"""What a burn costs, stage by stage, and the duties that make it cheapest.

Each residual is an error over the size at which it matters as much as the others. The limits are soft
here; the safety filter makes the one on tank pressure hard.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hotfire.control import ilqr
from hotfire.control.history import Floats
from hotfire.control.model import Model, Period, State, Value, above_zero
from hotfire.profile.controller_settings import Control

HORIZON = 6  # periods

_THRUST_ERROR = 0.01
_LARGE_MISS = 2  # times that
_RATIO_ERROR = 0.03
_PRESSURE_ERROR = 0.01
_GAS_DUTY = 2.0
_OVER_PRESSURE = 0.002
_UNDER_SUPPLY = 0.001
_UNDER_STIFFNESS = 0.002
_LEAST_DROP_PA = 1e4
_CEILING = 0.97  # of MEOP
_TOLERANCE = 0.01


@dataclass(frozen=True)
class Aim:
    """For each period: a thrust and a mixture ratio, or else two tank pressures."""

    flowing_s: Floats  # a row for each propellant
    thrust_n: Floats | None = None
    mixture_ratio: float = 1
    tanks_pa: Sequence[float] = ()


class Problem:
    def __init__(self, control: Control, model: Model, state: State, aim: Aim) -> None:
        self._control, self._model, self._aim = control, model, aim
        self._period_s = control.period_ms / 1000
        self._scales = [*state.tank_pa, *state.ullage_m3, *state.supply_pa]
        self.start = np.ones(len(self._scales))
        count = aim.flowing_s.shape[1]
        thrust_n = np.zeros(count) if aim.thrust_n is None else aim.thrust_n
        self._thrust_scale_n = max(float(thrust_n.max()), model.thrust_n(model.burn(state.tank_pa)))
        self._targets = np.vstack([aim.flowing_s, aim.flowing_s.min(axis=0) / self._period_s, thrust_n])

    def solve(self, guess: Floats, max_iterations: int = 6) -> ilqr.Solution:
        return ilqr.solve(self.stage, self.start, guess, max_iterations, _TOLERANCE)

    def stage(
        self, k: Value, scaled: Sequence[Value], duties: Sequence[Value]
    ) -> tuple[Sequence[Value], Sequence[Value]]:
        targets = self._targets[:, k]
        *flowing_s, burning, thrust_n = targets.tolist() if targets.ndim == 1 else targets
        values = [value * scale for value, scale in zip(scaled, self._scales, strict=True)]
        open_s = [duty * self._period_s for duty in duties]
        period = self._model.advance(
            State(values[:2], values[2:4], values[4:]), open_s, flowing_s, self._period_s
        )
        end = (*period.end.tank_pa, *period.end.ullage_m3, *period.end.supply_pa)
        residuals = [*self._errors(period, burning, thrust_n), *(duty / _GAS_DUTY for duty in duties)]
        for i, feed in enumerate(self._control.feeds):
            residuals.append(above_zero(period.peak_pa[i] / feed.meop_pa - _CEILING) / _OVER_PRESSURE)
            if floor_pa := self._control.min_supply_pa:
                residuals.append(above_zero(1 - period.end.supply_pa[i] / floor_pa) / _UNDER_SUPPLY)
        return [value / scale for value, scale in zip(end, self._scales, strict=True)], residuals

    def _errors(self, period: Period, burning: Value, thrust_n: Value) -> list[Value]:
        aim, model = self._aim, self._model
        if aim.thrust_n is None:
            return [(period.mean_pa[i] / aim.tanks_pa[i] - 1) / _PRESSURE_ERROR for i in (0, 1)]
        miss = (model.thrust_n(period.burning) - thrust_n) / self._thrust_scale_n / _THRUST_ERROR
        # A large miss costs in proportion, not squared. Otherwise a thrust that is out of reach would be
        # chased at any mixture ratio.
        errors = [miss / (1 + (miss / _LARGE_MISS) ** 2) ** 0.25, self._ratio_error(period) / _RATIO_ERROR]
        for i in (0, 1):
            stiffness = model.injector_drop_pa(period.burning, i) / period.burning.chamber_pa
            errors.append(above_zero(self._control.min_stiffness - stiffness) / _UNDER_STIFFNESS)
        return [burning * error for error in errors]

    def _ratio_error(self, period: Period) -> Value:
        """Near the target, the ratio's relative error. It is written in the drops, whose roots the flows are,
        so that it still has a slope when one tank is too low to flow at all."""
        drops = [period.mean_pa[i] - period.burning.chamber_pa for i in (0, 1)]
        fuel_k, ox_k = self._model.conductance
        fuel, ox = drops[0] * (fuel_k * self._aim.mixture_ratio) ** 2, drops[1] * ox_k**2
        return (ox - fuel) / (above_zero(ox) + above_zero(fuel) + _LEAST_DROP_PA * ox_k**2)

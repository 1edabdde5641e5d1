"""The engine over one PWM period, as both the estimator and the planner see it.

Nothing here branches on a value, so each function takes floats or, to work out many cases at once, arrays.
Quantities are SI, pressures are absolute, and a pair is fuel, then oxidiser.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from hotfire.profile.controller_engine import Engine, Side
from hotfire.profile.controller_settings import STEP_MS
from hotfire.profile.physics import BOTTLE_EXPONENT, CHOKED_RATIO, GAMMA, GAS_FACTOR, GAS_RT

Value = Any  # a float or an array
Pair = Sequence[Value]

LAG_S = STEP_MS / 2000  # on average, a command waits this long for the firmware's next pass
_NEWTON_ROUNDS = 3
_TINY = 1e-9


class State(NamedTuple):
    tank_pa: Pair
    ullage_m3: Pair
    supply_pa: Pair


class Factors(NamedTuple):
    """The stand's real figures over those of plumbing.toml."""

    press: Pair = (1.0, 1.0)
    line: Pair = (1.0, 1.0)
    injector: Pair = (1.0, 1.0)
    c_star: Value = 1.0


class Burning(NamedTuple):
    chamber_pa: Value
    flow_kg_s: Pair

    @property
    def mixture_ratio(self) -> Value:
        return (self.flow_kg_s[1] + _TINY) / (self.flow_kg_s[0] + _TINY)


class Period(NamedTuple):
    end: State
    mean_pa: Pair
    peak_pa: Pair
    burning: Burning  # on average, were both mains open


def above_zero(value: Value) -> Value:
    return (value + abs(value)) / 2


def least(a: Value, b: Value) -> Value:
    return a - above_zero(a - b)


def gas_flow_kg_s(area_m2: Value, high_pa: Value, low_pa: Value) -> Value:
    ratio = CHOKED_RATIO + above_zero(low_pa / high_pa - CHOKED_RATIO)
    root = ratio ** (1 / GAMMA)
    return area_m2 * high_pa * (GAS_FACTOR * root * above_zero(root - ratio)) ** 0.5


def regulated_pa(side: Side, supply_pa: Value) -> Value:
    return least(supply_pa, side.regulator_pa) if side.regulator_pa else supply_pa


class Model:
    def __init__(self, engine: Engine, factors: Factors) -> None:
        self.engine, self.factors = engine, factors
        self._nozzle = engine.throat_m2 / (engine.c_star_m_s * factors.c_star)
        # Each drop is this times the square of the flow.
        sides = list(enumerate(engine.sides))
        self._line = [side.drop_pa(1, side.line_m2 * factors.line[i]) for i, side in sides]
        self._injector = [side.drop_pa(1, side.injector_m2 * factors.injector[i]) for i, side in sides]
        self.conductance = [(self._line[i] + self._injector[i]) ** -0.5 for i, _ in sides]

    def injector_drop_pa(self, burning: Burning, i: int) -> Value:
        return self._injector[i] * burning.flow_kg_s[i] ** 2

    def line_drop_pa(self, burning: Burning, i: int) -> Value:
        return self._line[i] * burning.flow_kg_s[i] ** 2

    def thrust_n(self, burning: Burning) -> Value:
        return self.engine.newtons_per_pa * burning.chamber_pa

    def burn(self, tank_pa: Pair) -> Burning:
        """The chamber pressure at which the nozzle passes what the injectors do.

        The unknown is the root of the lower tank's drop. The balance is convex in that, so Newton's method
        closes in from above whatever the pressures.
        """
        (fuel_pa, ox_pa), (fuel_k, ox_k), nozzle = tank_pa, self.conductance, self._nozzle
        both_k, gap_pa = fuel_k + ox_k, abs(fuel_pa - ox_pa) + _TINY
        low_pa = (fuel_pa + ox_pa - gap_pa) / 2
        low_k = ox_k + (fuel_pa < ox_pa) * (fuel_k - ox_k)
        high_k = both_k - low_k
        root = ((both_k**2 + 4 * nozzle**2 * low_pa) ** 0.5 - both_k) / (2 * nozzle)
        for _ in range(_NEWTON_ROUNDS):
            high_root = (root * root + gap_pa) ** 0.5
            excess = low_k * root + high_k * high_root - nozzle * (low_pa - root * root)
            root = above_zero(root - excess / (low_k + root * (high_k / high_root + 2 * nozzle)))
        # The higher tank alone may hold the chamber above the lower one, which then gives nothing.
        alone = ((high_k**2 + 4 * nozzle**2 * (low_pa + gap_pa)) ** 0.5 - high_k) / (2 * nozzle)
        chamber_pa = low_pa - least(root * root, alone * alone - gap_pa)
        flows = fuel_k * above_zero(fuel_pa - chamber_pa) ** 0.5, ox_k * above_zero(ox_pa - chamber_pa) ** 0.5
        return Burning(chamber_pa, flows)

    def advance(self, start: State, open_s: Pair, flowing_s: Pair, period_s: float) -> Period:
        """Each press valve is open from the start for `open_s`, and each main for `flowing_s` in all."""
        sides, share = self.engine.sides, [flowing / period_s for flowing in flowing_s]
        first = self.burn(start.tank_pa)
        drains = [first.flow_kg_s[i] * share[i] / sides[i].density_kg_m3 for i in (0, 1)]
        # Gas is counted as pressure times volume.
        added = [self._gas_added(i, start, open_s[i], drains[i]) for i in (0, 1)]
        held = [start.tank_pa[i] * start.ullage_m3[i] for i in (0, 1)]
        mean_held = [held[i] + added[i] * (1 - (LAG_S + open_s[i] / 2) / period_s) for i in (0, 1)]
        burning = self.burn([mean_held[i] / (start.ullage_m3[i] + drains[i] * period_s / 2) for i in (0, 1)])
        tank_pa, ullage_m3, supply_pa, mean_pa, peak_pa = [], [], [], [], []
        for i, side in enumerate(sides):
            before_m3, grown_m3 = start.ullage_m3[i], burning.flow_kg_s[i] * flowing_s[i] / side.density_kg_m3
            ullage_m3.append(before_m3 + grown_m3)
            tank_pa.append((held[i] + added[i]) / ullage_m3[i])
            mean_pa.append(mean_held[i] / (before_m3 + grown_m3 / 2))
            peak_pa.append((held[i] + added[i]) / (before_m3 + grown_m3 * open_s[i] / period_s))
            drawn = added[0] + added[1] if self.engine.shares_supply else added[i]
            cooling = (start.supply_pa[i] / side.supply_pa) ** (1 - 1 / BOTTLE_EXPONENT)
            fall_pa = BOTTLE_EXPONENT * cooling * drawn / side.supply_m3
            supply_pa.append(start.supply_pa[i] - least(fall_pa, start.supply_pa[i] / 2))
        return Period(State(tank_pa, ullage_m3, supply_pa), mean_pa, peak_pa, burning)

    def _gas_added(self, i: int, start: State, open_s: Value, drain_m3_s: Value) -> Value:
        side, tank_pa, ullage_m3 = self.engine.sides[i], start.tank_pa[i], start.ullage_m3[i]
        feed_pa, area_m2 = regulated_pa(side, start.supply_pa[i]), side.press_m2 * self.factors.press[i]
        inflow = GAS_RT * gas_flow_kg_s(area_m2, feed_pa, tank_pa)
        # A pulse that fills the tank to the feed's pressure passes, on average, what it does 3/4 of the way.
        rise_pa = least(
            (inflow - tank_pa * drain_m3_s) * open_s / (2 * ullage_m3), 0.75 * (feed_pa - tank_pa)
        )
        midway_pa = tank_pa + rise_pa
        flow_kg_s = gas_flow_kg_s(area_m2, feed_pa, midway_pa)
        if side.regulator_pa:
            wide_open_m2 = side.regulator_m2 * self.factors.press[i]
            flow_kg_s = least(flow_kg_s, gas_flow_kg_s(wide_open_m2, start.supply_pa[i], midway_pa))
        room = above_zero(feed_pa * (ullage_m3 + drain_m3_s * open_s) - tank_pa * ullage_m3)
        return least(GAS_RT * flow_kg_s * open_s, room)

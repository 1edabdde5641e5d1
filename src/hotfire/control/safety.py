"""The safety filter: the longest pulse that cannot take a tank past its MEOP.

It bounds the pressure from the tank's last reading to the end of the coming period, at the corner of the
tube where all goes wrong at once: the main valve is shut, the press valve passes more than it should and
stays open a pass too long, the regulator creeps, and the ullage is the least that it can be. What the
estimator has learnt about the valve can only make that worse.
"""

from math import inf

from hotfire.control.burn import Burn
from hotfire.control.estimator import Estimate
from hotfire.control.history import History
from hotfire.control.model import gas_flow_kg_s
from hotfire.control.pulses import possible_ms
from hotfire.control.unseen import TIMING_NS, Unseen
from hotfire.journal.records import SECOND
from hotfire.profile.controller_settings import STEP_MS, Control
from hotfire.profile.physics import GAS_RT
from hotfire.profile.pressure import absolute_pa

_READING_ERROR = 0.01  # of MEOP
_CREEP = 1.03
_SCALE_ERROR = 0.02  # of a full tank
_DRAINED_SHARE = 0.7  # of what the estimator says has left the tank
_LEARNT_MARGIN = 1.15


class Filter:
    """For one tank, in one burn."""

    def __init__(self, control: Control, history: History, burn: Burn, i: int) -> None:
        self._control, self._history, self._burn, self._i = control, history, burn, i
        self._unseen = Unseen(control, history, burn, i)

    def longest_ms(self, estimate: Estimate) -> float:
        control, i = self._control, self._i
        feed, side = control.feeds[i], control.engine.sides[i]
        trace = self._history.traces[feed.tank]
        read_ns = trace.last_ns or 0
        tank_pa = absolute_pa(max(float(trace.between(read_ns - TIMING_NS, read_ns + 1)[1].max()), 0))
        gas_pa = _highest_gas_pa(control, self._history, read_ns, i)
        unseen_ms, seen = self._unseen.open_ms(estimate, read_ns), self._unseen.seen_per_m3
        # A scale can only add to the load, since one that was tared with the tank full reads nothing.
        load_kg = max(feed.load_kg, (self._burn.weighed_kg[i] or 0) + _SCALE_ERROR * side.full_kg)
        drained_m3 = _DRAINED_SHARE * float(estimate.drained_m3[i])
        stated, full = (
            control.flow_margin / min(side.ullage_m3(kg) + drained_m3, side.tank_m3)
            for kg in (load_kg, side.full_kg)
        )
        learnt = _LEARNT_MARGIN * estimate.model.factors.press[i] / estimate.state.ullage_m3[i]
        stated_ms, full_ms = (
            room_ms(control, i, tank_pa, *gas_pa, max(each, learnt)) for each in (stated, full)
        )
        # The tank is taken to be full unless a pulse has borne out its load. The shortest may go to find out.
        if seen is None:
            most_ms = min(stated_ms, max(full_ms, possible_ms(control)[1]))
        else:
            most_ms = stated_ms if _LEARNT_MARGIN * seen <= stated else full_ms
        return max(most_ms - unseen_ms, 0)


def room_ms(
    control: Control, i: int, tank_pa: float, supply_pa: float, feed_pa: float, per_m3: float
) -> float:
    """For how long a sealed tank can take gas. `per_m3` is a factor on the flow, over the ullage."""
    side, top_pa = control.engine.sides[i], control.feeds[i].meop_pa
    tank_pa += _READING_ERROR * top_pa
    if tank_pa >= top_pa:
        return 0
    if _CREEP * feed_pa <= top_pa:
        return inf
    flow_kg_s = gas_flow_kg_s(side.press_m2, _CREEP * feed_pa, tank_pa)
    if side.regulator_pa:
        flow_kg_s = min(
            flow_kg_s, gas_flow_kg_s(side.regulator_m2, _CREEP * max(supply_pa, feed_pa), tank_pa)
        )
    return max(float(1000 * (top_pa - tank_pa) / (GAS_RT * flow_kg_s * per_m3)) - STEP_MS, 0)


def _highest_gas_pa(control: Control, history: History, time_ns: int, i: int) -> tuple[float, float]:
    """In the supply, and ahead of the press valve."""
    feed, side = control.feeds[i], control.engine.sides[i]

    def peak_pa(channel: str | None) -> float | None:
        if channel is None:
            return None
        _, psi = history.traces[channel].between(time_ns - SECOND // 2, time_ns + SECOND)
        return absolute_pa(float(psi.max())) if len(psi) else None

    supply_pa = peak_pa(feed.supply) or side.supply_pa
    if side.regulator_pa is None:
        return supply_pa, supply_pa
    return supply_pa, max(side.regulator_pa, peak_pa(feed.regulator) or 0)

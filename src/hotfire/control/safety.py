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
from hotfire.journal.records import MS, SECOND
from hotfire.profile.controller_engine import GAS_RT, absolute_pa
from hotfire.profile.controller_settings import STEP_MS, Control

_READING_ERROR = 0.01  # of MEOP
_TIMING_NS = 2 * STEP_MS * MS  # by how much a pulse may come later than its command, by a reading's clock
_CREEP = 1.03
_SCALE_ERROR = 0.02  # of a full tank
_DRAINED_SHARE = 0.7  # of what the estimator says has left the tank
_LEARNT_MARGIN = 1.15


def longest_ms(control: Control, history: History, burn: Burn, estimate: Estimate, i: int) -> float:
    feed, side = control.feeds[i], control.engine.sides[i]
    trace = history.traces[feed.tank]
    read_ns = trace.last_ns or 0
    psi = trace.between(read_ns - _TIMING_NS, read_ns + 1)[1].max()
    tank_pa = absolute_pa(max(float(psi), 0)) + _READING_ERROR * feed.meop_pa
    supply_pa, feed_pa = _highest_gas_pa(control, history, read_ns, i)
    if tank_pa >= feed.meop_pa:
        return 0
    if feed_pa <= feed.meop_pa:
        return inf
    flow_kg_s = gas_flow_kg_s(side.press_m2, feed_pa, tank_pa)
    if side.regulator_pa:
        flow_kg_s = min(flow_kg_s, gas_flow_kg_s(side.regulator_m2, max(supply_pa, feed_pa), tank_pa))
    stated = control.flow_margin / _least_ullage_m3(control, burn, estimate, i)
    learnt = _LEARNT_MARGIN * estimate.model.factors.press[i] / estimate.state.ullage_m3[i]
    room_s = (feed.meop_pa - tank_pa) / (GAS_RT * flow_kg_s * max(stated, learnt))
    unseen_s = history.pulsed_s(i, read_ns - _TIMING_NS)
    if history.is_open(feed.valve, burn.entered_ns):  # the state before the burn left it so
        unseen_s += max(burn.entered_ns + _TIMING_NS - read_ns, 0) / SECOND
    return max(float(room_s - unseen_s) * 1000 - STEP_MS, 0)


def _highest_gas_pa(control: Control, history: History, time_ns: int, i: int) -> tuple[float, float]:
    """In the supply, and ahead of the press valve."""
    feed, side = control.feeds[i], control.engine.sides[i]

    def peak_pa(channel: str | None) -> float | None:
        psi = history.traces[channel].between(time_ns - SECOND // 2, time_ns + SECOND)[1] if channel else []
        return absolute_pa(max(psi)) if len(psi) else None

    supply_pa = _CREEP * (peak_pa(feed.supply) or side.supply_pa)
    if side.regulator_pa is None:
        return supply_pa, supply_pa
    return supply_pa, _CREEP * max(side.regulator_pa, peak_pa(feed.regulator) or 0)


def _least_ullage_m3(control: Control, burn: Burn, estimate: Estimate, i: int) -> float:
    """A scale can only make it smaller, since one that was tared with the tank full reads nothing."""
    side = control.engine.sides[i]
    load_kg = max(control.feeds[i].load_kg, (burn.weighed_kg[i] or 0) + _SCALE_ERROR * side.full_kg)
    return min(side.ullage_m3(load_kg) + _DRAINED_SHARE * float(estimate.drained_m3[i]), side.tank_m3)

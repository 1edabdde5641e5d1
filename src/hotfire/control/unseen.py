"""The gas that has been sent for, and that a tank's readings do not show yet.

The clock cannot settle that: a command may be held up on its way, and a reading may be older than its time
says. So a pulse counts in full until the tank is seen to rise for it.
"""

from math import inf

from hotfire.control.burn import Burn
from hotfire.control.estimator import Estimate
from hotfire.control.history import History, Pulse
from hotfire.control.model import Factors, Model
from hotfire.journal.records import MS, SECOND
from hotfire.profile.controller_settings import STEP_MS, Control
from hotfire.profile.pressure import PA_PER_PSI, absolute_pa

TIMING_NS = 2 * STEP_MS * MS  # by how much a pulse usually comes later than its command, by a reading's clock
_SHOWN_SHARE = 1 / 3
_LOST_NS = 2 * SECOND  # a pulse that has not shown by then, though a later one has, never came


class Unseen:
    """For one tank, in one burn."""

    def __init__(self, control: Control, history: History, burn: Burn, i: int) -> None:
        self._control, self._history, self._burn, self._i = control, history, burn, i
        self._trace = history.traces[control.feeds[i].tank]
        self._stated = Model(control.engine, Factors())
        self._period_ns = control.period_ms * MS
        self._next_ns = burn.entered_ns  # pulses from here on are still to be judged
        self._missing: list[Pulse] = []
        # By the last pulse that was read to its end: the valve's flow over its stated one, over the ullage.
        self.seen_per_m3: float | None = None

    def open_ms(self, estimate: Estimate, read_ns: int) -> float:
        """For how long the press valve may have been open, or may yet be, beyond the reading of that time."""
        i, history, since_ns = self._i, self._history, read_ns - TIMING_NS
        awaited_ms = 0.0
        for pulse in history.pulses_from(self._next_ns):
            if not pulse.on_ms[i]:
                continue
            is_read = pulse.time_ns + self._period_ns <= since_ns
            if (share := self._shown_share(pulse, estimate)) >= _SHOWN_SHARE:
                if pulse.time_ns + pulse.on_ms[i] * MS <= since_ns and self.seen_per_m3 != inf:
                    self.seen_per_m3 = share / estimate.state.ullage_m3[i]
                self._missing = [p for p in self._missing if p.time_ns > pulse.time_ns - _LOST_NS]
                awaited_ms += min(max(pulse.on_ms[i] - (since_ns - pulse.time_ns) / MS, 0), pulse.on_ms[i])
            elif is_read:
                self._missing.append(pulse)
                self.seen_per_m3 = inf  # from here on, a rise may be an earlier pulse's
            else:
                awaited_ms += pulse.on_ms[i]
            if is_read:
                self._next_ns = pulse.time_ns + 1
        valve, entered_ns = self._control.feeds[i].valve, self._burn.entered_ns
        if any(history.is_open(valve, at_ns) for at_ns in (since_ns, entered_ns)):
            # The state before the burn had it open.
            awaited_ms += max(entered_ns - since_ns, 0) / MS
        return awaited_ms + sum(pulse.on_ms[i] for pulse in self._missing)

    def _shown_share(self, pulse: Pulse, estimate: Estimate) -> float:
        """The tank's rise in the pulse's period, over what the stated areas give."""
        i, start_ns, end_ns = self._i, pulse.time_ns, pulse.time_ns + self._period_ns
        time_ns, psi = self._trace.between(start_ns - SECOND, end_ns + TIMING_NS)
        before = int(time_ns.searchsorted(start_ns, "right")) - 1
        if not 0 <= before < len(psi) - 1:
            return 0
        tank_pa, period_s = absolute_pa(max(float(psi[before]), 0)), self._period_ns / SECOND
        state = estimate.state._replace(tank_pa=(tank_pa, tank_pa))
        open_s = [ms / 1000 for ms in pulse.on_ms]
        rise_pa = self._stated.advance(state, open_s, (0, 0), period_s).end.tank_pa[i] - tank_pa
        # What outflow has taken meanwhile is put back, if the readings bear it out.
        flowing = self._burn.flowing_s(start_ns, end_ns)[i] / period_s * (estimate.mixture_ratio is not None)
        flow_kg_s = flowing * estimate.model.burn(estimate.state.tank_pa).flow_kg_s[i]
        fall_pa_s = tank_pa * flow_kg_s / self._control.engine.sides[i].density_kg_m3 / state.ullage_m3[i]
        since_s = (time_ns[before:] - time_ns[before]) / SECOND
        gained_pa = (psi[before:] - psi[before]) * PA_PER_PSI + fall_pa_s * since_s
        return float(gained_pa.max() / max(rise_pa, 1))

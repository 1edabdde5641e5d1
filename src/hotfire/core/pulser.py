"""The core's side of the thrust controller, which only proposes.

In the burn state the core keeps the period, and at each start of one sends what was proposed for it. A
command lasts for that period alone, so whatever fails, the press valves shut by themselves.
"""

from collections.abc import Mapping

from hotfire.core.alarms import Alarms
from hotfire.core.outbox import NEVER, Outbox
from hotfire.core.refusal import RefusedError
from hotfire.core.sensor import Sensor
from hotfire.core.status import ControllerStatus
from hotfire.core.valves import Valves
from hotfire.journal.records import MS, SECOND, Pulsed
from hotfire.profile.model import PressFeed, Pulsing

_SILENT_NS = 3 * SECOND  # it says that it is ready every second
_SHUT = (0, 0)


class Pulser:
    def __init__(
        self, pulsing: Pulsing, sensors: Mapping[str, Sensor], valves: Valves, alarms: Alarms, out: Outbox
    ) -> None:
        self._pulsing = pulsing
        self._sensors = sensors
        self._valves = valves
        self._alarms = alarms
        self._out = out
        self._heard_ns = -NEVER
        self._problem: str | None = None  # in the controller's own words
        self._proposed: tuple[int, int] | None = None
        self._missed = False  # the period before this one
        self.deadline_ns = NEVER  # the start of the next period

    def unfit(self, now_ns: int, patient: bool = False) -> str | None:
        """Why the controller cannot hold a burn."""
        for name in self._pulsing.inputs:
            if blind := self._sensors[name].blind(now_ns, patient):
                return f"the thrust controller cannot read {name}: {blind}"
        if now_ns > self._heard_ns + _SILENT_NS:
            return "the thrust controller is not running"
        return self._problem and f"the thrust controller is not ready: {self._problem}"

    def status(self, now_ns: int) -> ControllerStatus:
        return ControllerStatus(self.unfit(now_ns, patient=True), self.deadline_ns != NEVER)

    def hear(self, problem: str | None) -> None:
        self._heard_ns, self._problem = self._out.now_ns, problem

    def propose(self, period_ns: int, on_ms: tuple[int, int]) -> None:
        if period_ns != self.deadline_ns:
            raise RefusedError("that period is not the next one of a burn")
        self._proposed = on_ms
        self.hear(None)

    def start(self) -> None:
        """The burn state's column has just shut both valves."""
        self._missed = False
        self._begin_period(_SHUT, is_valid=False)

    def stop(self) -> None:
        if self.deadline_ns != NEVER:
            self.deadline_ns = NEVER
            self.record_end()

    def record_end(self) -> None:
        self._out.records.append(Pulsed(self._out.now_ns, _SHUT, self._pulsing.period_ms, False, None))

    def tick(self) -> str | None:
        """Returns the cause, if the stand must abort."""
        proposed, was_late = self._proposed, self._missed
        self._missed = proposed is None
        late = "the thrust controller has missed two periods" if self._missed and was_late else None
        if cause := self.unfit(self._out.now_ns, patient=True) or late:
            return self._give_up(cause)
        if proposed is None:
            self._out.event("controller", "warning", "the thrust controller is late, so nothing is pulsed")
        fuel, ox = map(self._clamp, self._pulsing.feeds, proposed or _SHUT)
        on_ms = {feed.valve: ms for feed, ms in zip(self._pulsing.feeds, (fuel, ox), strict=True)}
        self._valves.pulse(on_ms, self._pulsing.period_ms)
        self._begin_period((fuel, ox), is_valid=proposed is not None)
        return None

    def _clamp(self, feed: PressFeed, on_ms: int) -> int:
        is_full = self._sensors[feed.tank].value >= feed.meop_psi
        return 0 if is_full else min(max(on_ms, 0), self._pulsing.period_ms)

    def _begin_period(self, on_ms: tuple[int, int], is_valid: bool) -> None:
        now_ns, period_ms = self._out.now_ns, self._pulsing.period_ms
        self._proposed, self.deadline_ns = None, now_ns + period_ms * MS
        self._out.records.append(Pulsed(now_ns, on_ms, period_ms, is_valid, self.deadline_ns))

    def _give_up(self, cause: str) -> str | None:
        self.stop()
        if self._pulsing.on_fault == "abort":
            return cause  # the abort's column ends the pulses, and its alarm gives the cause
        self._valves.end_pulses(cause)
        self._alarms.sound("controller", f"{cause}; the press valves are shut, and the burn blows down")
        return None

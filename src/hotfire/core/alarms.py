"""Alarms latch: one is shown until it has been acknowledged and its cause has gone."""

from hotfire.core.outbox import Outbox
from hotfire.core.refusal import RefusedError
from hotfire.core.status import Alarm
from hotfire.journal.records import SECOND


class Alarms:
    def __init__(self, out: Outbox) -> None:
        self._out = out
        self.latched: dict[str, Alarm] = {}

    def sound(self, key: str, text: str, active: bool = False) -> None:
        """For something that has happened."""
        self.latched[key] = Alarm(key, text, self._out.now_ns, active)
        self._out.event("alarm", "alarm", text)

    def hold(self, key: str, text: str | None) -> None:
        """For a condition: its text while it lasts, then None. Each onset sounds, up to once a second."""
        alarm = self.latched.get(key)
        if text is not None:
            if alarm is None or (not alarm.active and self._out.now_ns - alarm.raised_ns >= SECOND):
                self.sound(key, text, active=True)
            elif not alarm.active:
                alarm.text, alarm.active = text, True
        elif alarm is not None:
            alarm.active = False
            if alarm.acknowledged:
                del self.latched[key]

    def is_at_rest(self, key: str) -> bool:
        """Whether saying that its condition has ended would change nothing."""
        alarm = self.latched.get(key)
        return alarm is None or not (alarm.active or alarm.acknowledged)

    def acknowledge(self, key: str | None, seen_ns: int) -> None:
        """Acknowledge one alarm or all. Those raised after the operator last looked are left to be seen."""
        if key is not None and key not in self.latched:
            raise RefusedError("there is no such alarm")
        for alarm in list(self.latched.values()):
            if key in (None, alarm.key) and alarm.raised_ns <= seen_ns:
                alarm.acknowledged = True
                if not alarm.active:
                    del self.latched[alarm.key]

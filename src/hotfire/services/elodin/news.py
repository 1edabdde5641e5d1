"""What the port tells the operators. One fault may come a thousand times a second, so this is rationed."""

from collections import deque

from hotfire.journal.commands import Command, Note, Report
from hotfire.journal.records import SECOND
from hotfire.services.clock import now_ns
from hotfire.wire.elodin.frames import label

_QUIET_NS = 30 * SECOND  # before the same is said again
_MOST = 12  # alarms in that time, and as many notes
_MAX_KEYS = 8  # further tables share one alarm


class News:
    def __init__(self, waiting: deque[Command]) -> None:
        self._waiting = waiting
        self._alarms: dict[str, int] = {}
        self._notes: dict[str, int] = {}
        self._keys: dict[bytes, str] = {}

    def alarm(self, table: bytes, text: str) -> None:
        if _is_due(self._alarms, label(table)):
            if len(self._keys) < _MAX_KEYS:
                self._keys[table] = f"elodin {label(table)}"
            text = f"Elodin table {label(table)}: {text}"
            self._waiting.append(Report(self._keys.get(table, "elodin"), text))

    def warn(self, text: str) -> None:
        """An alarm about no one table."""
        if _is_due(self._alarms, text):
            self._waiting.append(Report("elodin port", text))

    def note(self, text: str) -> None:
        if _is_due(self._notes, text):
            self.tell(text)

    def tell(self, text: str) -> None:
        """For what is rare by its nature, and must not be left out."""
        self._waiting.append(Note(text, "elodin"))


def _is_due(said: dict[str, int], subject: str) -> bool:
    time_ns = now_ns()
    while said and time_ns - said[oldest := next(iter(said))] > _QUIET_NS:
        del said[oldest]
    if subject in said or len(said) >= _MOST:
        return False
    said[subject] = time_ns
    return True

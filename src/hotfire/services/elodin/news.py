"""What the port tells the operators. One fault may come a thousand times a second, so this is rationed."""

from collections import deque
from dataclasses import dataclass

from hotfire.journal.commands import Command, Note, Report
from hotfire.journal.records import SECOND
from hotfire.services.clock import now_ns

_QUIET_NS = 30 * SECOND  # before the same is said again
_MOST = 12  # alarms in that time, and as many notes
_MAX_KEYS = 8  # further tables share one alarm


@dataclass
class _Refusals:
    latest: str = ""
    count: int = 0
    said: int = 0  # the count, as last told
    due_ns: int = 0


class News:
    def __init__(self, waiting: deque[Command]) -> None:
        self._waiting = waiting
        self._alarms: dict[str, int] = {}
        self._notes: dict[str, int] = {}
        self._refusals: dict[str, _Refusals] = {}  # by the key of their alarm

    def refuse_row(self, subject: str, text: str) -> None:
        key = f"elodin {subject}"
        if key not in self._refusals and len(self._refusals) >= _MAX_KEYS:
            key = "elodin"
        refusals = self._refusals.setdefault(key, _Refusals())
        refusals.latest = text
        refusals.count += 1
        if not refusals.said:
            self.step()

    def step(self) -> None:
        """Tell the counts that have grown, even if the refusals have ended since."""
        for key, each in self._refusals.items():
            if each.count > each.said and now_ns() >= each.due_ns:
                each.said, each.due_ns = each.count, now_ns() + _QUIET_NS
                self._waiting.append(Report(key, f"{each.latest} ({each.count} so far)"))

    def warn(self, text: str) -> None:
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

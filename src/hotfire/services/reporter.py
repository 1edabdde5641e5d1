"""Telling the core of alarms and notes, from a loop that must not wait long for it."""

from collections import deque

from hotfire.journal.commands import Command
from hotfire.journal.records import SECOND
from hotfire.services.core_link import CoreLink

REPORT_WAIT_MS = 50  # for the link that a `Reporter` is given
_RETRY_NS = SECOND


class Reporter:
    """Keeps reports until the core has taken them. When too many wait, the oldest gives way."""

    def __init__(self, link: CoreLink, sender: str) -> None:
        self._link, self._sender = link, sender
        self._retry_ns = 0
        self.waiting: deque[Command] = deque(maxlen=32)

    def step(self, time_ns: int) -> None:
        if self.waiting and time_ns >= self._retry_ns:
            if self._link.ask(self._sender, self.waiting[0]).outcome == "done":
                self.waiting.popleft()
            else:
                self._retry_ns = time_ns + _RETRY_NS

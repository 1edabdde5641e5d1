"""Abort causes, extensions and bypasses, from the journal's records.

The log says the same in sentences, but those are for people and may be reworded. So its kinds and times
only tell which parts of the journal to read.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

from hotfire.journal.commands import Bypass, ExtendBurn, Request
from hotfire.journal.file import JournalError, read_part
from hotfire.journal.records import SECOND, Answered, Entered, Record, Requested
from hotfire.runs.contents import stretches
from hotfire.runs.run import Run
from hotfire.runs.store import journal_path


class Bypassed(NamedTuple):
    time_s: float
    redline: str
    by: str | None  # None puts it in force again


class Decisions:
    def __init__(self, run: Run, times_s: Collection[float]) -> None:
        """What the core decided at these instants of its log. An import has no journal, and so nothing."""
        self.causes: dict[tuple[float, str], str] = {}  # by the instant, and the state that was entered
        self.extensions_s: list[float] = []
        self.bypasses: list[Bypassed] = []
        self.unread_s = set() if run.source else set(times_s)  # where the journal is lost
        asked: Request | None = None
        for time_s, record in _records(run, times_s):
            self.unread_s.discard(time_s)
            match record:
                case Entered():
                    self.causes.setdefault((time_s, record.state), record.cause)
                case Requested():
                    asked = record.request
                case Answered(answer=answer) if asked and (answer.id, answer.outcome) == (asked.id, "done"):
                    self._done(time_s, asked)

    def _done(self, time_s: float, request: Request) -> None:
        match request.command:
            case ExtendBurn():
                self.extensions_s.append(time_s)
            case Bypass(redline=redline, on=on):
                self.bypasses.append(Bypassed(time_s, redline, request.sender if on else None))


def _records(run: Run, times_s: Collection[float]) -> Iterator[tuple[float, Record]]:
    def elapsed_s(time_ns: int) -> float:
        return (run.manifest.to_utc(time_ns) - run.started_utc_ns) / SECOND

    for stretch in stretches(run.contents().pieces):
        start, end = stretch.start, stretch.end
        if any(elapsed_s(start.time_ns) <= time_s <= elapsed_s(end.time_ns) for time_s in times_s):
            with suppress(OSError, JournalError):  # those instants stay unread
                for _, _, record in read_part(journal_path(run.path), start.offset, end.offset, start.number):
                    if (time_s := elapsed_s(record.time_ns)) in times_s:
                        yield time_s, record

"""The live run's checkout results and marks, on their way to its folder and its timeline."""

import asyncio
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from hotfire.checkout.results import CheckResult, Entry, Mark, standing_marks, timeline_text
from hotfire.journal.commands import Note
from hotfire.profile.findings import printable
from hotfire.runs.checkout.kept import MAX_ENTRIES, Kept, keep
from hotfire.services.core_link import CoreLink
from hotfire.services.runtime import Runtime

_MAX_NOTE_CHARS = 500
_PATIENCE_S = 2


class Ledger:
    """What the disk or the core does not take waits in memory, and is tried again at each `flush`."""

    def __init__(self, run: Path, runtime: Runtime, kept: Kept) -> None:
        self._run, self._runtime = run, runtime
        self.entries, self._damage, self._next_number = kept
        self.ticks = standing_marks(self.entries)
        self._unsaved: deque[Entry] = deque()
        self._untold: deque[Entry] = deque()
        self._disk_problem: str | None = None
        self._thread = ThreadPoolExecutor(1, "checkout ledger")
        self._flushing: asyncio.Future[None] | None = None

    @property
    def is_full(self) -> bool:
        return self._next_number > MAX_ENTRIES

    @property
    def problem(self) -> str | None:
        if self._disk_problem:
            return f"{len(self._unsaved)} results and ticks are not saved yet: {self._disk_problem}"
        return f"In this run, {self._damage[0]}" if self._damage else None

    def add(self, by: str, time_ns: int, what: CheckResult | Mark) -> None:
        if isinstance(what, Mark):
            entry = Entry(self._next_number, by, time_ns, mark=what)
        else:
            entry = Entry(self._next_number, by, time_ns, result=what)
        self._next_number += 1
        for place in (self.entries, self._unsaved, self._untold):
            place.append(entry)
        self.ticks = standing_marks(self.entries)

    def flush(self) -> None:
        if (self._unsaved or self._untold) and (self._flushing is None or self._flushing.done()):
            self._flushing = asyncio.get_running_loop().run_in_executor(self._thread, self._flush)

    async def saved(self) -> bool:
        """Whether all that was added is on the disk, after a short wait."""
        for _ in range(2):  # a flush that was under way may have missed the last entry
            self.flush()
            if self._flushing:
                await asyncio.wait([self._flushing], timeout=_PATIENCE_S / 2)
        return not self._unsaved

    def _flush(self) -> None:
        try:
            while self._unsaved:
                keep(self._run, self._unsaved[0])
                self._unsaved.popleft()
            self._disk_problem = None
        except OSError as error:
            self._disk_problem = error.strerror or str(error)
        with suppress(OSError), CoreLink(self._runtime) as link:
            while self._untold:
                text = printable(timeline_text(self._untold[0]))[:_MAX_NOTE_CHARS]
                if link.ask(self._untold[0].by, Note(text, "checkout")).outcome == "refused":
                    return
                self._untold.popleft()

"""The process that copies the ring's records to the run's journal file.

Records that cannot be written yet wait in the ring, where they outlive this process. Nothing here waits long
for the core or for a sync, since the ring moves on meanwhile.
"""

import contextlib
import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from mmap import mmap
from pathlib import Path

from hotfire.journal.commands import Command, Report, Restate
from hotfire.journal.file import JournalError, JournalWriter
from hotfire.journal.records import MS, SECOND
from hotfire.runs.store import hold_live, journal_path
from hotfire.services.child import Child, ignore_stop_signals
from hotfire.services.clock import now_ns
from hotfire.services.core_link import CoreLink
from hotfire.services.reporter import REPORT_WAIT_MS, Reporter
from hotfire.services.ring import RingFollower

DISK_ALARM = "recorder disk"
GAP_ALARM = "recorder gap"

_NICENESS = -10  # what the others fall behind with is only late, and what this does is lost
_WRITE_EVERY_S = 0.05
_SYNC_EVERY_NS = 250 * MS
_SLOW_SYNC_NS = 5 * SECOND
_LAST_TRY_NS = 2 * SECOND


class Recorder:
    """Call `step` again and again, then `finish`. What the core should be told is passed to `report`."""

    def __init__(self, ring: mmap, path: Path, report: Callable[[Command], None]) -> None:
        self._ring, self._path, self._report = ring, path, report
        self._journal: tuple[JournalWriter, RingFollower] | None = None
        self._unwritten: list[bytes] = []
        self._lost = 0
        self._syncer = ThreadPoolExecutor(max_workers=1)
        self._sync: Future[None] | None = None
        self._sync_began_ns = -_SYNC_EVERY_NS
        self._sync_problem: str | None = None
        self._unsynced = True  # the recorder before this one may have died between a write and a sync
        self._reported: str | None = ""  # so that the first step ends an alarm left by that recorder
        self.problem: str | None = None

    def step(self, time_ns: int) -> bool:
        """Write one batch. Returns whether more may be waiting."""
        wrote, write_problem = False, None
        try:
            wrote = self._write()
        except (OSError, JournalError) as error:
            write_problem = _describe(error)
        if self._journal:
            self._keep_synced(self._journal[0], time_ns)
        self.problem = write_problem or self._sync_problem
        if self.problem != self._reported:
            self._reported = self.problem
            text = self.problem and f"The run is not being saved: {self.problem}"
            self._report(Report(DISK_ALARM, text, lasts=True))
        return wrote

    @property
    def is_behind(self) -> bool:
        return self._journal is not None and self._journal[1].is_behind

    def finish(self) -> None:
        self._syncer.shutdown()
        if self._journal:
            try:
                self._journal[0].sync()
            except OSError as error:
                self.problem = _describe(error)
            self._journal[0].close()

    def _write(self) -> bool:
        if self._journal is None:
            writer = JournalWriter(self._path)
            self._journal = writer, RingFollower(self._ring, writer.next_number)
        writer, follower = self._journal
        if not self._unwritten:
            lost, self._unwritten = follower.read()
            if lost:
                self._lost += lost
                self._report(Report(GAP_ALARM, _describe_gap(lost, self._lost)))
                self._report(Restate())
            if not self._unwritten:
                return lost > 0
        self._unsynced = True
        writer.append(self._unwritten)
        self._unwritten = []
        return True

    def _keep_synced(self, writer: JournalWriter, time_ns: int) -> None:
        age_ns = time_ns - self._sync_began_ns
        if self._sync and self._sync.done():
            error, self._sync = self._sync.exception(), None
            self._sync_problem = _describe(error) if error else None
            self._unsynced |= error is not None
        if self._sync:
            if age_ns > _SLOW_SYNC_NS:
                self._sync_problem = f"the disk has not answered for {_SLOW_SYNC_NS // SECOND} s"
        elif self._unsynced and age_ns >= _SYNC_EVERY_NS:
            self._sync, self._sync_began_ns = self._syncer.submit(writer.sync), time_ns
            self._unsynced = False


def _describe(error: BaseException) -> str:
    if isinstance(error, BlockingIOError):
        return "another process is writing its journal"
    return error.strerror if isinstance(error, OSError) and error.strerror else str(error)


def _describe_gap(lost: int, total: int) -> str:
    in_all = f" ({total} in all)" if total > lost else ""
    return f"The recorder fell behind: {lost} records are missing from the run{in_all}"


def _drain(child: Child, recorder: Recorder) -> None:
    """Write what is left in the ring. A failing disk gets a short while to recover."""
    give_up_ns = now_ns() + _LAST_TRY_NS
    while True:
        child.pulse()
        if recorder.step(now_ns()):
            continue
        if recorder.problem is None or now_ns() > give_up_ns:
            return
        time.sleep(_WRITE_EVERY_S)


def main() -> None:
    ignore_stop_signals()
    with contextlib.suppress(PermissionError):  # it takes CAP_SYS_NICE or a nice limit
        os.nice(_NICENESS)
    child = Child()
    run = Path(child.launch.run)
    hold_live(run)  # until this process ends, which may be after the supervisor
    with CoreLink(child.runtime, REPORT_WAIT_MS) as link:
        reporter = Reporter(link, child.name)
        recorder = Recorder(child.ring(), journal_path(run), reporter.waiting.append)
        while not child.stand_has_stopped():
            more = recorder.step(now_ns())
            child.pulse()
            reporter.step(now_ns())
            if not (more and recorder.is_behind):
                time.sleep(_WRITE_EVERY_S)
    _drain(child, recorder)
    recorder.finish()
    if recorder.problem:
        sys.exit(f"error: the end of run {run.name} may not have been saved: {recorder.problem}")


if __name__ == "__main__":
    main()

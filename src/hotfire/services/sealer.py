"""The process that turns the journal into the run's pieces, and watches the disk's free space.

Nothing depends on it: whatever it has not sealed is read from the journal. So it gives way to everything.
"""

import os
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from hotfire.journal.commands import Report
from hotfire.journal.file import JournalError, has_writer
from hotfire.journal.records import SECOND
from hotfire.runs.store import RunError, journal_path
from hotfire.services import burning
from hotfire.services.child import Child, ignore_stop_signals
from hotfire.services.clock import now_ns
from hotfire.services.core_link import CoreLink
from hotfire.services.reporter import REPORT_WAIT_MS, Reporter

if TYPE_CHECKING:
    from hotfire.runs.sealing import Sealer

SPACE_ALARM = "disk space"
SEALING_ALARM = "sealer"

LOW_BYTES = 1_000_000_000
RESERVED_BYTES = 250_000_000  # for the journal alone
_LOW_S = 3600
_RUN_PER_JOURNAL = 2  # in bytes
_NICENESS = 10  # with more, a busy machine could starve it of its pulse
_TURN_S = 0.05
_STEP_S = 2.0
_RETRY_NS = 30 * SECOND
_FINISH_S = 8.0  # a stopping server waits for 10


def space_problem(free_bytes: int, bytes_per_s: float) -> str | None:
    if free_bytes >= max(LOW_BYTES, _LOW_S * bytes_per_s):
        return None
    return f"The disk is nearly full: {free_bytes / 1e9:.1f} GB are left for this run"


class Work:
    """Call `step` again and again, then `finish`. What the core should be told is passed to `report`."""

    def __init__(self, run: Path, is_burning: Callable[[], bool], report: Callable[[Report], None]) -> None:
        self._run, self._is_burning, self._report = run, is_burning, report
        self._sealer: Sealer | None = None
        self._first: tuple[int, int] | None = None  # a time, and the journal's size then
        self._retry_ns = 0
        # Each begins unlike any problem, to end an alarm that was left by the sealer before this one.
        self._reported: dict[str, str | None] = {SPACE_ALARM: "", SEALING_ALARM: ""}

    def step(self, time_ns: int) -> None:
        if time_ns < self._retry_ns:
            return
        try:
            has_room = self._check_space(time_ns)
            if has_room and not self._is_burning():
                self._open().step()
                self._tell(SEALING_ALARM, None)
        except (OSError, JournalError, RunError) as error:
            self._sealer, self._retry_ns = None, time_ns + _RETRY_NS
            cause = getattr(error, "strerror", None) or error
            self._tell(SEALING_ALARM, f"The run's Parquet files are not being written: {cause}")

    def finish(self) -> None:
        with suppress(OSError, JournalError, RunError):
            sealer = self._open()
            while has_writer(journal_path(self._run)):
                time.sleep(_TURN_S)
            if shutil.disk_usage(self._run).free >= RESERVED_BYTES:
                sealer.finish()

    def _open(self) -> "Sealer":
        from hotfire.runs.sealing import Sealer  # its libraries would hold up the server's start

        self._sealer = self._sealer or Sealer(self._run, self._wait_for_the_burn)
        return self._sealer

    def _wait_for_the_burn(self) -> None:
        while self._is_burning():
            time.sleep(_TURN_S)

    def _check_space(self, time_ns: int) -> bool:
        free_bytes, size = shutil.disk_usage(self._run).free, journal_path(self._run).stat().st_size
        first_ns, first_size = self._first = self._first or (time_ns, size)
        rate = _RUN_PER_JOURNAL * (size - first_size) * SECOND / max(time_ns - first_ns, 10 * SECOND)
        self._tell(SPACE_ALARM, space_problem(free_bytes, rate))
        return free_bytes >= RESERVED_BYTES

    def _tell(self, key: str, problem: str | None) -> None:
        if problem != self._reported[key]:
            self._reported[key] = problem
            self._report(Report(key, problem, lasts=True))


def main() -> None:
    ignore_stop_signals()
    child = Child()
    child.pulse()
    os.nice(_NICENESS)
    stopped = threading.Event()

    def is_burning() -> bool:
        return not stopped.is_set() and burning.is_burning(child.launch.profile, child.runtime.status())

    def keep_sealing(work: Work) -> None:
        while not stopped.wait(_STEP_S):
            work.step(now_ns())
        work.finish()

    with CoreLink(child.runtime, REPORT_WAIT_MS) as link:
        reporter = Reporter(link, child.name)
        # In a thread, so that neither a long piece nor a slow disk stops the pulse.
        work = Work(Path(child.launch.run), is_burning, reporter.waiting.append)
        worker = threading.Thread(target=keep_sealing, args=[work], daemon=True)
        worker.start()
        while worker.is_alive() and not child.stand_has_stopped():
            child.pulse()
            reporter.step(now_ns())
            time.sleep(_TURN_S)
    stopped.set()
    worker.join(_FINISH_S)
    os._exit(0 if child.stand_has_stopped() else 1)  # a piece that is cut short here never appears


if __name__ == "__main__":
    main()

"""From one run's processes to the next's. The new core starts at once, and alone."""

from pathlib import Path

from hotfire.journal.records import SECOND
from hotfire.services.clock import now_ns
from hotfire.services.process import Process

EXIT_WAIT_S = 10
_CORE_FIRST_NS = SECOND


class Handover:
    def __init__(self, leaving: list[Process], core: Process, old_run: str) -> None:
        self._leaving, self._core, self._old_run = leaving, core, Path(old_run).name
        self._began_ns = now_ns()
        self._core_is_up = False
        self.problem: str | None = None
        for process in leaving:
            if not process.is_ready:
                process.kill()  # it could yet read the new run's launch, whose descriptors it lacks

    @property
    def is_over(self) -> bool:
        return self._core_is_up and not self._leaving

    def holds(self, process: Process) -> bool:
        """Each waits for its predecessor, whose socket, store or cameras it takes over."""
        follows = any(old.name == process.name for old in self._leaving)
        return process is not self._core and (follows or not self._core_is_up)

    def look(self) -> None:
        waited_ns = now_ns() - self._began_ns
        self._core_is_up |= self._core.is_ready or waited_ns > _CORE_FIRST_NS
        for process in list(self._leaving):
            if waited_ns > EXIT_WAIT_S * SECOND or not process.is_running:
                self._leaving.remove(process)
                if process.name == "recorder" and not process.has_finished:
                    self.problem = f"The end of the run {self._old_run} may not have been saved"
                process.kill()

"""One supervised process: started, watched for death and for silence, and started again."""

import subprocess
import sys
import threading
from collections.abc import Sequence

from hotfire.journal.records import SECOND
from hotfire.services.clock import now_ns
from hotfire.services.runtime import ProcessStatus, Runtime

_START_NS = 30 * SECOND  # the longest that one may take over its imports


class Process:
    def __init__(
        self,
        name: str,
        module: str,
        descriptors: Sequence[int],
        runtime: Runtime,
        frozen_ns: int,
        rest_ns: int,
    ) -> None:
        """It counts as frozen after `frozen_ns` with no pulse, and starts at most once in `rest_ns`."""
        self.name = name
        # -P: a file in the user's working folder must not stand in for a module.
        self._arguments = [sys.executable, "-P", "-m", module, name, str(runtime.folder)]
        self._descriptors = descriptors
        self._pulse = runtime.slot(f"pulse-{name}")
        self._frozen_ns, self._rest_ns = frozen_ns, rest_ns
        self.may_finish = False
        self._restarts = 0
        self._down = False
        self._start()

    def _start(self) -> None:
        self._started_ns = self._excused_ns = now_ns()
        # A process group of its own keeps the terminal's Ctrl-C and Ctrl-Z away from it.
        self._child = subprocess.Popen(
            self._arguments, stdin=subprocess.DEVNULL, pass_fds=self._descriptors, process_group=0
        )

    @property
    def status(self) -> ProcessStatus:
        return ProcessStatus(self.name, None if self._down else self._child.pid, self._restarts)

    @property
    def is_ready(self) -> bool:
        return self._pulse_ns() > self._started_ns

    @property
    def has_finished(self) -> bool:
        return self._child.poll() == 0

    def excuse(self) -> None:
        """Count its silence from now."""
        self._excused_ns = now_ns()

    def check(self) -> str | None:
        """Keep it running. Returns what went wrong, once for each failure."""
        failure = None if self._down else self._failure()
        if failure:
            self._down = True
            self._child.kill()
            # Not waited for here: one that hangs on a disk dies only when the disk lets it.
            threading.Thread(target=self._child.wait, daemon=True).start()
        if self._down and now_ns() - self._started_ns >= self._rest_ns:
            try:
                self._start()
            except OSError:
                return failure  # no memory, perhaps; the next check tries again
            self._down = False
            self._restarts += 1
        return failure

    def end(self, wait_s: float) -> None:
        try:
            self._child.wait(wait_s)
        except subprocess.TimeoutExpired:
            self._child.kill()
            self._child.wait()

    def _failure(self) -> str | None:
        code = self._child.poll()
        if code == 0 and self.may_finish:
            return None
        if code is not None:
            return f"was ended by signal {-code}" if code < 0 else f"ended with status {code}"
        silent_ns = now_ns() - max(self._pulse_ns(), self._excused_ns)
        return "froze" if silent_ns > (self._frozen_ns if self.is_ready else _START_NS) else None

    def _pulse_ns(self) -> int:
        return int.from_bytes(self._pulse.read() or b"")

"""One supervised process: started, watched for death and for silence, and started again."""

import contextlib
import os
import socket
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
        self._runtime = runtime
        self._frozen_ns, self._rest_ns = frozen_ns, rest_ns
        self.may_finish = False
        self._starts = self._started_ns = self._silent_from_ns = 0
        self._child: subprocess.Popen[bytes] | None = None  # None while it is down
        self._cue: socket.socket | None = None  # while it stands by

    def stand_by(self) -> bool:
        """Start it ahead of its run, and wait until it needs only the first `check`. False if it failed."""
        self._cue, theirs = socket.socketpair()
        with theirs:
            self._start(theirs.fileno())
        self._cue.settimeout(_START_NS / SECOND)
        try:
            return bool(self._cue.recv(1))
        except TimeoutError:
            return False

    def _start(self, *cue: int) -> None:
        self._started_ns = self._silent_from_ns = now_ns()
        # A process group of its own keeps the terminal's Ctrl-C and Ctrl-Z away from it.
        self._child = subprocess.Popen(
            [*self._arguments, *map(str, cue)],
            stdin=subprocess.DEVNULL,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # idle ones spin, and no matrix is large
            pass_fds=[*self._descriptors, *cue],
            process_group=0,
        )
        self._starts += 1

    @property
    def status(self) -> ProcessStatus:
        return ProcessStatus(self.name, self._child.pid if self._child else None, max(0, self._starts - 1))

    @property
    def is_ready(self) -> bool:
        return self._child is not None and self._pulse_ns() > self._started_ns

    @property
    def is_running(self) -> bool:
        return self._child is not None and self._child.poll() is None

    @property
    def has_finished(self) -> bool:
        return self._child is not None and self._child.poll() == 0

    def excuse(self) -> None:
        """Count its silence from now."""
        self._silent_from_ns = now_ns()

    def check(self) -> str | None:
        """Start it, and keep it running. Returns what went wrong, once for each failure."""
        if self._cue:
            self.excuse()
            with self._cue, contextlib.suppress(OSError):  # one that has died is started again below
                self._cue.send(b".")
            self._cue = None
        failure = self._failure(self._child) if self._child else None
        if failure:
            self.kill()
        if self._child is None and now_ns() - self._started_ns >= self._rest_ns:
            with contextlib.suppress(OSError):  # no memory, perhaps; a later check tries again
                self._start()
        return failure

    def kill(self) -> None:
        if self._cue:
            self._cue.close()
        if self._child:
            self._child.kill()
            # Not waited for here: one that hangs on a disk dies only when the disk lets it.
            threading.Thread(target=self._child.wait, daemon=True).start()
            self._child = None

    def end(self, wait_s: float) -> None:
        if self._child:
            try:
                self._child.wait(wait_s)
            except subprocess.TimeoutExpired:
                self._child.kill()
                self._child.wait()

    def _failure(self, child: "subprocess.Popen[bytes]") -> str | None:
        code = child.poll()
        if code == 0 and self.may_finish:
            return None
        if code is not None:
            return f"was ended by signal {-code}" if code < 0 else f"ended with status {code}"
        time_ns = now_ns()  # before its pulse, so that a stall of ours does not pass for its silence
        if time_ns - self._silent_from_ns <= self._frozen_ns:
            return None  # whatever its pulse is, which would take longer to read than all of the above
        self._silent_from_ns = max(self._pulse_ns(), self._silent_from_ns)
        silent_ns = time_ns - self._silent_from_ns
        return "froze" if silent_ns > (self._frozen_ns if self.is_ready else _START_NS) else None

    def _pulse_ns(self) -> int:
        return int.from_bytes(self._runtime.slot(f"pulse-{self.name}").read() or b"")

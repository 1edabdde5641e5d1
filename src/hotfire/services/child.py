"""What every supervised process needs. It is started as `python -m MODULE NAME RUNTIME_FOLDER [CUE]`."""

import mmap
import select
import signal
import socket
import sys
from pathlib import Path

from hotfire.services.clock import now_ns
from hotfire.services.dead_man import put_off_death
from hotfire.services.runtime import Runtime


def _stand_by(cue_fd: int) -> None:
    """Say that the imports are done, and wait for the run to begin."""
    with socket.socket(fileno=cue_fd) as cue:
        cue.send(b".")
        if not cue.recv(1):
            sys.exit()


def ignore_stop_signals() -> None:
    """A process ends once the stand has stopped, which may be after an abort chain."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)


class Child:
    def __init__(self) -> None:
        if len(sys.argv) > 3:
            _stand_by(int(sys.argv[3]))
        put_off_death()
        self.name = sys.argv[1]
        self.runtime = Runtime(Path(sys.argv[2]))
        self.launch = self.runtime.launch()
        self._pulse = self.runtime.slot(f"pulse-{self.name}")

    def pulse(self) -> None:
        """Call from the main loop, at least every 250 ms. The first call says that the process is ready."""
        put_off_death()
        self._pulse.write(now_ns().to_bytes(8))

    def stand_has_stopped(self) -> bool:
        """Whether supervisor and core are both gone. Time to finish up and exit."""
        return bool(select.select([self.launch.control_fd], [], [], 0)[0])

    def ring(self) -> mmap.mmap:
        return mmap.mmap(self.launch.ring_fd, 0)

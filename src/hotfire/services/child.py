"""What every supervised process needs. It is started as `python -m MODULE NAME RUNTIME_FOLDER`."""

import mmap
import select
import sys
from pathlib import Path

from hotfire.services.clock import now_ns
from hotfire.services.runtime import Runtime


class Child:
    def __init__(self) -> None:
        self.name = sys.argv[1]
        self.runtime = Runtime(Path(sys.argv[2]))
        self.launch = self.runtime.launch()
        self._pulse = self.runtime.slot(f"pulse-{self.name}")

    def pulse(self) -> None:
        """Call from the main loop, at least every 250 ms. The first call says that the process is ready."""
        self._pulse.write(now_ns().to_bytes(8))

    def stand_has_stopped(self) -> bool:
        """Whether supervisor and core are both gone. Time to finish up and exit."""
        return bool(select.select([self.launch.control_fd], [], [], 0)[0])

    def ring(self) -> mmap.mmap:
        return mmap.mmap(self.launch.ring_fd, 0)

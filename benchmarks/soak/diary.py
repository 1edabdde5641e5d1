"""What the soak's threads share: its time, and the notes of what they did and saw."""

import threading
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from hotfire.journal.records import SECOND
from hotfire.services.clock import now_ns


@dataclass
class Diary:
    """Times are on the machine's monotonic clock, which the server's processes and the boards share."""

    utc_offset_ns: int  # from the true wall clock
    done: Counter = field(default_factory=Counter)  # faults that were seen to take effect
    core_faults_ns: list = field(default_factory=list)
    aborts_ns: list = field(default_factory=list)  # when each was asked for, and when it was answered
    refused_aborts: list = field(default_factory=list)
    extensions_ns: list = field(default_factory=list)  # when each was asked for
    live_ns: list = field(default_factory=list)  # when the subscriber had a sample, each second
    live_errors: list = field(default_factory=list)
    full_disk_ns: list = field(default_factory=list)  # from, to
    memory: dict = field(default_factory=lambda: defaultdict(list))  # by name and pid: seconds and bytes
    kernel_drops: int = 0
    calmed_ns: int = 0  # when the faults, the operator and the subscriber had stopped
    ended_ns: int = 0  # when the supervisor was killed


class Timer:
    def __init__(self, seconds):
        self._start_ns, self._seconds = now_ns(), seconds
        self._over = threading.Event()

    @property
    def elapsed_s(self):
        return (now_ns() - self._start_ns) / SECOND

    @property
    def share(self):
        return self.elapsed_s / self._seconds

    def rest(self, seconds):
        """Returns whether the soak goes on."""
        left_s = self._seconds - self.elapsed_s
        return not self._over.wait(max(0, min(seconds, left_s))) and seconds < left_s

    def end(self):
        self._over.set()

    def say(self, text):
        print(f"{self.elapsed_s:7.1f} s  {text}\n", end="", flush=True)

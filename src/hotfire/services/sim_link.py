"""Between the simulator's process and the others: faults one way, and the truth the other.

The wanted faults are a shared value, not messages, so a simulator that is restarted has them again.
"""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from hotfire.profile.plumbing import FILE, Plumbing, read_plumbing
from hotfire.services.runtime import Launch, Runtime
from hotfire.services.slot import Slot
from hotfire.sim.faults import Fault, FaultChoice, available_faults, resolve
from hotfire.sim.stand import Truth


class Wanted(Struct):
    faults: list[Fault] = []
    reboots: dict[str, int] = {}  # how many have been asked for, by target


def plumbing_of(launch: Launch) -> Plumbing | None:
    """From the run's frozen copy of the profile, which was checked before the run began."""
    path = Path(launch.run, "profile", FILE)
    return read_plumbing(path.read_text("utf-8-sig"), launch.profile)[0] if path.exists() else None


class SimLink:
    """Any number of threads and processes may use one. `inject` and `clear` may raise FaultError."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._wanted, self._truth = runtime.slot("faults"), runtime.slot("truth")

    @cached_property
    def _choices(self) -> list[FaultChoice]:
        launch = self._runtime.launch()
        return available_faults(launch.profile, plumbing_of(launch))

    def inject(self, fault: Fault) -> None:
        fault = resolve(fault, self._choices)
        with self._changing() as wanted:
            if fault.kind == "reboot" and fault.target:
                wanted.reboots[fault.target] = wanted.reboots.get(fault.target, 0) + 1
            else:
                wanted.faults = [*(other for other in wanted.faults if other.key != fault.key), fault]

    def clear(self, fault: Fault) -> None:
        key = resolve(fault, self._choices).key
        with self._changing() as wanted:
            wanted.faults = [other for other in wanted.faults if other.key != key]

    def active(self) -> list[Fault]:
        return self.wanted().faults

    def wanted(self) -> Wanted:
        return self._wanted.get(Wanted) or Wanted()

    @contextmanager
    def _changing(self) -> Iterator[Wanted]:
        # A slot has one writer at a time, which must be opened afresh to number its value after the last.
        with (self._runtime.folder / "faults.lock").open("wb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            wanted = self.wanted()
            yield wanted
            Slot(self._runtime.folder / "faults.slot").put(wanted)

    def publish(self, truth: Truth) -> None:
        self._truth.put(truth)

    def truth(self) -> Truth | None:
        """None until the simulator has started."""
        return self._truth.get(Truth)

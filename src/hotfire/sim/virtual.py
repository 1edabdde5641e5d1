"""The real core against the simulated stand, in virtual time."""

from collections.abc import Callable
from itertools import count

from hotfire.calibration.curve import Calibration, Curve
from hotfire.control.controller import Controller
from hotfire.control.driver import SENDER, Driver
from hotfire.core.outbox import NEVER
from hotfire.core.stand import Core
from hotfire.core.status import Status
from hotfire.journal.commands import Answer, Command, Request
from hotfire.journal.records import (
    MS,
    Answered,
    Input,
    Output,
    Pulsed,
    Received,
    Record,
    Requested,
    Sent,
    Started,
    Stopped,
    Woke,
)
from hotfire.profile.controller_settings import Control
from hotfire.profile.model import Profile
from hotfire.profile.plumbing import Plumbing
from hotfire.sim.faults import Fault
from hotfire.sim.player import not_ready
from hotfire.sim.stand import Datagram, SimStand, Truth
from hotfire.sim.virtual_labjack import VirtualStreamer
from hotfire.telemetry.layout import layout_of

POLL_MS = 10  # how often `run_until` asks its predicate


class VirtualStand:
    """Time starts at 0, and passes only in the `run_` methods and `crash_core`."""

    def __init__(
        self,
        profile: Profile,
        curves: dict[str, Curve],
        plumbing: Plumbing | None = None,
        seed: int = 0,
        *,
        control: Control | None = None,
        on_step: Callable[[Input, list[Output]], None] | None = None,
    ) -> None:
        self.profile, self._curves = profile, curves
        self.on_step = on_step
        self.sim = SimStand(profile, plumbing, seed)
        self._streamers = {
            id: VirtualStreamer(self.sim, profile.boards[id], profile.time_sync) for id in self.sim.labjacks
        }
        self.records: list[Record] = []
        self._request_numbers = count(1)
        # Set it to None, and the controller is dead.
        self.driver = (
            Driver(Controller(control), layout_of(profile, curves), self.now_ns) if control else None
        )
        self._undriven: list[Record] = []  # fed in batches, which is quicker
        self._has_pulsed = False
        self._start_core(None)

    def _start_core(self, checkpoint: bytes | None, calibrations: tuple[Calibration, ...] = ()) -> None:
        self.core = Core(self.profile, self._curves)
        self.stopped = False  # once it is, the boards run on and nobody hears them
        self.feed(Started(self.now_ns, checkpoint, checkpoint is not None, calibrations))

    @property
    def now_ns(self) -> int:
        return self.sim.now_ns

    def feed(self, record: Input) -> list[Output]:
        """Give the core one input, as a driver does: journal it, then journal and send what comes out."""
        if self.stopped:
            return []
        outputs = self.core.step(record)
        self.records.append(record)
        self.records += outputs
        if self.driver:
            self._undriven += (record, *outputs)
        for output in outputs:
            if isinstance(output, Sent):
                self.sim.receive(output.board, output.data)
            elif isinstance(output, Pulsed):
                self._has_pulsed = True
            elif isinstance(output, Stopped):
                self.stopped = True
        if self.on_step:
            self.on_step(record, outputs)
        return outputs

    def run_for(self, ms: float) -> None:
        end_ns = self.now_ns + round(ms * MS)
        while not self.stopped and (next_ns := self._next_ns()) <= end_ns:
            self._receive(self.sim.advance(next_ns))
            if self.core.deadline_ns <= self.now_ns:
                self.feed(Woke(self.now_ns))
            if self.driver:
                self._drive(self.driver)
        self.sim.advance(end_ns)

    def _receive(self, datagrams: list[Datagram]) -> None:
        for _, board, data in datagrams:
            for message in self._streamers[board].take(data) if board in self._streamers else (data,):
                self.feed(Received(self.now_ns, board, message))
        for streamer in self._streamers.values():
            streamer.keep_up()

    def _next_ns(self) -> int:
        driver_ns = max(self.driver.deadline_ns, self.now_ns) if self.driver else NEVER
        return min(self.core.deadline_ns, self.sim.next_ns, driver_ns)

    def _drive(self, driver: Driver) -> None:
        if self._has_pulsed or driver.deadline_ns <= self.now_ns:
            driver.feed(self._undriven)
            self._undriven, self._has_pulsed = [], False
            if command := driver.tick(self.now_ns):
                self.ask(command, SENDER)

    def run_until(self, predicate: Callable[[], object], timeout_ms: float = 10_000) -> None:
        """Raises TimeoutError if the predicate does not hold in time."""
        end_ns = self.now_ns + round(timeout_ms * MS)
        while not predicate():
            if self.now_ns >= end_ns:
                raise TimeoutError(f"not so after {timeout_ms:g} ms; the stand is in {self.status().state}")
            self.run_for(min(POLL_MS, (end_ns - self.now_ns) / MS))

    def run_until_ready(self) -> None:
        """Until every board is active and every sensor that a redline watches has a reading."""
        self.run_until(lambda: not not_ready(self.profile, self.status()), 20_000)

    def ask(
        self,
        command: Command,
        sender: str = "operator",
        issued_ns: int | None = None,
        operator: str | None = None,
    ) -> Answer:
        id = f"virtual-{next(self._request_numbers)}"
        if self.stopped:
            return Answer(id, "refused", "the core has stopped", "other")
        request = Request(id, sender, self.now_ns if issued_ns is None else issued_ns, command, operator)
        outputs = self.feed(Requested(self.now_ns, request))
        (answer,) = (output.answer for output in outputs if isinstance(output, Answered))
        return answer

    def status(self) -> Status:
        return self.core.status(self.now_ns)

    def truth(self) -> Truth:
        return self.sim.truth()

    def inject(self, fault: Fault) -> None:
        self.sim.inject(fault)

    def clear(self, fault: Fault) -> None:
        self.sim.clear(fault)

    def crash_core(self, down_ms: float = 0) -> None:
        """Kill the core, and start another from its checkpoint after a while.

        What the boards send meanwhile waits in the server's socket, which outlives the core.
        """
        checkpoint = self.core.checkpoint(self.now_ns)
        waiting = self.sim.advance(self.now_ns + round(down_ms * MS))
        self._start_core(checkpoint, self.core.calibrations)
        self._receive(waiting)

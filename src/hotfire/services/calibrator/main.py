"""The process that owns calibration while a server runs.

A change is written to disk as pending, put to the core, and made the store's only once the core has taken it.
Where the core's answer is lost, with either process or none, the order's deadline is waited out; the core's
curves then say whether it ran. A server that starts afresh starts its core from the store, and drops what is
pending, which nobody was told was done.
"""

import contextlib
import select
import socket
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Protocol

from msgspec import DecodeError, msgpack

from hotfire.calibration.actions import Outcome, wish
from hotfire.calibration.book import Book
from hotfire.calibration.capture import Capture, capture
from hotfire.calibration.curve import Calibration, Curve
from hotfire.calibration.desk import Desk, Plan
from hotfire.calibration.diablo_files import write_diablo_files
from hotfire.calibration.entry import CalibrationError, Sensor
from hotfire.calibration.store import Store
from hotfire.core.status import Status
from hotfire.journal import frames
from hotfire.journal.commands import Answer, Calibrate, Command, Note, Report
from hotfire.journal.records import MS, SECOND
from hotfire.services.calibrator.samples import RecentSamples
from hotfire.services.calibrator_link import Order
from hotfire.services.child import Child, ignore_stop_signals
from hotfire.services.clock import now_ns
from hotfire.services.core_link import MAX_MESSAGE_BYTES, CoreLink
from hotfire.services.ring import RingFollower
from hotfire.telemetry.layout import layout_of

ALARM = "calibration"
_NAME = "the calibrator"
_TURN_S = 0.1
_RETRY_NS = 5 * SECOND
_CORE_WAIT_MS = 1000
_NOTE_CHARACTERS = 4000


class CoreView(Protocol):
    def status(self) -> Status | None: ...
    def calibrations(self) -> tuple[Calibration, ...]: ...


class Calibrator:
    """Call `tend` again and again, and `answer` for each order."""

    def __init__(
        self,
        desk: Desk,
        store: Store,
        curves: Mapping[str, Curve],  # those with which the run began
        core: CoreView,
        ask: Callable[[str, Command, int, str | None], Answer],
        clock: Callable[[], int],
        samples: RecentSamples,
    ) -> None:
        self._desk, self._store, self._core, self._samples = desk, store, core, samples
        self._ask, self._clock = ask, clock
        self._at_start = {name: Calibration(channel=name, curve=curve) for name, curve in curves.items()}
        self._deadline_ns = desk.profile.network.command_deadline_ms * MS
        # Until the core's clock passes this, it may yet take the pending change.
        self._doubt_ns = clock() + self._deadline_ns if store.pending() else None
        self._tended: tuple[int, ...] | None = None  # the store's stamp
        self._retry_ns = 0
        self._problem: str | None = None
        self._reported: str | None = ""  # so that it ends an alarm left by the calibrator before it

    def tend(self) -> None:
        """Keep the core and the Diablo files in line with the store, or an alarm up that says why not."""
        status = self._core.status()
        if status is None or (self._doubt_ns and status.time_ns <= self._doubt_ns):
            return
        if self._tended != self._store.stamp() or (self._problem and self._clock() > self._retry_ns):
            self._tended, self._retry_ns = self._store.stamp(), self._clock() + _RETRY_NS
            try:
                self._settle()
                self._problem = None
            except CalibrationError as error:
                self._problem = f"Calibration: {error}"
            except OSError as error:
                self._problem = f"Calibration: {self._store.folder} cannot be written: {error.strerror}"
        if self._problem != self._reported:
            answer = self._ask(_NAME, Report(ALARM, self._problem, lasts=True), self._clock(), None)
            self._reported = self._problem if answer.outcome == "done" else ""

    def _settle(self) -> None:
        book = self._store.read()
        if self._doubt_ns:
            pending = self._store.pending()
            if pending and self._changes(book) and not self._changes(pending):
                self._store.commit()
                book = pending
            self._store.withdraw()
            self._doubt_ns = None
        self._check_not_lost(book)
        if changes := self._changes(book):
            what = f"use the stored calibration of {', '.join(change.channel for change in changes)}"
            answer = self._ask(_NAME, Calibrate(changes, what, restores=True), self._clock(), None)
            if answer.outcome != "done":
                raise CalibrationError(f"the stored calibration is not the one in use: {answer.reason}")
        self._store.back_up(book)
        write_diablo_files(self._store.folder, book, self._desk.sensors.values())

    def _check_not_lost(self, book: Book) -> None:
        """A store that has vanished reads as an empty one, which must not replace the curves in use."""
        if not self._store.file.exists() and self._changes(book):
            raise CalibrationError(
                f"{self._store.file} has gone, and the curves in use are kept. "
                "Put it back, or restart the server to start afresh"
            )

    def _changes(self, book: Book) -> tuple[Calibration, ...]:
        """What the core lacks of a book."""
        in_use = self._at_start | {each.channel: each for each in self._core.calibrations()}
        return tuple(
            new for name, new in book.calibrations(self._desk.sensors).items() if new != in_use[name]
        )

    def answer(self, order: Order) -> Outcome:
        try:
            self._check(order)
            book = self._store.read()
            self._check_not_lost(book)
            plan = self._desk.plan(book, order.action, order.sender, self._measure)
            outcome = self._carry_out(order, plan.book, plan) if plan.book else None
        except CalibrationError as error:
            plan, outcome = Plan(None, wish(order.action), Outcome("refused", str(error))), None
        if outcome is None:  # the core has not heard of it
            outcome = plan.outcome
            several = outcome.results if len(outcome.results) > 1 else []
            self._note(order, f"asked to {plan.what}: refused ({outcome.reason})", *map(str, several))
        elif outcome.results:
            self._note(order, *map(str, outcome.results))
        return outcome

    def _check(self, order: Order) -> None:
        if self._clock() > order.issued_ns + self._deadline_ns:
            raise CalibrationError(
                f"expired: it took over {self._deadline_ns // MS} ms to reach the calibrator"
            )
        status = self._core.status()
        if status is None or self._clock() - status.time_ns > SECOND:
            raise CalibrationError("the core is not running")
        if self._doubt_ns:
            self._store.read()  # whose fault would be the better reason
            raise CalibrationError("the change before it is still in doubt; try again in a moment")

    def _measure(self, sensor: Sensor) -> Capture:
        status = self._core.status()
        for reading in status.readings if status else ():
            if reading.name == sensor.name and reading.problem:
                raise CalibrationError(f"it has no reading: {reading.problem}")
        return capture(self._samples.of(sensor.name), self._clock())

    def _carry_out(self, order: Order, book: Book, plan: Plan) -> Outcome:
        try:
            self._store.propose(book)
        except OSError as error:
            raise CalibrationError(f"it cannot be saved in {self._store.folder}: {error.strerror}") from None
        self._doubt_ns, self._tended = order.issued_ns + self._deadline_ns, None
        answer = self._ask(
            order.sender, Calibrate(self._changes(book), plan.what), order.issued_ns, order.operator
        )
        if answer.outcome == "unknown":
            return Outcome("unknown", "the core did not answer; the calibration will show whether it ran")
        try:
            (self._store.commit if answer.outcome == "done" else self._store.withdraw)()
        except OSError as error:
            return Outcome("unknown", f"{self._store.folder} cannot be written: {error.strerror}")
        self._doubt_ns = None
        return plan.outcome if answer.outcome == "done" else Outcome("refused", answer.reason)

    def _note(self, order: Order, *parts: str) -> None:
        self._ask(order.sender, Note(" ".join(parts)[:_NOTE_CHARACTERS]), self._clock(), None)


def _serve(orders: socket.socket, calibrator: Calibrator) -> None:
    try:
        message, client = orders.recvfrom(MAX_MESSAGE_BYTES, socket.MSG_DONTWAIT)
        order = msgpack.decode(message, type=Order)
    except (BlockingIOError, DecodeError):
        return
    outcome = calibrator.answer(order)
    with contextlib.suppress(OSError):  # the client has given up
        orders.sendto(msgpack.encode(outcome), socket.MSG_DONTWAIT, client)


def main() -> None:
    ignore_stop_signals()
    child = Child()
    launch, follower = child.launch, RingFollower(child.ring())
    samples = RecentSamples(layout_of(launch.profile, launch.curves))
    desk, store = Desk(launch.profile, launch.simulated), Store(Path(launch.calibration))
    with socket.socket(fileno=launch.calibrator_fd) as orders, CoreLink(child.runtime, _CORE_WAIT_MS) as link:
        orders.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 2 * MAX_MESSAGE_BYTES)
        calibrator = Calibrator(desk, store, launch.curves, child.runtime, link.ask, now_ns, samples)
        while not child.stand_has_stopped():
            child.pulse()
            has_order = select.select([orders], [], [], _TURN_S)[0]
            for batch in follower.catch_up():
                samples.feed(map(frames.record_of, batch.frames), after_gap=batch.lost > 0)
                child.pulse()
            if has_order:
                _serve(orders, calibrator)
                child.pulse()
            calibrator.tend()


if __name__ == "__main__":
    main()

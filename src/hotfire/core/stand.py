"""The core: given one input record at a time, it returns output records and has a next deadline.

The same inputs always give the same outputs, so real sockets, the simulator and a replay all run this code.
"""

from collections.abc import Mapping

from hotfire.calibration.curve import Calibration, Curve
from hotfire.core import recovery
from hotfire.core.outbox import NEVER
from hotfire.core.parts import Parts
from hotfire.core.requests import Requests
from hotfire.core.snapshot import snapshot
from hotfire.core.status import Status
from hotfire.journal import records
from hotfire.journal.commands import Shutdown
from hotfire.journal.records import Input, Output
from hotfire.profile.model import Profile

# Outputs that say that the state, a valve or a setting has changed.
_CHANGES = {records.Entered, records.Moved, records.Answered}


class Core:
    def __init__(self, profile: Profile, curves: Mapping[str, Curve]) -> None:
        self._parts = Parts(profile, curves)
        self._requests = Requests(self._parts)
        self.stopped = False
        self.deadline_ns = 0  # give it `Woke` at or after this time

    def step(self, record: Input) -> list[Output]:
        parts, out = self._parts, self._parts.out
        last_ns, out.now_ns, out.records = out.now_ns, record.time_ns, []
        match record:
            case records.Received():
                parts.monitor.receive(record.board, record.data)
            case records.Woke():
                self._wake(record.time_ns)
            case records.Requested():
                answer = self._requests.answer(record.request)
                out.records.append(records.Answered(record.time_ns, answer))
            case records.Dispatched():
                parts.sequencer.postpone(last_ns, record.time_ns - last_ns)
            case records.Stray():
                parts.monitor.stray(record.address)
            case records.LinkChanged():
                self._change_link(record.problem)
            case records.Started():
                recovery.start(parts, record)
        self._follow_up()
        return out.records

    def _follow_up(self) -> None:
        """Let the parts that depend on others catch up with what the step has changed."""
        parts, out = self._parts, self._parts.out
        if parts.shutdown:
            self._wind_down(parts.shutdown)
        if out.records and not _CHANGES.isdisjoint(map(type, out.records)):
            parts.monitor.look_again()
            parts.sequencer.forget_ended_burn()
            parts.stacklight.follow()
            parts.alarms.hold("pad", self._pad_alarm())
        self._follow_drive()
        self.deadline_ns = min(
            parts.sequencer.deadline_ns,
            parts.valves.deadline_ns,
            parts.broadcast.deadline_ns,
            parts.monitor.deadline_ns,
            parts.beacon.deadline_ns,
            parts.drive.deadline_ns,
            parts.stacklight.deadline_ns,
            parts.flashing.deadline_ns,
            parts.pulser.deadline_ns if parts.pulser else NEVER,
        )

    def _follow_drive(self) -> None:
        self._parts.drive.follow(stopping=self._parts.shutdown is not None)

    def _pad_alarm(self) -> str | None:
        state = self._parts.sequencer.state
        objection = self._parts.crew.pad_objection(state)
        return objection and f"the stand is in {state.name}, and {objection}"

    def status(self, now_ns: int) -> Status:
        return snapshot(self._parts, now_ns)

    def checkpoint(self, now_ns: int | None = None) -> bytes:
        """What a new core needs in order to take over: as of the last step, or of a later, idle moment."""
        return recovery.save(self._parts, now_ns or self._parts.out.now_ns)

    @property
    def calibrations(self) -> tuple[Calibration, ...]:
        """Those that have changed since the run began. Too large for the checkpoint, they go in `Started`."""
        return tuple(self._parts.calibrations.values())

    def _wake(self, now_ns: int) -> None:
        # Faults come first, so that nothing that was merely due goes out ahead of an abort.
        parts = self._parts
        for part in (parts.monitor, parts.sequencer, parts.valves, parts.broadcast, parts.flashing):
            if now_ns >= part.deadline_ns:
                part.tick()
        if parts.pulser and now_ns >= parts.pulser.deadline_ns and (cause := parts.pulser.tick()):
            parts.sequencer.fault(cause)
        if now_ns >= parts.beacon.deadline_ns:
            parts.beacon.tick(parts.sequencer.state.engine_state)
        if now_ns >= parts.drive.deadline_ns:
            # First, so that no trial is repeated after an abort in this same step.
            self._follow_drive()
            parts.drive.tick()
        if now_ns >= parts.stacklight.deadline_ns:
            parts.stacklight.tick()

    def _change_link(self, problem: str | None) -> None:
        parts = self._parts
        parts.out.link_problem = problem
        parts.alarms.hold("link", problem)
        if problem is None:
            parts.beacon.restart()
            parts.valves.resend()

    def _wind_down(self, shutdown: Shutdown) -> None:
        parts, sequencer = self._parts, self._parts.sequencer
        parts.flashing.cancel(f"cancelled, since {shutdown.reason}")
        if sequencer.is_safe_to_leave:
            sequencer.stop_timer()
            parts.valves.end_overrides(shutdown.reason)
        else:
            sequencer.fault(shutdown.reason)
        self._follow_drive()  # so that what it sends comes before `Stopped`, the last record
        if sequencer.timer is None and not parts.is_sending and not self.stopped:
            self.stopped = True
            parts.out.records.append(records.Stopped(parts.out.now_ns, shutdown.reason, shutdown.orderly))

"""Ball valves' drive currents: the stored ones, and an operator's trial. Either can move a valve."""

from collections.abc import Iterable

from hotfire.calibration.curve import IDEAL_DRIVE_UA, Calibration, current_problem, drive_problem
from hotfire.core.outbox import NEVER, Outbox
from hotfire.core.refusal import RefusedError
from hotfire.core.sequencer import Sequencer
from hotfire.journal.records import SECOND, Entered, Moved
from hotfire.profile.model import Profile, Valve
from hotfire.wire.packets import ValveCurrentConfig, ValveTestCurrent

_REPEAT_NS = SECOND  # a board ends a trial after 3 s without a repeat
_END_COPIES = 3


class BallDrive:
    def __init__(self, profile: Profile, sequencer: Sequencer, out: Outbox) -> None:
        self._sequencer = sequencer
        self._out = out
        self._valves = [valve for valve in profile.valves.values() if valve.is_ball]
        self._by_feedback = {valve.feedback: valve for valve in self._valves}
        self._stored: dict[Valve, tuple[int, int]] = {}
        self.trials: dict[Valve, int] = {}
        self.deadline_ns = NEVER

    def problem(self, change: Calibration) -> str | None:
        """Why its drive currents cannot be used, or not now."""
        valve, sequencer = self._by_feedback.get(change.channel), self._sequencer
        if valve is None:
            stray = f"{change.channel} is not a ball valve's position, so it has no drive currents"
            return stray if change.drive_ua else None
        if change.drive_ua and (problem := drive_problem(*change.drive_ua)):
            return problem
        if self._wanted(valve, change) == self._stored.get(valve):
            return None
        if sequencer.state.is_abort:
            return f"the drive currents of {valve.name} cannot change in an abort state"
        if not (sequencer.in_boot_state or sequencer.debug):
            return (
                f"the drive currents of {valve.name} move it, so they change only in the boot state or Debug"
            )
        return None

    def store(self, change: Calibration) -> None:
        valve = self._by_feedback.get(change.channel)
        if valve and (wanted := self._wanted(valve, change)) and not drive_problem(*wanted):
            self._stored[valve] = wanted
            self.deadline_ns = self._out.now_ns

    def _wanted(self, valve: Valve, change: Calibration) -> tuple[int, int] | None:
        """A board keeps the currents that it was last sent, so taking them away means sending the ideal."""
        return change.drive_ua or (IDEAL_DRIVE_UA if valve in self._stored else None)

    def try_current(self, valve: Valve, microamps: int | None) -> None:
        if not valve.is_ball:
            raise RefusedError(f"{valve.name} is not a ball valve")
        if microamps is None:
            return self._end([valve])
        if self._sequencer.state.is_burn or self._sequencer.burning_gate:
            raise RefusedError("no current can be tried during a burn")
        if problem := current_problem(microamps):
            raise RefusedError(problem)
        self.trials[valve] = microamps
        return self.tick()

    def follow(self, stopping: bool) -> None:
        """After a step that changed something: end the trials that it has overruled."""
        if self.trials:
            records = self._out.records
            ends_all = stopping or not self._sequencer.debug or any(isinstance(r, Entered) for r in records)
            moved = {record.valve for record in records if isinstance(record, Moved)}
            self._end([valve for valve in self.trials if ends_all or valve.name in moved])
        if self._stored and self.deadline_ns == NEVER and self._sequencer.started:
            self.deadline_ns = self._out.now_ns

    def end_inherited_trials(self) -> None:
        """A core that crashed may have left one running."""
        self._end(self._valves)

    def tick(self) -> None:
        active = self._sequencer.started and (self._stored or self.trials)
        self.deadline_ns = self._out.now_ns + _REPEAT_NS if active else NEVER
        if not active:
            return
        for board in sorted({valve.board for valve in self._stored}):
            ends = [(valve.channel, *ua) for valve, ua in self._stored.items() if valve.board == board]
            self._out.send(board, ValveCurrentConfig(tuple(ends)))
        for valve, microamps in self.trials.items():
            self._out.send(valve.board, ValveTestCurrent(((valve.channel, microamps),)))

    def _end(self, valves: Iterable[Valve]) -> None:
        for valve in valves:
            if self.trials.pop(valve, None):
                self._out.event("valve", "info", f"the trial current of {valve.name} has ended")
            for _ in range(_END_COPIES):
                self._out.send(valve.board, ValveTestCurrent(((valve.channel, 0),)))

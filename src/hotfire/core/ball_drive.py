"""Ball valves' drive currents: the stored ones, and an operator's trial. Either can move a valve."""

from collections.abc import Iterable

from hotfire.calibration.curve import Calibration
from hotfire.core.outbox import NEVER, Outbox
from hotfire.core.refusal import RefusedError
from hotfire.core.sequencer import Sequencer
from hotfire.journal.records import SECOND, Entered, Moved
from hotfire.profile.model import Profile, Valve
from hotfire.wire.packets import (
    MAX_DRIVE_UA,
    MIN_DRIVE_SPAN_UA,
    MIN_DRIVE_UA,
    ValveCurrentConfig,
    ValveTestCurrent,
)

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
        """Why its drive currents cannot be used."""
        if change.drive_ua is None:
            return None
        closed_ua, open_ua = change.drive_ua
        if change.channel not in self._by_feedback:
            return f"{change.channel} is not a ball valve's position, so it has no drive currents"
        if abs(open_ua - closed_ua) < MIN_DRIVE_SPAN_UA:
            return f"a valve's two drive currents must be at least {MIN_DRIVE_SPAN_UA / 1000:g} mA apart"
        return _out_of_range(closed_ua) or _out_of_range(open_ua)

    def store(self, change: Calibration) -> None:
        if valve := self._by_feedback.get(change.channel):
            self._stored.pop(valve, None)
            if change.drive_ua and not self.problem(change):
                self._stored[valve] = change.drive_ua
                self.deadline_ns = self._out.now_ns

    def try_current(self, valve: Valve, microamps: int | None) -> None:
        if not valve.is_ball:
            raise RefusedError(f"{valve.name} is not a ball valve")
        if microamps is None:
            return self._end([valve])
        if self._sequencer.state.is_burn or self._sequencer.burning_gate:
            raise RefusedError("no current can be tried during a burn")
        if problem := _out_of_range(microamps):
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
        """A core that crashed in Debug may have left one running."""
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


def _out_of_range(microamps: int) -> str | None:
    if MIN_DRIVE_UA <= microamps <= MAX_DRIVE_UA:
        return None
    return f"a drive current must be from {MIN_DRIVE_UA / 1000:g} to {MAX_DRIVE_UA / 1000:g} mA"

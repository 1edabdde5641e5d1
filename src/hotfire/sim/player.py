"""Playing a scenario against a simulated stand, whether its time is virtual or real."""

from collections.abc import Callable, Iterator
from typing import Protocol

from hotfire.core.status import Status
from hotfire.journal import commands
from hotfire.journal.commands import Answer, Command
from hotfire.journal.records import MS
from hotfire.profile.findings import printable
from hotfire.profile.model import Profile
from hotfire.sim.conditions import Scene, judge, mentions
from hotfire.sim.faults import Fault, simulated_boards
from hotfire.sim.scenario import Condition, Scenario, Step
from hotfire.sim.stand import Truth

_LOOK_EVERY_MS = 20
_READY_WITHIN_MS = 20_000


class EndedError(Exception):
    """The scenario cannot go on. The text says why."""


class Stage(Protocol):
    """A stand to play on. `status`, `ask` and `run_for` may raise EndedError."""

    profile: Profile

    @property
    def now_ns(self) -> int: ...
    def run_for(self, ms: float) -> None: ...
    def status(self) -> Status: ...
    def truth(self) -> Truth: ...
    def ask(self, command: Command, sender: str) -> Answer: ...
    def inject(self, fault: Fault) -> None: ...
    def clear(self, fault: Fault) -> None: ...


def not_ready(profile: Profile, status: Status) -> list[str]:
    """What a stand that has just started still waits for: its boards, and the sensors of its redlines."""
    watched = {redline.sensor for redline in profile.redlines}
    simulated = simulated_boards(profile)
    return [
        *(f"board {b.id} is {b.link}" for b in status.boards if b.id in simulated and b.link != "active"),
        *(f"{r.name} has no reading" for r in status.readings if r.name in watched and r.value is None),
    ]


class Player:
    """Stops at the first step that does not go as written. It always clears the faults that it injected."""

    def __init__(self, scenario: Scenario, stage: Stage, sender: str, on_line: Callable[[str], None]) -> None:
        self._scenario, self._stage, self._sender = scenario, stage, sender
        self._on_line = on_line
        self._started_ns = stage.now_ns
        self._faults: dict[object, Fault] = {}
        self._peaks: dict[str, float] = {}
        self.problem: str | None = None  # why it failed

    def play(self) -> bool:
        where = "before its first step"
        try:
            self._wait_for_stand()
            for number, step in enumerate(self._scenario.steps, 1):
                where = f"at step {number} of {len(self._scenario.steps)}"
                self._take(step)
        except EndedError as error:
            self.problem = printable(f"{where}: {error}")
            self._say(f"ended {self.problem}")
        finally:
            for fault in list(self._faults.values()):
                self._clear(fault)
        return self.problem is None

    def _say(self, line: str) -> None:
        self._on_line(printable(line))

    def _wait_for_stand(self) -> None:
        if not_ready(self._stage.profile, self._stage.status()):
            self._say("wait for the boards and sensors")
        for _ in self._moments(_READY_WITHIN_MS):
            if not (waiting := not_ready(self._stage.profile, self._stage.status())):
                return
        raise EndedError(f"the stand is not ready: {', '.join(waiting)}")

    def _take(self, step: Step) -> None:
        if step.fault:
            (self._inject if step.inject else self._clear)(step.fault)
        elif step.wait_ms:
            self._say(f"wait {step.wait_ms / 1000:g} s")
            for _ in self._moments(step.wait_ms):
                pass
        elif step.until:
            self._require(step.until, step.timeout_ms)
        elif step.expect:
            self._require(step.expect, 0)
        else:
            self._command(step)

    def _moments(self, span_ms: int) -> Iterator[Truth]:
        """Lets time pass, and stops to look now, every little while, and at the end of the span."""
        end_ns = self._stage.now_ns + span_ms * MS
        while True:
            truth = self._stage.truth()
            for name, value in truth.values.items():
                self._peaks[name] = max(value, self._peaks.get(name, value))
            yield truth
            if (left_ns := end_ns - self._stage.now_ns) <= 0:
                return
            self._stage.run_for(min(left_ns / MS, _LOOK_EVERY_MS))

    def _require(self, condition: Condition, within_ms: int) -> None:
        for truth in self._moments(within_ms):
            status = self._stage.status()
            alarms = [alarm for alarm in status.alarms if alarm.active or alarm.raised_ns >= self._started_ns]
            checks = judge(
                condition, Scene(self._stage.profile, status, alarms, truth.positions, self._peaks)
            )
            if all(check.met for check in checks):
                self._say(f"ok: {', '.join(map(str, checks))}")
                return
        complaint = f"waited {within_ms / 1000:g} s in vain for" if within_ms else "expected"
        raise EndedError(f"{complaint} {', '.join(str(check) for check in checks if not check.met)}")

    def _command(self, step: Step) -> None:
        command, words = _command_of(step)
        self._say(words)
        answer = self._stage.ask(command, self._sender)
        outcome = f"{answer.outcome} ({answer.reason})" if answer.reason else answer.outcome
        if step.refused is None:
            if answer.outcome != "done":
                raise EndedError(f"{words}: {outcome}")
        elif answer.outcome == "refused" and mentions(answer.reason, step.refused):
            self._say(f"ok: {outcome}")
        else:
            raise EndedError(f'{words}: expected a refusal for "{step.refused}", but it was {outcome}')

    def _inject(self, fault: Fault) -> None:
        self._note(f"fault injected: {fault}")
        if fault.kind != "reboot":
            self._faults[fault.key] = fault
        self._stage.inject(fault)

    def _clear(self, fault: Fault) -> None:
        if injected := self._faults.pop(fault.key, None):
            self._stage.clear(injected)
            self._note(f"fault cleared: {injected}")

    def _note(self, text: str) -> None:
        self._say(text)
        self._stage.ask(commands.Note(text), self._sender)


def _command_of(step: Step) -> tuple[Command, str]:
    if step.go:
        return commands.Transition(step.go, step.hold_ms), f"go to {step.go}"
    if step.open:
        return commands.SetValve(step.open, True), f"open {step.open}"
    if step.close:
        return commands.SetValve(step.close, False), f"close {step.close}"
    if step.bypass:
        return commands.Bypass(step.bypass, True), f"bypass {step.bypass}"
    if step.debug is not None:
        return commands.SetDebug(step.debug), f"turn Debug {'on' if step.debug else 'off'}"
    if step.extend:
        return commands.ExtendBurn(), "extend the burn"
    if step.acknowledge:
        return commands.Acknowledge(), "acknowledge the alarms"
    return commands.Abort(), "abort"

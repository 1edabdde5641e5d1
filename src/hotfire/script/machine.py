"""Runs a program a little at a time, so that no script can hold up an abort.

The machine only says what the script wants next. The caller owns the clock, the timeout and stale sensors.
"""

import operator
from collections.abc import Callable
from math import isfinite

from msgspec import Struct

from hotfire.script.program import Instruction, Program

# The work allowed from one Wait or Pause to the next, in instructions. A SetValve does not renew it, so a
# caller that runs on after each valve is bounded too.
BUDGET = 400
_CALL_COST = 20  # of a reading or a valve move, which make work for the caller

MAX_LOOP_TESTS = 1_000_000
MIN_DELAY_S = 0.01
MAX_DELAY_S = 3600.0  # outlasts any timeout, and cannot overflow the caller's clock


class SetValve(Struct, frozen=True):
    valve: str
    open: bool


class Wait(Struct, frozen=True):
    seconds: float


class Pause(Struct, frozen=True):
    """The budget is used. See to anything more urgent, then call again."""


class GoTo(Struct, frozen=True):
    state: str


class Finished(Struct, frozen=True):
    pass


class Failed(Struct, frozen=True):
    reason: str
    line: int


Effect = SetValve | Wait | Pause | GoTo | Finished | Failed

_UNARY: dict[str, Callable[[float], float]] = {"negate": operator.neg, "not": operator.not_, "truth": bool}
_BINARY: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


class Machine:
    """One run of a program, from one entry of its state."""

    def __init__(self, program: Program) -> None:
        self._code = program.code
        self._next = 0
        self._stack: list[float] = []  # always finite
        self._variables: dict[str, float] = {}
        self._loop_tests = 0
        self._budget = BUDGET
        self._end: Effect | None = None
        self.line = program.code[0].line  # of the last instruction run, so a delay's own while it lasts

    def run(self, elapsed_s: float, pressure: Callable[[str], float | str]) -> Effect:
        """Run to the next effect. Once the script has ended, that ending is all it returns.

        `pressure` gives a sensor's psi, or says why there is no reading.
        """
        effect = self._end or self._advance(elapsed_s, pressure)
        if isinstance(effect, Wait | Pause):
            self._budget = BUDGET
        elif not isinstance(effect, SetValve):
            self._end = effect
        return effect

    def _advance(self, elapsed_s: float, pressure: Callable[[str], float | str]) -> Effect:
        while self._next < len(self._code):
            if self._budget <= 0:
                return Pause()
            instruction = self._code[self._next]
            self._budget -= 1
            self._next += 1
            self.line = instruction.line
            if instruction.op == "elapsed":
                self._stack.append(elapsed_s)
            elif instruction.op == "pressure":
                if failed := self._read(instruction.name, pressure(instruction.name)):
                    return failed
            elif effect := _HANDLERS[instruction.op](self, instruction):
                return effect
        return Finished()

    def _read(self, sensor: str, psi: float | str) -> Failed | None:
        self._budget -= _CALL_COST
        if isinstance(psi, str):
            return Failed(f"{sensor} has no reading: {psi}", self.line)
        if not isfinite(psi):
            return Failed(f"{sensor} has no reading: out of range", self.line)
        self._stack.append(psi)
        return None

    def _number(self, instruction: Instruction) -> None:
        self._stack.append(instruction.number)

    def _load(self, instruction: Instruction) -> Failed | None:
        if instruction.name not in self._variables:
            return Failed(f"{instruction.name} has no value: the line that sets it was skipped", self.line)
        self._stack.append(self._variables[instruction.name])
        return None

    def _store(self, instruction: Instruction) -> None:
        self._variables[instruction.name] = self._stack.pop()

    def _unary(self, instruction: Instruction) -> None:
        self._stack[-1] = float(_UNARY[instruction.op](self._stack[-1]))

    def _binary(self, instruction: Instruction) -> Failed | None:
        right, left = self._stack.pop(), self._stack.pop()
        if instruction.op == "/" and right == 0:
            return Failed("division by zero", self.line)
        result = float(_BINARY[instruction.op](left, right))
        if not isfinite(result):
            return Failed(f"{left:g} {instruction.op} {right:g} is too large a number", self.line)
        self._stack.append(result)
        return None

    def _short_circuit(self, instruction: Instruction) -> None:
        if bool(self._stack[-1]) == (instruction.op == "or"):
            self._next += instruction.skip
        else:
            self._stack.pop()

    def _jump(self, instruction: Instruction) -> None:
        self._next += instruction.skip

    def _unless(self, instruction: Instruction) -> None:
        if not self._stack.pop():
            self._next += instruction.skip

    def _loop(self, _: Instruction) -> Failed | None:
        self._loop_tests += 1
        if self._loop_tests > MAX_LOOP_TESTS:
            return Failed(f"its loops were tested more than {MAX_LOOP_TESTS:,} times", self.line)
        return None

    def _delay(self, _: Instruction) -> Wait | Failed:
        seconds = self._stack.pop()
        if seconds <= 0:
            return Failed(f"the delay came to {seconds:g} s, and must be more than 0", self.line)
        return Wait(min(max(seconds, MIN_DELAY_S), MAX_DELAY_S))

    def _set_valve(self, instruction: Instruction) -> SetValve:
        self._budget -= _CALL_COST
        return SetValve(instruction.name, instruction.op == "open_valve")

    def _transition(self, instruction: Instruction) -> GoTo:
        return GoTo(instruction.name)


_HANDLERS: dict[str, Callable[[Machine, Instruction], Effect | None]] = {
    "number": Machine._number,
    "load": Machine._load,
    "store": Machine._store,
    **dict.fromkeys(_UNARY, Machine._unary),
    **dict.fromkeys(_BINARY, Machine._binary),
    "and": Machine._short_circuit,
    "or": Machine._short_circuit,
    "jump": Machine._jump,
    "unless": Machine._unless,
    "loop": Machine._loop,
    "delay": Machine._delay,
    "open_valve": Machine._set_valve,
    "close_valve": Machine._set_valve,
    "transition_to": Machine._transition,
}

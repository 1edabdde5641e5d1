"""A derived channel's expression: a script's arithmetic, over channels' names, with four functions."""

import math
import operator
from collections.abc import Callable, Sequence

from msgspec import Struct

from hotfire.script.cursor import Cursor, instruction
from hotfire.script.expressions import Code, ExpressionParser
from hotfire.script.lexer import Token, tokenize
from hotfire.script.program import Instruction


class Step(Struct, frozen=True, array_like=True):
    op: str  # "number", "input" or one of `_OPERATIONS`
    operand: float = 0.0  # the number, or the input's index


class Input(Struct, frozen=True):
    channel: str  # never a derived one: those are written out in full
    hold_ms: int  # for how long one of its samples stands for it


class Formula(Struct, frozen=True, tag=True):
    """Runs store this, so its fields are part of the run format."""

    text: str
    inputs: tuple[Input, ...]
    steps: tuple[Step, ...]  # postfix


# Each with its number of operands. None of them raises, or turns a NaN into a number.
_OPERATIONS: dict[str, tuple[int, Callable[..., float]]] = {
    "+": (2, operator.add),
    "-": (2, operator.sub),
    "*": (2, operator.mul),
    "/": (2, lambda a, b: a / b if b else math.nan),
    "negate": (1, operator.neg),
    "abs": (1, abs),
    "sqrt": (1, lambda a: math.sqrt(a) if a >= 0 else math.nan),
    "min": (2, lambda a, b: a if a < b or math.isnan(a) else b),
    "max": (2, lambda a, b: a if a > b or math.isnan(a) else b),
}
_FUNCTIONS = {"abs": "abs(A)", "sqrt": "sqrt(A)", "min": "min(A, B)", "max": "max(A, B)"}


def evaluate(formula: Formula, columns: Sequence[Sequence[float]]) -> Sequence[float]:
    """The result for each row, given one column for each input."""
    stack: list[Sequence[float]] = []
    for step in formula.steps:
        if step.op == "input":
            stack.append(columns[int(step.operand)])
        elif step.op == "number":
            stack.append([step.operand] * len(columns[0]))
        else:
            count, operation = _OPERATIONS[step.op]
            stack[-count:] = [list(map(operation, *stack[-count:]))]
    return stack[0]


def parse_formula(line: str) -> Code:
    """Postfix code in which each `load` names a channel. Raises ScriptError."""
    cursor = Cursor(tokenize([line]))
    code = _Parser(cursor).parse()
    cursor.expect("newline", "Join values with + - * /. Write a name with `_` for its spaces: FUEL_TANK.")
    return code


class _Parser(ExpressionParser):
    value_fix = "Write a number, or a channel's name in capitals and with `_` for spaces: FUEL_TANK."

    def parse(self) -> Code:
        return self._sum()

    def _atom(self) -> Code:
        name = self._cursor.take("name")
        if name is None:
            return super()._atom()
        if opening := self._cursor.take("("):
            return self._call(name, opening)
        return [instruction("load", name, name=name.text)]

    def _call(self, name: Token, opening: Token) -> list[Instruction]:
        if name.text not in _FUNCTIONS:
            fix = f"Use one of {', '.join(_FUNCTIONS.values())}. A channel's name stands by itself."
            raise name.error("E_UNKNOWN_CALL", f"there is no {name.text}()", fix)
        fix = f"Write {_FUNCTIONS[name.text]}."
        with self._nested(opening):
            code = self.parse()
            for _ in range(1, _OPERATIONS[name.text][0]):
                self._cursor.expect(",", fix)
                code += self.parse()
            self._cursor.expect(")", fix)
        return [*code, instruction("call", name, name=name.text)]

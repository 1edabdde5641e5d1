"""Parses an expression straight to postfix instructions.

There is no tree, so a chain of a thousand operators is as shallow as one of two. Only parentheses recurse,
and they have a limit.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import cast

from hotfire.script.cursor import COMMANDS, FUNCTIONS, Cursor, instruction, unknown_call
from hotfire.script.lexer import Token
from hotfire.script.program import Instruction, Op

MAX_PARENTHESES = 15

_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")

Code = list[Instruction]


class ExpressionParser:
    value_fix = "Write a number, a variable, pressure(SENSOR) or elapsed()."

    def __init__(self, cursor: Cursor) -> None:
        self._cursor = cursor
        self._depth = 0

    def parse(self) -> Code:
        return self._logic("or", self._conjunction)

    def _conjunction(self) -> Code:
        return self._logic("and", self._negation)

    def _logic(self, word: Op, operand: Callable[[], Code]) -> Code:
        code = operand()
        while token := self._cursor.take(word):
            right = operand()
            code += [instruction(word, token, skip=len(right)), *right, instruction("truth", token)]
        return code

    def _negation(self) -> Code:
        nots = self._prefixes("not")
        return self._comparison() + [instruction("not", token) for token in nots]

    def _comparison(self) -> Code:
        code = self._sum()
        if token := self._cursor.take(*_COMPARISONS):
            code += [*self._sum(), instruction(cast(Op, token.kind), token)]
        if token := self._cursor.take(*_COMPARISONS):
            fix = "Join two comparisons with `and`: a < b and b < c."
            raise token.error("E_CHAINED_COMPARISON", "comparisons cannot be chained", fix)
        return code

    def _sum(self) -> Code:
        return self._arithmetic(("+", "-"), self._term)

    def _term(self) -> Code:
        return self._arithmetic(("*", "/"), self._signed)

    def _arithmetic(self, operators: tuple[Op, ...], operand: Callable[[], Code]) -> Code:
        code = operand()
        while token := self._cursor.take(*operators):
            code += [*operand(), instruction(cast(Op, token.kind), token)]
        return code

    def _signed(self) -> Code:
        signs = self._prefixes("-")
        code = self._atom()
        for sign in signs:
            # A literal absorbs its signs, so the checks see one instruction however it was written.
            if code[-1].op == "number":
                code = [instruction("number", sign, number=-code[-1].number)]
            else:
                code.append(instruction("negate", sign))
        return code

    def _prefixes(self, kind: str) -> list[Token]:
        """A run of one prefix operator, innermost first."""
        tokens = []
        while token := self._cursor.take(kind):
            tokens.append(token)
        return tokens[::-1]

    def _atom(self) -> Code:
        if token := self._cursor.take("number"):
            return [instruction("number", token, number=float(token.text))]
        if token := self._cursor.take("name"):
            return [self._named(token)]
        if token := self._cursor.take("("):
            return self._parenthesised(token)
        raise self._cursor.missing("E_EXPECTED_EXPR", "a value", self.value_fix)

    def _parenthesised(self, opening: Token) -> Code:
        with self._nested(opening):
            code = self.parse()
            self._cursor.expect(")", f"Close the `(` of column {opening.column} on this line.")
        return code

    @contextmanager
    def _nested(self, opening: Token) -> Iterator[None]:
        self._depth += 1
        if self._depth > MAX_PARENTHESES:
            message = f"parentheses are nested more than {MAX_PARENTHESES} deep"
            raise opening.error("E_EXPR_TOO_DEEP", message, "Work out the inner part in a variable first.")
        yield
        self._depth -= 1

    def _named(self, name: Token) -> Instruction:
        if name.text in COMMANDS:
            message = f"{name.text}() gives no value"
            raise name.error("E_CALL_NOT_A_STATEMENT", message, "Put it on a line of its own.")
        if name.text not in FUNCTIONS:
            if self._cursor.next.kind == "(":
                raise unknown_call(name)
            return instruction("load", name, name=name.text)
        self._cursor.expect("(", "Write pressure(SENSOR) or elapsed().")
        if name.text == "pressure":
            sensor = self._cursor.slug_argument(name)
            return instruction("pressure", sensor, name=sensor.text)
        self._cursor.expect(")", "Write elapsed(), with nothing between the parentheses.")
        return instruction("elapsed", name)

"""Tokens to a tree of statements. It stops at the first fault, and knows nothing of the profile."""

from __future__ import annotations

from dataclasses import dataclass
from typing import cast

from hotfire.script.cursor import COMMANDS, FUNCTIONS, Cursor, instruction, unknown_call
from hotfire.script.expressions import Code, ExpressionParser
from hotfire.script.lexer import Token
from hotfire.script.program import Op

MAX_BLOCK_DEPTH = 8
MAX_STATEMENTS = 500


@dataclass(frozen=True)
class Simple:
    """An assignment or a command, which its last instruction carries out."""

    code: Code


@dataclass(frozen=True)
class Arm:
    keyword: Token
    test: Code
    body: list[Statement]


@dataclass(frozen=True)
class If:
    arms: list[Arm]  # the `if` and each `elif`
    otherwise: list[Statement]


@dataclass(frozen=True)
class While:
    arm: Arm


Statement = Simple | If | While


def parse(tokens: list[Token]) -> tuple[list[Statement], int]:
    """The outermost statements, and how many there are at all depths."""
    parser = _Parser(Cursor(tokens))
    return parser.statements(depth=0), parser.count


class _Parser:
    def __init__(self, cursor: Cursor) -> None:
        self._cursor = cursor
        self._expression = ExpressionParser(cursor).parse
        self.count = 0

    def statements(self, depth: int) -> list[Statement]:
        body = []
        while not self._cursor.take("dedent", "end"):
            self.count += 1
            if self.count > MAX_STATEMENTS:
                message = f"the script has more than {MAX_STATEMENTS} statements"
                raise self._cursor.next.error("E_TOO_MANY_STATEMENTS", message, "Shorten it.")
            body.append(self._statement(depth))
        return body

    def _statement(self, depth: int) -> Statement:
        if token := self._cursor.take("name"):
            code = self._assignment(token) if self._cursor.take("=") else self._command(token)
            self._cursor.expect("newline", "Write one statement on each line.")
            return Simple(code)
        if token := self._cursor.take("if"):
            return self._if(token, depth)
        if token := self._cursor.take("while"):
            return While(self._arm(token, depth))
        if token := self._cursor.take("indent"):
            fix = "Line it up with the statement before it. Only a line that ends in `:` opens a block."
            raise token.error("E_UNEXPECTED_INDENT", "this line is indented, but no block starts here", fix)
        fix = "Start the line with `if`, `while`, a command or a variable to set."
        if self._cursor.next.kind in ("elif", "else"):
            fix = "Put it straight after the block of an `if` or `elif`, level with that word."
        raise self._cursor.missing("E_EXPECTED_STATEMENT", "a statement", fix)

    def _assignment(self, name: Token) -> Code:
        if name.text in COMMANDS + FUNCTIONS:
            message = f"{name.text} is a built-in, not a variable"
            raise name.error("E_ASSIGN_TO_CALL", message, "Give the variable another name.")
        return [*self._expression(), instruction("store", name, name=name.text)]

    def _command(self, name: Token) -> Code:
        fix = "Call a command, as in delay(1), or assign, as in n = n + 1. There is no +=, break or pass."
        self._cursor.expect("(", fix)
        if name.text in FUNCTIONS:
            fix = "Use its value in an assignment, an `if` or a `while`."
            raise name.error("E_CALL_NOT_A_STATEMENT", f"{name.text}() does nothing on its own", fix)
        if name.text not in COMMANDS:
            raise unknown_call(name)
        if name.text == "delay":
            seconds = self._expression()
            self._cursor.expect(")", "Give delay() one value, in seconds, with a point for decimals: 0.5.")
            return [*seconds, instruction("delay", name)]
        target = self._cursor.slug_argument(name)
        return [instruction(cast(Op, name.text), target, name=target.text)]

    def _if(self, keyword: Token, depth: int) -> If:
        arms = [self._arm(keyword, depth)]
        while token := self._cursor.take("elif"):
            arms.append(self._arm(token, depth))
        token = self._cursor.take("else")
        return If(arms, self._block(token, depth) if token else [])

    def _arm(self, keyword: Token, depth: int) -> Arm:
        return Arm(keyword, self._expression(), self._block(keyword, depth))

    def _block(self, keyword: Token, depth: int) -> list[Statement]:
        hints = {"=": "Compare with `==`.", "if": "For `else if`, write `elif`."}
        self._cursor.expect(
            ":", hints.get(self._cursor.next.kind, f"End the `{keyword.text}` line with `:`.")
        )
        self._cursor.expect("newline", "Start the block on the next line, indented.")
        if not self._cursor.take("indent"):
            message = f"the `{keyword.text}` of line {keyword.line} has no block"
            raise self._cursor.next.error(
                "E_EXPECTED_BLOCK", message, "Indent at least one statement under it."
            )
        if depth == MAX_BLOCK_DEPTH:
            message = f"blocks are nested more than {MAX_BLOCK_DEPTH} deep"
            raise keyword.error("E_TOO_DEEP", message, "Join conditions with `and`, or use `elif`.")
        return self.statements(depth + 1)

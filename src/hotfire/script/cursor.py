"""The parser's place among the tokens, and the parts that statements and expressions share."""

from difflib import get_close_matches

from hotfire.script.faults import ScriptError
from hotfire.script.lexer import Token
from hotfire.script.program import Instruction, Op

COMMANDS = ("open_valve", "close_valve", "transition_to", "delay")
FUNCTIONS = ("pressure", "elapsed")

_EXPECTED = {
    "(": ("E_EXPECTED_LPAREN", "`(`"),
    ")": ("E_EXPECTED_RPAREN", "`)`"),
    ":": ("E_EXPECTED_COLON", "`:`"),
    ",": ("E_EXPECTED_COMMA", "`,`"),
    "name": ("E_EXPECTED_NAME", "a name"),
    "newline": ("E_EXPECTED_NEWLINE", "the end of the line"),
}


class Cursor:
    def __init__(self, tokens: list[Token]) -> None:
        self._tokens = tokens[::-1]

    @property
    def next(self) -> Token:
        return self._tokens[-1]

    def take(self, *kinds: str) -> Token | None:
        """The next token, if it is of one of these kinds."""
        return self._tokens.pop() if self.next.kind in kinds else None

    def expect(self, kind: str, fix: str) -> Token:
        if token := self.take(kind):
            return token
        raise self.missing(*_EXPECTED[kind], fix)

    def missing(self, code: str, wanted: str, fix: str) -> ScriptError:
        found = f"`{self.next.text}`" if self.next.text else "the end of the line"
        return self.next.error(code, f"expected {wanted}, found {found}", fix)

    def slug_argument(self, call: Token) -> Token:
        """What follows a call's `(`: one name and the `)`."""
        fix = f"Give {call.text}() one name, in capitals and with `_` for spaces and punctuation."
        name = self.expect("name", fix)
        self.expect(")", fix)
        return name


def instruction(op: Op, at: Token, *, name: str = "", number: float = 0.0, skip: int = 0) -> Instruction:
    return Instruction(op, at.line, at.column, name, number, skip)


def unknown_call(name: Token) -> ScriptError:
    known = COMMANDS + FUNCTIONS
    close = get_close_matches(name.text.lower(), known, n=1)
    fix = f"Did you mean {close[0]}?" if close else f"Use one of {', '.join(known)}."
    return name.error("E_UNKNOWN_CALL", f"there is no {name.text}()", fix)

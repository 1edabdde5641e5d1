"""A script's text to tokens, with its indentation as `indent` and `dedent`."""

import re
from collections.abc import Iterator
from math import isfinite

from msgspec import Struct

from hotfire.script.faults import Fault, ScriptError, split_lines

MAX_BYTES = 4096
MAX_LINES = 200
MAX_INDENT_UNIT = 8

_KEYWORDS = {"if", "elif", "else", "while", "and", "or", "not"}

# A number takes in all that touches it, so that `1e3` and `2s` are each one fault. The grammar has no comma,
# but the parser can say more about one than that it is unexpected.
_TOKEN = re.compile(
    r"(?P<number>\d[\w.]*)|(?P<name>[A-Za-z_]\w*)|(?P<symbol>[<>=!]=|[-+*/()<>=:,])|[^ ]", re.ASCII
)
_CHARACTER_FIXES = {
    **dict.fromkeys("\"'", 'Write a name as its slug, without quotes: "Fuel Vent" is FUEL_VENT.'),
    ".": "Start a number with a digit: 0.5.",
    "!": "Write `not`, or `!=`.",
    "&": "Write `and`.",
    "|": "Write `or`.",
    ";": "Put each statement on a line of its own.",
    "\\": "Keep the statement on one line.",
}


class Token(Struct, frozen=True):
    kind: str  # name, number, newline, indent, dedent or end; for a keyword or symbol, its text
    text: str
    line: int
    column: int

    def error(self, code: str, message: str, fix: str) -> ScriptError:
        return ScriptError([Fault(code, self.line, self.column, message, fix)])


def read_lines(text: str) -> list[str]:
    """The lines of a text that is within the limits. A line end is one byte, however it was saved."""
    lines = split_lines(text[: 2 * (MAX_BYTES + 1)])
    kept = "\n".join(lines).encode(errors="replace")
    if len(kept) > MAX_BYTES:
        fitting = kept[:MAX_BYTES].decode(errors="ignore").split("\n")
        message = f"the script is longer than {MAX_BYTES} bytes"
        fix = "Shorten it, or split it between two states."
        raise ScriptError([Fault("E_PROGRAM_TOO_LARGE", len(fitting), len(fitting[-1]) + 1, message, fix)])
    if len(lines) > MAX_LINES:
        message = f"the script has more than {MAX_LINES} lines"
        fix = "Shorten it. Comments and blank lines count, as does the empty line after a final newline."
        raise ScriptError([Fault("E_TOO_MANY_LINES", MAX_LINES + 1, 1, message, fix)])
    return lines


def tokenize(lines: list[str]) -> list[Token]:
    """Every line's tokens end with `newline`, every block with `dedent`, and the whole with `end`."""
    tokens: list[Token] = []
    indentation = _Indentation()
    for number, line in enumerate(lines, 1):
        code = line.partition("#")[0].rstrip(" ")
        if code:
            words = _words(code, number)
            first = next(words)  # a tab here explains more than the bad indent that it causes
            tokens += [*indentation.move_to(first), first, *words]
            tokens.append(Token("newline", "", number, len(code) + 1))
    if not tokens:
        raise ScriptError([Fault("E_EMPTY", 1, 1, "the script is empty", "Write at least one statement.")])
    last = tokens[-1]
    return tokens + [
        Token(kind, "", last.line, last.column) for kind in ["dedent"] * indentation.depth + ["end"]
    ]


class _Indentation:
    def __init__(self) -> None:
        self._unit = 0  # fixed by the first indented line
        self.depth = 0

    def move_to(self, first: Token) -> list[Token]:
        """The blocks that open or close before a line's first token."""
        spaces, current = first.column - 1, self.depth * self._unit
        if spaces == current:
            return []
        self._unit = unit = self._unit or spaces
        if unit > MAX_INDENT_UNIT:
            fix = f"Indent each block by 1 to {MAX_INDENT_UNIT} spaces."
            raise first.error("E_BAD_INDENT_UNIT", f"an indent of {unit} spaces is too wide", fix)
        if spaces > current and spaces != current + unit:
            message = f"this block is indented by {spaces - current}, but the first by {unit}"
            raise first.error("E_BAD_INDENT_UNIT", message, f"Start the line in column {current + unit + 1}.")
        if spaces % unit:
            fix = f"Indent it by a multiple of {unit} spaces."
            raise first.error("E_BAD_DEDENT", "this line is level with no open block", fix)
        self.depth = spaces // unit
        kind = "indent" if spaces > current else "dedent"
        return [Token(kind, "", first.line, first.column)] * (abs(spaces - current) // unit)


def _words(code: str, line: int) -> Iterator[Token]:
    for match in _TOKEN.finditer(code):
        text, group = match.group(), match.lastgroup
        kind = group if group in ("name", "number") and text not in _KEYWORDS else text
        token = Token(kind, text, line, match.start() + 1)
        if group is None:
            raise _unexpected(token)
        if group == "number":
            _check_number(token)
        yield token


def _unexpected(token: Token) -> ScriptError:
    if token.text == "\t":
        return token.error("E_TAB_INDENT", "a tab is allowed only in a comment", "Use spaces.")
    fix = _CHARACTER_FIXES.get(token.text, "Remove it, or retype it if it was pasted in.")
    if token.text.isalnum():
        fix = "A script can spell only A to Z and 0 to 9. If the profile's name has this letter, rename it."
    return token.error("E_UNEXPECTED_CHAR", f"the character {token.text!r} is not part of the language", fix)


def _check_number(token: Token) -> None:
    if not re.fullmatch(r"\d+(\.\d*)?", token.text):
        fix = (
            "Write digits and at most one point, with no unit or exponent: 2, 0.5. "
            "A name must start with a letter; if the profile's does not, rename it."
        )
        raise token.error("E_BAD_NUMBER", f"{token.text} is not a number", fix)
    if not isfinite(float(token.text)):
        raise token.error("E_BAD_NUMBER", "this number is too large", "Use a smaller one.")

"""Why a script's text is refused, and where."""

import re
from collections.abc import Iterable

from msgspec import Struct

_SHOWN_EITHER_SIDE = 60  # characters round the caret; on a wrapped line it would point at nothing


def split_lines(text: str) -> list[str]:
    """The lines that positions count. `str.splitlines` would also split at characters that editors do not."""
    return re.split(r"\r\n|\r|\n", text)


class Fault(Struct, frozen=True):
    code: str
    line: int  # from 1
    column: int  # from 1; one past the end of the line where something is missing
    message: str
    fix: str

    def __str__(self) -> str:
        return f"line {self.line}, column {self.column}: {self.message} ({self.code})"

    def render(self, text: str) -> str:
        """The message, the line and a caret under the column."""
        start = max(0, self.column - 1 - _SHOWN_EITHER_SIDE)
        excerpt = split_lines(text)[self.line - 1][start : self.column + _SHOWN_EITHER_SIDE]
        shown = "".join(character if character.isprintable() else " " for character in excerpt)
        return f"{self}\n    {shown}\n    {'^':>{self.column - start}}"


class ScriptError(Exception):
    """One or more faults, in the order of the text."""

    def __init__(self, faults: Iterable[Fault]) -> None:
        self.faults = tuple(sorted(faults, key=lambda fault: (fault.line, fault.column)))
        super().__init__(self.faults)

    def __str__(self) -> str:
        return "\n".join(map(str, self.faults))

    def render(self, text: str) -> str:
        return "\n".join(fault.render(text) for fault in self.faults)

"""What is wrong with a profile, where, and the change that clears it."""

from typing import Literal

from msgspec import Struct

# An error refuses to start. A lock starts, but makes states unavailable. A warning covers the rest.
Level = Literal["error", "lock", "warning"]
LEVELS: tuple[Level, ...] = ("error", "lock", "warning")


class Finding(Struct, frozen=True):
    level: Level
    file: str  # relative to the profile's folder
    line: int  # from 1; a finding about a whole file is on its line 1
    message: str  # one line, which a script's own line and a caret may follow
    fix: str

    def __str__(self) -> str:
        text = f"{self.file}:{self.line}: {self.level}: {self.message}\nfix: {self.fix}"
        return "\n    ".join(map(printable, text.split("\n")))


def printable(text: str) -> str:
    """The text with its control characters spelled out, so that a terminal shows them and obeys none."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)

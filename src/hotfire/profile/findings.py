"""What is wrong with a profile, where, and the change that clears it."""

import json
from collections.abc import Container, Iterable
from typing import Literal, NamedTuple

from msgspec import Struct

# An error refuses to start. A lock starts, but makes states unavailable. A warning covers the rest.
Level = Literal["error", "lock", "warning"]
LEVELS: tuple[Level, ...] = ("error", "lock", "warning")

MAX_ERRORS = 200
_MAX_SHOWN_CHARS = 80
_MAX_LISTED = 8


class Finding(Struct, frozen=True, omit_defaults=True):
    level: Level
    file: str  # relative to the profile's folder
    line: int  # from 1; a finding about a whole file is on its line 1
    message: str  # one line, which a script's own line and a caret may follow
    fix: str
    until_calibrated: str | None = None  # the sensor whose calibration clears it

    def __str__(self) -> str:
        text = f"{self.file}:{self.line}: {self.level}: {self.message}\nfix: {self.fix}"
        return "\n    ".join(map(printable, text.split("\n")))


class Place(NamedTuple):
    file: str
    line: int = 1


class HopelessError(Exception):
    """Nothing more can usefully be checked. The report already says why."""


class LockError(Exception):
    """Why a state cannot be entered: the arguments of its lock."""

    def __init__(self, place: Place, message: str, fix: str) -> None:
        super().__init__(place, message, fix)


class Report:
    """The findings of one profile, as they are made."""

    def __init__(self) -> None:
        self.error_count = 0
        self._findings: list[Finding] = []

    def error(self, place: Place, message: str, fix: str) -> None:
        self.add(Finding("error", *place, message, fix))

    def warn(self, place: Place, message: str, fix: str, until_calibrated: str | None = None) -> None:
        self.add(Finding("warning", *place, message, fix, until_calibrated))

    def give_up(self, place: Place, message: str, fix: str) -> HopelessError:
        """Note a last error, and return the exception for the caller to raise."""
        self._findings.append(Finding("error", *place, message, fix))
        self.error_count += 1
        return HopelessError()

    def add(self, finding: Finding) -> None:
        if finding.level == "error":
            if self.error_count == MAX_ERRORS:
                message = f"Checking stopped here, after {MAX_ERRORS} errors."
                raise self.give_up(Place(finding.file, finding.line), message, "Mend them and check again.")
            self.error_count += 1
        self._findings.append(finding)

    def broken_places(self) -> set[Place]:
        return {Place(f.file, f.line) for f in self._findings if f.level == "error"}

    def findings(self) -> tuple[Finding, ...]:
        """Gravest first. What else is said of a line with an error is likely its echo, and is left out."""
        broken = self.broken_places()
        kept = [f for f in self._findings if f.level == "error" or (f.file, f.line) not in broken]
        return tuple(sorted(dict.fromkeys(kept), key=lambda f: (LEVELS.index(f.level), f.file, f.line)))


def still_standing(findings: Iterable[Finding], calibrated: Container[str]) -> list[Finding]:
    return [finding for finding in findings if finding.until_calibrated not in calibrated]


def printable(text: str) -> str:
    """The text with its control characters spelled out, so that a terminal shows them and obeys none."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def show(value: object) -> str:
    """A value from a profile, much as TOML writes it, on one short line."""
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= _MAX_SHOWN_CHARS else text[:_MAX_SHOWN_CHARS] + "..."


def listing(values: Iterable[object]) -> str:
    shown = [show(value) for value in values]
    rest = len(shown) - _MAX_LISTED
    return ", ".join(shown[:_MAX_LISTED]) + (f" and {rest} more" if rest > 0 else "")

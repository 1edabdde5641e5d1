"""The draft, as the profile editor shows it."""

from dataclasses import dataclass
from typing import Any

from hotfire.editor.edits import GridName
from hotfire.profile.findings import Level


@dataclass(frozen=True)
class DraftFinding:
    level: Level
    file: str
    line: int
    path: list[str | int] | None  # of the key or table on that line of config.toml
    message: str
    fix: str


@dataclass(frozen=True)
class DraftFile:
    name: str
    version: str
    text: str


@dataclass(frozen=True)
class DraftDifference:
    file: str
    diff: str  # from the profile that is running
    cells: list[str]  # of a table, each that has changed, in words
    in_draft: bool  # otherwise it was changed in the folder alone
    conflict: str | None  # what was changed in the folder since the draft's change began


@dataclass(frozen=True)
class DraftRow:
    name: str
    line: int | None  # None if the file lacks it
    cells: list[str]  # one for each state


@dataclass(frozen=True)
class DraftGrid:
    name: GridName
    file: str
    rows: list[DraftRow] | None  # None if the file is no table


@dataclass(frozen=True)
class NewLock:
    state: str
    reason: str


@dataclass(frozen=True)
class DraftView:
    revision: str
    digest: str | None  # None while there are errors
    folder: str
    copies: str | None  # where an applied profile is kept, if not in its folder
    authors: list[str]
    files: list[DraftFile]
    config: dict[str, Any] | None  # None if it is not TOML
    grids: list[DraftGrid]
    findings: list[DraftFinding]
    new_locks: list[NewLock]
    cautions: list[str]  # what else applying would do, beyond the lines that differ
    differences: list[DraftDifference]

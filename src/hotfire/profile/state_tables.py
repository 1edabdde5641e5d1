"""The three CSV files: what their cells may hold."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from math import ceil

from hotfire.profile.config import Table
from hotfire.profile.findings import Place, Report, listing, printable, show
from hotfire.profile.folder import Folder
from hotfire.profile.grid import Cell, CellError, Grid, read_grid
from hotfire.profile.lookup import Namespace, closest
from hotfire.profile.schema import StateMachineKeys

MAX_DELAY_S = 600

_USUAL_FILES = {
    "actuator_csv": "state_machine_actuators.csv",
    "actuator_delay_csv": "state_machine_actuator_delays.csv",
    "transitions_csv": "state_transitions.csv",
}
_POSITIONS = {"OPEN": True, "CLOSE": False, "CLOSED": False, "": None}
_SECONDS = re.compile(r"(\+?(?:\d{1,9}[.,]?\d{0,30}|[.,]\d{1,30})(?:e[+-]?\d{1,2})?)\s*s?", re.I | re.A)


@dataclass
class StateTables:
    """A table that is absent or broken is None, and what depends on it goes unchecked."""

    positions: Grid[bool | None] | None
    delays_ms: Grid[int] | None
    transitions: Grid[bool | None] | None


def file_name(key: str, path: str) -> str:
    """Diablo copies a profile into a flat folder, so only the last part of such a path means anything."""
    return re.split(r"[/\\]", path)[-1] or _USUAL_FILES[key]


def read_state_tables(root: Table, folder: Folder, valves: Namespace, states: Namespace) -> StateTables:
    table = root.child("state_machine")
    paths = table.read(StateMachineKeys)

    def read(key: str, rows: Namespace, parse: Callable[[str], Cell], required: bool) -> Grid[Cell] | None:
        name = file_name(key, getattr(paths, key))
        if not name.isprintable() or name in (".", ".."):
            fix = table.setting(key, _USUAL_FILES[key])
            root.report.error(table.at(key), f"{show(name)} is not a file's name.", fix)
            return None
        # Diablo's profiles name the delays file whether or not there is one. Any other name is meant.
        if not (required or folder.has(name) or name != _USUAL_FILES[key]):
            others = (other for other in folder.csv_names() if other not in folder.files)
            if guess := closest(name, others, likeness=0.8):
                message = f"This file is not read, and there is no {name}."
                root.report.warn(Place(printable(guess)), message, f"Rename it to {name}, or move it away.")
            return None
        text = folder.text(name)
        return None if text is None else read_grid(name, text, rows, states, parse, root.report)

    tables = StateTables(
        read("actuator_csv", valves, _position, required=bool(valves.names)),
        read("actuator_delay_csv", valves, _delay_ms, required=False),
        read("transitions_csv", states, _is_allowed, required=True),
    )
    if tables.transitions and _has_padded_row(tables.transitions, root.report):
        tables.transitions = None
    if tables.positions and tables.delays_ms:
        _check_delay_rows(tables.delays_ms, list(tables.positions.rows), root.report)
    return tables


def _check_delay_rows(delays: Grid[int], valves: list[str], report: Report) -> None:
    """A valve with no row moves at once, and a file that was cut short has lost its last rows."""
    missing = [valve for valve in valves if valve not in delays.rows]
    if missing and not delays.rows:
        message = "This table has no valve's row, so it may have been cut short."
        report.error(delays.header, message, "Restore its rows. If no valve waits, remove the file.")
    elif missing:
        message = f"There is no row for {listing(missing)}, which will move with no delay."
        report.warn(delays.header, message, "Restore what was cut off, or add a row of zeros for each.")


def _position(cell: str) -> bool | None:
    if cell.upper() not in _POSITIONS:
        raise CellError("Write OPEN or CLOSE, or leave it blank for a valve that stays as it was.")
    return _POSITIONS[cell.upper()]


def _delay_ms(cell: str) -> int:
    match = _SECONDS.fullmatch(cell or "0")
    if not match or (seconds := Decimal(match[1].replace(",", "."))) > MAX_DELAY_S:
        raise CellError(f"Write the delay in seconds, from 0 to {MAX_DELAY_S}, such as 0.25.")
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", match[1]):
        raise CellError(
            "Its comma may mark decimals or thousands. Write the seconds with a point, as in 1.25."
        )
    return ceil(seconds * 1000)


def _is_allowed(cell: str) -> bool | None:
    if cell and not re.fullmatch(r"[01]([.,]0+)?([eE]\+?0+)?", cell):
        raise CellError("Write 1 to allow that transition, or 0.")
    return cell[0] == "1" if cell else None


def _has_padded_row(grid: Grid[bool | None], report: Report) -> bool:
    """A spreadsheet pads a short row with blanks when it saves it, which would hide the shift."""
    errors_before = report.error_count
    for row, place in grid.rows.items():
        cells = [grid.cells[row, column] for column in grid.columns]
        filled = [cell for cell in cells if cell is not None]
        if False in filled and filled != cells and filled == cells[: len(filled)]:
            message = (
                f"The row {show(row)} is short: it spells out its zeros, and stops before the header does."
            )
            report.error(place, message, "Write 0 or 1 under every state.")
    return report.error_count > errors_before

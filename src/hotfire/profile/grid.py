"""A CSV file with a column for each state, as a spreadsheet saves it or a person types it.

The header is whichever row names the most states, and the delimiter whichever makes it do so. That passes
over titles and `sep=` lines without guessing. No cell is ever shifted or padded into place.
"""

import csv
import io
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from hotfire.profile.findings import Place, Report, listing, show
from hotfire.profile.lookup import Namespace, closest

MAX_ROWS = 500  # that are not blank
MAX_COLUMNS = 500
_DELIMITERS = ",;\t"
_MISSPELLED = 0.8

Cell = TypeVar("Cell")


class CellError(ValueError):
    """Its text is the fix."""


class Row(NamedTuple):
    line: int
    cells: list[str]


class Layout(NamedTuple):
    delimiter: str
    margin: int  # the empty columns to the left of a table that does not start in column A
    rows: list[Row]  # without the margin
    header_index: int


@dataclass
class Grid(Generic[Cell]):
    """Rows and columns go by the profile's own spelling, and those that name nothing are left out."""

    header: Place
    columns: list[str] = field(default_factory=list)
    rows: dict[str, Place] = field(default_factory=dict)
    cells: dict[tuple[str, str], Cell] = field(default_factory=dict)  # by row and column

    def at(self, row: str) -> Place:
        return self.rows.get(row, self.header)


def read_grid(
    file: str, text: str, keys: Namespace, states: Namespace, parse: Callable[[str], Cell], report: Report
) -> Grid[Cell] | None:
    """None, with errors, if any of it is broken."""
    errors_before = report.error_count
    layout = find_layout(file, text, states, report)
    if layout is None:
        fix = (
            f"Start it with the row `,{','.join(states.names[:3])},...`, "
            "with commas, semicolons or tabs between the cells."
        )
        report.error(Place(file), "No row of this file names the states.", fix)
        return None
    reader = _Reader(file, keys, states, parse, report, layout.rows[layout.header_index].line)
    reader.read(layout.rows, layout.header_index)
    return reader.grid if report.error_count == errors_before else None


def find_layout(file: str, text: str, states: Namespace, report: Report) -> Layout | None:
    """None if no row names a state."""
    readings = {delimiter: _split(file, text, delimiter, report) for delimiter in _DELIMITERS}
    headers = [(delimiter, index) for delimiter, rows in readings.items() for index in range(len(rows))]
    delimiter, index = max(
        headers, key=lambda h: _count_named(readings[h[0]][h[1]], states), default=(",", 0)
    )
    rows = readings[delimiter]
    if not rows or not _count_named(rows[index], states):
        return None
    margin = _margin(rows[index:])
    return Layout(delimiter, margin, [Row(row.line, row.cells[margin:] or [""]) for row in rows], index)


def _split(file: str, text: str, delimiter: str, report: Report) -> list[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows: list[Row] = []
    line = 1
    try:
        for raw_cells in reader:
            cells = [cell.strip().strip('"').strip() for cell in raw_cells]
            if any(cell.strip(_DELIMITERS + '" ') for cell in cells):
                rows.append(Row(line, cells))
            if len(rows) > MAX_ROWS or any(cells[MAX_COLUMNS:]):
                message = f"This table has more than {MAX_ROWS} rows or {MAX_COLUMNS} columns."
                raise report.give_up(Place(file, line), message, "Remove those that name nothing.")
            line = reader.line_num + 1
    except csv.Error as error:
        fix = "Close the quote that opens here, or shorten the line."
        raise report.give_up(Place(file, line), f"This is not a CSV table: {error}.", fix) from None
    return rows


def _count_named(row: Row, states: Namespace) -> int:
    return len({states.get(cell) for cell in row.cells[1:]} - {None})


def _margin(table: list[Row]) -> int:
    first_used = [next(i for i, cell in enumerate(row.cells) if cell) for row in table]
    return min(first_used) if len(first_used) > 1 else 0


class _Reader(Generic[Cell]):
    def __init__(
        self,
        file: str,
        keys: Namespace,
        states: Namespace,
        parse: Callable[[str], Cell],
        report: Report,
        header_line: int,
    ) -> None:
        self.grid = Grid[Cell](Place(file, header_line))
        self._keys = keys
        self._states = states
        self._parse = parse
        self._report = report
        self._respelled: dict[str, tuple[str, Place]] = {}

    def read(self, rows: list[Row], header_index: int) -> None:
        grid, header, body = self.grid, rows[header_index].cells, rows[header_index + 1 :]
        columns = {i: name for i, cell in enumerate(header) if i and (name := self._states.get(cell))}
        grid.columns = list(dict.fromkeys(columns.values()))
        if self._states.get(header[0]) not in (None, *grid.columns):
            message = f"The header starts with {show(header[0])}, so that state is above the wrong column."
            fix = "Keep the rows' names in the first column, under an empty cell."
            self._report.error(grid.header, message, fix)
            return
        for i, name in columns.items():
            self._note_spelling(header[i], name, grid.header)
        self._check_titles(rows[:header_index])
        strays = []
        for row in body:
            if row.cells != header and self._is_whole(row, header):
                if key := self._keys.get(row.cells[0]):
                    self._read_row(key, row, columns)
                else:
                    strays.append(row)
        listed = [name for row in body if (name := self._keys.get(row.cells[0]))]
        for row in strays:
            self._stray("row", row.cells, self._at(row), self._keys, listed)
        for i, cell in enumerate(header):
            if i and cell and i not in columns:
                cells = [cell, *(row.cells[i] for row in body if i < len(row.cells))]
                self._stray("column", cells, grid.header, self._states, grid.columns)
        self._report_spellings()

    def _check_titles(self, rows: list[Row]) -> None:
        for row in rows:
            if self._keys.get(row.cells[0]) and any(row.cells[1:]):
                message = f"The row {show(row.cells[0])} is above the header."
                self._report.error(self._at(row), message, f"Move it below line {self.grid.header.line}.")

    def _at(self, row: Row) -> Place:
        return Place(self.grid.header.file, row.line)

    def _is_whole(self, row: Row, header: list[str]) -> bool:
        cells, name = row.cells, show(row.cells[0])
        width = max(i for i, cell in enumerate(header) if cell) + 1
        extra = [cell for i, cell in enumerate(cells) if i and cell and (i >= width or not header[i])]
        # Where lines end in spare delimiters, a row that lacks a cell still fills every column.
        is_short = len(cells) < width or (len(cells) < len(header) and not cells[width - 1])
        if is_short and any("\n" in cell or "\r" in cell for cell in cells):
            message, fix = "A quote opens in this row and does not close.", "Close it, or remove it."
        elif is_short:
            expected = width if len(cells) < width else len(header)
            message = f"The row {name} is short: it has {len(cells)} cells, and the header has {expected}."
            fix = "Give it a cell under every state, with the header's delimiter between them."
        elif extra:
            message = f"The row {name} has {listing(extra)} under no state's name."
            fix = (
                "Remove the spare cell, or name its column. Write a decimal as 0.5 where commas divide cells."
            )
        elif not cells[0]:
            message, fix = "This row has no name.", f"Put a {self._keys.kind}'s name in its first cell."
        else:
            return True
        self._report.error(self._at(row), message, fix)
        return False

    def _read_row(self, key: str, row: Row, columns: dict[int, str]) -> None:
        place = self._at(row)
        self._note_spelling(row.cells[0], key, place)
        first = self.grid.rows.setdefault(key, place)
        faults: dict[str, list[str]] = {}  # by fix, so that a row in the wrong notation is one error
        for index, state in columns.items():
            try:
                value = self._parse(row.cells[index])
                if self.grid.cells.setdefault((key, state), value) != value:
                    other = "its other column" if first == place else f"its row on line {first.line}"
                    raise CellError(f"It disagrees with {other}. Keep only one of the two.")
            except CellError as error:
                faults.setdefault(str(error), []).append(f"{show(row.cells[index])} under {show(state)}")
        for fix, cells in faults.items():
            more = f", and {len(cells) - 1} more like it" if len(cells) > 1 else ""
            self._report.error(place, f"The row {show(key)} cannot have {cells[0]}{more}.", fix)

    def _stray(self, what: str, cells: list[str], place: Place, names: Namespace, present: list[str]) -> None:
        """A leftover is harmless. A misspelling of a name that is missing would silently lose its cells."""
        message = f"The {what} {show(cells[0])} names no {names.kind}"
        likeness = 0 if any(map(self._holds_delay, cells[1:])) else _MISSPELLED
        if guess := closest(cells[0], (name for name in names.names if name not in present), likeness):
            fix = f"Did you mean {show(guess)}? If so, write that. If not, remove this {what}."
            self._report.error(place, f"{message}, and {show(guess)} has no {what}.", fix)
        else:
            self._report.warn(place, f"{message}, and is ignored.", f"Remove it, or add that {names.kind}.")

    def _holds_delay(self, cell: str) -> bool:
        """A lost position or transition shows up in other findings. A lost delay would not."""
        try:
            value = self._parse(cell)
        except CellError:
            return False
        return isinstance(value, int) and not isinstance(value, bool) and value > 0

    def _note_spelling(self, written: str, name: str, place: Place) -> None:
        if written != name:
            self._respelled.setdefault(written, (name, place))

    def _report_spellings(self) -> None:
        if self._respelled:
            names, places = zip(*self._respelled.values(), strict=True)
            message = f"This file differs from config.toml in case or spaces: {listing(self._respelled)}."
            self._report.warn(places[0], message, f"Write {listing(names)}.")

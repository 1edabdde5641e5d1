"""Changing a CSV table, and no cell of it but those concerned."""

import csv
import re
from collections.abc import Callable

from hotfire.editor import lines
from hotfire.editor.files import EditError
from hotfire.profile.findings import HopelessError, Report
from hotfire.profile.grid import Layout, Row, find_layout
from hotfire.profile.lookup import Namespace
from hotfire.profile.names import fold


class GridText:
    """Rows and columns are found as the checker finds them."""

    def __init__(self, name: str, text: str, states: list[str]) -> None:
        """An empty text begins a table."""
        self.name, self._states = name, states
        self.text = text or ",".join(["", *(_quoted(state, ",") for state in states)]) + "\n"
        self._read()

    @property
    def columns(self) -> list[str]:
        return self.header.cells[1:]

    def cells(self, row: str, columns: list[str]) -> list[str]:
        """Any that is missing is blank."""
        written = next((found.cells[1:] for found in self._rows(row)), [])
        by_column = dict(zip(map(fold, self.columns), written, strict=False))
        return [by_column.get(fold(column), "") for column in columns]

    def has_row(self, name: str) -> bool:
        return bool(self._rows(name))

    def has_column(self, name: str) -> bool:
        return bool(self._places(name))

    def set(self, row: str, column: str, value: str, blank: str) -> None:
        """A row or column that is missing is added, with `blank` in its other cells."""
        self.add_column(column, lambda _: blank)
        self.add_row(row, blank)
        for found in reversed(self._rows(row)):
            self._write(found, dict.fromkeys(self._places(column), value))
        self._read()

    def add_row(self, name: str, value: str) -> None:
        if not self._rows(name):
            cells = [*[""] * self._layout.margin, name, *(value if column else "" for column in self.columns)]
            line = self._layout.delimiter.join(_quoted(cell, self._layout.delimiter) for cell in cells)
            last = self._end(self._layout.rows[-1])
            self.text = lines.splice(self.text, last, last, [line])
            self._read()

    def add_column(self, name: str, value_for: Callable[[str], str]) -> None:
        if not self._places(name):
            place = max(index for index, cell in enumerate(self.header.cells) if cell) + 1
            for row in reversed(self._table):
                raw = self._raw(row, place)
                value = name if row.cells == self.header.cells else value_for(row.cells[0])
                raw.insert(self._layout.margin + place, _quoted(value, self._layout.delimiter))
                self._store(row, raw)
            self._read()

    def remove_row(self, name: str) -> None:
        for row in reversed(self._rows(name)):
            self.text = lines.splice(self.text, row.line - 1, self._end(row), [])
        self._read()

    def remove_column(self, name: str) -> None:
        gone = {self._layout.margin + place for place in self._places(name)}
        for row in reversed(self._table):
            self._store(row, [cell for index, cell in enumerate(self._raw(row, 0)) if index not in gone])
        self._read()

    def rename_row(self, old: str, new: str) -> None:
        for row in reversed(self._rows(old)):
            self._write(row, {0: new})
        self._read()

    def rename_column(self, old: str, new: str) -> None:
        for row in reversed(self._table):
            if row.cells == self.header.cells:
                self._write(row, dict.fromkeys(self._places(old), new))
        self._states = [*self._states, new]
        self._read()

    def _read(self) -> None:
        report = Report()
        states = Namespace("state", report, self._states)
        try:
            layout = find_layout(self.name, self.text.removeprefix(lines.BOM), states, report)
        except HopelessError:
            layout = None
        if layout is None:
            raise EditError(f"{self.name} is not a table that names the states; mend its text first")
        self._layout: Layout = layout
        self._table = layout.rows[layout.header_index :]
        self.header = self._table[0]
        self.rows = [row for row in self._table if row.cells != self.header.cells]

    def _rows(self, name: str) -> list[Row]:
        return [row for row in self.rows if fold(row.cells[0]) == fold(name)]

    def _places(self, column: str) -> list[int]:
        return [index for index, cell in enumerate(self.columns, 1) if fold(cell) == fold(column)]

    def _end(self, row: Row) -> int:
        """Its last line. A quoted cell may hold line breaks, so rows are changed from the last one up."""
        rest = lines.split(self.text)[row.line - 1 :]
        reader = csv.reader(rest, delimiter=self._layout.delimiter, skipinitialspace=True)
        next(reader)
        return row.line - 1 + reader.line_num

    def _written(self, row: Row) -> str:
        return "".join(lines.split(self.text)[row.line - 1 : self._end(row)])

    def _raw(self, row: Row, width: int) -> list[str]:
        """Its cells as they are written. A short row is never padded, since that would hide a shift."""
        delimiter = self._layout.delimiter
        cell = rf'(?: *"(?:[^"]|"")*")?[^{delimiter}]*'
        line = self._written(row).rstrip("\r\n")
        raw: list[str] = re.findall(f"({cell}){delimiter}", line + delimiter)
        if len(row.cells) < width or len(raw) != self._layout.margin + len(row.cells):
            raise EditError(f"line {row.line} of {self.name} is not a whole row; mend its text first")
        return raw

    def _write(self, row: Row, values: dict[int, str]) -> None:
        raw = self._raw(row, max(values, default=0) + 1)
        for place, value in values.items():
            old = raw[self._layout.margin + place]
            new = _quoted(value, self._layout.delimiter, always=old.strip().startswith('"'))
            raw[self._layout.margin + place] = old.replace(old.strip(), new, 1) if old.strip() else old + new
        self._store(row, raw)

    def _store(self, row: Row, raw: list[str]) -> None:
        old = self._written(row)
        line = self._layout.delimiter.join(raw) + old[len(old.rstrip("\r\n")) :]
        self.text = lines.splice(self.text, row.line - 1, self._end(row), [line])


def _quoted(value: str, delimiter: str, always: bool = False) -> str:
    return '"' + value.replace('"', '""') + '"' if always or delimiter in value or '"' in value else value

"""The forms' edits, which keep a profile's files in step with each other."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any, get_args

from hotfire.editor import edits, references
from hotfire.editor.draft import Draft
from hotfire.editor.edits import GridName
from hotfire.editor.files import EditError
from hotfire.editor.grid_text import GridText
from hotfire.editor.toml_text import TomlText
from hotfire.profile.config import CONFIG
from hotfire.profile.lookup import MAX_NAME_CHARS, is_name
from hotfire.profile.names import fold
from hotfire.profile.state_tables import file_name
from hotfire.profile.toml_lines import KeyPath

GRIDS: tuple[GridName, ...] = get_args(GridName)
_GRID_KEYS = {"positions": "actuator_csv", "delays": "actuator_delay_csv", "transitions": "transitions_csv"}
_BLANKS = {"positions": "", "delays": "0", "transitions": "0"}
_PANEL_COLUMNS = 4


class Forms:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self.config = TomlText(CONFIG, draft.text(CONFIG))
        self.states = [name for _, name in self.config.find("states", None, "name") if isinstance(name, str)]

    def grid_file(self, which: GridName) -> str:
        return file_name(_GRID_KEYS[which], str(self.config.get("state_machine", _GRID_KEYS[which]) or ""))

    def grid(self, which: GridName) -> GridText:
        return GridText(self.grid_file(which), self._draft.text(self.grid_file(which)), self.states)

    def carry_out(self, edit: edits.FormEdit) -> None:
        match edit:
            case edits.SetKey(value=None):
                self.config.remove(tuple(edit.path))
            case edits.SetKey():
                self.config.set(tuple(edit.path), edit.value)
            case edits.AddTable():
                self._add_table(tuple(edit.path), edit.values)
            case edits.AddState():
                self._add_state(edit.name, edit.like)
            case edits.AddValve():
                self._add_valve(edit)
            case edits.Rename():
                self._rename(tuple(edit.path), edit.name)
            case edits.Remove():
                self._remove(tuple(edit.path))
            case edits.SetCell():
                grid = self.grid(edit.grid)
                grid.set(edit.row, edit.column, edit.value, _BLANKS[edit.grid])
                self._draft.put(grid.name, grid.text)
        self._draft.put(CONFIG, self.config.text)

    def _add_table(self, path: KeyPath, values: dict[str, Any]) -> None:
        if self.config.find(*path):
            raise EditError(f"{path[-1]} is there already")
        self.config.set(path, values)

    def _add_state(self, name: str, like: str) -> None:
        _check_new(name, self.states)
        self._check_fits_tables("state", name)
        with self._grids() as grids:
            for which, grid in grids.items():
                column = {row.cells[0]: grid.cells(row.cells[0], [like])[0] for row in grid.rows}
                if which != "positions":
                    column = dict.fromkeys(column, _BLANKS[which])
                grid.add_column(name, column.__getitem__)
                if which == "transitions":
                    grid.add_row(name, "0")
        states = [state for _, state in self.config.find("states", None) if isinstance(state, dict)]
        ids = [state.get("id") for state in states]
        places = [(state.get("panel_row"), state.get("panel_col")) for state in states]
        # An id that a removed state had would be that state to whoever reads old recordings.
        id_ = max((each for each in ids if isinstance(each, int) and each < 254), default=0) + 1
        row, col = next(place for n in count() if (place := divmod(n, _PANEL_COLUMNS)) not in places)
        self.config.set(
            ("states", len(states)), {"id": id_, "name": name, "panel_row": row, "panel_col": col}
        )

    def _add_valve(self, valve: edits.AddValve) -> None:
        _check_new(valve.name, self.keys("actuator_roles"))
        self._check_fits_tables("valve", valve.name)
        self.config.set(("actuator_roles", valve.name), [valve.polarity, valve.channel, valve.board])
        unpowered = "OPEN" if valve.polarity == "NO" else "CLOSE"
        with self._grids() as grids:
            for which, grid in grids.items():
                if which != "transitions":
                    grid.add_row(valve.name, unpowered if which == "positions" else "0")

    def _rename(self, path: KeyPath, new: str) -> None:
        kind, old = self._identify(path)
        if kind is None:
            raise EditError("only a state, a valve, a sensor or a set of limits can be renamed")
        tables = self._role_tables() if kind == "sensor" else [path[0]]
        others = self.states if kind == "state" else [key for table in tables for key in self.keys(table)]
        _check_new(new, [name for name in others if name != old])
        if kind in ("state", "valve") and fold(new) != fold(old):
            self._check_fits_tables(kind, new)
        with self._grids(kind in ("state", "valve")) as grids:
            for which, grid in grids.items():
                if (kind == "state") == (which == "transitions"):
                    grid.rename_row(old, new)
                if kind == "state":
                    grid.rename_column(old, new)
        references.rename(self._draft, self.config, kind, old, new)

    def _remove(self, path: KeyPath) -> None:
        """What merely refers to it stays, for the checker to point out."""
        kind, name = self._identify(path)
        with self._grids(kind in ("state", "valve")) as grids:
            for which, grid in grids.items():
                if (kind == "state") == (which == "transitions"):
                    grid.remove_row(name)
                if kind == "state":
                    grid.remove_column(name)
        self.config.remove(path)
        if kind:
            references.remove_settings(self._draft, self.config, kind, name)
        elif path == ("boards", name):
            own = re.compile(rf"(sensor_roles|{references.CALIBRATION_TABLES})_{re.escape(name)}")
            for table in filter(own.fullmatch, list(self.config.data)):
                self.config.remove((table,))

    def _check_fits_tables(self, kind: references.Kind, name: str) -> None:
        if name.startswith(("=", "+", "-", "@")):
            raise EditError(f"a spreadsheet would take {name} for a formula; begin with a letter")
        # The checker ignores a row or column that names nothing. With this name, it would take effect.
        with self._grids() as grids:
            for which, grid in grids.items():
                is_row = (kind == "state") == (which == "transitions") and grid.has_row(name)
                if is_row or (kind == "state" and grid.has_column(name)):
                    leftover = f"a leftover {'row' if is_row else 'column'} called {name}"
                    raise EditError(f"{grid.name} has {leftover}; remove it from the file's text first")

    def _identify(self, path: KeyPath) -> tuple[references.Kind | None, str]:
        if not self.config.find(*path):
            raise EditError(f"{CONFIG} has no such entry")
        match path:
            case ("states", int()):
                return "state", str(self.config.get(*path, "name"))
            case ("actuator_roles", str(name)):
                return "valve", name
            case ("pressure_limits", str(name)):
                return "limits", name
            case (table, str(name)) if table in self._role_tables():
                return "sensor", name
        return None, str(path[-1])

    def _role_tables(self) -> list[str]:
        return [table for table in self.config.data if table.startswith("sensor_roles")]

    def keys(self, table: str | int) -> list[str]:
        return [str(path[-1]) for path, _ in self.config.find(table, None)]

    @contextmanager
    def _grids(self, concerned: bool = True) -> Iterator[dict[GridName, GridText]]:
        """Those that the profile has, to be changed."""
        present = [which for which in GRIDS if concerned and self.grid_file(which) in self._draft.files]
        grids = {which: self.grid(which) for which in present}
        yield grids
        for grid in grids.values():
            self._draft.put(grid.name, grid.text)


def _check_new(name: str, taken: list[str]) -> None:
    if not is_name(name) or name != name.strip():
        raise EditError(f"a name has 1 to {MAX_NAME_CHARS} printable characters, and no spaces at its ends")
    if fold(name) in map(fold, taken):
        raise EditError(f"the name {name} is taken")

"""Changing a TOML file, and no line of it but those concerned.

tomlkit edits one statement at a time. Given the whole file, it would gather tables that stand apart, and
take the comments above a table for the end of the one before. Each result is parsed, and refused unless it
means exactly what was asked.
"""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from hotfire.editor import lines
from hotfire.editor.files import EditError
from hotfire.profile.toml_lines import KeyPath, Statement, line_past_limits, statements

_KEYS = re.compile(r"""(\s*\[*\s*)((?:"(?:\\.|[^"\\])*"|'[^']*'|[^=\]"'])+?)\s*[=\]]""")

_Change = Callable[[Any, Any], object]  # given a table or array, and a key in it


def parse(text: str) -> dict[str, Any] | None:
    text = text.removeprefix(lines.BOM)
    try:
        return None if line_past_limits(text) else tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return None


class TomlText:
    def __init__(self, name: str, text: str) -> None:
        data = parse(text)
        if data is None:
            raise EditError(f"{name} is not valid TOML; mend its text first")
        self._name, self.text, self.data = name, text, data

    def find(self, *pattern: str | int | None) -> list[tuple[KeyPath, Any]]:
        """Each path that fits, and its value. None fits any key or index."""
        found: list[tuple[KeyPath, Any]] = [((), self.data)]
        for wanted in pattern:
            found = [
                ((*path, key), value)
                for path, parent in found
                for key, value in _entries(parent)
                if wanted in (None, key)
            ]
        return found

    def get(self, *path: str | int) -> Any:
        return next((value for _, value in self.find(*path)), None)

    def set(self, path: KeyPath, value: object) -> None:
        """An index one past the end adds to an array. Tables that are missing are made."""
        if json.dumps(self.get(*path), default=str) == json.dumps(value):
            return
        with self._edit(path, lambda parent, key: _put(parent, key, value)) as is_done:
            if is_done:
                return
            if isinstance(value, dict):
                self._add_table(path, value)
            else:
                self._add_pair(path, value)

    def remove(self, path: KeyPath) -> None:
        if not self.find(*path):
            return
        with self._edit(path, lambda parent, key: parent.pop(key), whole=True) as is_done:
            for statement in reversed([] if is_done else self._under(path)):
                start = statement.line - 1
                has_gap = statement.is_header and start and not lines.split(self.text)[start - 1].strip()
                self.text = lines.splice(self.text, start - bool(has_gap), statement.last_line, [])

    def rename(self, path: KeyPath, name: str) -> None:
        if not self.find(*path) or name == path[-1]:
            return
        if self.find(*path[:-1], name):
            raise EditError(f"{self._name} has an entry called {name} already")
        with self._edit(path, lambda parent, key: _put(parent, name, parent.pop(key)), whole=True) as is_done:
            for statement in [] if is_done else self._under(path):
                if len(statement.table) < len(path):
                    keys = (*path[:-1], name, *statement.path[len(path) :])[len(statement.table) :]
                    line = lines.split(self.text)[statement.line - 1]
                    written = _KEYS.match(line)
                    assert written
                    line = written[1] + _dotted(keys) + line[written.end(2) :]
                    self.text = lines.splice(self.text, statement.line - 1, statement.line, [line])

    @contextmanager
    def _edit(self, path: KeyPath, change: _Change, whole: bool = False) -> Iterator[bool]:
        """Makes a change that lies within one value, and says if it did. A `whole` one takes the key too."""
        refusal = EditError(f"this part of {self._name} is not laid out as the form expects; edit its text")
        try:
            change(_parent(self.data, path), path[-1])
            outer = path[:-1] if whole else path
            pairs = (s for s in self._under(()) if not s.is_header and s.path == outer[: len(s.path)])
            if pair := next(pairs, None):
                self._change_value(pair, path, change)
            yield pair is not None
        except (LookupError, TypeError, AttributeError, TOMLKitError):
            raise refusal from None
        data = parse(self.text)
        if data is None or _meaning(data) != _meaning(self.data):
            raise refusal
        self.data = data

    def _change_value(self, pair: Statement, path: KeyPath, change: _Change) -> None:
        document = tomlkit.parse("".join(lines.split(self.text)[pair.line - 1 : pair.last_line]))
        change(_parent(document, path[len(pair.table) :]), path[-1])
        new = lines.retype(
            "".join(lines.split(self.text)[pair.line - 1 : pair.last_line]), document.as_string()
        )
        self.text = lines.splice(self.text, pair.line - 1, pair.last_line, lines.split(new))

    def _add_pair(self, path: KeyPath, value: object) -> None:
        table = path[:-1]
        # Its table's header and pairs, or the dotted keys that make up that table.
        own = [
            s for s in self._under(table) if (s.path == table if s.is_header else len(s.table) <= len(table))
        ]
        if not own:
            self._add_table(table, {path[-1]: value})
            return
        last = own[-1]
        line = lines.split(self.text)[last.line - 1]
        keys = path[len(last.path if last.is_header else last.table) :]
        pair = line[: len(line) - len(line.lstrip())] + _pair(keys, value)
        self.text = lines.splice(self.text, last.last_line, last.last_line, [pair])

    def _add_table(self, path: KeyPath, values: dict[Any, object]) -> None:
        """It goes after its nearest relatives, or at the end."""
        header = f"[[{_dotted(path)}]]" if isinstance(path[-1], int) else f"[{_dotted(path)}]"
        families = (self._under(path[:depth]) for depth in range(len(path) - 1, 0, -1))
        family = next(filter(None, families), None)
        after = family[-1].last_line if family else len(lines.split(self.text))
        new = ["", header, *(_pair((key,), value) for key, value in values.items())]
        self.text = lines.splice(self.text, after, after, new)

    def _under(self, path: KeyPath) -> list[Statement]:
        return [s for s in statements(self.text.removeprefix(lines.BOM)) if s.path[: len(path)] == path]


def _entries(parent: object) -> list[tuple[Any, Any]]:
    if isinstance(parent, dict):
        return list(parent.items())
    return list(enumerate(parent)) if isinstance(parent, list) else []


def _parent(root: Any, path: KeyPath) -> Any:
    for key, following in pairwise(path):
        if isinstance(key, str) and key not in root:
            root[key] = [] if isinstance(following, int) else {}
        root = root[key]
    return root


def _put(parent: Any, key: str | int, value: object) -> None:
    if isinstance(parent, list) and key == len(parent):
        parent.append(value)
    else:
        parent[key] = value


def _meaning(value: object) -> object:
    """An empty table and an absent one mean the same, and so do an empty array and an absent one."""
    if isinstance(value, dict):
        return {key: meant for key, each in value.items() if (meant := _meaning(each)) not in ({}, [])}
    return [_meaning(each) for each in value] if isinstance(value, list) else repr(value)


def _dotted(keys: KeyPath) -> str:
    return ".".join(tomlkit.key(key).as_string() for key in keys if isinstance(key, str))


def _pair(keys: KeyPath, value: Any) -> str:
    return f"{_dotted(keys)} = {tomlkit.item(value).as_string()}"

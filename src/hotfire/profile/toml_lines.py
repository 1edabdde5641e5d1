"""The line that each key of a TOML file is on, which neither tomllib nor tomlkit tells."""

import re
import tomllib
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

KeyPath = tuple[str | int, ...]  # a number is a place in an array

MAX_NESTING = 16
MAX_WORD_CHARS = 200

# A string need not be closed here, so that no text, however broken, is scanned twice.
_TOKEN = re.compile(
    r'"""(?:\\.?|[^\\])*?(?:"{3,5}|\Z)'
    r"|'''.*?(?:'{3,5}|\Z)"
    r'|"(?:\\.|[^"\\\n])*"?'
    r"|'[^'\n]*'?"
    r"|#[^\n]*|[\w+:-]+|\S|\n",
    re.DOTALL,
)


class Statement(NamedTuple):
    """A table's header, or a `key = value`."""

    path: KeyPath
    is_header: bool
    table: KeyPath  # that its keys count from, which for a header is the top of the file
    line: int
    last_line: int


def line_past_limits(text: str) -> int | None:
    """The first line that nests too deeply or has too long a word. It is safe to call before parsing."""
    depth = dots = 0
    for line, token in _tokens(text):
        depth += (token in "[{") - (token in "]}")
        dots = 0 if token in ",=\n" else dots + (token == ".")
        if max(depth, dots) > MAX_NESTING or (len(token) > MAX_WORD_CHARS and token[0] not in "\"'"):
            return line
    return None


def key_lines(valid_toml: str) -> dict[KeyPath, int]:
    return _Walk(valid_toml).lines


def statements(valid_toml: str) -> list[Statement]:
    return _Walk(valid_toml).statements


def _tokens(text: str) -> Iterator[tuple[int, str]]:
    line = 1
    for match in _TOKEN.finditer(text + "\n"):
        if not match[0].startswith("#"):
            yield line, match[0]
        line += match[0].count("\n")


class _Walk:
    def __init__(self, text: str) -> None:
        self._tokens = deque(_tokens(text))
        self.statements: list[Statement] = []
        self.lines: dict[KeyPath, int] = {}
        self._last_index: dict[KeyPath, int] = {}  # of each array of tables
        table: KeyPath = ()
        while self._tokens:
            line = self._tokens[0][0]
            if self._take("["):
                table = self._header()
                self.statements.append(Statement(table, True, (), line, line))
            elif not self._take("\n"):
                path = self._pair(table)
                self.statements.append(Statement(path, False, table, line, self._tokens[0][0]))

    def _take(self, token: str) -> bool:
        found = self._tokens[0][1] == token
        if found:
            self._tokens.popleft()
        return found

    def _keys(self, end: str) -> list[str]:
        keys = []
        while not self._take(end):
            token = self._tokens.popleft()[1]
            if token != ".":
                keys.append(tomllib.loads(f"key = {token}")["key"] if token[0] in "\"'" else token)
        return keys

    def _header(self) -> KeyPath:
        line = self._tokens[0][0]
        is_array = self._take("[")
        keys = self._keys("]")
        self._take("]")
        path: KeyPath = ()
        for count, key in enumerate(keys, 1):
            path += (key,)
            self.lines.setdefault(path, line)
            if is_array and count == len(keys):
                self._last_index[path] = self._last_index.get(path, -1) + 1
            if path in self._last_index:
                path += (self._last_index[path],)
        self.lines[path] = line
        return path

    def _pair(self, path: KeyPath) -> KeyPath:
        line = self._tokens[0][0]
        for key in self._keys("="):
            path += (key,)
            self.lines.setdefault(path, line)
        self._value(path)
        return path

    def _value(self, path: KeyPath) -> None:
        if self._take("{"):
            for _ in self._items("}"):
                self._pair(path)
        elif self._take("["):
            for index, line in enumerate(self._items("]")):
                self.lines[*path, index] = line
                self._value((*path, index))
        else:
            while self._tokens[0][1] not in ",]}\n":
                self._tokens.popleft()

    def _items(self, end: str) -> Iterator[int]:
        """Stops before each item, which the caller consumes, and gives its line."""
        while not self._take(end):
            if not (self._take(",") or self._take("\n")):
                yield self._tokens[0][0]

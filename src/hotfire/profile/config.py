"""config.toml as tables that know their lines.

A wrong value is reported and then treated as absent, so that the rest can be checked in the same pass. No
default ever stands in for it on a stand, because an error leaves no profile.
"""

import re
import tomllib
from collections.abc import Iterable
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from hotfire.profile.findings import Place, Report, show
from hotfire.profile.lookup import Namespace, closest, near_miss
from hotfire.profile.schema import HOMES, STRICT, DiabloTable
from hotfire.profile.toml_lines import MAX_NESTING, MAX_WORD_CHARS, KeyPath, key_lines, line_past_limits

CONFIG = "config.toml"
MAX_KEYS_PER_TABLE = 500

Keys = TypeVar("Keys", bound=DiabloTable)


def _unseen_fault(line: str) -> str | None:
    """What to do about a character that an editor does not show."""
    if "\r" in line.rstrip("\r"):
        return "Its lines end in CR alone. Save it with LF or CRLF line ends."
    if odd := re.search(r"[^\S \t\r]|[\u200b\ufeff]", re.sub(r"\"[^\"]*\"|'[^']*'|#.*", "", line)):
        return f"This line has the unseen character U+{ord(odd[0]):04X}. Type a plain space in its place."
    return None


def parse_config(text: str, report: Report) -> "Table":
    if line := line_past_limits(text):
        message = f"This nests deeper than {MAX_NESTING} or has a word of over {MAX_WORD_CHARS} characters."
        raise report.give_up(Place(CONFIG, line), message, "Close the brackets above it, or remove it.")
    try:
        data = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        position = re.search(r"\(at line (\d+)", str(error))
        line = int(position[1]) if position else text.rstrip().count("\n") + 1
        fix = 'Make each line a [table] or a `key = value`, with text in "straight quotes" and no key twice.'
        fix = _unseen_fault(text.split("\n")[line - 1]) or fix
        raise report.give_up(Place(CONFIG, line), f"This is not valid TOML: {error}.", fix) from None
    return Table(data, (), key_lines(text), report)


class Table:
    def __init__(
        self, data: dict[str, Any], path: KeyPath, lines: dict[KeyPath, int], report: Report
    ) -> None:
        self.data = data
        self.report = report
        self.faulty: set[str] = set()  # the keys that have been reported
        self._path = path
        self._lines = lines
        self.refuse_past(len(data), MAX_KEYS_PER_TABLE, "keys in one table")

    def at(self, *keys: str | int) -> Place:
        """Where a key is or, if it is absent, its table."""
        path = self._path + keys
        while path and path not in self._lines:
            path = path[:-1]
        return Place(CONFIG, self._lines.get(path, 1))

    @property
    def title(self) -> str:
        dotted = ".".join(_spell(key) for key in self._path if isinstance(key, str))
        if not self._path or isinstance(self._path[-1], str):
            return f"[{dotted}]" if dotted else "the top of the file"
        name = self.data.get("name")
        return f"the [[{dotted}]] entry" + (f" {show(name)}" if isinstance(name, str) else "")

    def setting(self, key: str, value: object) -> str:
        """A fix that gives a key a value."""
        line = f"`{_spell(key)} = {show(value)}`"
        if key in self.data:
            return f"Set {line} in {self.title} (line {self.at(key).line})."
        if self._path in self._lines:
            return f"Add {line} to {self.title} (line {self.at().line})."
        return f"Add {line} to {self.title}, a new table at the end of {CONFIG}."

    def refuse_past(self, count: int, limit: int, what: str, *keys: str) -> None:
        if count > limit:
            message = f"There are {count} {what}, and the limit is {limit}."
            raise self.report.give_up(self.at(*keys), message, f"Remove {count - limit} of them.")

    def child(self, key: str) -> "Table":
        """An empty table if it is absent."""
        data = self.data.get(key, {})
        child = Table(data if isinstance(data, dict) else {}, (*self._path, key), self._lines, self.report)
        if not isinstance(data, dict):
            fix = f"Write it as {child.title}, in single brackets, with its keys on the lines below."
            self.report.error(self.at(key), f"`{_spell(key)}` must be a table.", fix)
        return child

    def array(self, key: str, limit: int) -> list["Table"]:
        items = self.data.get(key, [])
        if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
            fix = f"Start each entry with [[{'.'.join(map(str, (*self._path, key)))}]], in double brackets."
            self.report.error(self.at(key), f"`{key}` must be a list of tables.", fix)
            return []
        self.refuse_past(len(items), limit, key, key)
        return [Table(item, (*self._path, key, i), self._lines, self.report) for i, item in enumerate(items)]

    def read(self, keys: type[Keys]) -> Keys:
        """For a table in which every key is optional."""
        return self.read_entry(keys) or keys()

    def read_entry(self, keys: type[Keys]) -> Keys | None:
        """None if a key that it cannot do without is wrong or absent."""
        self._check_spelling(keys)
        try:
            return keys.model_validate(self._sound_data())
        except ValidationError as error:
            for fault in error.errors():
                key = str(fault["loc"][0])
                if fault["type"] == "missing":
                    self.report.error(
                        self.at(), f"`{key}` is missing.", f"Add `{key} = ...` to {self.title}."
                    )
                else:
                    self._refuse_value(key, fault["msg"])
        try:
            return keys.model_validate(self._sound_data())
        except ValidationError:
            return None

    def entries(self, kind: Any) -> dict[str, Any]:
        """A table whose keys are the user's own names, and whose values are all of one kind."""
        values = {}
        for key, value in self.data.items():
            try:
                values[key] = _adapter(kind).validate_python(value)
            except ValidationError as error:
                self._refuse_value(key, error.errors()[0]["msg"])
        return values

    def names(self, key: str, written: Iterable[str], among: Namespace) -> tuple[str, ...]:
        """What a key's list of names means. One that means nothing is an error."""
        found = []
        for index, each in enumerate(written):
            if name := among.find(each, self.at(key, index)):
                found.append(name)
            else:
                self.report.error(
                    self.at(key, index), f"There is no {among.kind} {show(each)}.", among.hint(each)
                )
        return tuple(dict.fromkeys(found))

    def refuse_misplaced_keys(self) -> None:
        """For the top of the file, once everything else has been read."""
        broken = self.report.broken_places()
        for path in self._lines:
            top, key, place = path[0], path[-1], self.at(*path)
            home = None if top == "publishers" else HOMES.get(str(key))  # which refuses stray keys itself
            if home and top != re.findall(r"\w+", home)[0] and top not in self.faulty and place not in broken:
                fix = f"Move it under its {home} header, or add that header above it."
                self.report.error(place, f"`{key}` has no effect in this table.", fix)

    def _sound_data(self) -> dict[str, Any]:
        return {key: value for key, value in self.data.items() if key not in self.faulty}

    def _refuse_value(self, key: str, wanted: str) -> None:
        self.faulty.add(key)
        value = self.data[key]
        if isinstance(value, dict):
            message, fix = "is a table", f"Put a key that has dots in quotes, and set it to {wanted}."
        else:
            quotes = ", without quotes" if isinstance(value, str) and "number" in wanted else ""
            message, fix = f"cannot be {show(value)}", f"Set it to {wanted}{quotes}."
        self.report.error(self.at(key), f"`{_spell(key)}` in {self.title} {message}.", fix)

    def _check_spelling(self, keys: type[DiabloTable]) -> None:
        is_ours = keys.model_config.get("extra") == "forbid"
        for key in self.data:
            if key in keys.model_fields or key in keys.guarded:
                continue
            guess = closest(key, keys.model_fields) if is_ours else near_miss(key, keys.guarded)
            if guess:
                fix = f"Did you mean `{guess}`? If so, write that."
            elif is_ours:
                fix = f"Remove it. The keys here are {', '.join(keys.model_fields)}."
            else:
                continue
            self.faulty.add(key)
            what = f"key of {self.title}" if self._path else "known table"
            self.report.error(self.at(key), f"`{_spell(key)}` is not a {what}.", fix)


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind, config=STRICT)


def _spell(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]{1,80}", key) else show(key)

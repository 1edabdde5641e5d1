"""`checkout/` in a run's folder: one small file for each result and each mark, which never changes."""

from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import msgspec

from hotfire.checkout.results import Entry
from hotfire.disk import replace_file
from hotfire.runs.location import AnyPath
from hotfire.runs.store import read_whole

FORMAT = 1
MAX_ENTRIES = 20_000
_MAX_FILE_BYTES = 4 * 1024 * 1024


class _File(msgspec.Struct):
    format: int
    crc32: int = 0
    entry: msgspec.Raw = msgspec.Raw()


class Kept(NamedTuple):
    entries: list[Entry]
    problems: list[str]
    next_number: int


def keep(run: Path, entry: Entry) -> None:
    text = msgspec.json.encode(entry)
    content = msgspec.json.encode(_File(FORMAT, crc32(text), msgspec.Raw(text)))
    replace_file(run / _name(entry.number), content + b"\n")


def read_kept(run: AnyPath) -> Kept:
    """A file that is damaged or missing costs only its own entry."""
    numbers = [int(path.stem) for path in (run / "checkout").glob("[0-9]" * 5 + ".json")]
    entries, problems, last = [], [], max(numbers, default=0)
    for number in range(1, min(last, MAX_ENTRIES) + 1):
        try:
            entries.append(_read(run / _name(number)))
        except OSError as error:
            problems.append(f"{_name(number)} cannot be read: {error.strerror}")
        except (ValueError, msgspec.DecodeError, RecursionError) as error:
            problems.append(f"{_name(number)} cannot be used: {error}")
    return Kept(entries, problems, last + 1)


def _name(number: int) -> str:
    return f"checkout/{number:05}.json"


def _read(path: AnyPath) -> Entry:
    file = msgspec.json.decode(read_whole(path, _MAX_FILE_BYTES), type=_File)
    if file.format > FORMAT:
        raise ValueError(f"it has format {file.format}, and this hotfire reads {FORMAT}")
    if crc32(file.entry) != file.crc32:
        raise ValueError("it has changed since it was written")
    return msgspec.json.decode(file.entry, type=Entry)

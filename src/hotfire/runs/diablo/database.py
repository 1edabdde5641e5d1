"""An Elodin database folder, as elodin-db 0.16 writes it.

Each component has a folder, named by its id, of `metadata` and `schema` (both postcard) and two logs, `index`
and `data`. A log is a sparse file of 8 GiB whose first u64 is the length in use, its 24-byte header included.
Whatever lies past that length may be stale. Files are only ever opened for reading.
"""

import io
import math
import os
import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from hotfire.runs.diablo.component import (
    BLOCK_ROWS,
    END_OF_TIME_US,
    Block,
    Component,
    Contents,
    DamageError,
    Extent,
    cause,
)

MAX_ELEMENTS = 64  # of a vector; the Diablo stack's longest has 32
_HEADER = struct.Struct("<QQQ")  # the length in use, 0, and in `data` the bytes per sample
_TYPES = ("u1", "<u2", "<u4", "<u8", "i1", "<i2", "<i4", "<i8", "u1", "<f4", "<f8")  # the second u1 is bool
_MAX_POSTCARD_BYTES = 4096


class _Log(NamedTuple):
    used_bytes: int  # of the body, by the header
    held_bytes: int  # of those, the ones that the file is long enough to hold
    sample_bytes: int


class _Stored(Component):
    def __init__(self, folder: Path, name: str) -> None:
        self._folder = folder
        self._type, width = _schema(folder / "schema")
        # The index first, since a running server writes it last.
        with (folder / "index").open("rb") as index, (folder / "data").open("rb") as data:
            times, values = _log(index), _log(data)
        sample_bytes = self._type.itemsize * width
        if values.sample_bytes != sample_bytes:
            raise DamageError(f"its samples have {values.sample_bytes} bytes, and its schema {sample_bytes}")
        rows = min(times.held_bytes // 8, values.held_bytes // sample_bytes)
        begun = max(-(-times.used_bytes // 8), -(-values.used_bytes // sample_bytes))
        torn = f"it is torn: {rows} of its {begun} rows are whole" if rows < begun else None
        super().__init__(name, rows, width, torn)

    def _blocks(self) -> Iterator[Block]:
        with (self._folder / "index").open("rb") as index, (self._folder / "data").open("rb") as data:
            index.seek(_HEADER.size)
            data.seek(_HEADER.size)
            for first in range(0, self.rows, BLOCK_ROWS):
                rows = min(BLOCK_ROWS, self.rows - first)
                values = _take(data, rows * self.width * self._type.itemsize)
                yield Block(
                    np.frombuffer(_take(index, rows * 8), "<i8"),
                    np.frombuffer(values, self._type).reshape(rows, self.width),
                )


def is_database(folder: Path) -> bool:
    """Also true of one that has lost its `db_state`, which holds nothing that an import needs."""
    return (folder / "db_state").exists() or any((part / "schema").exists() for part in _folders(folder))


def read_database(folder: Path) -> Contents:
    contents = Contents([], {})
    for part in _folders(folder):
        name, nameless = part.name, None
        try:
            name = _name(part / "metadata") or name
        except FileNotFoundError:
            pass  # it was registered and never named
        except (DamageError, OSError, UnicodeDecodeError) as error:
            nameless = f"its name cannot be read: {cause(error)}"
        if not any(os.path.lexists(part / file) for file in ("schema", "index", "data")):
            continue  # it was named and never registered
        try:
            component = _Stored(part, name)
        except (DamageError, OSError) as error:
            contents.unreadable[name] = cause(error)
        else:
            component.damage = component.damage or nameless
            contents.components.append(component)
    return contents


def database_extents(folder: Path) -> Iterator[Extent]:
    """Of the components that have samples. Damage is left for the import to report."""
    for part in _folders(folder):
        with suppress(DamageError, OSError), (part / "index").open("rb", buffering=0) as index:
            if not (rows := _log(index).held_bytes // 8):
                continue
            first_us = int.from_bytes(_take(index, 8), "little")
            index.seek(_HEADER.size + 8 * (rows - 1))
            last_us = int.from_bytes(_take(index, 8), "little")
            with (part / "data").open("rb", buffering=0) as data:
                values = _log(data)
            if 0 < first_us < END_OF_TIME_US:
                yield Extent(
                    8 * rows + values.held_bytes + 2 * _HEADER.size,
                    min(rows, values.held_bytes // max(values.sample_bytes, 1)),
                    first_us,
                    last_us if first_us < last_us < END_OF_TIME_US else first_us,
                )


def _folders(database: Path) -> list[Path]:
    return sorted(part for part in database.iterdir() if part.name.isdecimal() and part.is_dir())


def _log(file: BinaryIO) -> _Log:
    used, _, sample_bytes = _HEADER.unpack(_take(file, _HEADER.size))
    if used < _HEADER.size:
        raise DamageError(f"the header of its {Path(file.name).name} is blank")
    held = min(used, os.fstat(file.fileno()).st_size)
    return _Log(used - _HEADER.size, held - _HEADER.size, sample_bytes)


def _name(path: Path) -> str:
    metadata = _postcard(path)
    _varint(metadata)  # the id
    return _take(metadata, min(_varint(metadata), _MAX_POSTCARD_BYTES)).decode()


def _schema(path: Path) -> tuple[np.dtype[Any], int]:
    """The type of an element, and the number of elements in a sample."""
    schema = _postcard(path)
    if (code := _varint(schema)) >= len(_TYPES):
        raise DamageError(f"its schema has the unknown type {code}")
    width = math.prod(_varint(schema) for _ in range(_varint(schema)))
    if not 1 <= width <= MAX_ELEMENTS:
        raise DamageError(f"a sample must have 1 to {MAX_ELEMENTS} elements")
    return np.dtype(_TYPES[code]), width


def _postcard(path: Path) -> BinaryIO:
    with path.open("rb") as file:
        return io.BytesIO(file.read(_MAX_POSTCARD_BYTES))


def _varint(file: BinaryIO) -> int:
    number = 0
    for shift in range(0, 70, 7):
        (byte,) = _take(file, 1)
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            return number
    raise DamageError("a number in it has no end")


def _take(file: BinaryIO, count: int) -> bytes:
    if len(data := file.read(count)) < count:
        raise DamageError("one of its files is cut short")
    return data

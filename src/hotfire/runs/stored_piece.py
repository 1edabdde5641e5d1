"""Reading a piece from its files."""

import os
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any, cast

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from msgspec import DecodeError, msgpack
from msgspec.structs import replace
from numpy.typing import NDArray

from hotfire.disk import replace_file
from hotfire.runs.index import (
    HEAD_BYTES,
    POINTS,
    Block,
    Listing,
    Range,
    View,
    checked,
    encode_index,
    read_listing,
    samples_name,
)
from hotfire.runs.location import AnyPath, ArchivePath, Ranges, each
from hotfire.runs.parquet import column_of
from hotfire.runs.pieces import Column, MemoryPiece
from hotfire.runs.store import RunError
from hotfire.runs.thinning import Points
from hotfire.telemetry.events import LogLine

_blocks_decoder = msgpack.Decoder(list[Block])


class DamagedError(RunError):
    pass


class StoredPiece:
    """Raises DamagedError from whatever finds that its files are not as they were written."""

    def __init__(self, index: AnyPath) -> None:
        self.index = index
        with _reading(index):
            if isinstance(index, ArchivePath):
                encoded = index.archive.head(index.inner, lambda: read_listing(index))
            else:
                encoded = read_listing(index)
            self._listing = msgpack.decode(encoded, type=Listing)
        self._views_offset = HEAD_BYTES + len(encoded)
        self._blocks: dict[str, list[Block]] = {}
        self._turn = Lock()
        self.about = self._listing.about
        self.path = index.parent.parent / samples_name(self.about.number)

    def blocks(self, key: str) -> list[Block]:
        if key not in self._blocks:
            listed = self._listing.blocks.get(key)
            self._blocks[key] = _blocks_decoder.decode(listed) if listed else []
        return self._blocks[key]

    def view(self, view: View) -> Points:
        rows = np.frombuffer(_read(self.index, view, self._views_offset), POINTS[view.wide])
        return Points(rows["time_ns"], rows["value"].astype(np.float64))

    def columns(self, key: str, place: int, names: Sequence[Column]) -> list[NDArray[Any]]:
        table = self._rows(self.blocks(key)[place], names)
        return [column_of(table[name]) for name in names]

    def _rows(self, block: Block, names: Sequence[Column]) -> pa.Table:
        """Apart, so that the bytes are freed before the columns are made: a zoom is a tenth quicker."""
        footer, base = self._listing.footer, block.rows.offset
        metadata, rows = self._metadata(), _read(self.path, block.rows)
        # Arrow is given the very bytes that were checked, where they lie in the file.
        sound: Any = Ranges(
            footer.offset + footer.length, lambda start, stop: rows[start - base : stop - base]
        )
        with _reading(self.path), pq.ParquetFile(sound, metadata=metadata, pre_buffer=False) as file:
            return file.read_row_group(block.group, list(names), use_threads=False)

    def _metadata(self) -> pq.FileMetaData:
        """One of a plot's threads fetches it for all, but they do not queue up for a server that hangs."""
        has_turn = self._turn.acquire(timeout=2)
        try:
            return _footer(self.path, self._listing.footer)
        finally:
            if has_turn:
                self._turn.release()

    def replace_events(self, events: list[LogLine]) -> None:
        """Only the index is written. Open the piece again to read it."""
        listing = replace(self._listing, about=replace(self.about, events=events))
        views = self.index.read_bytes()[self._views_offset :]
        replace_file(cast(Path, self.index), encode_index(listing, views))

    def _all_blocks(self) -> list[Block]:
        return [block for listed in self._listing.blocks.values() for block in _blocks_decoder.decode(listed)]

    def checked_bytes(self) -> bytes:
        """The whole Parquet file."""
        footer = self._listing.footer
        with _reading(self.path):
            parquet = self.path.read_bytes()
            if len(parquet) != footer.offset + footer.length:
                raise ValueError("its length has changed")
            for part in (footer, *(block.rows for block in self._all_blocks())):
                checked(parquet[part.offset : part.offset + part.length], part.crc)
        return parquet

    def check(self) -> None:
        self.checked_bytes()
        with _reading(self.index):
            views = self.index.read_bytes()[self._views_offset :]
            for view in (view for block in self._all_blocks() for view in block.views.values()):
                checked(views[view.offset : view.offset + view.length], view.crc)


Piece = MemoryPiece | StoredPiece


def stored_pieces(folder: AnyPath, expected: int = 0) -> tuple[list[StoredPiece], list[DamagedError]]:
    """Those whose index opens, in order, and what is wrong with the others."""
    indexes = folder / "index"

    def open_one(entry: os.DirEntry[str] | ArchivePath) -> StoredPiece | DamagedError:
        stat = entry.stat()
        try:
            return _opened(indexes, entry.name, stat.st_ino, stat.st_ctime_ns, stat.st_size)
        except DamagedError as error:
            return error

    try:
        entries: list[os.DirEntry[str] | ArchivePath] = list(
            os.scandir(indexes) if isinstance(indexes, Path) else indexes.iterdir()
        )
    except FileNotFoundError:
        entries = []
    found = each(folder, open_one, sorted((e for e in entries if e.name.isdecimal()), key=lambda e: e.name))
    pieces = [piece for piece in found if isinstance(piece, StoredPiece)]
    damage = [error for error in found if isinstance(error, DamagedError)]
    if len(found) < expected:
        damage.append(DamagedError(f"{expected - len(found)} of its {expected} pieces cannot be found"))
    return pieces, damage


@lru_cache(maxsize=1024)
def _opened(folder: AnyPath, name: str, *_identity: int) -> StoredPiece:
    return StoredPiece(folder / name)


@lru_cache(maxsize=16)
def _footer(path: AnyPath, footer: Range) -> pq.FileMetaData:
    return pq.read_metadata(pa.BufferReader(b"PAR1" + _read(path, footer)))


def _read(path: AnyPath, part: Range, base: int = 0) -> bytes:
    start = base + part.offset
    with _reading(path):
        if isinstance(path, ArchivePath):
            return checked(path.archive.read(path.inner, start, start + part.length), part.crc)
        descriptor = os.open(path, os.O_RDONLY)
        try:
            return checked(os.pread(descriptor, part.length, start), part.crc)
        finally:
            os.close(descriptor)


@contextmanager
def _reading(path: AnyPath) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, DecodeError, struct.error) as error:
        cause = (
            "it is cut short"
            if isinstance(error, struct.error)
            else getattr(error, "strerror", None) or error
        )
        raise DamagedError(f"{path.parent.name}/{path.name} is damaged: {cause}") from error

"""A piece is a part of a run's samples and events: a Parquet file, and an index that makes it count.

    samples/NUMBER.parquet   a row group for each block
    index/NUMBER             "HOTFIRE INDEX\\n" | u32 version | u32 CRC-32 | u32 length | contents | views

Every byte that a reader uses is under a checksum that it checks first.
"""

import os
import struct
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any, Literal, NamedTuple, cast
from zlib import crc32

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from msgspec import DecodeError, Raw, Struct, msgpack
from msgspec.structs import replace
from numpy.typing import NDArray

from hotfire.disk import replace_file
from hotfire.journal.published import Component
from hotfire.journal.records import Calibrated
from hotfire.runs.blocks import Outline, blocks_of, outline_of, views_of
from hotfire.runs.location import AnyPath, ArchivePath, Ranges, each
from hotfire.runs.parquet import column_of, encode_samples
from hotfire.runs.store import RunError
from hotfire.runs.thinning import Points
from hotfire.telemetry.events import LogLine
from hotfire.telemetry.samples import Samples

Column = Literal["time", "arrival", "raw", "value"]

VERSION = 1
_MAGIC = b"HOTFIRE INDEX\n"
_HEAD = struct.Struct(f"<{len(_MAGIC)}sIII")
_POINTS = {
    wide: np.dtype([("time_ns", "<i8"), ("value", "<f8" if wide else "<f4")]) for wide in (False, True)
}


class DamagedError(RunError):
    pass


class Mark(Struct, frozen=True, array_like=True):
    """A place in the journal, between two records."""

    offset: int
    number: int  # of the next record
    time_ns: int  # of the record before


class Stretch(Struct, frozen=True, kw_only=True):
    """The part of the journal that a piece was made from."""

    start: Mark
    end: Mark
    heard_ns: dict[int, int]  # the last arrival of each kind of packet from each board
    calibrated: list[Calibrated]
    published: list[Component] = []  # those that it has rows or names of
    missing: dict[int, int] = {}  # scans by board; below 0 if they came late for an earlier piece


class About(Struct, frozen=True, kw_only=True):
    number: int
    count: int  # of samples
    span_ns: tuple[int, int] | None  # of their sample times
    events: list[LogLine]  # in UTC
    stretch: Stretch | None  # None in an imported run


class Range(Struct, frozen=True, array_like=True, gc=False):
    offset: int
    length: int
    crc: int


class View(Range, frozen=True, array_like=True, gc=False):
    wide: bool  # its values need 64 bits


class Block(Struct, frozen=True, array_like=True, gc=False):
    outline: Outline
    group: int = 0  # its row group
    rows: Range = Range(0, 0, 0)
    views: dict[str, View] = {}


class _Contents(Struct, frozen=True):
    about: About
    footer: Range
    blocks: dict[str, Raw]  # each a list of blocks, left undecoded until its channel is asked for


_blocks_decoder = msgpack.Decoder(list[Block])


class Style(NamedTuple):
    """What the pieces of one run share."""

    discrete: Collection[str]
    narrow: bool  # values have 32 bits
    metadata: Mapping[str, str]


class MemoryPiece:
    def __init__(
        self, number: int, samples: dict[str, Samples], events: list[LogLine], stretch: Stretch | None
    ) -> None:
        """Each channel's samples are sorted, in UTC, and there is at least one."""
        self._samples = {key: blocks_of(channel) for key, channel in samples.items()}
        self._blocks: dict[str, list[Block]] = {}
        ends_ns = [int(channel.time_ns[end]) for channel in samples.values() for end in (0, -1)]
        span_ns = (min(ends_ns), max(ends_ns)) if ends_ns else None
        count = sum(map(len, samples.values()))
        self.about = About(number=number, count=count, span_ns=span_ns, events=events, stretch=stretch)

    def blocks(self, key: str) -> list[Block]:
        if key not in self._blocks:
            self._blocks[key] = [Block(outline_of(block)) for block in self._samples.get(key, ())]
        return self._blocks[key]

    def columns(self, key: str, place: int, names: Sequence[Column]) -> list[NDArray[Any]]:
        block = self._samples[key][place]
        columns = {"time": block.time_ns, "arrival": block.arrival_ns, "raw": block.raw, "value": block.value}
        return [columns[name] for name in names]

    def parquet(self, style: Style) -> bytes:
        groups = ((key, block) for key, blocks in self._samples.items() for block in blocks)
        return encode_samples(groups, style.narrow, style.metadata)

    def encode(self, style: Style) -> tuple[bytes, bytes]:
        """The Parquet file and the index."""
        parquet = self.parquet(style)
        *groups, footer = _ranges(parquet)
        numbered = enumerate(groups)
        views, listed = bytearray(), {}
        for key, blocks in self._samples.items():
            entries = []
            for samples, block in zip(blocks, self.blocks(key), strict=True):
                found = views_of(samples, block.outline, key in style.discrete)
                group, rows = next(numbered)
                entries.append(Block(block.outline, group, rows, {n: _add_view(views, p) for n, p in found}))
            listed[key] = Raw(msgpack.encode(entries))
        return parquet, _index(_Contents(self.about, footer, listed), bytes(views))


def _index(contents: _Contents, views: bytes) -> bytes:
    encoded = msgpack.encode(contents)
    return _HEAD.pack(_MAGIC, VERSION, crc32(encoded), len(encoded)) + encoded + views


def _ranges(parquet: bytes) -> Iterator[Range]:
    """Of each row group, and then of the footer. Together they are the whole file."""
    metadata = pq.read_metadata(pa.BufferReader(parquet))
    columns = (metadata.row_group(n).column(0) for n in range(1, metadata.num_row_groups))
    starts = [column.dictionary_page_offset or column.data_page_offset for column in columns]
    footer = len(parquet) - 8 - int.from_bytes(parquet[-8:-4], "little")
    for start, end in zip([0, *starts, footer], [*starts, footer, len(parquet)], strict=True):
        yield Range(start, end - start, crc32(memoryview(parquet)[start:end]))


def _add_view(views: bytearray, points: Points) -> View:
    with np.errstate(over="ignore"):
        wide = not np.array_equal(points.value.astype(np.float32), points.value, equal_nan=True)
    rows = np.empty(len(points.value), _POINTS[wide])
    rows["time_ns"], rows["value"] = points
    data = rows.tobytes()
    views += data
    return View(len(views) - len(data), len(data), crc32(data), wide)


def piece_paths(folder: Path, number: int) -> tuple[Path, Path]:
    return folder / _samples_name(number), folder / "index" / f"{number:012}"


def _samples_name(number: int) -> str:
    return f"samples/{number:012}.parquet"


def write_piece(folder: Path, number: int, encoded: tuple[bytes, bytes]) -> None:
    for path, content in zip(piece_paths(folder, number), encoded, strict=True):
        replace_file(path, content)


class StoredPiece:
    """Raises DamagedError from whatever finds that its files are not as they were written."""

    def __init__(self, index: AnyPath) -> None:
        self.index = index
        with _reading(index):
            if isinstance(index, ArchivePath):
                encoded = index.archive.head(index.inner, lambda: _encoded_contents(index))
            else:
                encoded = _encoded_contents(index)
            self._contents = msgpack.decode(encoded, type=_Contents)
        self._views_offset = _HEAD.size + len(encoded)
        self._blocks: dict[str, list[Block]] = {}
        self._turn = Lock()
        self.about = self._contents.about
        self.path = index.parent.parent / _samples_name(self.about.number)

    def blocks(self, key: str) -> list[Block]:
        if key not in self._blocks:
            listed = self._contents.blocks.get(key)
            self._blocks[key] = _blocks_decoder.decode(listed) if listed else []
        return self._blocks[key]

    def view(self, view: View) -> Points:
        rows = np.frombuffer(_read(self.index, view, self._views_offset), _POINTS[view.wide])
        return Points(rows["time_ns"], rows["value"].astype(np.float64))

    def columns(self, key: str, place: int, names: Sequence[Column]) -> list[NDArray[Any]]:
        table = self._rows(self.blocks(key)[place], names)
        return [column_of(table[name]) for name in names]

    def _rows(self, block: Block, names: Sequence[Column]) -> pa.Table:
        """Apart, so that the bytes are freed before the columns are made: a zoom is a tenth quicker."""
        footer, base = self._contents.footer, block.rows.offset
        metadata, rows = self._metadata(), _read(self.path, block.rows)
        # Arrow is given the very bytes that were checked, where they lie in the file.
        checked: Any = Ranges(
            footer.offset + footer.length, lambda start, stop: rows[start - base : stop - base]
        )
        with _reading(self.path), pq.ParquetFile(checked, metadata=metadata, pre_buffer=False) as file:
            return file.read_row_group(block.group, list(names), use_threads=False)

    def _metadata(self) -> pq.FileMetaData:
        """One of a plot's threads fetches it for all, but they do not queue up for a server that hangs."""
        has_turn = self._turn.acquire(timeout=2)
        try:
            return _footer(self.path, self._contents.footer)
        finally:
            if has_turn:
                self._turn.release()

    def replace_events(self, events: list[LogLine]) -> None:
        """Only the index is written. Open the piece again to read it."""
        contents = replace(self._contents, about=replace(self.about, events=events))
        replace_file(cast(Path, self.index), _index(contents, self.index.read_bytes()[self._views_offset :]))

    def _all_blocks(self) -> list[Block]:
        return [
            block for listed in self._contents.blocks.values() for block in _blocks_decoder.decode(listed)
        ]

    def checked_bytes(self) -> bytes:
        """The whole Parquet file."""
        footer = self._contents.footer
        with _reading(self.path):
            parquet = self.path.read_bytes()
            if len(parquet) != footer.offset + footer.length:
                raise ValueError("its length has changed")
            for part in (footer, *(block.rows for block in self._all_blocks())):
                _checked(parquet[part.offset : part.offset + part.length], part.crc)
        return parquet

    def check(self) -> None:
        self.checked_bytes()
        with _reading(self.index):
            views = self.index.read_bytes()[self._views_offset :]
            for view in (view for block in self._all_blocks() for view in block.views.values()):
                _checked(views[view.offset : view.offset + view.length], view.crc)


Piece = MemoryPiece | StoredPiece


def _encoded_contents(index: AnyPath) -> bytes:
    with index.open("rb") as file:
        magic, version, crc, length = _HEAD.unpack(file.read(_HEAD.size))
        if (magic, version) != (_MAGIC, VERSION) or length > index.stat().st_size:
            raise ValueError("it is not a whole index of a version that this hotfire reads")
        return _checked(file.read(length), crc)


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
            return _checked(path.archive.read(path.inner, start, start + part.length), part.crc)
        descriptor = os.open(path, os.O_RDONLY)
        try:
            return _checked(os.pread(descriptor, part.length, start), part.crc)
        finally:
            os.close(descriptor)


def _checked(data: bytes, crc: int) -> bytes:
    if crc32(data) != crc:
        raise ValueError("a checksum does not match")
    return data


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

"""A piece is a part of a run's samples and events. This is one in memory, and how it is written."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple
from zlib import crc32

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from msgspec import Raw, msgpack
from numpy.typing import NDArray

from hotfire.disk import replace_file
from hotfire.runs.blocks import blocks_of, outline_of, views_of
from hotfire.runs.index import POINTS, About, Block, Listing, Range, Stretch, View, encode_index, samples_name
from hotfire.runs.parquet import encode_samples
from hotfire.runs.thinning import Points
from hotfire.telemetry.events import LogLine
from hotfire.telemetry.samples import Samples

Column = Literal["time", "arrival", "raw", "value"]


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
        return parquet, encode_index(Listing(self.about, footer, listed), bytes(views))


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
    rows = np.empty(len(points.value), POINTS[wide])
    rows["time_ns"], rows["value"] = points
    data = rows.tobytes()
    views += data
    return View(len(views) - len(data), len(data), crc32(data), wide)


def piece_paths(folder: Path, number: int) -> tuple[Path, Path]:
    return folder / samples_name(number), folder / "index" / f"{number:012}"


def write_piece(folder: Path, number: int, encoded: tuple[bytes, bytes]) -> None:
    for path, content in zip(piece_paths(folder, number), encoded, strict=True):
        replace_file(path, content)

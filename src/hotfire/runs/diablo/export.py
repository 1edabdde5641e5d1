"""What `elodin-db export --format parquet --flatten` writes: a file per component, of times and values."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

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
from hotfire.runs.diablo.database import MAX_ELEMENTS


class _Exported(Component):
    def __init__(self, path: Path) -> None:
        self._path = path
        with _opened(path) as file:
            super().__init__(path.stem, file.metadata.num_rows, len(file.schema_arrow) - 1)

    def _blocks(self) -> Iterator[Block]:
        with _opened(self._path) as file:
            # A batch may end where a row group does, and a block may not.
            waiting = file.schema_arrow.empty_table()
            for batch in file.iter_batches(BLOCK_ROWS, use_threads=False):
                waiting = pa.concat_tables([waiting, pa.Table.from_batches([batch])])
                if len(waiting) >= BLOCK_ROWS:
                    yield _block(waiting.slice(0, BLOCK_ROWS))
                    waiting = waiting.slice(BLOCK_ROWS)
            if len(waiting):
                yield _block(waiting)


def is_export(folder: Path) -> bool:
    return bool(_files(folder)) and not (folder / "run.json").exists()  # which marks one of our own runs


def read_export(folder: Path) -> Contents:
    contents = Contents([], {})
    for path in _files(folder):
        try:
            contents.components.append(_Exported(path))
        except (DamageError, OSError) as error:
            contents.unreadable[path.stem] = cause(error)
    return contents


def export_extents(folder: Path) -> Iterator[Extent]:
    """Of the components that have samples. Damage is left for the import to report."""
    for path in _files(folder):
        with suppress(DamageError, OSError), _opened(path) as file:
            if file.metadata.num_rows:
                first_us, last_us = _time_range(file, 0)[0], _time_range(file, file.num_row_groups - 1)[1]
                if 0 < first_us <= last_us < END_OF_TIME_US:
                    yield Extent(path.stat().st_size, file.metadata.num_rows, first_us, last_us)


def _time_range(file: pq.ParquetFile, group: int) -> tuple[int, int]:
    statistics = file.metadata.row_group(group).column(0).statistics
    if statistics is not None and statistics.has_min_max:
        return statistics.min_raw or 0, statistics.max_raw or 0
    written_us = _block(file.read_row_group(group)).written_us
    return (int(written_us[0]), int(written_us[-1])) if len(written_us) else (0, 0)


def _files(folder: Path) -> list[Path]:
    # A Mac leaves hidden twins of the files that it copies.
    return sorted(folder.glob("[!.]*.parquet"))


@contextmanager
def _opened(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            _check(file.schema_arrow)
            yield file
    except pa.ArrowException as error:
        raise DamageError(cause(error)) from error


def _check(schema: pa.Schema) -> None:
    if (
        schema.names[:1] != ["time"]
        or not pa.types.is_timestamp(time := schema.types[0])
        or time.unit != "us"
    ):
        raise DamageError("its first column is not `time`, in microseconds")
    kinds = set(schema.types[1:])
    is_number = (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean)
    if len(kinds) != 1 or not any(test(kind) for test in is_number for kind in kinds):
        raise DamageError("its values are not plain numbers of one type; export it with --flatten")
    if len(schema) - 1 > MAX_ELEMENTS:
        raise DamageError(f"a sample must have 1 to {MAX_ELEMENTS} elements")


def _block(table: pa.Table) -> Block:
    time, *elements = table.columns
    written_us = time.to_numpy().astype(np.int64)
    return Block(written_us, np.column_stack([element.to_numpy() for element in elements]))

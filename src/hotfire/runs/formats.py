"""The files that an export writes. The two CSV layouts are the Diablo stack's."""

import csv
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from hotfire.runs.channels import RunChannel
from hotfire.runs.run import Run, table_of
from hotfire.telemetry.decoder import NO_SAMPLES, Samples

Format = Literal["csv", "long-csv", "parquet"]

PARQUET_FORMAT = 1
_BLOCK_SAMPLES = 65_536
_WINDOW_MARKS, _MARK_SAMPLES = 64, 256


class Column(NamedTuple):
    channel: RunChannel
    samples: Samples  # in UTC, sorted
    before: float  # the last value before these, or NaN


def write_wide_csv(path: Path, run: Run, columns: list[Column]) -> None:
    with _csv_rows(path) as write:
        write([["time", *(_as_text(column.channel.component) for column in columns)]])
        write([["", *(_as_text(_label(column.channel)) for column in columns)]])
        held = [column.before for column in columns]
        for window in _windows([column.samples for column in columns]):
            times_ns, places = _rows([samples.time_ns for samples in window])
            cells = [_format_times(times_ns)]
            for index, (samples, rows) in enumerate(zip(window, places, strict=True)):
                if columns[index].channel.kind == "sensor":
                    values = np.full(len(times_ns), np.nan)
                    values[rows] = samples.value
                else:
                    steps = np.append(held[index], samples.value)
                    values = steps[np.searchsorted(rows, np.arange(len(times_ns)), side="right")]
                    held[index] = steps[-1]
                cells.append(_format_values(values))
            write(zip(*cells, strict=True))


def write_long_csv(path: Path, run: Run, columns: list[Column]) -> None:
    with _csv_rows(path) as write:
        write([["time", "component", "value"]])
        for column in columns:
            component = _as_text(column.channel.component)
            for block in _blocks(column.samples):
                known = block.take(~np.isnan(block.value))
                rows = zip(_format_times(known.time_ns), _format_values(known.value), strict=True)
                write((time, component, value) for time, value in rows)


def write_parquet(path: Path, run: Run, columns: list[Column]) -> None:
    about = {"format": PARQUET_FORMAT, "run": run.id, "simulated": str(run.simulated).lower()}
    schema = _parquet_table(columns[0].channel, NO_SAMPLES).schema
    schema = schema.with_metadata({f"hotfire.{key}": str(value) for key, value in about.items()})
    with pq.ParquetWriter(
        path,
        schema,
        compression="zstd",
        use_dictionary=False,
        column_encoding={"time": "DELTA_BINARY_PACKED"},
    ) as writer:
        for column in columns:
            for block in _blocks(column.samples):
                writer.write_table(_parquet_table(column.channel, block))


WRITERS: dict[Format, Callable[[Path, Run, list[Column]], None]] = {
    "csv": write_wide_csv,
    "long-csv": write_long_csv,
    "parquet": write_parquet,
}


def _parquet_table(channel: RunChannel, samples: Samples) -> pa.Table:
    table = table_of(samples).add_column(1, "channel", pa.repeat(channel.name, len(samples)))
    for key in ("entity", "unit", "calibrated"):
        table = table.append_column(key, pa.repeat(getattr(channel, key), len(samples)))
    return table


def _blocks(samples: Samples) -> Iterator[Samples]:
    for start in range(0, len(samples), _BLOCK_SAMPLES):
        yield samples.take(slice(start, start + _BLOCK_SAMPLES))


def _windows(channels: list[Samples]) -> Iterator[list[Samples]]:
    """Consecutive stretches of time, each with a bounded number of samples, whatever the channels' rates."""
    marks_ns = np.sort(np.concatenate([samples.time_ns[::_MARK_SAMPLES] for samples in channels]))
    starts_ns = marks_ns[::_WINDOW_MARKS]
    edges = [[*np.searchsorted(samples.time_ns, starts_ns), len(samples)] for samples in channels]
    for starts, ends in pairwise(zip(*edges, strict=True)):
        yield [s.take(slice(start, end)) for s, start, end in zip(channels, starts, ends, strict=True)]


def _rows(channels_ns: list[NDArray[np.int64]]) -> tuple[NDArray[np.int64], list[NDArray[np.intp]]]:
    """The time of each row, and the row of each sample. A time has as many rows as one channel needs."""
    distinct_ns = np.unique(np.concatenate(channels_ns))
    slots = [np.searchsorted(distinct_ns, times_ns) for times_ns in channels_ns]
    repeats = [np.arange(len(slot)) - np.searchsorted(slot, slot) for slot in slots]
    counts = np.ones(len(distinct_ns), np.intp)
    np.maximum.at(counts, np.concatenate(slots), np.concatenate(repeats) + 1)
    first_rows = np.cumsum(counts) - counts
    rows = [first_rows[slot] + repeat for slot, repeat in zip(slots, repeats, strict=True)]
    return np.repeat(distinct_ns, counts), rows


@contextmanager
def _csv_rows(path: Path) -> Iterator[Callable[[Iterable[Iterable[str]]], None]]:
    with path.open("w", encoding="utf-8", newline="") as file:
        yield csv.writer(file, lineterminator="\n").writerows


def _label(channel: RunChannel) -> str:
    return channel.name if channel.calibrated else f"{channel.name} (uncalibrated)"


def _as_text(name: str) -> str:
    """A cell that no spreadsheet takes for a formula."""
    name = " ".join(name.splitlines())
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name


def _format_times(times_ns: NDArray[np.int64]) -> list[str]:
    return [f"{seconds:.6f}" for seconds in (times_ns // 1000 / 1e6).tolist()]


def _format_values(values: NDArray[np.float64]) -> list[str]:
    return ["" if math.isnan(value) else f"{value:.9g}" for value in values.tolist()]

"""The files that an export makes, as streams of bytes. The two CSV layouts are the Diablo stack's."""

import csv
import io
import math
from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from hotfire.runs.channels import RunChannel
from hotfire.runs.parquet import ENCODINGS
from hotfire.runs.run import Run, table_of
from hotfire.runs.thinning import NO_POINTS, Points, joined
from hotfire.telemetry.samples import NO_SAMPLES, Samples, merged

Format = Literal["csv", "long-csv", "parquet"]

PARQUET_FORMAT = 1
_GROUP_SAMPLES = 400_000  # a writer keeps some memory for every row group
_WINDOW_CELLS = 200_000


class Column(NamedTuple):
    channel: RunChannel
    batches: Iterator[Samples]  # in UTC, in order
    before: float  # the value in force before these, or NaN


def wide_csv(run: Run, columns: list[Column]) -> Iterator[bytes]:
    version = f"reprocessed as {run.id}" if run.version else ""
    yield csv_lines(
        [
            ["time", *(as_text(column.channel.component) for column in columns)],
            [version, *(as_text(_label(column.channel)) for column in columns)],
        ]
    )
    held = [column.before for column in columns]
    for window in _windows(columns):
        times_ns, places = _rows([points.time_ns for points in window])
        cells = np.full((len(times_ns), 1 + len(columns)), "", object)
        cells[:, 0] = _format_times(times_ns)
        for index, (points, rows) in enumerate(zip(window, places, strict=True)):
            if columns[index].channel.discrete:
                steps = np.append(held[index], points.value)
                in_force = np.searchsorted(rows, np.arange(len(times_ns)), side="right")
                cells[:, 1 + index] = np.array(_format_values(steps), object)[in_force]
                held[index] = steps[-1]
            else:
                cells[rows, 1 + index] = _format_values(points.value)
        yield "".join([",".join(row) + "\n" for row in cells.tolist()]).encode()


def long_csv(run: Run, columns: list[Column]) -> Iterator[bytes]:
    yield csv_lines([["time", "component", "value"]])
    for column in columns:
        component = csv_lines([[as_text(column.channel.component)]]).decode().removesuffix("\n")
        for batch in column.batches:
            known = batch.take(~np.isnan(batch.value))
            rows = zip(_format_times(known.time_ns), _format_values(known.value), strict=True)
            yield "".join([f"{time},{component},{value}\n" for time, value in rows]).encode()


class Sink(io.RawIOBase):
    """Holds what was written until it is taken."""

    def __init__(self) -> None:
        self._chunks: list[bytes] = []

    def writable(self) -> bool:
        return True

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self._chunks.append(bytes(data))
        return len(data)

    def take(self) -> bytes:
        chunks, self._chunks = self._chunks, []
        return b"".join(chunks)


def parquet(run: Run, columns: list[Column]) -> Iterator[bytes]:
    about = {"format": PARQUET_FORMAT, "run": run.id, "simulated": str(run.simulated).lower()}
    if run.version:
        about |= {"version_of": run.version.of, "calibration": run.version.calibration}
    schema = _parquet_table(columns[0].channel, NO_SAMPLES).schema
    schema = schema.with_metadata({f"hotfire.{key}": str(value) for key, value in about.items()})
    sink = Sink()
    with pq.ParquetWriter(
        pa.PythonFile(sink, "w"),
        schema,
        compression="zstd",
        use_dictionary=["channel", "entity", "unit"],  # type: ignore[arg-type]
        column_encoding=ENCODINGS,
    ) as writer:
        for column in columns:
            for group in _groups(column.batches):
                writer.write_table(_parquet_table(column.channel, group))
                yield sink.take()
    yield sink.take()


WRITERS: dict[Format, Callable[[Run, list[Column]], Iterator[bytes]]] = {
    "csv": wide_csv,
    "long-csv": long_csv,
    "parquet": parquet,
}


def _parquet_table(channel: RunChannel, samples: Samples) -> pa.Table:
    table = table_of(samples).add_column(1, "channel", pa.repeat(channel.name, len(samples)))
    for key in ("entity", "unit", "calibrated"):
        table = table.append_column(key, pa.repeat(getattr(channel, key), len(samples)))
    return table


def _groups(batches: Iterator[Samples]) -> Iterator[Samples]:
    waiting: list[Samples] = []
    for batch in batches:
        waiting.append(batch)
        if sum(map(len, waiting)) >= _GROUP_SAMPLES:
            yield merged(waiting)
            waiting = []
    if waiting:
        yield merged(waiting)


def _windows(columns: list[Column]) -> Iterator[list[Points]]:
    """Consecutive stretches of time, each with a bounded number of cells, whatever the channels' rates."""
    most_rows = max(_WINDOW_CELLS // len(columns), 100)
    waiting = [NO_POINTS] * len(columns)
    while True:
        for index, column in enumerate(columns):
            # Enough to see past the window's end, and past every sample that shares that time.
            while not _reaches(waiting[index].time_ns, most_rows) and (batch := next(column.batches, None)):
                waiting[index] = joined([waiting[index], Points(batch.time_ns, batch.value)])
        firsts_ns = np.sort(np.concatenate([points.time_ns[:most_rows] for points in waiting]), kind="stable")
        if not len(firsts_ns):
            return
        last_ns = firsts_ns[np.flatnonzero(np.diff(firsts_ns, append=firsts_ns[-1] + 1))[:most_rows][-1]]
        ends_ns = [points.time_ns[most_rows - 1] for points in waiting if len(points.time_ns) >= most_rows]
        counts = [points.time_ns.searchsorted(min([last_ns, *ends_ns]), "right") for points in waiting]
        yield [points.take(slice(count)) for points, count in zip(waiting, counts, strict=True)]
        waiting = [points.take(slice(count, None)) for points, count in zip(waiting, counts, strict=True)]


def _reaches(times_ns: NDArray[np.int64], rows: int) -> bool:
    return len(times_ns) > rows and times_ns[-1] > times_ns[rows - 1]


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


def csv_lines(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()


def _label(channel: RunChannel) -> str:
    if channel.calibrated:
        return channel.name
    return f"{channel.name} ({'partly ' if channel.ever_calibrated else ''}uncalibrated)"


def as_text(name: str) -> str:
    """A cell that no spreadsheet takes for a formula."""
    name = " ".join(name.splitlines())
    return f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name


def _format_times(times_ns: NDArray[np.int64]) -> list[str]:
    return [f"{seconds:.6f}" for seconds in (times_ns // 1000 / 1e6).tolist()]


def _format_values(values: NDArray[np.float64]) -> list[str]:
    """Nine significant digits, but a whole number in full: a raw code has ten."""
    whole = (abs(values) >= 1e9) & (abs(values) <= 2**64) & (values == values.round())
    texts = ["" if math.isnan(value) else f"{value:.9g}" for value in values.tolist()]
    for row in np.flatnonzero(whole).tolist():
        texts[row] = f"{values[row]:.0f}"
    return texts

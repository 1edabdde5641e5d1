"""Rows as a table for a terminal, or as CSV, JSON or Parquet."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import zip_longest
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq
import typer

from hotfire.cli.printing import table_lines, warn
from hotfire.cli.reading import STDOUT, deliver
from hotfire.runs import store
from hotfire.runs.formats import Sink, as_text, csv_lines

Format = Literal["table", "csv", "json", "parquet"]
FORMAT_HELP = "Default: by FILE's ending, else csv; with no FILE, table."
FormatOption = Annotated[Format | None, typer.Option(help=FORMAT_HELP)]
OutputOption = Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="A file to write.")]

_TABLE_ROWS = 1000
_SUFFIXES: dict[str, Format] = {".csv": "csv", ".json": "json", ".parquet": "parquet"}


def format_of(output: Path) -> Format:
    return _SUFFIXES.get(output.suffix.lower(), "table" if output == STDOUT else "csv")


def write_table(rows: pa.RecordBatchReader, format: Format | None, output: Path) -> None:
    format = format or format_of(output)
    deliver(output, {"table": _table, "csv": _csv, "json": _json, "parquet": _parquet}[format](rows))


def _batches(result: pa.RecordBatchReader) -> Iterator[pa.RecordBatch]:
    try:
        yield from filter(len, result)
    except OSError as error:  # as which Arrow passes on an error that DuckDB meets in a later row
        raise store.RunError(str(error)) from error


def _rows(batch: pa.RecordBatch) -> list[list[Any]]:
    try:
        columns = [column.to_pylist() for column in batch.columns]
    except (OverflowError, ValueError) as error:
        raise store.RunError(f"a value cannot be shown ({error}); cast it to VARCHAR") from error
    return [[*map(_plain, row)] for row in zip(*columns, strict=True)]


def _plain(value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat(timespec="microseconds").replace("+00:00", "Z")
    if isinstance(value, pa.MonthDayNano):
        months, days, nanoseconds = value
        return f"{months} months, " * bool(months) + str(timedelta(days, microseconds=nanoseconds // 1000))
    return value


def _shown(value: object) -> str:
    if isinstance(value, float) and abs(value) < 1e9:
        return f"{value:.9g}"
    return "" if value is None else str(value)


def _table(result: pa.RecordBatchReader) -> Iterator[bytes]:
    rows = [result.schema.names]
    for batch in _batches(result):
        rows += ([*map(_shown, row)] for row in _rows(batch.slice(0, _TABLE_ROWS + 1)))
        if len(rows) > 1 + _TABLE_ROWS:
            warn([f"only the first {_TABLE_ROWS} rows are shown; --format csv gives them all"])
            break
    cells = ([cell.splitlines() or [""] for cell in row] for row in rows[: 1 + _TABLE_ROWS])
    lines = table_lines([line for row in cells for line in zip_longest(*row, fillvalue="")])
    yield "".join(f"{line}\n" for line in lines).encode()


def _csv(result: pa.RecordBatchReader) -> Iterator[bytes]:
    yield csv_lines([map(as_text, result.schema.names)])
    for batch in _batches(result):
        yield csv_lines([as_text(v) if isinstance(v, str) else v for v in row] for row in _rows(batch))


def _json(result: pa.RecordBatchReader) -> Iterator[bytes]:
    names = result.schema.names
    if len(set(names)) < len(names):
        raise store.RunError("JSON needs a different name for each column; give them with AS")
    encode = msgspec.json.Encoder(enc_hook=str, decimal_format="number").encode
    opening = b"[\n"
    for batch in _batches(result):
        yield opening + b",\n".join(encode(dict(zip(names, row, strict=True))) for row in _rows(batch))
        opening = b",\n"
    yield b"[]\n" if opening == b"[\n" else b"\n]\n"


def _parquet(result: pa.RecordBatchReader) -> Iterator[bytes]:
    sink = Sink()
    with pq.ParquetWriter(pa.PythonFile(sink, "w"), result.schema, compression="zstd") as writer:
        for batch in _batches(result):
            writer.write_batch(batch)
            yield sink.take()
    yield sink.take()

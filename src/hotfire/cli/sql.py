"""`hotfire sql`"""

import math
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq
import typer

from hotfire.cli.common import DEFAULT_DATA, DataOption, fail
from hotfire.cli.export import STDOUT, deliver, give_way, warn
from hotfire.cli.runs import failing, table_lines
from hotfire.profile.findings import printable
from hotfire.runs import store
from hotfire.runs.formats import Sink, as_text, csv_lines
from hotfire.runs.run import Run
from hotfire.runs.sql import database

Format = Literal["table", "csv", "json", "parquet"]

_TABLE_ROWS = 1000
_BATCH_ROWS = 65_536
_SUFFIXES: dict[str, Format] = {".csv": "csv", ".json": "json", ".parquet": "parquet"}


def command(
    query: Annotated[
        str, typer.Argument(metavar="QUERY", help="Of runs, channels, states, events or samples.")
    ],
    run: Annotated[
        list[str] | None,
        typer.Option("--run", metavar="RUN", help="A folder or id; may be repeated. Default: all."),
    ] = None,
    format: Annotated[Format | None, typer.Option(help="Default: by FILE's ending, else table.")] = None,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="A file to write.")] = STDOUT,
    data: DataOption = DEFAULT_DATA,
) -> None:
    """Query the runs with DuckDB's SQL."""
    give_way(data)
    format = format or _SUFFIXES.get(output.suffix.lower(), "table" if output == STDOUT else "csv")
    with failing():
        paths = dict.fromkeys(store.find_run(data, name).resolve() for name in run or ())
        runs = [Run(path) for path in paths] or _readable_runs(data)
    try:
        with database(runs, query) as connection:
            result = connection.execute(query).to_arrow_reader(_BATCH_ROWS)
            deliver(
                output, {"table": _table, "csv": _csv, "json": _json, "parquet": _parquet}[format](result)
            )
    except store.RunError as error:
        fail("\n".join(map(printable, str(error).splitlines())))
    warn(f"run {each.id}: {text}" for each in runs for text in each.damage)


def _readable_runs(data: Path) -> list[Run]:
    runs = []
    for path in store.list_runs(data):
        try:
            run = Run(path)
            len(run.channels)
            runs.append(run)
        except store.RunError as error:
            warn([f"run {path.name} is left out: {error}"])
    if not runs:
        raise store.RunError(f"there are no runs to query in {data / 'runs'}")
    return runs


def _rows(batch: pa.RecordBatch) -> Iterator[tuple[Any, ...]]:
    return zip(*(column.to_pylist() for column in batch.columns), strict=True)


def _shown(value: object) -> str:
    if isinstance(value, datetime):
        return value.isoformat(timespec="microseconds").replace("+00:00", "Z")
    return "" if value is None else str(value)


def _table(result: pa.RecordBatchReader) -> Iterator[bytes]:
    rows = [result.schema.names]
    for batch in result:
        for row in _rows(batch.slice(0, _TABLE_ROWS + 1)):
            rows.append(
                [f"{v:.9g}" if isinstance(v, float) and math.fabs(v) < 1e9 else _shown(v) for v in row]
            )
        if len(rows) > 1 + _TABLE_ROWS:
            warn([f"only the first {_TABLE_ROWS} rows are shown; --format csv gives them all"])
            break
    yield "".join(f"{line}\n" for line in table_lines(rows[: 1 + _TABLE_ROWS])).encode()


def _csv(result: pa.RecordBatchReader) -> Iterator[bytes]:
    yield csv_lines([map(as_text, result.schema.names)])
    for batch in result:
        yield csv_lines(
            [as_text(v) if isinstance(v, str) else _shown(v) for v in row] for row in _rows(batch)
        )


def _json(result: pa.RecordBatchReader) -> Iterator[bytes]:
    encoder = msgspec.json.Encoder(enc_hook=str, decimal_format="number")
    separator = b"\n"
    yield b"["
    for batch in filter(len, result):
        yield separator + b",\n".join(map(encoder.encode, batch.to_pylist()))
        separator = b",\n"
    yield b"\n]\n"


def _parquet(result: pa.RecordBatchReader) -> Iterator[bytes]:
    sink = Sink()
    with pq.ParquetWriter(pa.PythonFile(sink, "w"), result.schema, compression="zstd") as writer:
        for batch in result:
            writer.write_batch(batch)
            yield sink.take()
    yield sink.take()

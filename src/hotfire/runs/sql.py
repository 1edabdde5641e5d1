"""DuckDB views over runs."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import pyarrow as pa

from hotfire.runs.catalog import summarize
from hotfire.runs.channels import RunChannel, Tare
from hotfire.runs.contents import Contents, style_of
from hotfire.runs.parquet import TIME, channels_table, events_table
from hotfire.runs.pieces import DamagedError, MemoryPiece, Piece, StoredPiece
from hotfire.runs.run import Run
from hotfire.runs.span import Span
from hotfire.runs.store import RunError, utc_time
from hotfire.telemetry.samples import Samples, merged

VIEWS = ("runs", "channels", "states", "events", "samples")

_SAMPLES = """
    SELECT {run} AS run, c.name AS channel, s.time, (epoch_us(s.time) - {started_us}) / 1e6 AS elapsed_s,
        if(c.family = 'PUBLISHED', s.raw, s.value::DOUBLE) AS value, s.raw, s.arrival
    FROM read_parquet({files}, hive_partitioning = false) s
    JOIN channel_keys c ON c.run = {run} AND c.channel = s.channel
"""
_TARED = """
    SELECT {run} AS run, t.name AS channel, s.time, (epoch_us(s.time) - {started_us}) / 1e6 AS elapsed_s,
        s.value::DOUBLE - t.tare AS value, s.raw, s.arrival
    FROM read_parquet({files}, hive_partitioning = false) s
    JOIN tare_spans t ON t.run = {run} AND t.channel = s.channel
        AND t.from_ns <= epoch_ns(s.{clock}) AND epoch_ns(s.{clock}) < t.until_ns
"""
_TARES: dict[str, pa.DataType] = {
    "run": pa.string(),
    "channel": pa.string(),
    "name": pa.string(),
    "from_ns": pa.int64(),
    "until_ns": pa.int64(),
    "tare": pa.float64(),
}
_RUNS: dict[str, pa.DataType] = {
    "run": pa.string(),
    "started": TIME,
    "duration_s": pa.float64(),
    "status": pa.string(),
    "simulated": pa.bool_(),
    "profile": pa.string(),
    "description": pa.string(),
    "source": pa.string(),
}
_STATES: dict[str, pa.DataType] = {"run": pa.string(), "id": pa.int64(), "name": pa.string()}


@contextmanager
def database(runs: Sequence[Run], query: str) -> Iterator[duckdb.DuckDBPyConnection]:
    """A connection with the views, for one or more runs. DuckDB's errors leave it as RunError."""
    with TemporaryDirectory(prefix="hotfire-sql-") as scratch:
        settings = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
        folders = {"temp_directory": f"{scratch}/spill", "extension_directory": f"{scratch}/extensions"}
        try:
            with duckdb.connect(
                config=settings | folders | {"python_enable_replacements": False}
            ) as connection:
                connection.execute("SET TimeZone = 'UTC'")
                _refuse_extensions(connection, query)
                _add_tables(connection, runs)
                # Checking every piece takes a while, which a query of the other views is spared.
                if re.search(r"samples|\bshow\b|information_schema", query, re.IGNORECASE):
                    _add_samples(connection, runs, Path(scratch))
                yield connection
        except duckdb.CatalogException as error:
            raise RunError(f"{str(error).splitlines()[0]} The views are {', '.join(VIEWS)}") from error
        except (duckdb.Error, pa.ArrowException) as error:
            raise RunError(str(error)) from error


def _refuse_extensions(connection: duckdb.DuckDBPyConnection, query: str) -> None:
    statements = connection.extract_statements(query)
    if not statements:
        raise RunError(f"the query is empty; the views are {', '.join(VIEWS)}")
    if any(statement.type.name in ("LOAD", "EXTENSION", "UPDATE_EXTENSIONS") for statement in statements):
        raise RunError(
            "hotfire sql neither fetches nor loads extensions; DuckDB itself can read a run's files"
        )


def _add_tables(connection: duckdb.DuckDBPyConnection, runs: Sequence[Run]) -> None:
    def of_run(run: Run, table: pa.Table) -> pa.Table:
        return table.add_column(0, "run", pa.repeat(run.id, len(table)))

    states = [{"run": run.id, "id": id_, "name": name} for run in runs for id_, name in run.states.items()]
    tables = {
        "runs": pa.Table.from_pylist([_about(run) for run in runs], pa.schema(_RUNS)),
        "states": pa.Table.from_pylist(states, pa.schema(_STATES)),
        "channel_keys": pa.concat_tables(of_run(run, channels_table(run.channels.stored)) for run in runs),
        "tared_keys": pa.concat_tables(of_run(run, channels_table(_tared(run))) for run in runs),
        "tare_spans": pa.Table.from_pylist([row for run in runs for row in _tares(run)], pa.schema(_TARES)),
        "event_lines": pa.concat_tables(of_run(run, events_table(run.contents().events)) for run in runs),
    }
    for name, table in tables.items():
        connection.from_arrow(table).create(name)
    connection.execute("""
        CREATE VIEW channels AS SELECT run, name AS channel, * EXCLUDE (run, name, channel)
            FROM (FROM channel_keys UNION ALL FROM tared_keys);
        CREATE VIEW events AS
            SELECT run, time, (epoch_us(time) - epoch_us(started)) / 1e6 AS elapsed_s, kind, level, text
            FROM event_lines JOIN runs USING (run) ORDER BY event_lines.rowid
    """)


def _tared(run: Run) -> list[RunChannel]:
    return [field for field in run.channels.fields if field.field == "tared" and field.of]


def _tares(run: Run) -> Iterator[dict[str, object]]:
    """The span for which each tare was in force, from a tare of 0 before the first."""
    for channel in _tared(run):
        tares = [Tare(Span().start_ns, 0), *run.tares(channel.name), Tare(Span().end_ns, 0)]
        for tare, following in pairwise(tares):
            values = (run.id, channel.key, channel.name, tare.from_utc_ns, following.from_utc_ns, tare.offset)
            yield dict(zip(_TARES, values, strict=True))


def _about(run: Run) -> dict[str, object]:
    summary = summarize(run.path)
    values = (run.id, utc_time(run.started_utc_ns), summary.duration_s, summary.status, run.simulated)
    texts = (run.profile_name, summary.description, run.source and run.source.path)
    return dict(zip(_RUNS, (*values, *texts), strict=True))


def _add_samples(connection: duckdb.DuckDBPyConnection, runs: Sequence[Run], scratch: Path) -> None:
    selects = []
    for number, run in enumerate(runs):
        files = ", ".join(_quoted(str(path)) for path in _files(run, scratch / str(number)))
        terms = {
            "run": _quoted(run.id),
            "started_us": run.started_utc_ns // 1000,
            "files": f"[{files}]",
            "clock": "time" if run.tare_clock == "sample" else "arrival",
        }
        selects += [select.format(**terms) for select in ([_SAMPLES, _TARED] if _tared(run) else [_SAMPLES])]
    connection.execute(f"CREATE VIEW samples AS {' UNION ALL '.join(selects)}")


def _files(run: Run, folder: Path) -> list[Path]:
    """All of a run's samples, as Parquet in a scratch folder.

    Sealed pieces are linked from there, since DuckDB would take a * or [ in their path for a pattern.
    """
    folder.mkdir()
    contents, style = run.contents(), style_of(run.manifest)
    (folder / "none").write_bytes(MemoryPiece(0, {}, [], None).parquet(style))
    for number in range(len(contents.pieces)):
        piece, path = _sound(run, contents, number), folder / f"{number:06}"
        if isinstance(piece, MemoryPiece):
            path.write_bytes(piece.parquet(style))
        elif piece.path.is_relative_to(run.path):
            path.symlink_to(piece.path)
        else:
            path.hardlink_to(piece.path)  # made from the journal, and gone once no reader holds it
    return sorted(folder.iterdir())


def _sound(run: Run, contents: Contents, number: int) -> Piece:
    piece = contents.pieces[number]
    try:
        if isinstance(piece, StoredPiece):
            piece.check()
    except DamagedError as error:
        contents.note(error)
        return _salvaged(run, contents, number)
    return piece


def _salvaged(run: Run, contents: Contents, number: int) -> MemoryPiece:
    """A damaged piece's blocks that still read, or that the journal replaces."""
    samples = {}
    for channel in run.channels.stored:
        places = (place for place in contents.places(channel.key) if place.piece == number)
        blocks = (contents.columns(place, ("time", "raw", "value", "arrival")) for place in places)
        if found := merged(Samples(*columns) for columns in blocks if columns):
            samples[channel.key] = found
    return MemoryPiece(number, samples, [], None)


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"

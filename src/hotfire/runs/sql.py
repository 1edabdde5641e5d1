"""DuckDB views over runs. Only those that a query mentions are made, and only of the runs that it can see."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, TypeVar

import duckdb
import pyarrow as pa

from hotfire.runs.catalog import RunSummary, summarize
from hotfire.runs.channels import RunChannel
from hotfire.runs.location import AnyPath, each
from hotfire.runs.parquet import TIME, channels_table, events_table
from hotfire.runs.run import Run
from hotfire.runs.sql_needs import Names, mentions, needed
from hotfire.runs.sql_room import Room, limits
from hotfire.runs.sql_samples import add_samples, sample_files, tared
from hotfire.runs.store import RunError, utc_time
from hotfire.telemetry.events import LogLine

_OF_CONTENTS = ("channels", "states", "events", "samples")
_RUNS: dict[str, pa.DataType] = {
    "run": pa.string(),
    "started": TIME,
    "duration_s": pa.float64(),
    "status": pa.string(),
    "simulated": pa.bool_(),
    "stand": pa.string(),
    "profile": pa.string(),
    "description": pa.string(),
    "source": pa.string(),
    "version_of": pa.string(),
    "version": pa.string(),
}
_STATES: dict[str, pa.DataType] = {"run": pa.string(), "id": pa.int64(), "name": pa.string()}
_TOO_BIG = (
    "the query needs more than half of the free memory and a quarter of the free disk; "
    "narrow it, and see that each join names the run and the time"
)

Warn = Callable[[str], None]
_Row = TypeVar("_Row")


class _Opened(NamedTuple):
    run: Run
    channels: Sequence[RunChannel]
    tared: Sequence[RunChannel]
    events: Sequence[LogLine]
    files: list[Path]


@contextmanager
def database(
    runs: Sequence[AnyPath], query: str, warn: Warn, more: Mapping[str, Callable[[], pa.Table]] | None = None
) -> Iterator[duckdb.DuckDBPyConnection]:
    """A connection for this query. DuckDB's errors leave it as RunError.

    `warn` is told of each run that is damaged or left out. `more` makes further views.
    """
    tables = {"runs": lambda: _runs_table(runs, warn), **(more or {})}
    views = ", ".join(["runs", *_OF_CONTENTS, *(more or ())])
    with TemporaryDirectory(prefix="hotfire-sql-") as scratch:
        settings = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
        folders = {"temp_directory": f"{scratch}/spill", "extension_directory": f"{scratch}/extensions"}
        room = Room({Path(scratch), *(run.parent for run in runs if isinstance(run, Path))})
        try:
            with (
                duckdb.connect(
                    config=settings | folders | {"python_enable_replacements": False}
                ) as connection,
                room.watched(connection.interrupt),
            ):
                connection.execute("SET TimeZone = 'UTC'")
                for name, limit in limits(Path(scratch)).items():
                    connection.execute(f"SET {name} = '{limit}'")
                _check(connection, query, views)
                for name, make in tables.items():
                    if mentions(query, name):
                        connection.from_arrow(make()).create(name)
                if any(mentions(query, view) for view in _OF_CONTENTS):
                    _add_contents(connection, runs, query, warn, Path(scratch), room)
                yield connection
        except duckdb.CatalogException as error:
            raise RunError(f"{str(error).splitlines()[0]} The views are {views}") from error
        except duckdb.OutOfMemoryException as error:
            raise RunError(_TOO_BIG) from error
        except (duckdb.Error, pa.ArrowException) as error:
            raise RunError(str(error)) from error


def _check(connection: duckdb.DuckDBPyConnection, query: str, views: str) -> None:
    statements = connection.extract_statements(query)
    if not statements:
        raise RunError(f"the query is empty; the views are {views}")
    if any(statement.type.name in ("LOAD", "EXTENSION", "UPDATE_EXTENSIONS") for statement in statements):
        raise RunError(
            "hotfire sql neither fetches nor loads extensions; DuckDB itself can read a run's files"
        )


def _runs_table(runs: Sequence[AnyPath], warn: Warn) -> pa.Table:
    summaries = each(runs[0], summarize, runs)
    for summary in summaries:
        if summary.problem:
            warn(f"run {summary.id} is left out: {summary.problem}")
    return pa.Table.from_pylist([_about(run) for run in summaries if not run.problem], pa.schema(_RUNS))


def _about(run: RunSummary) -> dict[str, object]:
    values = (run.id, utc_time(run.started_utc_ns), run.duration_s, run.status, run.simulated, run.stand)
    texts = (run.profile_name, run.description, run.source and run.source.path)
    version = (run.version and run.id.rpartition("-v")[0], run.version)
    return dict(zip(_RUNS, (*values, *texts, *version), strict=True))


def _add_contents(
    connection: duckdb.DuckDBPyConnection,
    paths: Sequence[AnyPath],
    query: str,
    warn: Warn,
    scratch: Path,
    room: Room,
) -> None:
    ids, names = (
        needed(connection, query, _OF_CONTENTS, "run"),
        needed(connection, query, ["samples"], "channel"),
    )

    def open_one(numbered: tuple[int, AnyPath]) -> _Opened | None:
        number, path = numbered
        room.check()
        try:
            return _open(Run(path), names, scratch / str(number), warn)
        except RunError as error:
            warn(f"run {path.name} is left out: {error}")
            return None

    wanted = [path for path in paths if ids is None or path.name in ids]
    opened = list(filter(None, each(paths[0], open_one, enumerate(wanted))))
    _add_tables(connection, opened)
    add_samples(connection, [(one.run, one.files) for one in opened], scratch)


def _open(run: Run, names: Names, folder: Path, warn: Warn) -> _Opened:
    files = [] if names == set() else sample_files(run, names, folder)
    opened = _Opened(run, run.channels.stored, tared(run), run.contents().events, files)
    for text in run.damage:
        warn(f"run {run.id}: {text}")
    return opened


def _add_tables(connection: duckdb.DuckDBPyConnection, opened: Sequence[_Opened]) -> None:
    def joined(
        make: Callable[[Sequence[_Row]], pa.Table], part: Callable[[_Opened], Sequence[_Row]]
    ) -> pa.Table:
        ids = pa.array([one.run.id for one in opened for _ in part(one)], pa.string())
        return make([row for one in opened for row in part(one)]).add_column(0, "run", ids)

    runs = [one.run for one in opened]
    states = [{"run": run.id, "id": id_, "name": name} for run in runs for id_, name in run.states.items()]
    starts = {
        "run": pa.array([run.id for run in runs], pa.string()),
        "started_us": pa.array([run.started_utc_ns // 1000 for run in runs], pa.int64()),
    }
    tables = {
        "starts": pa.table(starts),
        "states": pa.Table.from_pylist(states, pa.schema(_STATES)),
        "channel_keys": joined(channels_table, lambda one: one.channels),
        "tared_keys": joined(channels_table, lambda one: one.tared),
        "event_lines": joined(events_table, lambda one: one.events),
    }
    for name, table in tables.items():
        connection.from_arrow(table).create(name)
    connection.execute("""
        CREATE VIEW channels AS SELECT run, name AS channel, * EXCLUDE (run, name, channel)
            FROM (FROM channel_keys UNION ALL FROM tared_keys);
        CREATE VIEW events AS
            SELECT run, time, (epoch_us(time) - started_us) / 1e6 AS elapsed_s, kind, level, text
            FROM event_lines JOIN starts USING (run) ORDER BY event_lines.rowid
    """)

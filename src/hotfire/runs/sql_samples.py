"""The view `samples`: one scan of Parquet files, each of which has been checked."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import duckdb
import pyarrow as pa

from hotfire.runs.channels import RunChannel, Tare
from hotfire.runs.contents import Contents, Place, style_of
from hotfire.runs.location import each
from hotfire.runs.parquet import encode_samples
from hotfire.runs.pieces import MemoryPiece
from hotfire.runs.run import Run
from hotfire.runs.span import Span
from hotfire.runs.sql_needs import Names, quoted
from hotfire.runs.stored_piece import DamagedError, StoredPiece
from hotfire.telemetry.samples import Samples, merged

_SELECT = """
    SELECT c.run, c.name AS channel, s.time, (epoch_us(s.time) - c.started_us) / 1e6 AS elapsed_s,
        {value} AS value, s.raw, s.arrival
    FROM read_parquet([{files}], hive_partitioning = false) s
    JOIN {keys} c ON c.number = s.file_index AND c.channel = s.channel
"""
_IN_FORCE = """
    WHERE epoch_ns(if(c.by_arrival, s.arrival, s.time)) BETWEEN c.from_ns AND c.until_ns - 1
"""
_FILES: dict[str, pa.DataType] = {"number": pa.uint64(), "run": pa.string(), "started_us": pa.int64()}
_TARES: dict[str, pa.DataType] = {
    "run": pa.string(),
    "channel": pa.string(),
    "name": pa.string(),
    "by_arrival": pa.bool_(),
    "from_ns": pa.int64(),
    "until_ns": pa.int64(),
    "tare": pa.float64(),
}


def tared(run: Run) -> list[RunChannel]:
    return [field for field in run.channels.fields if field.field == "tared" and field.of]


def add_samples(
    connection: duckdb.DuckDBPyConnection, files: Sequence[tuple[Run, list[Path]]], scratch: Path
) -> None:
    """It needs the table `channel_keys`."""
    first = scratch / "none"  # which gives the others their types, and the widest
    first.write_bytes(encode_samples([], False, {}))
    listed = [(run, path) for run, paths in files for path in paths]
    rows = [(number, run.id, run.started_utc_ns // 1000) for number, (run, _) in enumerate(listed, 1)]
    tares = [row for run, paths in files if paths for row in _tares(run)]
    for name, types, values in (("sample_files", _FILES, rows), ("tare_spans", _TARES, tares)):
        table = pa.Table.from_pylist([dict(zip(types, row, strict=True)) for row in values], pa.schema(types))
        connection.from_arrow(table).create(name)
    # Joined beforehand, or DuckDB may pair each sample with its channel in every run, and only then choose.
    connection.execute("""
        CREATE TABLE file_keys AS
            SELECT sample_files.*, channel, name, family FROM sample_files JOIN channel_keys USING (run);
        CREATE TABLE file_tares AS FROM sample_files JOIN tare_spans USING (run)
    """)
    paths = ", ".join(quoted(str(path)) for path in (first, *(path for _, path in listed)))
    view = _SELECT.format(files=paths, keys="file_keys", value="if(c.family = 'PUBLISHED', s.raw, s.value)")
    if tares:
        view += (
            "UNION ALL" + _SELECT.format(files=paths, keys="file_tares", value="s.value - c.tare") + _IN_FORCE
        )
    connection.execute(f"CREATE VIEW samples AS {view}")


def _tares(run: Run) -> Iterator[tuple[object, ...]]:
    """The span for which each tare was in force, from a tare of 0 before the first."""
    for channel in tared(run):
        tares = [Tare(Span().start_ns, 0), *run.tares(channel.name), Tare(Span().end_ns, 0)]
        for tare, following in pairwise(tares):
            span = run.tare_clock == "arrival", tare.from_utc_ns, following.from_utc_ns
            yield run.id, channel.key, channel.name, *span, tare.offset


def sample_files(run: Run, names: Names, folder: Path) -> list[Path]:
    """The samples of those channels, as Parquet in a new folder."""
    folder.mkdir()
    contents, style = run.contents(), style_of(run.manifest)
    channels = (*run.channels.stored, *tared(run))
    keys = {channel.key for channel in channels if names is None or channel.name in names}

    def write(number: int) -> Path:
        piece, path = contents.pieces[number], folder / f"{number:06}"
        if isinstance(piece, MemoryPiece) and names is None:
            path.write_bytes(piece.parquet(style))
        elif not (
            isinstance(piece, StoredPiece) and names is None and _took_whole(run, contents, piece, path)
        ):
            path.write_bytes(_by_blocks(contents, number, keys).parquet(style))
        return path

    return each(run.path, write, range(len(contents.pieces) if keys else 0))


def _took_whole(run: Run, contents: Contents, piece: StoredPiece, path: Path) -> bool:
    """A link, since DuckDB would take a * or [ in the piece's own path for a pattern."""
    try:
        content = piece.checked_bytes()
    except DamagedError as error:
        contents.note(error)
        return False
    if isinstance(piece.path, Path) and piece.path.parent.parent == run.path:
        path.symlink_to(piece.path)
    else:  # archived, or made from the journal and gone once no reader holds it
        path.write_bytes(content)
    return True


def _by_blocks(contents: Contents, number: int, keys: set[str]) -> MemoryPiece:
    """Each is checked as it is read, and the journal replaces a damaged one where it can."""
    samples = {}
    for key in sorted(keys):
        blocks = enumerate(contents.pieces[number].blocks(key))
        places = (Place(number, key, position, block) for position, block in blocks)
        read = (contents.columns(place, ("time", "raw", "value", "arrival")) for place in places)
        if found := merged(Samples(*columns) for columns in read if columns):
            samples[key] = found
    return MemoryPiece(number, samples, [], None)

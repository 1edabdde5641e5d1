"""Writing a recorded run's pieces, and checking and mending them afterwards."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from hotfire.disk import replace_file
from hotfire.journal.file import check_journal
from hotfire.runs import store
from hotfire.runs.channels import read_channels
from hotfire.runs.checkout.kept import read_kept
from hotfire.runs.contents import NO_JOURNAL, Contents, published_in, sealed_bytes, stretches, style_of
from hotfire.runs.cutter import Cutter
from hotfire.runs.index import Stretch
from hotfire.runs.location import AnyPath
from hotfire.runs.parquet import channels_table, encode_table, events_table
from hotfire.runs.pieces import MemoryPiece, write_piece
from hotfire.runs.progress import RunStatus, read_progress
from hotfire.runs.recorded import recorded_channels
from hotfire.runs.stored_piece import DamagedError, StoredPiece, stored_pieces
from hotfire.telemetry.events import LogLine

_REPAIR = "`hotfire runs repair` mends that"


class Sealer:
    """Goes on after a run's last piece. After an error, make a new one."""

    def __init__(self, run: Path, before_writing: Callable[[], None] = lambda: None) -> None:
        self._run, self._before_writing = run, before_writing
        self._manifest = store.read_manifest(run)
        self._style = style_of(self._manifest)
        sealed, _ = stored_pieces(run)
        self._cutter = Cutter(run, self._manifest, stretches(sealed))
        self._events = [line for piece in sealed for line in piece.about.events]
        self._stretches = stretches(sealed)
        self._tables_for: object = None

    def step(self) -> None:
        """Seal the pieces that are full."""
        for piece in self._cutter.advance():
            self._write(piece)

    def finish(self) -> None:
        self.step()
        if piece := self._cutter.rest():
            self._write(piece)
        self._update_tables()

    def _write(self, piece: MemoryPiece) -> None:
        encoded = piece.encode(self._style)
        self._before_writing()
        write_piece(self._run, piece.about.number, encoded)
        self._events += piece.about.events
        self._stretches += stretches([piece])
        self._update_tables()

    def _update_tables(self) -> None:
        calibrations = sum(len(stretch.calibrated) for stretch in self._stretches)
        content = len(self._events), calibrations, published_in(self._stretches)
        if content != self._tables_for:
            self._before_writing()
            write_tables(self._run, self._manifest, self._events, self._stretches)
            self._tables_for = content


def seal(run: Path) -> None:
    """Seal all that is left of a journal which nothing writes to any more."""
    with store.writing(run):
        Sealer(run).finish()


def write_tables(
    run: Path, manifest: store.Manifest, events: Sequence[LogLine], parts: Sequence[Stretch] = ()
) -> None:
    """For other tools. hotfire itself takes both from the index."""
    for name, table in _tables(run, manifest, events, parts).items():
        replace_file(run / name, encode_table(table))


def _tables(
    run: AnyPath, manifest: store.Manifest, events: Sequence[LogLine], parts: Sequence[Stretch]
) -> dict[str, pa.Table]:
    calibrated = [record for stretch in parts for record in stretch.calibrated]
    published = published_in(parts)
    channels = read_channels(run) if manifest.source else recorded_channels(manifest, calibrated, published)
    return {"channels.parquet": channels_table(channels.stored), "events.parquet": events_table(events)}


class Verdict(NamedTuple):
    pieces: int
    unsealed_bytes: int
    problems: list[str]


def verify(run: AnyPath) -> Verdict:
    """Check every checksum of a run, and that other tools would read the same as hotfire."""
    manifest = store.read_manifest(run)
    status = read_progress(run, manifest).status
    with store.reading(run):
        sealed, errors = stored_pieces(run, manifest.imported_pieces)
        problems = [str(error) for error in errors] + [text for piece in sealed if (text := _damage(piece))]
        problems += _missing_pieces(stretches(sealed), errors)
        unsealed_bytes, of_journal = (0, []) if manifest.source else _check_journal(run, sealed, status)
    problems += of_journal + store.changed_files(run, manifest)
    if status == "finished" and unsealed_bytes:
        problems.append(f"{unsealed_bytes} bytes of the journal are in no piece; {_REPAIR}")
    # Until a run is wholly sealed, its tables may lag or be absent.
    are_due = status == "finished" and not problems
    events = [line for piece in sealed for line in piece.about.events]
    for name, table in _tables(run, manifest, events, stretches(sealed)).items():
        if problem := _table_problem(run / name, table if are_due else None):
            problems.append(f"{name} {problem}; {_REPAIR}")
    return Verdict(len(sealed), unsealed_bytes, problems + read_kept(run).problems)


def _table_problem(path: AnyPath, expected: pa.Table | None) -> str | None:
    if not path.exists():
        return None if expected is None else "is missing"
    try:
        # A thread of Arrow's that lets go of Python's bytes while Python exits aborts the process.
        with pq.ParquetFile(pa.BufferReader(path.read_bytes()), pre_buffer=False) as file:
            found = file.read(use_threads=False)
    except (OSError, ValueError, pa.ArrowException):
        return "cannot be read"
    return None if expected is None or found.equals(expected) else "is not as the run has it"


def _missing_pieces(sealed: list[Stretch], errors: list[DamagedError]) -> Iterator[str]:
    reported = {str(error).split()[0] for error in errors}
    offset = number = 0
    for stretch in sealed:
        if stretch.start.offset > offset and (name := f"index/{number:012}") not in reported:
            yield f"{name} is missing"
        offset, number = stretch.end.offset, stretch.end.number


def _check_journal(run: AnyPath, sealed: list[StoredPiece], status: RunStatus) -> tuple[int, list[str]]:
    """Its bytes that follow the last piece, and what is wrong with it."""
    if not store.journal_path(run).exists():
        return 0, [NO_JOURNAL]
    journal, problems = check_journal(store.journal_path(run)), []
    offset = sealed_bytes(sealed)
    if journal.damaged:
        problems.append(f"the journal has {journal.damaged} damaged bytes")
    if journal.missing:
        problems.append(f"the journal lacks {journal.missing} of its records")
    if journal.end < offset:
        problems.append(f"the journal has lost its last {offset - journal.end} bytes, which the pieces cover")
    elif journal.torn and status != "live":
        problems.append(f"the journal ends in {journal.torn} bytes that are no whole record")
    return max(0, journal.end - offset), problems


def _damage(piece: StoredPiece) -> str | None:
    try:
        piece.check()
    except DamagedError as error:
        return str(error)
    return None


def repair(run: Path) -> int:
    """Seal from the journal whatever is unsealed or damaged, and write the tables again.

    Returns the number of pieces written.
    """
    manifest = store.read_manifest(run)
    if read_progress(run, manifest).status == "live":
        raise store.RunError(f"run {run.name} is being recorded; repair it once its server has stopped")
    run, style, written = run.resolve(), style_of(manifest), 0
    contents = Contents(run, manifest, {})
    with store.writing(run):
        for number, piece in enumerate(contents.pieces):
            if isinstance(piece, StoredPiece) and piece.index.parent.parent == run:
                again = _damage(piece) and contents.made_again(number)
                # A damaged piece may still hold more than a damaged journal does.
                if not again or again.about.count < piece.about.count:
                    continue
                piece = again
            if isinstance(piece, StoredPiece):
                write_piece(run, piece.about.number, (piece.path.read_bytes(), piece.index.read_bytes()))
            else:
                write_piece(run, piece.about.number, piece.encode(style))
            written += 1
        if not contents.lacks_pieces:  # or the tables may be the last copy of their events
            write_tables(run, manifest, contents.events, stretches(contents.pieces))
    return written

"""Writing a recorded run's pieces, and checking and mending them afterwards."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from hotfire.journal.file import check_journal
from hotfire.journal.records import Calibrated
from hotfire.runs import store
from hotfire.runs.channels import read_channels, recorded_channels
from hotfire.runs.contents import Contents, stretches, style_of
from hotfire.runs.cutter import Cutter
from hotfire.runs.parquet import channels_table, encode_table, events_table
from hotfire.runs.pieces import DamagedError, MemoryPiece, StoredPiece, stored_pieces, write_piece
from hotfire.telemetry.events import LogLine


class Sealer:
    """Goes on after a run's last piece. After an error, make a new one."""

    def __init__(self, run: Path, before_writing: Callable[[], None] = lambda: None) -> None:
        self._run, self._before_writing = run, before_writing
        self._manifest = store.read_manifest(run)
        self._style = style_of(self._manifest)
        sealed, _ = stored_pieces(run)
        self._cutter = Cutter(run, self._manifest, stretches(sealed))
        self._events = [line for piece in sealed for line in piece.about.events]
        self._calibrated = [record for stretch in stretches(sealed) for record in stretch.calibrated]
        self._tables_for: tuple[int, int] | None = None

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
        self._calibrated += [record for stretch in stretches([piece]) for record in stretch.calibrated]
        self._update_tables()

    def _update_tables(self) -> None:
        counts = len(self._events), len(self._calibrated)
        if counts != self._tables_for:
            self._before_writing()
            write_tables(self._run, self._manifest, self._events, self._calibrated)
            self._tables_for = counts


def seal(run: Path) -> None:
    """Seal all that is left of a journal which nothing writes to any more."""
    with store.writing(run):
        Sealer(run).finish()


def write_tables(
    run: Path, manifest: store.Manifest, events: Sequence[LogLine], calibrated: Sequence[Calibrated] = ()
) -> None:
    """For other tools. hotfire itself takes both from the index."""
    channels = read_channels(run) if manifest.source else recorded_channels(manifest, calibrated)
    store.replace_file(run / "channels.parquet", encode_table(channels_table(channels.stored)))
    store.replace_file(run / "events.parquet", encode_table(events_table(events)))


class Verdict(NamedTuple):
    pieces: int
    unsealed_bytes: int
    problems: list[str]


def verify(run: Path) -> Verdict:
    """Check every checksum of a run."""
    manifest = store.read_manifest(run)
    status = store.read_progress(run, manifest).status
    with store.reading(run):
        sealed, errors = stored_pieces(run)
        problems = [str(error) for error in errors] + [text for piece in sealed if (text := _damage(piece))]
        if manifest.source:
            read_channels(run)
            if missing := manifest.imported_pieces - len(sealed) - len(errors):
                problems.append(f"{missing} of its {manifest.imported_pieces} pieces cannot be found")
            return Verdict(len(sealed), 0, problems + store.changed_files(run, manifest))
        journal = check_journal(store.journal_path(run))
    offset, reported = 0, {str(error).split()[0] for error in errors}
    ends = {0: 0} | {stretch.end.offset: stretch.end.number for stretch in stretches(sealed)}
    for stretch in stretches(sealed):
        if stretch.start.offset > offset and (name := f"index/{ends[offset]:012}") not in reported:
            problems.append(f"{name} is missing")
        offset = stretch.end.offset
    if journal.damaged:
        problems.append(f"the journal has {journal.damaged} damaged bytes")
    if journal.missing:
        problems.append(f"the journal lacks {journal.missing} of its records")
    if journal.end < offset:
        problems.append(f"the journal has lost its last {offset - journal.end} bytes, which the pieces cover")
    elif journal.torn and status != "live":
        problems.append(f"the journal ends in {journal.torn} bytes that are no whole record")
    return Verdict(len(sealed), max(0, journal.end - offset), problems + store.changed_files(run, manifest))


def _damage(piece: StoredPiece) -> str | None:
    try:
        piece.check()
    except DamagedError as error:
        return str(error)
    return None


def repair(run: Path) -> int:
    """Seal from the journal whatever is unsealed or damaged. Returns the number of pieces written."""
    manifest = store.read_manifest(run)
    if manifest.source:
        raise store.RunError(f"run {run.name} was imported, so it has no journal to be repaired from")
    if store.read_progress(run, manifest).status == "live":
        raise store.RunError(f"run {run.name} is being recorded; repair it once its server has stopped")
    run, style, written = run.resolve(), style_of(manifest), 0
    contents = Contents(run, manifest, {})
    with store.writing(run):
        for number, piece in enumerate(contents.pieces):
            if isinstance(piece, StoredPiece) and piece.index.is_relative_to(run):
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
        write_tables(run, manifest, contents.events, contents.calibrated)
    return written

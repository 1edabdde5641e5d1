"""How far a run got, from the end of its journal or else from its last piece."""

from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from hotfire.journal.file import last_record
from hotfire.journal.records import SECOND, Stopped
from hotfire.runs import store
from hotfire.runs.index import About
from hotfire.runs.location import AnyPath, ArchivePath
from hotfire.runs.stored_piece import DamagedError, StoredPiece

RunStatus = Literal["live", "finished", "interrupted"]


class Progress(NamedTuple):
    status: RunStatus
    duration_s: float


def read_progress(run: AnyPath, manifest: store.Manifest) -> Progress:
    if manifest.source:
        return Progress("finished", manifest.imported_ns / SECOND)
    if isinstance(run, ArchivePath):
        summary = run.archive.entry(run.name).summary
        return Progress("finished" if summary.status == "finished" else "interrupted", summary.duration_s)
    journal = store.journal_path(run)
    with store.reading(run):
        # In this order, so that a run that finishes meanwhile is never called interrupted.
        live = store.is_live(run)
        last = last_record(journal) if journal.exists() else None
        end_ns = last.time_ns if last else manifest.started_ns
        finished = isinstance(last, Stopped) and last.orderly
        sealed = None if live or finished else _last_piece(run)
    if sealed and sealed.stretch and sealed.stretch.end.time_ns >= end_ns:
        end_ns = sealed.stretch.end.time_ns
        finished = any(
            (line.kind, line.level) == ("core", "info") and line.text.startswith("The stand stopped")
            for line in sealed.events
        )
    duration_s = max(0, end_ns - manifest.started_ns) / SECOND
    return Progress("live" if live else "finished" if finished else "interrupted", duration_s)


def _last_piece(run: Path) -> About | None:
    for index in sorted(run.glob("index/[0-9]*"), reverse=True):
        with suppress(DamagedError):
            return StoredPiece(index).about
    return None

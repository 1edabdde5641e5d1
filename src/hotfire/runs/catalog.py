"""The list of runs, and the few things that people may change about one. It reads no samples."""

import os
import re
from pathlib import Path
from typing import Literal

from msgspec import Struct

from hotfire.disk import replace_file, sync_folder
from hotfire.runs import store
from hotfire.runs.finding import list_and_read_ahead, list_runs
from hotfire.runs.location import AnyPath, ArchivePath
from hotfire.runs.progress import RunStatus, read_progress
from hotfire.runs.store import RunError, Source

MAX_DESCRIPTION = 120


class RunSummary(Struct, frozen=True, kw_only=True):
    id: str
    status: RunStatus | Literal["unreadable"]
    started_utc_ns: int = 0
    duration_s: float = 0.0
    size_bytes: int = 0
    simulated: bool = False
    stand: str = ""
    profile_name: str = ""
    description: str = ""
    source: Source | None = None
    version: str | None = None  # what it was made from, if it is one
    problem: str | None = None  # why it is unreadable


def catalog(data: AnyPath, discarded: bool = False) -> list[RunSummary]:
    """Newest first."""
    return [summarize(run) for run in list_and_read_ahead(data, discarded)]


def summarize(run: AnyPath) -> RunSummary:
    try:
        if isinstance(run, ArchivePath):
            return run.archive.entry(run.name).summary
        manifest = store.read_manifest(run)
        status, duration_s = read_progress(run, manifest)
        with store.reading(run):
            size_bytes, description = _size_bytes(str(run)), _description(run)
    except RunError as error:
        return RunSummary(id=run.name, status="unreadable", problem=str(error))
    return RunSummary(
        id=run.name,
        status=status,
        started_utc_ns=manifest.started_utc_ns,
        duration_s=duration_s,
        size_bytes=size_bytes,
        simulated=manifest.simulated,
        stand=manifest.stand_name,
        profile_name=manifest.profile_name,
        description=description,
        source=manifest.source,
        version=manifest.version.about if manifest.version else None,
    )


def _size_bytes(folder: str) -> int:
    with os.scandir(folder) as entries:
        kept = [entry for entry in entries if not entry.name.startswith(".") and not entry.is_symlink()]
    return sum(_size_bytes(entry.path) if entry.is_dir() else entry.stat().st_size for entry in kept)


def _description(run: Path) -> str:
    try:
        with (run / "description.txt").open(encoding="utf-8-sig", errors="replace") as file:
            return one_line(file.read(100 * MAX_DESCRIPTION))  # with room for blanks
    except FileNotFoundError:
        return ""


def one_line(text: str) -> str:
    """With no control characters, which a terminal would obey."""
    words = (re.sub(r"[\x00-\x1f\x7f-\x9f]", "", word) for word in text.split())
    return " ".join(filter(None, words))[:MAX_DESCRIPTION].rstrip()


def describe(run: Path, text: str) -> str:
    """Returns the description as it was stored: one short line. Empty text removes it."""
    path = run / "description.txt"
    line = one_line(text).encode(errors="replace")
    with store.writing(run):
        # An empty file and not none, since a push deletes nothing from an archive.
        if line or path.exists():
            replace_file(path, line + b"\n" if line else b"")
    return line.decode()


def run_by_id(data: Path, run_id: str, discarded: bool = False) -> Path:
    """An id is looked for among the runs, so it can never be a path to anywhere else."""
    for run in list_runs(data, discarded):
        if run.name == run_id:
            return run
    raise RunError(f"there is no {'discarded ' if discarded else ''}run {run_id!r}")


def discard(run: Path) -> None:
    """Move a run out of the list. Nothing is deleted."""
    run = run.parent.resolve() / run.name if run.name not in ("", "..") else run.resolve()
    if run.parent.name != "runs":
        raise RunError(f"{run} is not among the runs of a data folder")
    with store.reading(run):
        if store.is_live(run):
            raise RunError(f"run {run.name} is being recorded, so it cannot be discarded")
    _move(run, run.parent.with_name("discarded"))


def restore(data: Path, run_id: str) -> Path:
    return _move(run_by_id(data, run_id, discarded=True), data / "runs")


def _move(run: Path, folder: Path) -> Path:
    target = folder / run.name
    with store.writing(run):
        if target.exists():
            raise RunError(f"{target} is there already")
        folder.mkdir(exist_ok=True)
        run.rename(target)
        sync_folder(folder)
    return target

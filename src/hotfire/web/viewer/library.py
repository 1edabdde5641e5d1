"""In a worker: the list of runs, and changes to it."""

from pathlib import Path

from hotfire.runs import catalog
from hotfire.runs.location import AnyPath, ArchivePath
from hotfire.runs.store import RunError
from hotfire.web.viewer.jobs import Folders, JobError
from hotfire.web.viewer.messages import Described, RunEntry


def folder_of(folders: Folders, run_id: str) -> AnyPath:
    """The one way from a request's run id to a path."""
    if not isinstance(folders.data, ArchivePath):
        return local_folder_of(folders, run_id)
    if not folders.data.archive.has_run(run_id):
        raise JobError(404, f"there is no run {run_id!r} in this archive")
    return folders.data / "runs" / run_id


def local_folder_of(folders: Folders, run_id: str) -> Path:
    try:
        return catalog.run_by_id(folders.local, run_id)
    except RunError:
        raise JobError(404, f"there is no run {run_id!r} here; it may have been discarded") from None


def entry_of(run: catalog.RunSummary, shelf: AnyPath) -> RunEntry:
    return RunEntry(
        id=run.id,
        status=run.status,
        started_utc_ms=run.started_utc_ns / 1e6,
        duration_s=run.duration_s,
        size_bytes=run.size_bytes,
        simulated=run.simulated,
        stand=run.stand,
        profile=run.profile_name,
        description=run.description,
        source=Path(run.source.path).name if run.source else None,
        version=run.version,
        has_config=not run.source or (shelf / run.id / "profile" / "config.toml").exists(),
        notes=list(run.source.notes) if run.source else [],
        problem=run.problem,
        archived=isinstance(shelf, ArchivePath),
    )


def entries(folders: Folders, discarded: bool) -> list[RunEntry]:
    shelf = folders.data / ("discarded" if discarded else "runs")
    return [entry_of(run, shelf) for run in catalog.catalog(folders.data, discarded)]


def describe(folders: Folders, run_id: str, text: str) -> Described:
    return Described(catalog.describe(local_folder_of(folders, run_id), text))


def discard(folders: Folders, run_id: str) -> None:
    catalog.discard(local_folder_of(folders, run_id))


def restore(folders: Folders, run_id: str) -> None:
    catalog.restore(folders.local, run_id)

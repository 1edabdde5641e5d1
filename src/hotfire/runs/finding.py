"""Finding runs: all those of a data folder or an archive, and the one that someone names."""

from pathlib import Path
from typing import TypeVar, cast

from hotfire.runs.location import AnyPath, ArchivePath, data_folder, is_url
from hotfire.runs.store import RunError, is_live, reading

READ_ONLY = "is in an archive, which is only read; `hotfire archive pull` copies runs to a folder"

_Path = TypeVar("_Path", bound=AnyPath)


def list_runs(data: _Path, discarded: bool = False) -> list[_Path]:
    """The folders of the runs, readable or not, newest first."""
    runs = data / ("discarded" if discarded else "runs")
    with reading(runs):
        try:
            entries: list[AnyPath] = list(runs.iterdir())
        except FileNotFoundError:
            return []
        if isinstance(runs, Path):
            entries = [entry for entry in entries if entry.is_dir() and not entry.name.startswith(".")]
        return cast(list[_Path], sorted(entries, key=lambda entry: entry.name, reverse=True))


def list_and_read_ahead(data: AnyPath, discarded: bool = False) -> list[AnyPath]:
    """For whatever goes on to look at every one: an archive's entries are fetched several at once."""
    runs = list_runs(data, discarded)
    if isinstance(data, ArchivePath):
        data.archive.read_ahead()
    return runs


def has_live_run(data: AnyPath) -> bool:
    try:
        return isinstance(data, Path) and any(map(is_live, list_runs(data)))
    except (OSError, RunError):
        return False


def find_run(data: AnyPath, run: str) -> AnyPath:
    """The folder of a run that is given by its folder, its URL or its id. It takes `str` of what it gives."""
    if is_url(run):
        archive, runs, run_id = run.rstrip("/").rpartition("/runs/")
        data_folder(run)  # which refuses what must not be repeated
        if not runs:
            raise RunError(f"{run} is not a run's URL, which ends in /runs/ID")
        return _archived_run(data_folder(archive), run_id)
    if isinstance(data, ArchivePath) and not _is_run_folder(run):
        return _archived_run(data, run)
    return _local_run(data if isinstance(data, Path) else Path(), run)


def find_local_run(data: Path, run: str) -> Path:
    """For whatever changes it."""
    if is_url(run):
        raise RunError(f"that run {READ_ONLY}")
    return _local_run(data, run)


def _is_run_folder(run: str) -> bool:
    with reading(Path(run)):
        return Path(run, "run.json").exists()


def _archived_run(data: AnyPath, run_id: str) -> AnyPath:
    run = data / "runs" / run_id
    if run.name == run_id and (run / "run.json").exists():
        return run
    list_runs(data)  # to say so if it is the archive that is not there
    raise RunError(f"no run {run_id!r} in {data}; `hotfire runs --data {data}` lists the ids")


def _local_run(data: Path, run: str) -> Path:
    folders = (Path(run), data / "runs" / run)
    with reading(Path(run)):
        for folder in folders:
            if (folder / "run.json").exists():
                return folder
        if folders[0].exists():
            raise RunError(f"{run} is not a run: it has no run.json")
        if (data / "discarded" / run / "run.json").exists():
            raise RunError(f"run {run} has been discarded; `hotfire runs restore {run}` brings it back")
    raise RunError(f"no run {run!r}, as a folder or in {data / 'runs'}; `hotfire runs` lists the ids")

"""In a worker: the Diablo stack's runs that wait to be imported."""

from collections.abc import Callable
from pathlib import Path
from tempfile import NamedTemporaryFile

from hotfire.profile.difference import text_of
from hotfire.runs.diablo.importer import apply_snapshot, import_source
from hotfire.runs.diablo.snapshot import read_snapshot
from hotfire.runs.diablo.sources import Source, imported_as, list_sources, read_source, source_folders
from hotfire.runs.run import Run
from hotfire.runs.store import RunError, read_whole, reading
from hotfire.web.viewer.jobs import Folders, JobError
from hotfire.web.viewer.library import local_folder_of
from hotfire.web.viewer.messages import ElodinRun, ProfileFile


def _source(folders: Folders, source_id: str) -> Source:
    """Found among those that are listed, so that an id is never made into a path."""
    try:
        return read_source(next(path for path in source_folders(folders.elodin) if path.name == source_id))
    except (StopIteration, RunError):
        raise JobError(404, f"there is no readable Elodin run {source_id!r} here") from None


def waiting(folders: Folders) -> list[ElodinRun]:
    if not isinstance(folders.data, Path):
        return []
    return [
        ElodinRun(
            s.id, s.started.timestamp() * 1000, s.duration_s, s.size_bytes, s.simulated, s.description,
            has_config=s.config is not None,
        )
        for s in list_sources(folders.elodin)
        if imported_as(folders.local, s) is None
    ]  # fmt: skip


def check(folders: Folders, source_id: str) -> None:
    _ = folders.local  # which an archive refuses
    _source(folders, source_id)


def config(folders: Folders, source_id: str) -> bytes:
    path = _source(folders, source_id).config
    if path is None:
        raise JobError(404, f"{source_id} has no config snapshot")
    with reading(path):
        return read_whole(path)


def files(folders: Folders, source_id: str) -> list[ProfileFile]:
    return [ProfileFile("config.toml", text_of(config(folders, source_id)))]


def import_run(folders: Folders, send: Callable[[bytes], None], source_id: str) -> None:
    """Each part is the share that is done."""
    send(b"0")
    import_source(_source(folders, source_id), folders.local, lambda share: send(f"{share:.3f}".encode()))


def supply_config(folders: Folders, run_id: str, content: bytes) -> None:
    run = Run(local_folder_of(folders, run_id))
    with NamedTemporaryFile() as file:
        file.write(content)
        file.flush()
        try:
            snapshot = read_snapshot(Path(file.name))
        except RunError as error:
            raise JobError(400, str(error).replace(file.name, "that file")) from None
    apply_snapshot(run, snapshot)

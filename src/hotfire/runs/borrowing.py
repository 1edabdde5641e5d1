"""A part of a run for what needs real files, or reads all of one more than once."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from hotfire.runs.location import AnyPath, ArchivePath

_PART_BYTES = 8 * 1024 * 1024


@contextmanager
def on_disk(run: AnyPath, name: str) -> Iterator[Path]:
    """The run's own file or folder, or a copy of an archived one that lasts for the block."""
    if isinstance(run, Path):
        yield run / name
        return
    with TemporaryDirectory(prefix="hotfire-borrowed-") as scratch:
        _copy(run / name, Path(scratch, name))
        yield Path(scratch, name)


def _copy(source: ArchivePath, target: Path) -> None:
    if source.is_dir():
        target.mkdir()
        for path in source.iterdir():
            _copy(path, target / path.name)
    else:
        with source.open("rb") as incoming, target.open("wb") as outgoing:
            shutil.copyfileobj(incoming, outgoing, _PART_BYTES)

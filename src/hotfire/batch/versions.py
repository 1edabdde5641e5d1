"""Writing a run's version."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hotfire.batch.outcome import SkippedError
from hotfire.batch.rewrite_imported import write_imported
from hotfire.batch.rewrite_recorded import write_recorded
from hotfire.disk import replace_file, sync_folder, sync_tree
from hotfire.runs import store
from hotfire.runs.run import Run
from hotfire.runs.version import Version

_DRAFT = ".version-"


def write_version(run: Run, version: Version, target: Path) -> bool:
    """Into a folder of runs, whole or not at all. Returns False if it was there already."""
    shelf = target.parent
    if (shelf.with_name("discarded") / target.name).exists():
        raise SkippedError(f"its version was discarded; `hotfire runs restore {target.name}` brings it back")
    with store.writing(shelf), _draft(shelf / f"{_DRAFT}{target.name}") as draft:
        if target.exists():
            return False
        (write_imported if run.source else write_recorded)(run, version, draft)
        store.write_profile(draft, run.profile_files())
        for path in [*run.local_path.glob("description.txt"), *run.local_path.glob("checkout/[0-9]*.json")]:
            replace_file(draft / path.relative_to(run.local_path), path.read_bytes())
        sync_tree(draft)
        draft.rename(target)
        sync_folder(shelf)
    return True


@contextmanager
def _draft(holder: Path) -> Iterator[Path]:
    """An empty folder. Whoever makes the same version waits, and clears what a killed one has left."""
    while True:
        holder.mkdir(parents=True, exist_ok=True)
        try:
            descriptor = os.open(holder, os.O_RDONLY)
        except FileNotFoundError:
            continue
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            if not os.fstat(descriptor).st_nlink:  # the one before has finished, and removed it
                continue
            try:
                shutil.rmtree(holder / "run", ignore_errors=True)
                (holder / "run").mkdir()
                yield holder / "run"
                return
            finally:
                shutil.rmtree(holder, ignore_errors=True)
        finally:
            os.close(descriptor)

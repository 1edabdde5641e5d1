"""Making a run's version. Its name follows from its curves, so asking twice makes it once."""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from hotfire.batch.correction import Correction
from hotfire.batch.outcome import SkippedError
from hotfire.batch.rewrite_imported import problem_with, write_imported
from hotfire.batch.rewrite_recorded import write_recorded
from hotfire.journal.file import sync_folder
from hotfire.runs import store
from hotfire.runs.run import Run
from hotfire.runs.version import Version

_DRAFT = ".version-"


def plan_version(run: Run, correction: Correction, keeps_zeros: bool) -> tuple[Version, list[str]]:
    """The version that a correction gives, and what it leaves as it was. Nothing is written."""
    if run.version:
        raise SkippedError(f"it is a version itself; its original is {run.version.of}")
    if run.status == "live":
        raise SkippedError("it is still being recorded")
    if changed := store.changed_files(run.path, run.manifest):
        raise store.RunError(changed[0])
    curves, calibration, calibrated_s, notes = correction.for_run(run)
    had = run.calibrations()
    for name, (curve, unit) in list(curves.items()):
        if run.source and (problem := problem_with(run, name, unit)):
            notes.append(f"{name} is left as it was: {problem}")
            del curves[name]
        elif {each.calibration.curve for each in had if each.calibration.channel == name} == {curve}:
            del curves[name]
    if not curves:
        raise SkippedError("; ".join(["this calibration changes none of its sensors", *notes]))
    version = Version(
        of=run.id,
        calibration=calibration,
        calibrated_s=calibrated_s,
        keeps_zeros=keeps_zeros,
        curves={name: curve for name, (curve, _) in curves.items()},
        replaced={c.name: c.curve for c in run.manifest.layout.channels if c.name in curves},
    )
    return version, notes


def version_id(version: Version) -> str:
    content = msgspec.json.encode([version.curves, version.keeps_zeros], order="sorted")
    return f"{version.of}-v{hashlib.sha256(content).hexdigest()[:8]}"


def write_version(run: Run, version: Version, shelf: Path) -> bool:
    """Into a folder of runs, whole or not at all. Returns False if it was there already."""
    target = shelf / version_id(version)
    if (shelf.with_name("discarded") / target.name).exists():
        raise SkippedError(f"its version was discarded; `hotfire runs restore {target.name}` brings it back")
    with store.writing(shelf), _draft(shelf / f"{_DRAFT}{target.name}") as draft:
        if target.exists():
            return False
        (write_imported if run.source else write_recorded)(run, version, draft)
        store.write_profile(draft, run.profile_files())
        for path in [*run.local_path.glob("description.txt"), *run.local_path.glob("checkout/[0-9]*.json")]:
            store.replace_file(draft / path.relative_to(run.local_path), path.read_bytes())
        for folder, _, _ in os.walk(draft):
            sync_folder(Path(folder))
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

"""Copying a run from an archive, and checking one there."""

from functools import partial
from pathlib import Path

from hotfire.archive.archives import (
    Archive,
    as_it_stands,
    check_same,
    identity_in,
    is_discarded,
    read_entry,
    read_file,
    unfinished,
)
from hotfire.archive.files import (
    DESCRIPTION,
    DISCARDED,
    Outcome,
    differing,
    failures,
    in_order,
    run_files,
    to_take,
)
from hotfire.archive.folder import Folder
from hotfire.archive.footage import pull_footage
from hotfire.archive.pace import Pace
from hotfire.archive.parcel import Parcel, matches
from hotfire.runs import sealing, store
from hotfire.runs.archive_entry import RECORDINGS, RUNS, Entry, File
from hotfire.runs.catalog import summarize
from hotfire.runs.store import RunError


def pull_run(
    run_id: str, archive: Archive, data: Path, video: Path | None = None, check: bool = False
) -> Outcome:
    """Safe to repeat. `check` reads the copy that is here whole, and fetches what is damaged in it."""
    here, folder = Folder(data, archive.pace), f"{RUNS}/{run_id}"
    with failures():
        entry = _entry(archive, run_id)
        if is_discarded(archive, run_id, entry.identity):
            return Outcome(DISCARDED)
        data.mkdir(parents=True, exist_ok=True)
        with here.turn():
            if is_discarded(here, run_id, entry.identity):
                return Outcome(f"skipped: it has been discarded here; see `hotfire runs restore {run_id}`")
            owner = identity_in(here, folder)
            check_same(here, owner, entry.identity)
            if owner and store.is_live(data / folder):
                return Outcome("skipped: it is being recorded")
            outcome = Outcome("up to date")
            taken = _wanted(data / folder, entry, archive.pace, check, outcome) if owner else [*entry.files]
            archive.pace.expect(sum(entry.files[name].size for name in taken))
            has_video = video and pull_footage(
                entry.recordings, archive, Folder(video, here.pace), check, outcome
            )
            parcels = {
                name: Parcel(
                    file := entry.files[name],
                    partial(read_file, archive, f"{folder}/{name}", file),
                    bool(owner),
                )
                for name in in_order(taken)
            }
            here.receive(folder, parcels, entry.identity)
    if taken or has_video:
        outcome.verdict = "updated" if owner else "pulled"
    if not owner:
        outcome.warnings += _old_damage(entry) + _lacking(entry)
    return outcome


def _wanted(run: Path, entry: Entry, pace: Pace, check: bool, outcome: Outcome) -> list[str]:
    manifest = store.read_manifest(run)
    files = run_files(run, manifest, pace, {} if check else entry.files)
    if not (names := differing(entry.files, files)):
        return []
    with pace.anywhere():
        problems = sealing.verify(run).problems
    if any(problem not in problems for problem in entry.problems):
        outcome.warnings.append("the archived copy has damage that this one lacks, and so was not taken")
        return []
    taken = to_take(entry.files, files, manifest, mends=len(problems) > len(entry.problems))
    if left := [name for name in names if name not in taken]:
        outcome.warnings.append(f"this copy has a later {left[0]}; a push sends it")
    text, known = summarize(run).description, ("", entry.summary.description, *entry.other_descriptions)
    if DESCRIPTION in taken and text not in known:
        taken.remove(DESCRIPTION)
        outcome.warnings.append(f"its description here, {text!r}, stays until a push has saved it")
    return taken


def verify_run(run_id: str, archive: Archive) -> Outcome:
    """Read all that the archive has of a run."""
    with failures():
        entry = _entry(archive, run_id)
        if is_discarded(archive, run_id, entry.identity):
            return Outcome(DISCARDED)
    files = {f"{RUNS}/{run_id}/{name}": file for name, file in entry.files.items()}
    files |= {f"{RECORDINGS}/{name}": file for name, file in entry.recordings.items()}
    archive.pace.expect(sum(file.size for file in files.values()))
    errors = [f"{path} is missing or damaged" for path, f in files.items() if not _is_sound(archive, path, f)]
    verdict = "DAMAGED" if errors else "INCOMPLETE" if entry.lacks else "sound"
    return Outcome(verdict, _old_damage(entry), errors + _lacking(entry))


def _is_sound(archive: Archive, path: str, file: File) -> bool:
    def counted(part: bytes) -> bytes:
        archive.pace.advance(len(part))
        return part

    with failures():
        return matches(map(counted, read_file(archive, path, file)), file)


def _entry(archive: Archive, run_id: str) -> Entry:
    if (entry := read_entry(archive, run_id)) is None:
        if run_id in unfinished(archive):
            raise RunError(
                "its files have no entry: its push has not finished, or the entry is lost. Push it again"
            )
        raise RunError(f"there is no such run in {archive}")
    return as_it_stands(archive, entry)


def _lacking(entry: Entry) -> list[str]:
    return [f"the archive lacks {what}: {why}" for what, why in entry.lacks.items()]


def _old_damage(entry: Entry) -> list[str]:
    return [f"it was damaged before it was archived: {'; '.join(entry.problems)}"] if entry.problems else []

"""Copying a run's video. A clip never changes, but its timing file may, and runs may share a recording."""

from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from hotfire.archive.archives import Archive, entries, lost_files, write_entry
from hotfire.archive.files import Outcome, describe, differing, failures
from hotfire.archive.folder import Folder, parts_of
from hotfire.archive.parcel import DifferentError, Parcel
from hotfire.runs.archive_entry import RECORDINGS, File
from hotfire.runs.run import Run
from hotfire.runs.store import RunError
from hotfire.video.finding import Search
from hotfire.video.folder import FootageError, buffer_folder, recorded_file, video_zone


def push_footage(
    run: Run, video: Path, archive: Archive, known: Mapping[str, File], check: bool, outcome: Outcome
) -> dict[str, File]:
    """Returns all that the archive then has of it. A recording that fails costs only itself."""
    kept = dict(known)
    try:
        paths = _found(run, video, outcome)
    except (FootageError, OSError) as error:
        outcome.errors.append(f"its video is left out: {error}")
        return kept
    for recording, names in _by_recording(paths).items():
        try:
            with failures():
                kept |= _push(recording, {name: paths[name] for name in names}, archive, known, check)
        except RunError as error:
            outcome.errors.append(f"recording {recording} is left out: {error}")
    return kept


def _found(run: Run, video: Path, outcome: Outcome) -> dict[str, Path]:
    """What the viewer would show."""
    zero, simulated_run = run.started_utc_ns / 1e9, run.original_id if run.simulated else None
    found = Search(video, video_zone(), zero, 0, run.duration_s, simulated_run).footage()
    outcome.warnings += [f"video {skipped.file} is left out: {skipped.reason}" for skipped in found.skipped]
    if buffer_folder(video, run.id).exists():
        outcome.warnings.append("its last footage is not written yet; push again once the viewer shows it")
    paths = {}
    for clip in found.clips:
        for name in (f"{clip.stream}.mp4", f"{clip.stream}.json"):
            if (video / clip.recording / name).exists():
                paths[f"{clip.recording}/{name}"] = Path(str(recorded_file(video, clip.recording, name)))
    return paths


def _push(
    recording: str, paths: dict[str, Path], archive: Archive, known: Mapping[str, File], check: bool
) -> dict[str, File]:
    pace, folder = archive.pace, f"{RECORDINGS}/{recording}"
    files = {n: describe(path, pace, None if check else known.get(n), True) for n, path in paths.items()}
    parcels = {name: Parcel(files[name], partial(parts_of, path, pace)) for name, path in paths.items()}
    held = {name: known[name] for name in files if name in known}
    listed = {_own(name): file for name, file in held.items()}
    lost = [f"{recording}/{name}" for name in lost_files(archive, folder, listed, check)]
    there = {f"{recording}/{name}" for name in archive.sizes(folder)} if len(held) < len(files) else set()
    for name in files.keys() & there - held.keys():  # it came with another run
        is_same = archive.holds(f"{RECORDINGS}/{name}", parcels[name])
        held[name] = files[name] if is_same else _listed(archive, name)
        if not is_same and held[name].sha256 == files[name].sha256:
            lost.append(name)
    taken = {*_to_take(files, held), *lost}
    pace.expect(sum(files[name].size for name in taken))
    sent = {_own(name): parcels[name]._replace(replaces=name in held) for name in _clips_first(taken)}
    archive.receive(folder, sent, recording)
    if changed := {name: files[name] for name in differing(files, held) if name in taken and name in held}:
        _restate(archive, changed)
    return held | {name: files[name] for name in taken}


def _listed(archive: Archive, name: str) -> File:
    for entry in entries(archive):
        if name in entry.recordings:
            return entry.recordings[name]
    raise DifferentError(name)


def _restate(archive: Archive, changed: dict[str, File]) -> None:
    for entry in entries(archive):
        if shared := {name: file for name, file in changed.items() if name in entry.recordings}:
            write_entry(archive, replace(entry, recordings=entry.recordings | shared))


def pull_footage(
    listed: Mapping[str, File], archive: Archive, video: Folder, check: bool, outcome: Outcome
) -> bool:
    """Returns whether anything was fetched."""
    fetched = False
    for recording, names in _by_recording(listed).items():
        try:
            with failures():
                fetched |= _pull(recording, {name: listed[name] for name in names}, archive, video, check)
        except RunError as error:
            outcome.errors.append(f"recording {recording} is left out: {error}")
    return fetched


def _pull(recording: str, files: dict[str, File], archive: Archive, video: Folder, check: bool) -> bool:
    held = {
        name: describe(video.root / name, video.pace, None if check else file)
        for name, file in files.items()
        if (video.root / name).exists()
    }
    taken = _to_take(files, held)
    video.root.mkdir(exist_ok=True)
    video.pace.expect(sum(files[name].size for name in taken))
    parcels = {
        _own(name): Parcel(files[name], partial(archive.read, f"{RECORDINGS}/{name}"), name in held)
        for name in _clips_first(taken)
    }
    video.receive(recording, parcels, recording)
    return bool(taken)


def _to_take(offered: Mapping[str, File], held: Mapping[str, File]) -> list[str]:
    names = differing(offered, held)
    for name in names:
        if name in held and not name.endswith(".json"):
            raise DifferentError(name)
    return [name for name in names if name not in held or offered[name].modified_ns > held[name].modified_ns]


def _by_recording(names: Iterable[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name in names:
        found.setdefault(name.partition("/")[0], []).append(name)
    return found


def _clips_first(names: Iterable[str]) -> list[str]:
    """So that no timing file is put beside a different clip."""
    return sorted(names, key=lambda name: (name.endswith(".json"), name))


def _own(name: str) -> str:
    return name.partition("/")[2]

"""Copying a run's video. A clip can only grow, its timing file may change, and runs may share a recording."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from hotfire.archive.archives import Archive, entries, lost_files, read_file, write_entry
from hotfire.archive.bucket import Bucket
from hotfire.archive.files import Outcome, describe, differing, failures
from hotfire.archive.folder import Folder, parts_of
from hotfire.archive.parcel import DifferentError, Parcel
from hotfire.archive.updates import as_update, send
from hotfire.runs.archive_entry import RECORDINGS, Entry, File
from hotfire.runs.run import Run
from hotfire.runs.store import RunError
from hotfire.video.finding import Search
from hotfire.video.folder import FootageError, buffer_folder, recorded_file, video_zone

_ALL, _LAST = "its video", "its last footage"


def push_footage(
    run: Run, video: Path, archive: Archive, entry: Entry, check: bool, outcome: Outcome
) -> Entry:
    """Adds to the entry what arrives, and what is left out. A recording that fails costs only itself."""
    kept, lacks = dict(entry.recordings), dict[str, str]()
    try:
        paths = _found(run, video, lacks, outcome)
    except (FootageError, OSError) as error:
        paths, lacks[_ALL] = {}, str(error)
    for recording, names in _by_recording(paths).items():
        try:
            with failures():
                own = {name: paths[name] for name in names}
                kept |= _push(recording, own, archive, entry, check)
        except RunError as error:
            lacks[f"recording {recording}"] = str(error)
    outcome.errors += [f"{what} is left out: {why}" for what, why in lacks.items()]
    # A machine that never had a recording cannot tell that the archive no longer lacks it.
    seen = {f"recording {recording}" for recording in _by_recording(paths)} | (
        {_ALL, _LAST} if paths else set()
    )
    earlier = {what: why for what, why in entry.lacks.items() if what not in seen and not check}
    return replace(entry, recordings=kept, lacks=earlier | lacks)


def _found(run: Run, video: Path, lacks: dict[str, str], outcome: Outcome) -> dict[str, Path]:
    """All that shares its time. Other tools may yet save a clip that the viewer cannot show."""
    zero, simulated_run = run.started_utc_ns / 1e9, run.original_id if run.simulated else None
    found = Search(video, video_zone(), zero, 0, run.duration_s, simulated_run).footage()
    if buffer_folder(video, run.original_id).exists():
        lacks[_LAST] = "it is not written yet; push again once the viewer shows it"
    clips: dict[str, str | None] = {f"{clip.recording}/{clip.stream}.mp4": None for clip in found.clips}
    paths = {}
    for clip, flaw in (clips | {skipped.file: skipped.reason for skipped in found.skipped}).items():
        recording, _, name = clip.partition("/")
        try:
            if not name:  # the whole folder is skipped
                raise FootageError(flaw)
            paths[clip] = Path(str(recorded_file(video, recording, name)))
            if (video / recording / (timing := f"{name.removesuffix('.mp4')}.json")).exists():
                paths[f"{recording}/{timing}"] = Path(str(recorded_file(video, recording, timing)))
        except (FootageError, OSError) as error:
            lacks[f"recording {recording}"] = f"{name}: {error}" if name else str(error)
        if flaw and clip in paths:
            outcome.warnings.append(f"video {clip} is copied, though the viewer skips it: {flaw}")
    return paths


def _push(
    recording: str, paths: dict[str, Path], archive: Archive, entry: Entry, check: bool
) -> dict[str, File]:
    pace, folder, known = archive.pace, f"{RECORDINGS}/{recording}", entry.recordings
    files = {n: describe(path, pace, None if check else known.get(n), True) for n, path in paths.items()}
    reads = {name: partial(parts_of, path, pace) for name, path in paths.items()}
    held = {name: known[name] for name in files if name in known}
    listed = {_own(name): file for name, file in held.items()}
    lost = {f"{recording}/{name}" for name in lost_files(archive, folder, listed, check)}
    there = {f"{recording}/{name}" for name in archive.sizes(folder)} if len(held) < len(files) else set()
    for name in files.keys() & there - held.keys():  # it came with another run
        is_same = archive.holds(f"{RECORDINGS}/{name}", Parcel(files[name], reads[name]))
        held[name] = files[name] if is_same else _listed(archive, name)
        if not is_same and held[name].sha256 == files[name].sha256:
            lost.add(name)
    taken = {*_to_take(files, held, lambda name: _goes_on(reads[name](0), held[name])), *lost}
    changed = {
        name: as_update(files[name]) if isinstance(archive, Bucket) else replace(files[name], is_update=False)
        for name in differing(files, held)
        if name in taken and name in held
    }
    now = files | held | changed
    pace.expect(sum(now[name].size for name in taken))
    parcels = {_own(name): Parcel(now[name], reads[name], name in held) for name in _clips_first(taken)}
    send(archive, folder, parcels, recording)
    if changed:
        _restate(archive, changed, but=entry.summary.id)
    return now


def _goes_on(parts: Iterable[bytes], start: File) -> bool:
    """Whether a file begins with another, which was then only copied or written in part."""
    digest, left = hashlib.sha256(), start.size
    for part in parts:
        digest.update(part[:left])
        if (left := left - len(part)) < 0:
            return digest.hexdigest() == start.sha256
    return False


def _listed(archive: Archive, name: str) -> File:
    for entry in entries(archive):
        if name in entry.recordings:
            return entry.recordings[name]
    raise DifferentError(name)


def _restate(archive: Archive, changed: dict[str, File], but: str) -> None:
    for entry in entries(archive):
        shared = {name: file for name, file in changed.items() if name in entry.recordings}
        if shared and entry.summary.id != but:
            write_entry(archive, replace(entry, recordings=entry.recordings | shared), over=entry)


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
    reads = {name: partial(read_file, archive, f"{RECORDINGS}/{name}", file) for name, file in files.items()}
    taken = list(_to_take(files, held, lambda name: _goes_on(reads[name](0), held[name])))
    video.root.mkdir(exist_ok=True)
    video.pace.expect(sum(files[name].size for name in taken))
    parcels = {_own(name): Parcel(files[name], reads[name], name in held) for name in _clips_first(taken)}
    video.receive(recording, parcels, recording)
    return bool(taken)


def _to_take(
    offered: Mapping[str, File], held: Mapping[str, File], is_fuller: Callable[[str], bool]
) -> Iterator[str]:
    for name in differing(offered, held):
        if name not in held:
            yield name
        elif name.endswith(".json"):
            if offered[name].modified_ns > held[name].modified_ns:
                yield name
        elif is_fuller(name):
            yield name
        else:
            raise DifferentError(name)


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

"""Opening an archive, and its catalog."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TypeAlias

import msgspec
from msgspec.structs import replace

from hotfire.archive.bucket import Bucket
from hotfire.archive.files import DESCRIPTION, describe
from hotfire.archive.folder import Folder
from hotfire.archive.pace import Pace
from hotfire.archive.parcel import PART_BYTES, OvertakenError, matches
from hotfire.runs.archive_entry import (
    CATALOG,
    MAX_ENTRY_BYTES,
    RUNS,
    Entry,
    File,
    decode_entry,
    encode_entry,
    entry_path,
    identity_of,
    is_name,
    stored_at,
)
from hotfire.runs.catalog import summarize
from hotfire.runs.location import ArchiveError, data_folder
from hotfire.runs.store import Manifest, RunError

Archive: TypeAlias = Folder | Bucket

_MOUNTS = tuple(map(Path, ("/media", "/run/media", "/mnt", "/Volumes")))


def open_archive(place: str | Path, pace: Pace | None = None) -> Archive:
    """From a folder or a URL. It makes no request."""
    if not str(place).strip():
        raise ArchiveError("the archive's name is empty")
    found, pace = data_folder(place), pace or Pace()
    return Folder(found.absolute(), pace) if isinstance(found, Path) else Bucket(str(found), pace)


def check_apart(archive: Archive, *folders: Path) -> None:
    for folder in folders:
        if isinstance(archive, Folder) and archive.root.resolve().is_relative_to(folder.resolve()):
            raise ArchiveError(f"{archive} is inside {folder}; an archive must be somewhere else")


def begin(archive: Archive) -> None:
    """Make it if it is new, but never in place of a disk that is not plugged in."""
    if isinstance(archive, Bucket) or (archive.root / CATALOG).is_dir():
        return
    root = archive.root.resolve()
    for mounts in filter(root.is_relative_to, _MOUNTS):
        if not any(path.is_mount() for path in (root, *root.parents) if path.is_relative_to(mounts)):
            raise ArchiveError(
                f"no disk is mounted at {archive}. To keep an archive there even so, make {root / CATALOG}"
            )
    if not root.parent.is_dir():
        raise ArchiveError(f"there is no folder {root.parent}. Is its disk mounted?")
    (root / CATALOG).mkdir(parents=True, exist_ok=True)


def run_ids(archive: Archive) -> list[str]:
    """Newest first."""
    names = (name.removesuffix(".json") for name in archive.names(CATALOG) if name.endswith(".json"))
    return sorted(filter(is_name, names), reverse=True)


def unfinished(archive: Archive) -> list[str]:
    """The runs that have files and no entry."""
    return sorted(set(filter(is_name, archive.names(RUNS))) - set(run_ids(archive)))


def read_entry(archive: Archive, run_id: str) -> Entry | None:
    text = _small(archive, entry_path(run_id)) if is_name(run_id) else None
    return None if text is None else decode_entry(run_id, text)


def write_entry(archive: Archive, entry: Entry, over: Entry | None) -> None:
    """Raises OvertakenError unless the archive still has the one that it was made from."""
    run_id, text = entry.summary.id, encode_entry(entry)
    decode_entry(run_id, text)  # one that could not be read must not be written
    stamp = archive.stamp(entry_path(run_id))
    if read_entry(archive, run_id) != over:
        raise OvertakenError(entry_path(run_id))
    archive.write(entry_path(run_id), text, stamp)


def entries(archive: Archive) -> Iterator[Entry]:
    """Those that can be read."""
    for run_id in run_ids(archive):
        with suppress(RunError):
            if entry := read_entry(archive, run_id):
                yield entry


def as_it_stands(archive: Archive, entry: Entry) -> Entry:
    """With a description that was given in the archive's own folder."""
    if not isinstance(archive, Folder):
        return entry
    path, old = archive.root / RUNS / entry.summary.id / DESCRIPTION, entry.files.get(DESCRIPTION)
    if not path.is_file():
        return entry
    new = describe(path, archive.pace)
    if old and (new.sha256 == old.sha256 or new.modified_ns <= old.modified_ns):
        return entry
    return described(
        replace(entry, files=entry.files | {DESCRIPTION: new}), summarize(path.parent).description
    )


def described(entry: Entry, text: str, *others: str) -> Entry:
    """No text is forgotten, since file times may be wrong about which is the later."""
    known = dict.fromkeys((*entry.other_descriptions, entry.summary.description, *others))
    kept = tuple(other for other in known if other not in ("", text))
    return replace(entry, summary=replace(entry.summary, description=text), other_descriptions=kept)


def read_file(archive: Archive, path: str, file: File, start: int = 0) -> Iterator[bytes]:
    """One that an entry lists."""
    return archive.read(stored_at(path, file), start)


def lost_files(archive: Archive, folder: str, files: Mapping[str, File], check: bool) -> set[str]:
    """Those that are missing or of another size; with `check`, also of another content."""
    places = {name: stored_at(f"{folder}/{name}", file) for name, file in files.items()}
    folders = {"/".join(place.split("/")[:2]) for place in places.values()}
    sizes = {f"{one}/{name}": size for one in folders for name, size in archive.sizes(one).items()}
    return {
        name
        for name, file in files.items()
        if sizes.get(places[name]) != file.size or (check and not matches(archive.read(places[name]), file))
    }


def identity_in(place: Archive, folder: str) -> str | None:
    """Of the run in a folder, if there is one."""
    text = _small(place, f"{folder}/run.json")
    try:
        return None if text is None else identity_of(msgspec.json.decode(text, type=Manifest))
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise RunError(f"{place}/{folder} has a run.json that cannot be read; move that run away") from None


def is_discarded(place: Archive, run_id: str, identity: str) -> bool:
    """Raises if it is a different run of that name that was."""
    other = identity_in(place, f"discarded/{run_id}") if isinstance(place, Folder) else None
    if other not in (None, identity):
        raise RunError(f"{place} has a different run of this name among its discarded ones")
    return other is not None


def check_same(place: Archive, other: str | None, identity: str) -> None:
    if other not in (None, identity):
        raise RunError(f"{place} has a different run of this name, which is left as it is")


def _small(place: Archive, path: str) -> bytes | None:
    try:
        return b"".join(islice(place.read(path), MAX_ENTRY_BYTES // PART_BYTES + 1))
    except FileNotFoundError:
        return None

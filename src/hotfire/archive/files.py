"""The files of a run on this machine, and which of two copies' files are to be kept."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from zlib import crc32

from hotfire.archive.folder import files_in, parts_of
from hotfire.archive.pace import Pace
from hotfire.archive.parcel import DifferentError
from hotfire.runs.archive_entry import CHUNK_BYTES, File, is_inside
from hotfire.runs.store import Manifest, RunError

DESCRIPTION = "description.txt"
DISCARDED = "skipped: it has been discarded in the archive"
_REMADE = ("samples", "index", "events.parquet", "channels.parquet", DESCRIPTION)
_RENAMED = ("run.json", "profile", "channels.json")  # when an imported run's channels are named afresh


@dataclass
class Outcome:
    """Of one run, unless an error stopped it."""

    verdict: str
    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)  # for what was left out, such as a recording


@contextmanager
def failures() -> Iterator[None]:
    """Turns a disk's error, on either side, into a RunError."""
    try:
        yield
    except OSError as error:
        raise RunError(f"{error.filename}: {error.strerror}" if error.filename else str(error)) from error


def describe(path: Path, pace: Pace, known: File | None = None, is_footage: bool = False) -> File:
    """A file that has the size and time of the known one is taken to be that, and is not read."""
    stat = path.stat()
    if known and (known.size, known.modified_ns) == (stat.st_size, stat.st_mtime_ns):
        return known
    digest, size, crcs = hashlib.sha256(), 0, []
    for part in parts_of(path, pace):
        digest.update(part)
        size += len(part)
        if is_footage:
            crcs += [crc32(part[at : at + CHUNK_BYTES]) for at in range(0, len(part), CHUNK_BYTES)]
    return File(size, digest.hexdigest(), stat.st_mtime_ns, b"".join(c.to_bytes(4, "little") for c in crcs))


def run_files(run: Path, manifest: Manifest, pace: Pace, known: Mapping[str, File]) -> dict[str, File]:
    found = {}
    for name, path in files_in(run).items():
        if "/." in f"/{name}" and name.removeprefix("profile/") not in manifest.checksums:
            continue  # a draft, or a file manager's note
        if path.is_symlink() or not path.is_file():
            raise RunError(f"{name} is a link or a device, and only plain files are copied")
        if not is_inside(name):
            raise RunError(f"{name} has a name that an archive cannot hold")
        found[name] = describe(path, pace, known.get(name))
    return found


def can_change(name: str, manifest: Manifest) -> bool:
    top = name.partition("/")[0]
    return top in _REMADE or (top in _RENAMED and manifest.source is not None)


def differing(offered: Mapping[str, File], held: Mapping[str, File]) -> list[str]:
    return [name for name, file in offered.items() if name not in held or held[name].sha256 != file.sha256]


def to_take(
    offered: Mapping[str, File], held: Mapping[str, File], manifest: Manifest, mends: bool
) -> list[str]:
    """What is new, and of what can change the later version. `mends`: only the held copy is damaged."""
    taken = []
    for name in differing(offered, held):
        if name not in held:
            taken.append(name)
        elif mends and name != DESCRIPTION:
            if name == "journal" and offered[name].size < held[name].size:  # it has more, damaged or not
                raise DifferentError(name)
            taken.append(name)
        elif not can_change(name, manifest):
            raise DifferentError(name)
        elif offered[name].modified_ns > held[name].modified_ns:
            taken.append(name)
    return taken


def in_order(names: Iterable[str]) -> list[str]:
    """An index after its piece, and run.json after the files whose checksums it has."""
    return sorted(names, key=lambda name: (name != "journal", name == "run.json", name.startswith("index/")))

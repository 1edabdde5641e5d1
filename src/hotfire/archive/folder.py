"""A folder that files are copied to and from: an archive, a data folder or a video folder.

It uses no links and no permissions, which exFAT lacks.
"""

import errno
import fcntl
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hotfire.archive.pace import Pace
from hotfire.archive.parcel import (
    ABANDONED_S,
    ATTEMPTS,
    PART_BYTES,
    DifferentError,
    GarbledError,
    Parcel,
    matches,
)
from hotfire.disk import replace_file, sync_folder, sync_tree
from hotfire.runs.archive_entry import CATALOG, RECORDINGS, RUNS, UPDATES
from hotfire.runs.location import ArchiveError
from hotfire.runs.store import RunError

_DRAFT = ".copying"
_RETRY_S = 0.1


def parts_of(path: Path, pace: Pace, start: int = 0) -> Iterator[bytes]:
    with path.open("rb") as file:
        file.seek(start)
        while True:
            pace.hold()
            if not (part := file.read(PART_BYTES)):
                return
            yield part


def files_in(folder: Path) -> dict[str, Path]:
    """By path within it. Links to folders are among them."""
    found: dict[str, Path] = {}
    for path in sorted(folder.iterdir()) if folder.exists() else ():
        if path.is_dir() and not path.is_symlink():
            found |= {f"{path.name}/{name}": inner for name, inner in files_in(path).items()}
        else:
            found[path.name] = path
    return found


class Folder:
    def __init__(self, root: Path, pace: Pace) -> None:
        self.root, self.pace = root, pace

    def __str__(self) -> str:
        return str(self.root)

    def names(self, folder: str) -> list[str]:
        return [path.name for path in (self.root / folder).glob("*")]

    def sizes(self, folder: str) -> dict[str, int]:
        return {name: path.lstat().st_size for name, path in files_in(self.root / folder).items()}

    def read(self, path: str, start: int = 0) -> Iterator[bytes]:
        if (self.root / path).exists() and not (self.root / path).is_file():
            raise RunError(f"{self.root / path} is not a file")
        return parts_of(self.root / path, self.pace, start)

    def holds(self, path: str, parcel: Parcel) -> bool:
        return matches(self.read(path), parcel.file)

    def stamp(self, path: str) -> str:
        """None is needed where copies take turns."""
        return ""

    def write(self, path: str, content: bytes, stamp: str) -> None:
        replace_file(self.root / path, content)

    @contextmanager
    def turn(self) -> Iterator[None]:
        """One copy writes here at a time."""
        if not self.root.is_dir():
            raise ArchiveError(f"{self.root} has gone. Is its disk still there?")
        with (self.root / f"{_DRAFT}.lock").open("ab") as lock:
            if not _locks(lock.fileno()):
                self.pace.say(f"Waiting for another copy to {self.root}")
                while not _locks(lock.fileno()):
                    time.sleep(_RETRY_S)
            yield

    def receive(self, folder: str, parcels: dict[str, Parcel], tag: str) -> None:
        """A new folder appears whole. In an old one the files appear in order, once all have arrived."""
        final = self.root / folder
        is_new, wanted = not final.exists(), {}
        for name, parcel in parcels.items():
            if self.holds(f"{folder}/{name}", parcel):
                self.pace.advance(parcel.file.size, is_sent=False)
            elif (final / name).exists() and not parcel.replaces:
                raise DifferentError(f"{folder}/{name}")
            else:
                wanted[name] = parcel
        if not wanted:
            return
        # The tag keeps two runs of one name apart, on a file system without locks too.
        draft = final.with_name(f"{_DRAFT}-{final.name}-{tag[:16]}")
        self._fill(draft, wanted, folder)
        if is_new:
            _publish(draft, final, folder)
        else:
            for name in wanted:
                (final / name).parent.mkdir(parents=True, exist_ok=True)
                (draft / name).replace(final / name)
                sync_folder((final / name).parent)
            shutil.rmtree(draft)
        for changed in (final, final.parent, self.root):
            sync_folder(changed)

    def _fill(self, draft: Path, parcels: dict[str, Parcel], folder: str) -> None:
        for name, path in files_in(draft).items():
            if name not in parcels:
                path.unlink(missing_ok=True)
        there = sum(path.stat().st_size for path in files_in(draft).values())
        self._check_room(sum(parcel.file.size for parcel in parcels.values()) - there)
        try:
            for name, parcel in parcels.items():
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                if not any(self._arrives(draft / name, parcel) for _ in range(ATTEMPTS)):
                    raise GarbledError(f"{folder}/{name}")
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                shutil.rmtree(draft, ignore_errors=True)  # a smaller run may fit
            raise
        sync_tree(draft)

    def _check_room(self, size: int) -> None:
        free, spare = shutil.disk_usage(self.root).free, self.pace.spare_bytes()
        if size > free - spare:
            kept = f", of which {spare / 1e6:.0f} MB are kept for the stand" if spare else ""
            raise RunError(
                f"it needs {size / 1e6:.1f} MB, and {self.root} has {free / 1e6:.1f} MB free{kept}"
            )

    def _arrives(self, path: Path, parcel: Parcel) -> bool:
        """Goes on from whatever an earlier copy left."""
        with path.open("ab") as file:
            self.pace.advance(file.tell(), is_sent=False)
            for part in parcel.read(file.tell()) if file.tell() < parcel.file.size else ():
                file.write(part)
                file.flush()
                os.fsync(file.fileno())  # at once, so that the disk is left no work to do in a burn
                self.pace.advance(len(part))
                if file.tell() > parcel.file.size:
                    break
            os.fsync(file.fileno())
            if hasattr(os, "posix_fadvise"):  # so that the check reads the disk, and not its cache
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        if not matches(parts_of(path, self.pace), parcel.file):
            self.pace.expect(path.stat().st_size)
            path.unlink()
            return False
        with suppress(OSError, OverflowError):  # some file systems keep no times
            os.utime(path, ns=(parcel.file.modified_ns, parcel.file.modified_ns))
        return True

    def tidy(self) -> None:
        """Remove what copies that were never taken up again have left."""
        with self.turn():
            drafts = (self.root / top for top in ("", RUNS, RECORDINGS, UPDATES))
            for draft in [draft for top in drafts for draft in top.glob(f"{_DRAFT}-*")]:
                if _is_abandoned(draft):
                    shutil.rmtree(draft)
            for draft in filter(_is_abandoned, (self.root / CATALOG).glob(".new-*")):
                draft.unlink()


def _publish(draft: Path, final: Path, folder: str) -> None:
    try:
        draft.rename(final)
    except OSError:
        if not final.exists():
            raise
        shutil.rmtree(draft)
        raise DifferentError(folder) from None


def _is_abandoned(draft: Path) -> bool:
    return time.time() - draft.stat().st_mtime > ABANDONED_S


def _locks(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return not isinstance(error, BlockingIOError)  # any other is from a file system without locks
    return True

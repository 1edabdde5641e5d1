"""Reading a profile's files: each once, within limits, and none from outside its folder."""

import hashlib
from collections.abc import Mapping
from itertools import islice
from pathlib import Path

from hotfire.profile.findings import Place, Report, printable

MAX_FILE_BYTES = 256 * 1024
MAX_FILES_PER_SUBFOLDER = 100
_READABLE = (
    f"Put a readable file of this name, of at most {MAX_FILE_BYTES // 1024} KiB, in the profile's folder."
)


class Folder:
    def __init__(self, path: Path, report: Report, edits: Mapping[str, bytes | None] | None = None) -> None:
        """`edits` stand in for the files of those names. None is a file that is removed."""
        self._edits = edits or {}
        self.files: dict[str, bytes] = {}
        self.unreadable: dict[str, str] = {}  # and why
        self._path = path
        self._report = report

    def has(self, name: str) -> bool:
        """Also true of a link that leads nowhere, which must not pass for an optional file that is absent."""
        if name in self._edits:
            return self._edits[name] is not None
        try:
            (self._path / name).lstat()
        except (FileNotFoundError, NotADirectoryError):
            return False
        except OSError:
            return True  # reading it gives the cause
        return True

    def csv_names(self) -> list[str]:
        return sorted(path.name for path in self._path.glob("[!.]*.[cC][sS][vV]*"))

    def collect(self, subfolder: str, suffix: str) -> None:
        """Read every such file, so that a run holds also those that no state uses."""
        found = set(islice((self._path / subfolder).glob(f"[!.]*{suffix}"), MAX_FILES_PER_SUBFOLDER + 1))
        found |= {self._path / name for name in self._edits if Path(name).match(f"{subfolder}/*{suffix}")}
        paths = sorted(path for path in found if self.has(f"{subfolder}/{path.name}"))
        if len(paths) > MAX_FILES_PER_SUBFOLDER:
            message = f"This folder has more than {MAX_FILES_PER_SUBFOLDER} {suffix} files."
            raise self._report.give_up(Place(subfolder), message, "Move the unused ones elsewhere.")
        for path in paths:
            if not self._read(name := f"{subfolder}/{path.name}"):
                message = f"This file is left out: {self.unreadable[name]}."
                self._report.warn(Place(printable(name)), message, _READABLE)

    def text(self, name: str) -> str | None:
        """None, with an error, if the file cannot be read."""
        if not self._read(name):
            self._report.error(Place(name), f"Cannot read this file: {self.unreadable[name]}.", _READABLE)
            return None
        try:
            return self.files[name].decode("utf-8-sig")
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            fix = 'Save it with the encoding UTF-8 (in Excel, as "CSV UTF-8").'
            self._report.error(Place(name, line), "This file is not UTF-8 text.", fix)
            return None

    def data(self, name: str, limit: int) -> bytes | None:
        """None if the file cannot be read, and `unreadable` then says why."""
        return self.files[name] if self._read(name, limit) else None

    def digest(self) -> str:
        digest = hashlib.sha256()
        for name, data in sorted(self.files.items()):
            digest.update(f"{name}\0{len(data)}\0".encode() + data)
        return digest.hexdigest()

    def _read(self, name: str, limit: int = MAX_FILE_BYTES) -> bool:
        try:
            if name not in self.files:
                self.files[name] = self._contents(name, limit)
        except OSError as error:
            self.unreadable[name] = error.strerror or str(error)
        return name in self.files

    def _contents(self, name: str, limit: int) -> bytes:
        if name in self._edits:
            if (edited := self._edits[name]) is None:
                raise OSError("it has been removed")
            return edited
        path = self._path / name
        if not name.isprintable():
            raise OSError("its name is not plain text")
        path.stat()  # names the cause for a missing file or a loop of links
        if not path.resolve().is_relative_to(self._path.resolve()):
            raise OSError("it is a link to somewhere outside the profile's folder")
        if not path.is_file():
            raise OSError("it is not a plain file")
        with path.open("rb") as file:
            data = file.read(limit + 1)
        if len(data) > limit:
            raise OSError("it is too large")
        return data

"""The book on disk. It is one file, so every change to it is whole or absent.

A change is written beside it as `pending.json`, and takes its place by a rename once the core has agreed.
"""

import errno
import fcntl
import os
import time
from pathlib import Path

import msgspec

from hotfire.calibration.book import FORMAT, Book
from hotfire.calibration.entry import CalibrationError, Sensor
from hotfire.disk import stamp_of, sync_folder, write_whole
from hotfire.profile.model import Profile

_MAX_BYTES = 64 * 1024 * 1024


class _Version(msgspec.Struct):
    format: int


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.file = folder / "calibration.json"
        self.backup = folder / "backup.json"
        self._pending = folder / "pending.json"

    @classmethod
    def of(cls, data: Path, simulated: bool) -> "Store":
        return cls(data.resolve() / ("calibration-simulated" if simulated else "calibration"))

    def lock(self, wait_s: float) -> int:
        """Become its one writer, for as long as the descriptor that is returned stays open."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(self.folder, os.O_RDONLY)
        except OSError as error:
            raise CalibrationError(f"cannot use {self.folder}: {error.strerror}") from None
        give_up_s = time.monotonic() + wait_s
        while True:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                if time.monotonic() > give_up_s:
                    os.close(descriptor)
                    raise CalibrationError(f"another hotfire is using {self.folder}") from None
                time.sleep(0.02)
            else:
                return descriptor

    def stamp(self) -> tuple[int, ...]:
        return stamp_of(self.file)

    def read(self) -> Book:
        try:
            return _read(self.file)
        except FileNotFoundError:
            if self.backup.exists():
                advice = f"Copy {self.backup.name} in its place, or move that away too to start afresh"
                raise CalibrationError(f"{self.file} is missing. {advice}") from None
            return Book()
        except (OSError, ValueError, RecursionError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            remedy = f"copy {self.backup.name} in its place" if stamp_of(self.backup) else "move it away"
            advice = f"It is left as it is: repair it, or {remedy}"
            raise CalibrationError(f"{self.file} cannot be read ({cause}). {advice}") from None

    def back_up(self, book: Book) -> None:
        """Keep a copy of what has been read or committed."""
        if self.file.exists():
            write_json(self.backup, book)

    def calibrated(self, profile: Profile) -> set[str]:
        """The sensors that a server on this store can act on."""
        try:
            stored = self.read().calibrations(Sensor.all_of(profile))
        except CalibrationError:
            return set()
        return {name for name, each in stored.items() if each.curve.calibrated}

    def pending(self) -> Book | None:
        """One that is cut short was never put to the core."""
        try:
            return _read(self._pending)
        except (OSError, ValueError, RecursionError):
            return None

    def propose(self, book: Book) -> None:
        write_json(self._pending, book)

    def commit(self) -> None:
        self._pending.replace(self.file)
        sync_folder(self.folder)

    def withdraw(self) -> None:
        if self._pending.exists():
            self._pending.unlink()


def write_json(path: Path, content: object) -> None:
    text = msgspec.json.format(msgspec.json.encode(content), indent=1) + b"\n"
    _check_size(len(text))  # or it could not be read back
    write_whole(path, text)


def _check_size(size: int) -> None:
    if size > _MAX_BYTES:
        raise OSError(errno.EFBIG, f"the limit is {_MAX_BYTES >> 20} MiB")


def _read(path: Path) -> Book:
    _check_size(path.stat().st_size)
    text = path.read_text("utf-8-sig")
    version = msgspec.json.decode(text, type=_Version).format
    if version != FORMAT:
        raise ValueError(f"its format is {version}, and this hotfire reads {FORMAT}")
    return msgspec.json.decode(text, type=Book)

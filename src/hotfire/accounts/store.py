"""The accounts on disk. They are one file, replaced by a rename, so a reader needs no lock."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from hotfire.accounts.book import FORMAT, AccountError, Book
from hotfire.disk import stamp_of, write_whole

_MAX_BYTES = 2 * 1024 * 1024


class _Version(msgspec.Struct):
    format: int


class Store:
    def __init__(self, data: Path) -> None:
        self.folder = data.absolute() / "accounts"
        self.file = self.folder / "accounts.json"
        self._backup = self.folder / "backup.json"  # it also tells a lost file from one that never was

    def stamp(self) -> tuple[int, ...]:
        return stamp_of(self.file)

    def read(self) -> Book | None:
        """None where no account has ever been made."""
        had_file = os.path.lexists(self._backup)  # asked first, since a first writer makes it last
        try:
            return _read(self.file)
        except (OSError, ValueError, RecursionError) as error:
            if isinstance(error, FileNotFoundError) and not had_file:
                return None
            cause = error.strerror if isinstance(error, OSError) else error
            remedy = f"Copy {self._backup.name} in its place, or move its folder away to start afresh"
            raise AccountError(f"{self.file} cannot be read ({cause}). {remedy}") from None

    def book(self) -> Book:
        return self.read() or Book(FORMAT, [])

    @contextmanager
    def changing(self) -> Iterator[Book]:
        """The accounts, to be changed in place. Another writer waits its turn."""
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder = os.open(self.folder, os.O_RDONLY)
            try:
                fcntl.flock(folder, fcntl.LOCK_EX)
                book = self.book()
                yield book
                for path in (self.file, self._backup):
                    write_whole(path, msgspec.json.format(msgspec.json.encode(book)), private=True)
                    os.fsync(folder)
            finally:
                os.close(folder)
        except OSError as error:
            raise AccountError(f"cannot write to {self.folder}: {error.strerror}") from None


def _read(path: Path) -> Book:
    with path.open("rb") as file:
        content = file.read(_MAX_BYTES + 1)
    if len(content) > _MAX_BYTES:
        raise ValueError(f"it is over {_MAX_BYTES >> 20} MiB")
    text = content.decode("utf-8-sig")
    if (found := msgspec.json.decode(text, type=_Version).format) != FORMAT:
        raise ValueError(f"it has format {found}, and this hotfire reads format {FORMAT}")
    book = Book(FORMAT, [])
    for account in msgspec.json.decode(text, type=Book).accounts:
        try:
            account.name = book.check_new(account.name)
        except AccountError as error:
            raise ValueError(error) from None
        book.accounts.append(account)
    return book

"""Where runs are read from: a folder here, or an archive in S3, which is a data folder somewhere else.

Every process of a stand imports this, so what reaches an archive is imported only once one is named.
"""

import errno
import io
import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, BinaryIO, NamedTuple, Self, TypeAlias, TypeVar

if TYPE_CHECKING:
    from hotfire.runs.archived import Archive

AT_ONCE = 16  # requests to an archive
# A Path makes one slash of the two.
_URL = re.compile(r"s3:/|[a-z][a-z0-9+.-]*://", re.IGNORECASE)

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class ArchiveError(Exception):
    """An archive is out of reach. It is no OSError or RunError, so that nothing can take it for damage."""


class Stat(NamedTuple):
    st_size: int
    st_ino: int  # another once it or its run is updated, so that nothing keeps to the old entry
    st_mtime_ns: int
    st_ctime_ns: int = 0


@dataclass(frozen=True)
class ArchivePath:
    """What readers of runs use of Path. It has only the files that the archive's catalog lists."""

    url: str  # of the archive
    inner: PurePosixPath
    archive: "Archive" = field(compare=False, repr=False)

    def __str__(self) -> str:
        return "/".join((self.url, *self.inner.parts))

    def __reduce__(self) -> tuple[object, ...]:
        return _archived, (self.url, self.inner)

    def __lt__(self, other: "ArchivePath") -> bool:
        return (self.url, self.inner) < (other.url, other.inner)

    def __truediv__(self, name: str) -> "ArchivePath":
        return ArchivePath(self.url, self.inner / name, self.archive)

    @property
    def parent(self) -> "ArchivePath":
        return ArchivePath(self.url, self.inner.parent, self.archive)

    @property
    def name(self) -> str:
        return self.inner.name

    @property
    def stem(self) -> str:
        return self.inner.stem

    def resolve(self) -> Self:
        return self

    absolute = resolve

    def is_file(self) -> bool:
        return self.archive.file(self.inner) is not None

    def is_dir(self) -> bool:
        return self.archive.is_folder(self.inner)

    def exists(self) -> bool:
        return self.is_file() or self.is_dir()

    def iterdir(self) -> Iterator["ArchivePath"]:
        if not self.is_dir():
            raise self._missing()
        return (self / name for name in self.archive.names(self.inner))

    def glob(self, pattern: str) -> Iterator["ArchivePath"]:
        """Within this folder alone."""
        return (self / name for name in self.archive.names(self.inner) if fnmatchcase(name, pattern))

    def stat(self) -> Stat:
        if (file := self.archive.file(self.inner)) is None:
            raise self._missing()
        return Stat(file.size, hash((file.sha256, self.archive.edition(self.inner))), file.modified_ns)

    def read_bytes(self) -> bytes:
        return self.archive.read(self.inner, 0, self.stat().st_size)

    def read_text(self, encoding: str, errors: str = "strict") -> str:
        return self.read_bytes().decode(encoding, errors)

    def open(self, mode: str, buffering: int = 0) -> BinaryIO:
        """Only to read, and nothing is read ahead."""
        return Ranges(self.stat().st_size, lambda start, stop: self.archive.read(self.inner, start, stop))

    def _missing(self) -> OSError:
        return FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(self))


AnyPath: TypeAlias = Path | ArchivePath


class Ranges(io.RawIOBase, BinaryIO):
    """A file whose bytes a function gives, from a start up to a stop."""

    def __init__(self, size: int, between: Callable[[int, int], bytes]) -> None:
        self._size, self._between, self._at = size, between, 0

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._at = (0, self._at, self._size)[whence] + offset
        return self._at

    def read(self, size: int = -1) -> bytes:
        stop = self._size if size < 0 else min(self._at + size, self._size)
        content = self._between(self._at, stop) if stop > self._at else b""
        self._at += len(content)
        return content

    def readable(self) -> bool:
        return True

    seekable = readable


def is_url(text: object) -> bool:
    return bool(_URL.match(str(text)))


def data_folder(text: str | os.PathLike[str] | ArchivePath) -> AnyPath:
    """From a folder's path or an archive's URL, which `str` gives back. It makes no request."""
    if isinstance(text, ArchivePath):
        return text
    if not is_url(text):
        return Path(text).expanduser()
    if re.search("[@?]", str(text)):
        raise ArchiveError("an archive's URL has no @ or ?; credentials come from the usual AWS settings")
    scheme, _, rest = str(text).partition(":")
    names = [name for name in rest.split("/") if name]
    if scheme.lower() != "s3" or not names:
        raise ArchiveError(f"{text} is neither a folder nor an archive's URL, such as s3://bucket/prefix")
    return _archived("s3://" + "/".join(names), PurePosixPath())


def _archived(url: str, inner: PurePosixPath) -> ArchivePath:
    from hotfire.runs.archived import Archive

    return ArchivePath(url, inner, Archive(url))


def each(place: AnyPath, read: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[_Result]:
    """As `map`. Several at once in an archive, where the time goes in waiting for answers."""
    if isinstance(place, Path):
        return [read(item) for item in items]
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(AT_ONCE) as threads:
        return list(threads.map(read, items))

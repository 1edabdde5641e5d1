"""An archive's files, as its catalog gives them. An entry is read once, so no run changes underfoot."""

import errno
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, lru_cache
from hashlib import sha256
from pathlib import PurePosixPath
from zlib import crc32

from hotfire.runs import bucket
from hotfire.runs.archive_entry import (
    CATALOG,
    CHUNK_BYTES,
    MAX_ENTRY_BYTES,
    RECORDINGS,
    RUNS,
    Entry,
    File,
    decode_entry,
    entry_path,
    is_name,
    stored_at,
)
from hotfire.runs.copies import Copies
from hotfire.runs.location import ArchiveError, ArchivePath, each
from hotfire.runs.store import RunError

_MISMATCH = "it does not match its checksum"


class Archive:
    def __init__(self, url: str) -> None:
        self.url = url
        self._stamps: dict[str, str] = {}
        self._texts: dict[str, bytes | None] = {}
        self._entries: dict[str, Entry] = {}
        self._recordings: dict[str, File] | None = None

    @cached_property
    def _copies(self) -> Copies:
        return Copies(f"{bucket.endpoint()} {self.url}")

    def run_ids(self) -> list[str]:
        """As the archive is now. It reads no entry."""
        found = bucket.listing(f"{self.url}/{CATALOG}/")
        stamps = {name.removesuffix(".json"): etag for name, etag in found.items() if name.endswith(".json")}
        if not stamps:
            raise ArchiveError(f"there is no archive at {self.url}: no run has been pushed there")
        self._stamps = {run_id: stamp for run_id, stamp in stamps.items() if is_name(run_id)}
        self._texts, self._entries, self._recordings = {}, {}, None
        return list(self._stamps)

    def stamp(self, run_id: str) -> str:
        """It changes when the run does, and is empty if there is none. A listed run's takes no request."""
        if run_id not in self._stamps:
            found = bucket.listing(f"{self.url}/{entry_path(run_id)}") if is_name(run_id) else {}
            self._stamps[run_id] = found.get(f"{run_id}.json", "")
        return self._stamps[run_id]

    def read_ahead(self) -> None:
        """The entries of all that has been listed: from the cache, and the rest several at once."""
        for run_id, stamp in self._stamps.items():
            if run_id not in self._texts and (text := self._copies.get(run_id, stamp)):
                self._texts[run_id] = text
        each(self._path(), self._text, [run_id for run_id in self._stamps if run_id not in self._texts])

    def _text(self, run_id: str) -> bytes | None:
        if run_id not in self._texts:
            stamp, url = self.stamp(run_id), f"{self.url}/{entry_path(run_id)}"
            text = self._copies.get(run_id, stamp) if stamp else None
            if stamp and text is None:
                text = bucket.fetch(url, 0, MAX_ENTRY_BYTES + 1) or b""
                with suppress(RunError):  # one that is damaged may come whole next time
                    self._entries[run_id] = decode_entry(run_id, text)
                    self._copies.put(run_id, stamp, text)
            self._texts[run_id] = text
        return self._texts[run_id]

    def entry(self, run_id: str) -> Entry:
        """Raises RunError if it is missing or damaged."""
        if run_id not in self._entries:
            if (text := self._text(run_id)) is None:
                raise RunError(f"there is no run {run_id!r} in {self.url}")
            self._entries[run_id] = decode_entry(run_id, text)
        return self._entries[run_id]

    def has_run(self, run_id: str) -> bool:
        return self._text(run_id) is not None

    def footage_of(self, *run_ids: str) -> ArchivePath:
        """The video folder with only what was pushed with these runs, which needs no other run's entry."""
        narrowed = Archive(self.url)
        narrowed._recordings = {}
        for run_id in run_ids:
            with suppress(RunError):  # a version's original need not be here
                narrowed._recordings |= self.entry(run_id).recordings
        return narrowed._path() / RECORDINGS

    def _path(self) -> ArchivePath:
        return ArchivePath(self.url, PurePosixPath(), self)

    def _footage(self) -> dict[str, File]:
        if self._recordings is None:
            ids, found = self.run_ids(), dict[str, File]()
            self.read_ahead()
            for run_id in ids:
                with suppress(RunError):  # the list of runs reports it
                    found |= self.entry(run_id).recordings
            self._recordings = found
        return self._recordings

    def _beside(self, path: PurePosixPath) -> tuple[dict[str, File], str]:
        """The files of the run or of the video folder that a path is in, and its name among them."""
        match path.parts:
            case (top, run_id, *rest) if top == RUNS and self.has_run(run_id):
                return self.entry(run_id).files, "/".join(rest)
            case (top, *rest) if top == RECORDINGS:
                return self._footage(), "/".join(rest)
        return {}, ""

    def file(self, path: PurePosixPath) -> File | None:
        files, name = self._beside(path)
        return files.get(name)

    def edition(self, path: PurePosixPath) -> str:
        """It changes with any file of the run that a path is in."""
        return self.stamp(path.parts[1]) if path.parts[0] == RUNS else ""

    def is_folder(self, path: PurePosixPath) -> bool:
        return path.parts in ((), (RUNS,)) or bool(self.names(path))

    def names(self, folder: PurePosixPath) -> list[str]:
        if folder.parts == (RUNS,):
            return self.run_ids()
        files, name = self._beside(folder)
        start = f"{name}/" if name else ""
        return sorted({path[len(start) :].partition("/")[0] for path in files if path.startswith(start)})

    def read(self, path: PurePosixPath, start: int, stop: int) -> bytes:
        """Whole files and footage are checked here. Pieces and journals have checksums for their parts.

        OSError means that the file is damaged.
        """
        if (file := self.file(path)) is None:
            raise _lost(f"{self.url}/{path}")
        url = f"{self.url}/{stored_at(str(path), file)}"
        try:
            if (start, stop) == (0, file.size):
                return (_small if stop <= CHUNK_BYTES else _whole)(url, file)
            if path.parts[0] == RECORDINGS:
                first, skipped = divmod(start, CHUNK_BYTES)
                chunks = (_chunk(url, file, n) for n in range(first, (stop - 1) // CHUNK_BYTES + 1))
                return b"".join(chunks)[skipped : skipped + stop - start]
            return _part(url, start, stop)
        except OSError:
            # A run that is removed while it is being read is not damaged.
            if path.parts[0] == RUNS and Archive(self.url).file(path) != file:
                raise ArchiveError(f"{url} has been replaced or removed; try again") from None
            raise

    def head(self, path: PurePosixPath, read_checked: Callable[[], bytes]) -> bytes:
        """What a function reads of a file. It is kept, since each of the viewer's processes needs it."""
        if (file := self.file(path)) is None:
            raise _lost(f"{self.url}/{path}")
        name = f".{file.sha256}"  # which is no run's
        if (head := self._copies.get(name, "")) is None:
            self._copies.put(name, "", head := read_checked())
        return head


def _lost(url: str) -> OSError:
    return OSError(errno.EIO, "it is missing from the archive, or cut short", url)


def _part(url: str, start: int, stop: int) -> bytes:
    content = bucket.fetch(url, start, stop) if stop > start else b""
    if content is None or len(content) != stop - start:
        raise _lost(url)
    return content


def _whole(url: str, file: File) -> bytes:
    content = _part(url, 0, file.size)
    if sha256(content).hexdigest() != file.sha256:
        raise OSError(errno.EIO, _MISMATCH, url)
    return content


_small = lru_cache(maxsize=64)(_whole)


@lru_cache(maxsize=32)
def _chunk(url: str, file: File, number: int) -> bytes:
    start = number * CHUNK_BYTES
    content = _part(url, start, min(start + CHUNK_BYTES, file.size))
    if crc32(content).to_bytes(4, "little") != file.crcs[4 * number : 4 * number + 4]:
        raise OSError(errno.EIO, _MISMATCH, url)
    return content

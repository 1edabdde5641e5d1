"""An archive's files, as its catalog gives them. An entry is read once, so no run changes underfoot."""

import errno
from functools import cached_property, lru_cache
from hashlib import sha256
from pathlib import PurePosixPath

from hotfire.runs import bucket
from hotfire.runs.archive_entry import (
    CATALOG,
    MAX_ENTRY_BYTES,
    RECORDINGS,
    RUNS,
    Entry,
    File,
    decode_entry,
    entry_path,
    is_name,
)
from hotfire.runs.catalog import RunSummary
from hotfire.runs.location import ArchiveError, ArchivePath, each
from hotfire.runs.store import RunError

_SMALL_BYTES = 256 * 1024


class Archive:
    def __init__(self, url: str) -> None:
        self.url = url
        self._texts: dict[str, bytes] = {}
        self._entries: dict[str, Entry] = {}

    def stamps(self) -> dict[str, str]:
        """By each run's id, a text that changes whenever the run does. It asks the archive every time."""
        found = bucket.listing(f"{self.url}/{CATALOG}")
        ids = {
            name.removesuffix(".json"): etag for name, (_, etag) in found.items() if name.endswith(".json")
        }
        if not ids:
            raise ArchiveError(f"there is no archive at {self.url}: no run has been pushed there")
        return {run_id: stamp for run_id, stamp in ids.items() if is_name(run_id)}

    def run_ids(self) -> list[str]:
        """With their entries, so that nothing more is asked until a file is read."""
        ids = list(self.stamps())
        texts = each(ArchivePath(self.url, PurePosixPath(), self), self._fetch_entry, ids)
        self._texts, self._entries = {i: text for i, text in zip(ids, texts, strict=True) if text}, {}
        return list(self._texts)

    def _fetch_entry(self, run_id: str) -> bytes | None:
        return bucket.fetch(f"{self.url}/{entry_path(run_id)}", 0, MAX_ENTRY_BYTES + 1)

    def entry(self, run_id: str) -> Entry | None:
        """Raises RunError if it is damaged."""
        if run_id not in self._entries:
            text = self._texts.get(run_id) or (self._fetch_entry(run_id) if is_name(run_id) else None)
            if text is None:
                return None
            self._entries[run_id] = decode_entry(run_id, text)
        return self._entries[run_id]

    def summary(self, run_id: str) -> RunSummary:
        if (entry := self.entry(run_id)) is None:
            raise RunError(f"there is no run {run_id!r} in {self.url}")
        return entry.summary

    @cached_property
    def _recordings(self) -> dict[str, File]:
        found: dict[str, File] = {}
        for run_id in self.run_ids():
            try:
                found |= entry.recordings if (entry := self.entry(run_id)) else {}
            except RunError:  # the list of runs reports it
                continue
        return found

    def _beside(self, path: PurePosixPath) -> tuple[dict[str, File], str]:
        """The files of the run or of the video folder that a path is in, and its name among them."""
        match path.parts:
            case (top, run_id, *rest) if top == RUNS and (entry := self.entry(run_id)):
                return entry.files, "/".join(rest)
            case (top, *rest) if top == RECORDINGS:
                return self._recordings, "/".join(rest)
        return {}, ""

    def file(self, path: PurePosixPath) -> File | None:
        files, name = self._beside(path)
        return files.get(name)

    def is_folder(self, path: PurePosixPath) -> bool:
        return path.parts in ((), (RUNS,)) or bool(self.names(path))

    def names(self, folder: PurePosixPath) -> list[str]:
        if folder.parts == (RUNS,):
            return self.run_ids()
        files, name = self._beside(folder)
        start = f"{name}/" if name else ""
        return sorted({path[len(start) :].partition("/")[0] for path in files if path.startswith(start)})

    def read(self, path: PurePosixPath, start: int, stop: int) -> bytes:
        """A whole file is checked here. The parts of pieces and journals have checksums of their own.

        OSError means that the file is damaged.
        """
        file, url = self.file(path), f"{self.url}/{path}"
        try:
            if file and (start, stop) == (0, file.size):
                return (_small if stop <= _SMALL_BYTES else _whole)(url, file)
            return _part(url, start, stop)
        except FileNotFoundError:
            if path.parts[0] == RUNS and self._fetch_entry(path.parts[1]) is None:
                raise ArchiveError(f"run {path.parts[1]} is no longer in {self.url}") from None
            raise


def _part(url: str, start: int, stop: int) -> bytes:
    content = bucket.fetch(url, start, stop) if stop > start else b""
    if content is None or len(content) != stop - start:
        raise FileNotFoundError(errno.ENOENT, "it is missing from the archive, or cut short", url)
    return content


def _whole(url: str, file: File) -> bytes:
    content = _part(url, 0, file.size)
    if sha256(content).hexdigest() != file.sha256:
        raise OSError(errno.EIO, "it does not match its checksum", url)
    return content


_small = lru_cache(maxsize=64)(_whole)

"""Copies, in the user's cache, of what every look at an archive begins with: entries and indexes' heads.

A copy counts only while its stamp is the archive's. One that cannot be written or read is no loss.
"""

import time
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from zlib import crc32

from platformdirs import user_cache_path

from hotfire.disk import write_whole

KEPT_S = 30 * 24 * 3600


class Copies:
    def __init__(self, archive: str) -> None:
        self._folder = (
            user_cache_path("hotfire") / "archives-1" / sha256(archive.encode(errors="replace")).hexdigest()
        )

    def get(self, name: str, stamp: str) -> bytes | None:
        try:
            head, _, text = (self._folder / name).read_bytes().partition(b"\n")
        except OSError:
            return None
        return text if head == _head(stamp, text) else None

    def put(self, name: str, stamp: str, text: bytes) -> None:
        _prune(self._folder.parent)
        with suppress(OSError):
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            write_whole(self._folder / name, _head(stamp, text) + b"\n" + text, synced=False)


@cache
def _prune(archives: Path) -> None:
    """Once in a process, before it adds any."""
    with suppress(OSError):  # another process is at it
        for copy in archives.glob("*/*"):
            if time.time() - copy.stat().st_mtime > KEPT_S:
                copy.unlink()


def _head(stamp: str, text: bytes) -> bytes:
    return f"{stamp} {crc32(text)}".encode()

"""Copies, in the user's cache, of what every look at an archive begins with: entries and indexes' heads.

A copy counts only while its stamp is the archive's. One that cannot be written or read is no loss.
"""

import secrets
from contextlib import suppress
from hashlib import sha256
from zlib import crc32

from platformdirs import user_cache_path


class Copies:
    def __init__(self, url: str) -> None:
        self._folder = (
            user_cache_path("hotfire") / "archives-1" / sha256(url.encode(errors="replace")).hexdigest()
        )

    def get(self, name: str, stamp: str) -> bytes | None:
        try:
            head, _, text = (self._folder / name).read_bytes().partition(b"\n")
        except OSError:
            return None
        return text if head == _head(stamp, text) else None

    def put(self, name: str, stamp: str, text: bytes) -> None:
        draft = self._folder / f".new-{secrets.token_hex(8)}"
        with suppress(OSError):
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            try:
                draft.write_bytes(_head(stamp, text) + b"\n" + text)
                draft.replace(self._folder / name)
            finally:
                draft.unlink(missing_ok=True)


def _head(stamp: str, text: bytes) -> bytes:
    return f"{stamp} {crc32(text)}".encode()

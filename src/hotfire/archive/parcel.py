"""A file on its way, and what can go wrong with one."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from hotfire.runs.archive_entry import File
from hotfire.runs.store import RunError

PART_BYTES = 5 * 2**20  # the least that S3 takes, and so the most that moves after a burn is seen
ATTEMPTS = 3
ABANDONED_S = 7 * 24 * 3600  # after which an unfinished copy is removed


class Parcel(NamedTuple):
    file: File
    read: Callable[[int], Iterator[bytes]]  # from an offset
    replaces: bool = False  # else another file of its name is left as it is


class DifferentError(RunError):
    def __init__(self, path: str) -> None:
        super().__init__(f"a different {path} is there already, and is left as it is")


class OvertakenError(RunError):
    def __init__(self, path: str) -> None:
        super().__init__(f"another push changed {path} meanwhile; push again")


class GarbledError(RunError):
    def __init__(self, path: str) -> None:
        super().__init__(f"{path} does not match its checksum: it is damaged, or was on its way")


def matches(parts: Iterable[bytes], file: File) -> bool:
    digest, size = hashlib.sha256(), 0
    try:
        for part in parts:
            digest.update(part)
            if (size := size + len(part)) > file.size:
                return False
    except FileNotFoundError:
        return False
    return digest.hexdigest() == file.sha256

"""Noticing that a store's file has been changed."""

from pathlib import Path


def stamp_of(file: Path) -> tuple[int, ...]:
    """It differs once the file has changed."""
    try:
        found = file.stat()
    except OSError:
        return ()
    return found.st_ino, found.st_ctime_ns, found.st_size

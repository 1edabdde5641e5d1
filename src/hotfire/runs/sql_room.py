"""What a query may take of the disk and the memory, which a stand that is recording may share with it."""

import shutil
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from hotfire.runs.store import RunError

_KEPT_BYTES = 2_000_000_000
_TURN_S = 0.05


def free_bytes(folder: Path) -> int:
    return shutil.disk_usage(folder).free


def limits(scratch: Path) -> dict[str, str]:
    """As DuckDB's settings. Left alone it takes nine tenths of the disk, and most of all the memory."""
    return {
        "max_temp_directory_size": f"{free_bytes(scratch) // 4}B",
        "memory_limit": f"{psutil.virtual_memory().available // 2}B",
    }


class Room:
    """For what DuckDB does not count: the samples fetched for it, the files written, and other queries."""

    def __init__(self, folders: Iterable[Path]) -> None:
        self._floors = {folder: min(_KEPT_BYTES, free_bytes(folder) * 3 // 4) for folder in folders}
        self._full: Path | None = None

    def check(self) -> None:
        for folder, floor in self._floors.items():
            with suppress(OSError):  # a folder that has gone takes nothing more
                if free_bytes(folder) < floor:
                    self._full = folder
        if self._full:
            raise RunError(f"the query was stopped, since the disk that holds {self._full} is nearly full")

    @contextmanager
    def watched(self, interrupt: Callable[[], None]) -> Iterator[None]:
        ended = threading.Event()

        def watch() -> None:
            while not ended.wait(_TURN_S):
                try:
                    self.check()
                except RunError:
                    interrupt()  # again and again, since each new statement forgets it

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield
        except Exception:
            self.check()  # the cause, in place of "interrupted"
            raise
        finally:
            ended.set()
            watcher.join()

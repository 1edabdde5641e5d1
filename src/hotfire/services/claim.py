"""One server for a data folder at a time."""

import contextlib
import fcntl
import os
import time
from collections.abc import Callable
from pathlib import Path

from hotfire.services.runtime import Runtime, StartError, checkpoint_name

_ORPHAN_WAIT_S = 60
_CHECKPOINTS = [checkpoint_name(True), checkpoint_name(False)]


def claim(data: Path, runtime: Runtime, say: Callable[[str], None]) -> int:
    """Take the data folder, and tidy the runtime folder. Returns a lock for every process to inherit."""
    try:
        data.mkdir(parents=True, exist_ok=True)
        own_lock = os.open(data, os.O_RDONLY)  # held until this process ends
    except OSError as error:
        raise StartError(f"cannot use {data} as the data folder: {error.strerror}") from None
    if not _try_lock(own_lock):
        raise StartError(f"a server is already running with the data folder {data}")
    runtime.folder.mkdir(mode=0o700, exist_ok=True)
    shared_lock = os.open(runtime.folder, os.O_RDONLY | os.O_NOFOLLOW)
    if os.fstat(shared_lock).st_uid != os.getuid():
        raise StartError(f"{runtime.folder} belongs to another user")
    if not _try_lock(shared_lock):
        say("Waiting for the last server to finish stopping the stand.")
        give_up_s = time.monotonic() + _ORPHAN_WAIT_S
        while not _try_lock(shared_lock):
            if time.monotonic() > give_up_s:
                raise StartError(f"processes of the last server with the data folder {data} still run")
            time.sleep(0.05)
    _tidy(runtime, keep=_CHECKPOINTS)
    return shared_lock


def release(runtime: Runtime, simulated: bool) -> None:
    """After an orderly stop, the next server has nothing to take over."""
    with contextlib.suppress(OSError):
        _tidy(runtime, keep=[checkpoint_name(not simulated)])
        runtime.folder.rmdir()


def clear_slots(runtime: Runtime) -> None:
    """For a new run of the same server."""
    _tidy(runtime, keep=_CHECKPOINTS, pattern="*.slot")


def _tidy(runtime: Runtime, keep: list[str], pattern: str = "*") -> None:
    for path in runtime.folder.glob(pattern):
        if path.stem not in keep:
            path.unlink(missing_ok=True)


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True

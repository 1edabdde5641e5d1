"""Finding the running servers."""

import contextlib
import os
import socket

from hotfire.services.runtime import Runtime


def is_running(runtime: Runtime) -> bool:
    """A killed server leaves its socket's file behind, but nothing answers there."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as probe:
        return probe.connect_ex(str(runtime.aborts_socket)) == 0


def running_beside(runtime: Runtime) -> list[Runtime]:
    """Every running server of this user, whatever its data folder."""
    return _running(runtime, f"hotfire-{os.getuid()}-*")


def running_as_anyone(runtime: Runtime, same_data: bool) -> list[Runtime]:
    """For root, who can look into every account's folder."""
    key = runtime.folder.name.rpartition("-")[2] if same_data else "*"
    return _running(runtime, f"hotfire-[0-9]*-{key}")


def _running(runtime: Runtime, pattern: str) -> list[Runtime]:
    return list(filter(is_running, map(Runtime, sorted(runtime.folder.parent.glob(pattern)))))


def other_accounts_beside(runtime: Runtime) -> list[str]:
    """Those that have a server's folder. Only they and root can tell whether it still runs."""
    owners = set()
    for folder in runtime.folder.parent.glob("hotfire-[0-9]*-*"):
        with contextlib.suppress(OSError, KeyError):
            has_ended = os.access(folder, os.X_OK) and not is_running(Runtime(folder))
            if not (has_ended or folder.name.startswith(f"hotfire-{os.getuid()}-")):
                owners.add(folder.owner())
    return sorted(owners)

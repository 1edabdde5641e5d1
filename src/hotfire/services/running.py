"""Finding this user's running servers."""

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
    folders = sorted(runtime.folder.parent.glob(f"hotfire-{os.getuid()}-*"))
    return [found for found in map(Runtime, folders) if is_running(found)]


def other_accounts_beside(runtime: Runtime) -> list[str]:
    """Those that have a server's folder. Only they can tell whether it still runs."""
    owners = set()
    for folder in runtime.folder.parent.glob("hotfire-[0-9]*-*"):
        with contextlib.suppress(OSError, KeyError):
            if not folder.name.startswith(f"hotfire-{os.getuid()}-"):
                owners.add(folder.owner())
    return sorted(owners)

"""Finding this user's running servers."""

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

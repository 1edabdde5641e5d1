"""Deadlines for the commands of a protocol that has none."""

import select
import socket

from hotfire.journal.records import MS
from hotfire.services.clock import now_ns

_READ_BYTES = 4096
_POLL_S = 0.1
_STALL_NS = 250 * MS


class Arrivals:
    """Waits on a socket, and tells how long its bytes may have lain there.

    The protocol carries no times. If this process was stalled, a line counts from when the socket was last
    seen empty, so that it expires rather than running long after it was sent.
    """

    def __init__(self, sock: socket.socket, empty_ns: int) -> None:
        self._socket = sock
        self._empty_ns = empty_ns

    def wait(self) -> int | None:
        before_ns = now_ns()
        if not select.select([self._socket], [], [], 0)[0]:
            self._empty_ns = before_ns
            if not select.select([self._socket], [], [], _POLL_S)[0]:
                return None
        after_ns = now_ns()
        return after_ns if after_ns - self._empty_ns < _STALL_NS else self._empty_ns

    def take(self) -> bytes:
        before_ns = now_ns()
        data = self._socket.recv(_READ_BYTES)
        if len(data) < _READ_BYTES:
            self._empty_ns = before_ns
        return data

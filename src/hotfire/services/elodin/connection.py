"""One client's socket. Nothing here ever waits."""

import socket

from hotfire.journal.records import SECOND
from hotfire.services.clock import now_ns
from hotfire.services.elodin.exchange import Client

MAX_UNSENT_BYTES = 8 * 1024 * 1024
STALL_NS = 10 * SECOND
_READ_BYTES = 64 * 1024
_CAUGHT_UP_BYTES = 8 * 1024  # a larger read may be one window of a backlog that lies at the sender
_KERNEL_BYTES = 256 * 1024  # left to itself, the system would hide megabytes of a stall


class Connection:
    def __init__(self, sock: socket.socket, client: Client, empty_ns: int) -> None:
        self.socket, self.client = sock, client
        # When it was last seen empty. A command counts from then, so one that has lain there expires.
        self.empty_ns = empty_ns
        self._sent_ns = now_ns()
        sock.setblocking(False)
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _KERNEL_BYTES)

    def receive(self) -> bool:
        """False once the client has sent its last."""
        before_ns = now_ns()
        try:
            data = self.socket.recv(_READ_BYTES)
        except BlockingIOError:
            return True
        except OSError:
            return False
        self.client.framer.feed(data)
        self.client.issued_ns = self.empty_ns
        if len(data) < _CAUGHT_UP_BYTES:
            self.empty_ns = before_ns
        return bool(data)

    def send(self) -> None:
        out = self.client.out
        try:
            del out[: self.socket.send(out) if out else 0]
        except BlockingIOError:
            return
        except OSError:
            out.clear()  # it has gone, but what it sent before that is still to be read
        self._sent_ns = now_ns()

    def stall(self, is_subscriber: bool) -> str | None:
        """Why it must be dropped, if so."""
        if len(self.client.out) > MAX_UNSENT_BYTES:
            return f"it has left over {MAX_UNSENT_BYTES >> 20} MiB unread"
        if is_subscriber and now_ns() - self._sent_ns > STALL_NS:
            return f"it has read nothing for {STALL_NS // SECOND} s"
        return None

"""Taking in the clients of a text port, each on a thread of its own."""

import contextlib
import socket
import threading
from collections.abc import Callable
from typing import NamedTuple

from hotfire.services.arrivals import Arrivals
from hotfire.services.clock import now_ns
from hotfire.services.text_protocol import ForeignProtocolError, LineSplitter, LongLineError

TOO_MANY = "ERR:too many connections"


class Caller(NamedTuple):
    client: socket.socket
    address: str
    arrivals: Arrivals

    def say(self, line: str) -> None:
        self.client.sendall(f"{line}\n".encode())

    def first_lines(self, wait_ns: int) -> tuple[list[str], int]:
        """Those that come together, if any do, with the time from which their deadline counts."""
        splitter, until_ns = LineSplitter(), now_ns() + wait_ns
        while now_ns() < until_ns:
            if (issued_ns := self.arrivals.wait()) is None:
                continue
            if not (data := self.arrivals.take()):
                break
            if lines := splitter.feed(data):
                return lines, issued_ns
        return [], until_ns

    def turn_away(self) -> None:
        with contextlib.suppress(OSError), self.client:
            self.say(TOO_MANY)


class Door:
    def __init__(self, listener: socket.socket, empty_ns: int, patience_s: float) -> None:
        """`patience_s` is for a client that does not take its answer."""
        listener.setblocking(False)
        self._listener, self._arrivals, self._patience_s = listener, Arrivals(listener, empty_ns), patience_s

    def next_caller(self) -> Caller | None:
        """It waits only for a moment."""
        if (since_ns := self._arrivals.wait()) is not None:
            with contextlib.suppress(BlockingIOError, ConnectionError):
                client, (address, _) = self._listener.accept()
                client.settimeout(self._patience_s)
                return Caller(client, address, Arrivals(client, since_ns))
        return None


class Places:
    def __init__(self, count: int, serve: Callable[[Caller], None]) -> None:
        self._free, self._serve = threading.Semaphore(count), serve

    def seat(self, caller: Caller) -> bool:
        """False if all are taken."""
        if has_place := self._free.acquire(blocking=False):
            threading.Thread(target=self._attend, args=[caller], daemon=True).start()
        return has_place

    def _attend(self, caller: Caller) -> None:
        try:
            with contextlib.suppress(OSError, ForeignProtocolError), caller.client:
                try:
                    self._serve(caller)
                except LongLineError as error:
                    caller.client.sendall(error.REPLY)
        finally:
            self._free.release()

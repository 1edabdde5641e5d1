"""One T7 on real sockets: a thread that keeps it streaming into the core's queue."""

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from queue import SimpleQueue
from typing import NamedTuple

from hotfire.journal.records import SECOND
from hotfire.labjack.registers import LabJackError, Registers
from hotfire.labjack.session import Session, silence_ns, stop_stream
from hotfire.profile.model import Board, TimeSync
from hotfire.services.batch_link import send_batch
from hotfire.services.board_link import keep_to
from hotfire.services.clock import now_ns
from hotfire.services.runtime import Interface
from hotfire.wire.codec import MalformedError
from hotfire.wire.labjack import Splitter

_ANSWER_S = 2
_LOOK_S = 0.1
_FIRST_RETRY_S, _LAST_RETRY_S = 1, 10
_READ_BYTES = 65536
_RECEIVE_BUFFER_BYTES = 1024 * 1024  # its own buffer lasts 160 ms at its top rate, and a core's restart 2 s


class Route(NamedTuple):
    interface: Interface
    ip: str
    modbus_port: int
    stream_port: int


class Streamer(threading.Thread):
    """Its owner keeps `route` up to date, and reads `problem` and `news`."""

    def __init__(self, board: Board, sync: TimeSync, batches_fd: int) -> None:
        super().__init__(daemon=True)
        self.board, self._sync, self._batches_fd = board, sync, batches_fd
        self.route: Route | None = None  # None while nothing may be sent
        self.problem: str | None = None  # why it is not streaming
        self.news: SimpleQueue[str] = SimpleQueue()
        self.ending = threading.Event()
        self._retry_s = _FIRST_RETRY_S

    def run(self) -> None:
        while not self.ending.is_set():
            if (route := self.route) is None:
                self.ending.wait(_LOOK_S)
                continue
            try:
                self._stream(route)
            except LabJackError as error:
                self._retry(str(error))
            except MalformedError as error:
                self._retry(f"it sent {error}")

    def _retry(self, problem: str) -> None:
        self.problem = problem
        self.ending.wait(self._retry_s)
        self._retry_s = min(2 * self._retry_s, _LAST_RETRY_S)

    def _stream(self, route: Route) -> None:
        with ExitStack() as stack:
            registers = Registers(_exchange(stack.enter_context(_connect(route, route.modbus_port))))
            session = Session(self.board, self._sync, registers)
            frames = stack.enter_context(_connect(route, route.stream_port))
            stack.callback(_try_to_stop, registers)
            rate_hz = session.start()
            self.news.put(f"serial number {session.serial} streams at {rate_hz:g} Hz")
            self._relay(route, frames, session)

    def _relay(self, route: Route, frames: socket.socket, session: Session) -> None:
        frames.settimeout(_LOOK_S)
        began_ns = heard_ns = now_ns()
        while self.route == route and not self.ending.is_set():
            data = b""
            with _naming("its stream"), suppress(TimeoutError):
                data = _receive(frames)
            arrival_ns = now_ns()
            if arrival_ns - heard_ns > silence_ns(self.board):
                # Also where bytes wait: nothing says any longer how old they are.
                cause = "the server fell behind" if data else "nothing came"
                raise LabJackError(f"{cause} for {silence_ns(self.board) / SECOND:.1f} s")
            for batch in session.take(data, arrival_ns):
                heard_ns, self.problem = arrival_ns, None
                self._hand_over(batch, arrival_ns + silence_ns(self.board))
            if heard_ns - began_ns > _LAST_RETRY_S * SECOND:
                self._retry_s = _FIRST_RETRY_S

    def _hand_over(self, batch: bytes, until_ns: int) -> None:
        while not (send_batch(self._batches_fd, self.board.id, batch, _LOOK_S) or self.ending.is_set()):
            if now_ns() > until_ns:
                raise LabJackError("the core takes no samples")


@contextmanager
def _naming(what: str) -> Iterator[None]:
    try:
        yield
    except TimeoutError:
        raise LabJackError(f"{what} does not answer") from None
    except (ConnectionError, EOFError) as error:
        verb = "refuses the connection" if isinstance(error, ConnectionRefusedError) else "was closed"
        raise LabJackError(f"{what} {verb}; another program may be using the unit") from None
    except OSError as error:
        raise LabJackError(f"{what} cannot be reached: {error.strerror}") from None


@contextmanager
def _connect(route: Route, port: int) -> Iterator[socket.socket]:
    with socket.socket(socket.AF_INET, socket.SOCK_STREAM) as sock:
        with _naming(f"{route.ip}:{port}"):
            sock.settimeout(_ANSWER_S)
            sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _RECEIVE_BUFFER_BYTES)
            keep_to(sock, route.interface)
            sock.connect((route.ip, port))
        yield sock


def _receive(sock: socket.socket) -> bytes:
    if data := sock.recv(_READ_BYTES):
        return data
    raise EOFError


def _exchange(sock: socket.socket) -> Callable[[bytes], bytes]:
    splitter = Splitter()

    def exchange(request: bytes) -> bytes:
        with _naming("its Modbus port"):
            sock.sendall(request)
            while not (replies := splitter.feed(_receive(sock))):
                pass
        return replies[0]

    return exchange


def _try_to_stop(registers: Registers) -> None:
    """If this fails, the next start stops the stream."""
    with suppress(LabJackError, MalformedError):
        stop_stream(registers)

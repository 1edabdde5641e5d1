"""One image to one board, over TCP."""

import os
import select
import socket
import struct
from collections.abc import Iterator

from hotfire.journal.records import SECOND
from hotfire.services.board_link import Endpoint
from hotfire.services.clock import now_ns
from hotfire.wire.firmware import ACCEPTED, UPLOAD_SIZE

_CONNECT_S = 5
_STALL_S = 30  # a board gives up after 10
_POLL_S = 0.05
_WRITE_BYTES = 4096
_RESET_ON_CLOSE = struct.pack("ii", 1, 0)


class UploadError(Exception):
    pass


def upload(sock: socket.socket, board: Endpoint, image: bytes) -> Iterator[int]:
    """Yields the percentage sent, at least every 50 ms, and ends once the board has said OK.

    To give up, close the socket. What is still queued is then thrown away, and the board hears so at once.
    """
    sock.setblocking(False)
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _RESET_ON_CLOSE)
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4 * _WRITE_BYTES)  # so that sent means nearly there
    try:
        yield from _connect(sock, board)
    except OSError as error:
        raise UploadError(f"cannot connect to {board[0]}:{board[1]}: {error.strerror}") from None
    try:
        yield from _send(sock, UPLOAD_SIZE.pack(len(image)) + image)
        yield from _hear(sock)
    except OSError as error:
        raise UploadError(f"the connection ended before it said OK: {error.strerror}") from None


def _wait(sock: socket.socket, event: int, limit_s: int, percent: int, overdue: str) -> Iterator[int]:
    poll, until_ns = select.poll(), now_ns() + limit_s * SECOND
    poll.register(sock, event)
    yield percent
    while not poll.poll(_POLL_S * 1000):
        if now_ns() > until_ns:
            raise UploadError(f"{overdue} for {limit_s} s")
        yield percent


def _connect(sock: socket.socket, board: Endpoint) -> Iterator[int]:
    try:
        sock.connect(board)
    except BlockingIOError:
        yield from _wait(sock, select.POLLOUT, _CONNECT_S, 0, f"{board[0]}:{board[1]} has not answered")
        if code := sock.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR):
            raise OSError(code, os.strerror(code)) from None


def _send(sock: socket.socket, data: bytes) -> Iterator[int]:
    sent = 0
    while sent < len(data):
        yield from _wait(sock, select.POLLOUT, _STALL_S, 100 * sent // len(data), "it has taken nothing")
        sent += sock.send(data[sent : sent + _WRITE_BYTES])


def _hear(sock: socket.socket) -> Iterator[int]:
    heard = b""
    while heard != ACCEPTED:
        yield from _wait(sock, select.POLLIN, _STALL_S, 100, "it has not said OK")
        if not (more := sock.recv(len(ACCEPTED) - len(heard))):
            raise UploadError("it closed the connection without saying OK")
        heard += more
        if not ACCEPTED.startswith(heard):
            raise UploadError("it answered something other than OK")

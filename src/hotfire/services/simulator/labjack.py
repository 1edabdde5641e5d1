"""A simulated T7's two TCP ports."""

import select
import socket
from contextlib import suppress
from typing import Self

from hotfire.services.runtime import Runtime
from hotfire.sim.stand import SimStand
from hotfire.wire.codec import MalformedError
from hotfire.wire.labjack import Splitter

_SLOT = "labjack-ports"
_MAX_MODBUS_CLIENTS = 2
_READ_BYTES = 4096


class Ports:
    """Raises OSError if it cannot listen."""

    def __init__(self, sim: SimStand, board: int, ip: str, modbus_port: int, stream_port: int) -> None:
        self._sim, self._board = sim, board
        self._modbus = socket.create_server((ip, modbus_port))
        self._stream = socket.create_server((ip, stream_port))
        self._clients: dict[socket.socket, Splitter] = {}
        self._reader: socket.socket | None = None
        self._unsent = b""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for sock in self.sockets:
            sock.close()

    @property
    def numbers(self) -> tuple[int, int]:
        return self._modbus.getsockname()[1], self._stream.getsockname()[1]

    @property
    def sockets(self) -> list[socket.socket]:
        """The listening ones last, so that a client that has left makes room for one that comes."""
        return [*self._clients, *filter(None, [self._reader]), self._modbus, self._stream]

    def serve(self) -> None:
        for sock in select.select(self.sockets, [], [], 0)[0]:
            if sock in (self._modbus, self._stream):
                with suppress(OSError):
                    self._accept(sock)
                continue
            try:
                self._answer(sock)
            except (OSError, EOFError, MalformedError):
                self._drop(sock)
        self.send(b"")

    def send(self, frames: bytes) -> None:
        if self._reader and (frames or self._unsent):
            self._unsent += frames
            with suppress(OSError):  # a reader that has left is noticed by `serve`
                self._unsent = self._unsent[self._reader.send(self._unsent) :]
        self._sim.labjacks[self._board].is_held = bool(self._unsent)

    def _accept(self, listener: socket.socket) -> None:
        client, _ = listener.accept()
        client.setblocking(False)
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if listener is self._stream and self._reader is None:
            self._reader = client
        elif listener is self._modbus and len(self._clients) < _MAX_MODBUS_CLIENTS:
            self._clients[client] = Splitter()
        else:
            client.close()

    def _answer(self, client: socket.socket) -> None:
        if not (data := client.recv(_READ_BYTES)):
            raise EOFError
        for request in self._clients[client].feed(data) if client in self._clients else ():
            client.sendall(self._sim.ask_labjack(self._board, request) or b"")

    def _drop(self, client: socket.socket) -> None:
        client.close()
        if self._clients.pop(client, None) is None:
            self._reader, self._unsent = None, b""


def publish_ports(runtime: Runtime, ports: dict[int, Ports]) -> None:
    runtime.slot(_SLOT).put({board: each.numbers for board, each in ports.items()})


def published_ports(runtime: Runtime) -> dict[int, tuple[int, int]]:
    """Under `--sim`, by board, once the simulator has started."""
    return runtime.slot(_SLOT).get(dict[int, tuple[int, int]]) or {}

"""The simulated boards' side of a firmware update, each on a loopback port of its own."""

import socket
from contextlib import suppress

from hotfire.journal.records import MS, SECOND
from hotfire.services.board_link import LOOPBACK
from hotfire.sim.board import SimBoard
from hotfire.sim.faults import ALL_BOARDS, Fault
from hotfire.sim.stand import SimStand
from hotfire.wire.firmware import ACCEPTED, MAX_IMAGE_BYTES, UPLOAD_SIZE, ImageError, check_image

_READ_BYTES = 8192  # in each turn, which makes about 400 kB/s
_STALL_NS = 10 * SECOND
_REBOOT_NS = 500 * MS


class SimUpdater:
    """Single-loop firmware: it takes an image in any state, and does nothing else meanwhile."""

    def __init__(self, sim: SimStand, board: SimBoard) -> None:
        self._sim, self._board = sim, board
        self._listener = socket.create_server((LOOPBACK, 0))
        self._listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _READ_BYTES)
        self._listener.setblocking(False)
        self.port: int = self._listener.getsockname()[1]
        self._client: socket.socket | None = None
        self._received = bytearray()
        self._heard_ns = 0
        self._reboot_ns: int | None = None

    def turn(self) -> None:
        if self._reboot_ns is not None:
            if self._sim.now_ns >= self._reboot_ns:
                self._reboot_ns = None
                self._sim.inject(Fault("reboot", self._board.board.key))
        elif self._client is None:
            self._accept()
        elif not self._board.is_updating or self._sim.now_ns - self._heard_ns >= _STALL_NS:
            self._close(self._client)
        elif self._is_connected:
            self._read(self._client)

    @property
    def _is_connected(self) -> bool:
        cables = (ALL_BOARDS, self._board.board.key)
        return not any(fault.kind == "lost_link" and fault.target in cables for fault in self._sim.active())

    def _accept(self) -> None:
        if self._board.uptime_ms and self._is_connected:
            with suppress(BlockingIOError, ConnectionError):
                self._client, _ = self._listener.accept()
                self._client.setblocking(False)
                self._received, self._heard_ns = bytearray(), self._sim.now_ns
                self._board.begin_update()

    def _read(self, client: socket.socket) -> None:
        try:
            data = client.recv(_READ_BYTES)
        except BlockingIOError:
            return
        except ConnectionError:
            data = b""
        self._received += data
        self._heard_ns = self._sim.now_ns
        if data and len(self._received) < UPLOAD_SIZE.size:
            return
        size = UPLOAD_SIZE.unpack_from(self._received)[0] if data else 0
        if not 1 <= size <= MAX_IMAGE_BYTES:
            self._close(client)
        elif len(self._received) >= UPLOAD_SIZE.size + size:
            self._install(client, bytes(self._received[UPLOAD_SIZE.size :][:size]))

    def _install(self, client: socket.socket, image: bytes) -> None:
        with suppress(ImageError, OSError):
            self._board.firmware_hash = check_image(image).digest
            self._reboot_ns = self._sim.now_ns + _REBOOT_NS
            client.send(ACCEPTED)
        self._close(client)

    def _close(self, client: socket.socket) -> None:
        client.close()
        self._client, self._board.is_updating = None, self._reboot_ns is not None

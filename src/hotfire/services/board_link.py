"""The core's side of the boards' network: board ids to endpoints, and the socket that sends."""

import socket
import struct
import sys

from hotfire.journal.records import BROADCAST
from hotfire.services.needs import SEND_BUFFER_BYTES
from hotfire.services.runtime import Interface, Launch
from hotfire.wire.codec import VALVE_COMMAND_TYPES

Endpoint = tuple[str, int]

LOOPBACK = "127.0.0.1"
_SO_MEMINFO, _MEMINFO = 55, struct.Struct("9I")  # Linux; the last field counts dropped datagrams


class BoardLink:
    def __init__(self, launch: Launch) -> None:
        self._profile = launch.profile
        self._sim_endpoints = {
            id_: (LOOPBACK, port)
            for id_, port in launch.sim_board_ports.items()
            if not launch.profile.boards[id_].is_served
        }
        self._simulated = launch.simulated
        self._ids: dict[Endpoint | str, int] = {}
        for id_, board in launch.profile.boards.items():
            if board.is_served:
                continue
            self._ids[self._sim_endpoints[id_] if launch.simulated else board.ip] = id_
        self._socket: socket.socket | None = None
        self.interface: Interface | None = None

    def board_at(self, endpoint: Endpoint) -> int | None:
        return self._ids.get(endpoint if self._simulated else endpoint[0])

    def use(self, interface: Interface | None) -> None:
        """Send by this interface from now on, or by none."""
        if self._socket:
            self._socket.close()
        self._socket = self.interface = None
        if interface:
            self._socket, self.interface = _sending_socket(interface), interface

    def send(self, board: int, data: bytes) -> None:
        if self._socket and self.interface:
            for endpoint in self._endpoints(board, data, self.interface):
                self._socket.sendto(data, endpoint)

    def _endpoints(self, board: int, data: bytes, interface: Interface) -> list[Endpoint]:
        if self._simulated:
            return list(self._sim_endpoints.values()) if board == BROADCAST else [self._sim_endpoints[board]]
        network = self._profile.network
        if board == BROADCAST:
            return [(interface.broadcast_ip, network.broadcast_port)]
        target = self._profile.boards[board]
        return [(target.ip, network.valve_port if data[0] in VALVE_COMMAND_TYPES else target.listen_port)]


def kernel_drops(sock: socket.socket) -> int | None:
    """How many datagrams have found the socket full. None where the system does not tell."""
    if sys.platform != "linux":
        return None
    return int(_MEMINFO.unpack(sock.getsockopt(socket.SOL_SOCKET, _SO_MEMINFO, _MEMINFO.size))[-1])


def keep_to(sock: socket.socket, interface: Interface) -> None:
    if sys.platform == "linux" and not interface.address.startswith("127."):
        # A source address alone does not stop Linux from using the default route.
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, interface.name.encode())
    sock.bind((interface.address, 0))


def _sending_socket(interface: Interface) -> socket.socket:
    sock = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    try:
        sock.setblocking(False)
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SEND_BUFFER_BYTES)
        keep_to(sock, interface)
    except OSError:
        sock.close()
        raise
    return sock

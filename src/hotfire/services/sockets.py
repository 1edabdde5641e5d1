"""A server's sockets. The supervisor holds them, so nothing that arrives is lost while a process restarts."""

import errno
import socket
import struct
import sys
from dataclasses import dataclass
from pathlib import Path

from hotfire.profile.model import Profile
from hotfire.services.board_link import LOOPBACK
from hotfire.services.runtime import Runtime, StartError

_RECEIVE_BUFFER_BYTES = 4 * 1024 * 1024
_SO_MEMINFO, _MEMINFO = 55, struct.Struct("9I")  # Linux; the last field counts dropped datagrams


@dataclass
class Sockets:
    boards: socket.socket
    requests: socket.socket
    aborts: socket.socket
    calibrator: socket.socket
    command_port: socket.socket
    web: socket.socket
    sim_boards: dict[int, socket.socket]

    @property
    def receive_buffer_bytes(self) -> int:
        granted = self.boards.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF)
        return granted // 2 if sys.platform == "linux" else granted  # Linux reports twice what it granted

    @property
    def kernel_drops(self) -> int | None:
        if sys.platform != "linux":
            return None
        return int(_MEMINFO.unpack(self.boards.getsockopt(socket.SOL_SOCKET, _SO_MEMINFO, _MEMINFO.size))[-1])


def open_sockets(profile: Profile, runtime: Runtime, simulated: bool, host: str, port: int) -> Sockets:
    network = profile.network
    boards = _udp(LOOPBACK, 0) if simulated else _udp(network.bind_ip, network.sensor_port)
    boards.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _RECEIVE_BUFFER_BYTES)
    return Sockets(
        boards=boards,
        requests=_local(runtime.requests_socket),
        aborts=_local(runtime.aborts_socket),
        calibrator=_local(runtime.calibrator_socket),
        command_port=_command_port(profile, simulated),
        web=_listen(host, port, "the console", "choose another with --port"),
        sim_boards={id_: _udp(LOOPBACK, 0) for id_ in profile.boards if simulated},
    )


def _udp(address: str, port: int) -> socket.socket:
    sock = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    try:
        sock.bind((address, port))
    except OSError as error:
        sock.close()
        taken = "; is another server running this stand?" if error.errno == errno.EADDRINUSE else ""
        raise StartError(f"cannot listen for boards on {address}:{port}: {error.strerror}{taken}") from None
    return sock


def _local(path: Path) -> socket.socket:
    sock = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _RECEIVE_BUFFER_BYTES)
    sock.bind(str(path))
    return sock


def _listen(address: str, port: int, purpose: str, advice: str) -> socket.socket:
    try:
        return socket.create_server((address, port), backlog=128)
    except OSError as error:
        raise StartError(f"cannot serve {purpose} on {address}:{port}: {error.strerror}; {advice}") from None


def _command_port(profile: Profile, simulated: bool) -> socket.socket:
    local = simulated or all(address.startswith("127.") for address in profile.peers)
    address, advice = LOOPBACK if local else "0.0.0.0", "free it, or change [actuator_service] port"
    try:
        return _listen(address, profile.network.command_port, "the command port", advice)
    except StartError:
        if not simulated:
            raise
        return _listen(address, 0, "the command port", advice)

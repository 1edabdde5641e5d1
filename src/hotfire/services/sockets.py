"""A server's sockets. The supervisor holds them, so nothing that arrives is lost while a process restarts."""

import errno
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from hotfire.profile.model import Profile
from hotfire.services.board_link import LOOPBACK, kernel_drops
from hotfire.services.needs import RECEIVE_BUFFER_BYTES
from hotfire.services.runtime import Runtime, StartError

LOAN_S = 3.0  # the longest that `hotfire doctor` has the boards' port


class _PortTakenError(StartError):
    pass


@dataclass
class Sockets:
    boards: socket.socket
    requests: socket.socket
    aborts: socket.socket
    calibrator: socket.socket
    command_port: socket.socket
    elodin: socket.socket
    web: socket.socket
    sim_boards: dict[int, socket.socket]

    @property
    def replaceable(self) -> set[socket.socket]:
        """Those that depend on the profile."""
        return {self.boards, self.command_port, self.elodin, *self.sim_boards.values()}

    @property
    def receive_buffer_bytes(self) -> int:
        granted = self.boards.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF)
        return granted // 2 if sys.platform == "linux" else granted  # Linux reports twice what it granted

    @property
    def kernel_drops(self) -> int | None:
        return kernel_drops(self.boards)


def open_sockets(profile: Profile, runtime: Runtime, simulated: bool, host: str, port: int) -> Sockets:
    return Sockets(
        boards=_boards_after_any_loan(profile, simulated),
        requests=_local(runtime.requests_socket),
        aborts=_local(runtime.aborts_socket),
        calibrator=_local(runtime.calibrator_socket),
        command_port=_command_port(profile, simulated),
        elodin=_elodin_port(profile, simulated),
        web=_listen(host, port, "the console", "choose another with --port"),
        sim_boards={id_: _udp(LOOPBACK, 0) for id_ in profile.boards if simulated},
    )


def reopen_sockets(
    old: Sockets, old_profile: Profile, profile: Profile, simulated: bool, undo: ExitStack
) -> Sockets:
    """For the next run, while the old ones stay open. Those whose addresses are the same are kept."""
    new = replace(old, sim_boards={})
    # Simulated boards start afresh, so nothing that the old ones sent may reach the new run.
    if simulated or _boards_address(profile) != _boards_address(old_profile):
        with _sharing(old.boards, profile.network.sensor_port) as shared:
            new.boards = undo.enter_context(_boards(profile, simulated, shared))
    if _command_address(profile, simulated) != _command_address(old_profile, simulated):
        with _sharing(old.command_port, profile.network.command_port) as shared:
            new.command_port = undo.enter_context(_command_port(profile, simulated, shared))
    address = _elodin_address(profile, simulated)
    is_misplaced = _needs_elodin_port(profile, simulated) and old.elodin.getsockname() != address
    if is_misplaced or address != _elodin_address(old_profile, simulated):
        with _sharing(old.elodin, profile.network.elodin_port) as shared:
            new.elodin = undo.enter_context(_elodin_port(profile, simulated, shared))
    for sock in (new.boards, new.command_port, new.elodin):
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 0)
    new.sim_boards = {id_: undo.enter_context(_udp(LOOPBACK, 0)) for id_ in profile.boards if simulated}
    return new


@contextmanager
def _sharing(old: socket.socket, port: int) -> Iterator[bool]:
    """If only the address changes, the old socket must let the new one have its port for a moment."""
    shared = old.getsockname()[1] == port
    old.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, shared)
    try:
        yield shared
    finally:
        old.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 0)


def _boards_address(profile: Profile) -> tuple[str, int]:
    return profile.network.bind_ip, profile.network.sensor_port


def _boards(profile: Profile, simulated: bool, shared: bool = False) -> socket.socket:
    sock = _udp(LOOPBACK, 0) if simulated else _udp(*_boards_address(profile), shared)
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, RECEIVE_BUFFER_BYTES)
    return sock


def _boards_after_any_loan(profile: Profile, simulated: bool) -> socket.socket:
    give_up_s = time.monotonic() + LOAN_S + 1
    while time.monotonic() < give_up_s:
        with suppress(_PortTakenError):
            return _boards(profile, simulated)
        time.sleep(0.02)
    return _boards(profile, simulated)


def _udp(address: str, port: int, shared: bool = False) -> socket.socket:
    sock = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, shared)
    try:
        sock.bind((address, port))
    except OSError as error:
        sock.close()
        reason = f"cannot listen for boards on {address}:{port}: {error.strerror}"
        if error.errno == errno.EADDRINUSE:
            raise _PortTakenError(f"{reason}; is another server running this stand?") from None
        raise StartError(reason) from None
    return sock


def _local(path: Path) -> socket.socket:
    sock = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, RECEIVE_BUFFER_BYTES)
    sock.bind(str(path))
    return sock


def _listen(address: str, port: int, purpose: str, advice: str, shared: bool = False) -> socket.socket:
    try:
        return socket.create_server((address, port), backlog=128, reuse_port=shared)
    except OSError as error:
        raise StartError(f"cannot serve {purpose} on {address}:{port}: {error.strerror}; {advice}") from None


def _command_address(profile: Profile, simulated: bool) -> tuple[str, int]:
    local = simulated or all(address.startswith("127.") for address in profile.peers)
    return LOOPBACK if local else "0.0.0.0", profile.network.command_port


def _command_port(profile: Profile, simulated: bool, shared: bool = False) -> socket.socket:
    address, port = _command_address(profile, simulated)
    advice = "free it, or change [actuator_service] port"
    try:
        return _listen(address, port, "the command port", advice, shared)
    except StartError:
        if not simulated:
            raise
        return _listen(address, 0, "the command port", advice)


def _elodin_address(profile: Profile, simulated: bool) -> tuple[str, int]:
    return _command_address(profile, simulated)[0], profile.network.elodin_port


def _needs_elodin_port(profile: Profile, simulated: bool) -> bool:
    """A stand that expects no publisher runs as well on any port."""
    return not simulated and any(board.type == "ELODIN" for board in profile.boards.values())


def _elodin_port(profile: Profile, simulated: bool, shared: bool = False) -> socket.socket:
    address, port = _elodin_address(profile, simulated)
    advice = "stop elodin-db, or change [database] port"
    try:
        return _listen(address, port, "the Elodin port", advice, shared)
    except StartError:
        if _needs_elodin_port(profile, simulated):
            raise
        return _listen(address, 0, "the Elodin port", advice)

"""The boards' interface, the ports and the socket buffer."""

import errno
import socket
import sys
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Interface

import psutil

from hotfire.doctor.result import Level, Result
from hotfire.doctor.server import Running
from hotfire.profile.findings import listing
from hotfire.profile.model import Profile
from hotfire.services.board_link import LOOPBACK
from hotfire.services.interface import ANY, NoInterfaceError, find_interface
from hotfire.services.needs import RECEIVE_BUFFER_BYTES
from hotfire.services.update_port import PORT as UPDATE_PORT

Addresses = list[tuple[str, IPv4Interface]]

_FIRMWARE_SERVER = IPv4Interface("192.168.2.20/24")  # where boards send until they learn better, if they can
_NEVER_LEARN = ("ENCODER", "ENVIRONMENTAL", "STACKLIGHT")


def links_down() -> list[str]:
    return sorted(name for name, stats in psutil.net_if_stats().items() if not stats.isup)


def check_interface(profile: Profile, addresses: Addresses, down: list[str]) -> list[Result]:
    boards = [board for board in profile.boards.values() if board.type != "ELODIN"]
    is_stock = any(IPv4Address(board.ip) in _FIRMWARE_SERVER.network for board in boards)
    try:
        interface = find_interface(profile, addresses)
    except NoInterfaceError as error:
        up = ", ".join(f"{name} {own}" for name, own in addresses) or "none"
        message = f"Nothing would be sent: {error}. With a link: {up}. Without: {', '.join(down) or 'none'}."
        address = f"the address {_FIRMWARE_SERVER}" if is_stock else "an address on their subnet"
        fix = (
            f"Plug in the boards' cable and power their switch. Give that interface, and no other, {address}."
        )
        return [Result("problem", message, fix)]
    results = [Result("ok", f"{interface.name} has {interface.address} on {interface.network}.")]
    if is_stock and (interface.name, _FIRMWARE_SERVER.ip) not in [(name, own.ip) for name, own in addresses]:
        fixed = [board.key for board in boards if board.type in _NEVER_LEARN]
        who = listing(fixed) if fixed else "Boards with older firmware"
        message = f"{who} can send only to {_FIRMWARE_SERVER.ip}, which {interface.name} does not have."
        fix = f"Give {interface.name} the address {_FIRMWARE_SERVER}."
        results.append(Result("problem" if fixed else "warning", message, fix))
    return results


@dataclass(frozen=True)
class Port:
    purpose: str
    address: str
    number: int
    remedy: str
    level: Level = "problem"  # a warning where the server starts without it
    kind: socket.SocketKind = socket.SOCK_STREAM


def ports_of(profile: Profile | None, console_port: int | None) -> list[Port]:
    ports = [Port("Diablo's firmware uploads", LOOPBACK, UPDATE_PORT, "use `hotfire flash`", "warning")]
    if console_port:
        ports.insert(0, Port("the console", LOOPBACK, console_port, "choose another with --port"))
    if profile is None:
        return ports
    network = profile.network
    served = LOOPBACK if all(IPv4Address(peer).is_loopback for peer in profile.peers) else ANY
    has_publishers = any(board.type == "ELODIN" for board in profile.boards.values())
    elodin: Level = "problem" if has_publishers else "warning"
    remedy = "change [network] bind_ip or sensor_port"
    return [
        Port("the boards", network.bind_ip, network.sensor_port, remedy, kind=socket.SOCK_DGRAM),
        Port("commands", served, network.command_port, "change [actuator_service] port"),
        Port("Elodin", served, network.elodin_port, "change [database] port", elodin),
        *ports,
    ]


def check_ports(ports: list[Port], server: Running | None) -> list[Result]:
    results = [result for port in ports if (result := _check_port(port, server))]
    numbers = ", ".join(str(port.number) for port in ports)
    return results or [
        Result("ok", f"{numbers} are free{' or held by the running server' if server else ''}.")
    ]


def _check_port(port: Port, server: Running | None) -> Result | None:
    try:
        with socket.socket(socket.AF_INET, port.kind) as probe:
            # As a server does for TCP. For UDP it could share a port, and take its packets.
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, port.kind == socket.SOCK_STREAM)
            probe.bind((port.address, port.number))
    except OSError as error:
        name = f"Port {port.number}, for {port.purpose},"
        if error.errno != errno.EADDRINUSE:
            message = f"{name} cannot be opened on {port.address}: {error.strerror}."
            return Result(port.level, message, f"See to the interface, or {port.remedy}.")
        pid = _holder(port)
        if not (server and server.has(pid)):
            fix = f"Unless that is the stand's own server, stop it, or {port.remedy}."
            return Result(port.level, f"{name} is taken by {_name_of(pid)}.", fix)
    return None


def _holder(port: Port) -> int | None:
    try:
        connections = psutil.net_connections("tcp" if port.kind == socket.SOCK_STREAM else "udp")
    except psutil.AccessDenied:
        return None
    for each in connections:
        address, number = each.laddr or (None, None)
        overlaps = port.address == ANY or address in (port.address, ANY, "::")
        if each.pid and number == port.number and overlaps:
            return each.pid
    return None


def _name_of(pid: int | None) -> str:
    if pid is None:
        return "a program of another account (`sudo ss -tulpn` names it)"
    try:
        process = psutil.Process(pid)
        words = process.cmdline()
        is_ours = any(word.startswith("hotfire.") or word.endswith("hotfire") for word in words[:4])
        return f"{'another hotfire' if is_ours else process.name()} (process {pid} of {process.username()})"
    except psutil.Error:
        return f"process {pid}"


def granted_buffer_bytes() -> int:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, RECEIVE_BUFFER_BYTES)
        granted = probe.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF)
    return granted // 2 if sys.platform == "linux" else granted


def check_buffer(granted_bytes: int, drops: int | None) -> list[Result]:
    size = f"The boards' socket gets {granted_bytes >> 10} KiB"
    results = [Result("ok", f"{size}.")]
    if granted_bytes < RECEIVE_BUFFER_BYTES:
        message = f"{size} of {RECEIVE_BUFFER_BYTES >> 10}, so a short stall may lose packets."
        fix = f"Run `sudo sysctl net.core.rmem_max={RECEIVE_BUFFER_BYTES}`, and start the server afresh."
        results = [Result("warning", message, f"{fix} The files of `hotfire deploy` make that last.")]
    if drops:
        message = f"The kernel has dropped {drops} of the running server's packets."
        results.append(Result("warning", message, "Take other work off this computer."))
    return results

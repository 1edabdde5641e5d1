"""`hotfire sim`: the simulated boards alone, at the profile's own loopback addresses."""

import signal
import socket
from collections import defaultdict
from contextlib import ExitStack
from ipaddress import IPv4Address
from typing import Annotated, get_args

import typer

from hotfire.cli.check import load_or_fail
from hotfire.cli.common import ProfileArgument, fail
from hotfire.cli.printing import say
from hotfire.profile.model import Board, BoardType, Profile
from hotfire.services.clock import now_ns
from hotfire.services.interface import ANY, EVERYONE
from hotfire.services.simulator.labjack import Ports
from hotfire.services.simulator.main import Wiring, run_boards
from hotfire.sim.faults import simulated_boards
from hotfire.sim.stand import SimStand

_LOOPBACK_BROADCAST = "127.255.255.255"

TypesOption = Annotated[
    list[str] | None,
    typer.Option("--only-type", metavar="T", help="Simulate only boards of this type. May be repeated."),
]


def command(folder: ProfileArgument, only_type: TypesOption = None) -> None:
    """Simulate a profile's boards, for a server on this computer's loopback network."""
    loaded, profile = load_or_fail(folder)
    _refuse_real_addresses(profile)
    sim = SimStand(profile, loaded.plumbing, only_types=_types(only_type or [], profile), start_ns=now_ns())
    boards = [profile.boards[id] for id in sim.samples_sent]
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.append(received))
    with ExitStack() as sockets:
        wiring = _wire(profile, [board for board in boards if not board.scanning], sockets)
        wiring.labjacks = {id: sockets.enter_context(_ports(sim, profile.boards[id])) for id in sim.labjacks}
        typer.echo(f"Simulating {len(boards)} boards. Stop with Ctrl-C.")
        run_boards(sim, wiring, lambda: not signals)
    for board in boards:
        say(f"board {board.id} ({board.key}): {sim.samples_sent[board.id]} samples sent")


def _types(asked: list[str], profile: Profile) -> list[str]:
    types = {board.type for board in simulated_boards(profile).values()}
    present = [kind for kind in get_args(BoardType) if kind in types]
    if not present:
        fail("this profile has no enabled board to simulate")
    for kind in asked:
        if kind.upper() not in present:
            fail(f"this profile has no enabled board of type {kind!r}; it has {', '.join(present)}")
    return [kind.upper() for kind in asked]


def _refuse_real_addresses(profile: Profile) -> None:
    network = profile.network
    addresses = [
        (f"`ip` of [boards.{b.key}]", b.ip, f"127.0.0.{b.id}") for b in simulated_boards(profile).values()
    ]
    if network.bind_ip != ANY:
        addresses.append(("`bind_ip`", network.bind_ip, "127.0.0.1"))
    if network.source_ip != ANY:
        addresses.append(("`bind_address`", network.source_ip, "127.0.0.1"))
    if network.broadcast_ip != EVERYONE:
        addresses.append(("`broadcast_ip`", network.broadcast_ip, _LOOPBACK_BROADCAST))
    changes = [
        f'  {key} from "{address}" to "{better}"'
        for key, address, better in addresses
        if not IPv4Address(address).is_loopback
    ]
    if changes:
        advice = "use `hotfire serve --sim`, which takes any profile, or in a copy of config.toml change:"
        fail(f"simulated boards must stay inside 127.0.0.0/8, so {advice}", *changes)


def _ports(sim: SimStand, board: Board) -> Ports:
    assert board.scanning
    try:
        return Ports(sim, board.id, board.ip, board.listen_port, board.scanning.port)
    except OSError as error:
        fix = f"give [boards.{board.key}] a free `modbus_port` and `stream_port`, from 1024 up"
        fail(f"cannot listen as a T7: {error.strerror}; {fix}")


def _wire(profile: Profile, boards: list[Board], sockets: ExitStack) -> Wiring:
    network = profile.network
    wiring = Wiring(("127.0.0.1" if network.bind_ip == ANY else network.bind_ip, network.sensor_port))
    broadcast_ip = _LOOPBACK_BROADCAST if network.broadcast_ip == EVERYONE else network.broadcast_ip
    broadcast = (broadcast_ip, network.broadcast_port)
    hearers: dict[tuple[str, int], set[int]] = defaultdict(set)
    for board in boards:
        hearers[broadcast].add(board.id)
        hearers[board.ip, board.listen_port].add(board.id)
        if board.has_valves:
            hearers[board.ip, network.valve_port].add(board.id)
    bound = {}
    for address, ids in hearers.items():
        udp = bound[address] = sockets.enter_context(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
        if address == broadcast:  # another `hotfire sim`, with other types of board, may be listening too
            udp.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            udp.bind(address)
        except OSError as error:
            fail(f"cannot listen on {address[0]}:{address[1]}: {error.strerror}")
        wiring.listen(udp, sorted(ids))
    wiring.senders = {board.id: bound[board.ip, board.listen_port] for board in boards}
    return wiring

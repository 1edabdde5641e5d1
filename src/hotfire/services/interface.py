"""Finding the one network interface that may carry packets to the boards."""

import socket
from ipaddress import IPv4Address, IPv4Interface

import psutil

from hotfire.profile.model import Profile
from hotfire.services.runtime import Interface

ANY = "0.0.0.0"
EVERYONE = "255.255.255.255"


class NoInterfaceError(Exception):
    pass


def machine_addresses() -> list[tuple[str, IPv4Interface]]:
    """Each IPv4 address of each interface that has a link."""
    stats = psutil.net_if_stats()
    return [
        (name, IPv4Interface(f"{address.address}/{address.netmask}"))
        for name, addresses in psutil.net_if_addrs().items()
        if name in stats and stats[name].isup
        for address in addresses
        if address.family == socket.AF_INET and address.netmask
    ]


def find_interface(profile: Profile, addresses: list[tuple[str, IPv4Interface]]) -> Interface:
    network = profile.network
    wired = (board for board in profile.boards.values() if board.type != "ELODIN")
    boards = [IPv4Address(board.ip) for board in wired] or [IPv4Address("127.0.0.1")]
    found = [(name, own) for name, own in addresses if all(board in own.network for board in boards)]
    if not found:
        raise NoInterfaceError(f"no interface with a link is on the boards' subnet, that of {boards[0]}")
    source = next((ip for ip in (network.source_ip, network.bind_ip) if ip != ANY), None)
    if source:
        # Every address of the loopback subnet is this machine's.
        is_loopback = IPv4Address(source).is_loopback
        found = [
            (name, own) for name, own in found if str(own.ip) == source or (is_loopback and own.is_loopback)
        ]
        if not found:
            raise NoInterfaceError(f"{source} is not this machine's address on the boards' subnet")
    narrowest = max(own.network.prefixlen for _, own in found)
    found = [(name, own) for name, own in found if own.network.prefixlen == narrowest]
    if len(names := sorted({name for name, _ in found})) > 1:
        raise NoInterfaceError(
            f"{' and '.join(names)} are both on the boards' subnet; "
            "set [actuator_service] bind_address to the address of the right one"
        )
    name, own = found[0]
    if network.broadcast_ip != EVERYONE and IPv4Address(network.broadcast_ip) not in own.network:
        raise NoInterfaceError(
            f"the heartbeat's address, {network.broadcast_ip}, is not on the boards' subnet, {own.network}"
        )
    # Nothing that is meant for loopback may depend on the routing table.
    everyone = str(own.network.broadcast_address) if own.is_loopback else EVERYONE
    broadcast_ip = everyone if network.broadcast_ip == EVERYONE else network.broadcast_ip
    return Interface(name, source or str(own.ip), str(own.network), broadcast_ip)

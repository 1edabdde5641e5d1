"""DHCP for the boards. Current firmware takes its address from a lease, and its id from that address."""

import re
from dataclasses import dataclass
from ipaddress import IPv4Address
from pathlib import Path

from hotfire.profile.boards import BoardEntry, read_boards
from hotfire.profile.config import CONFIG, parse_config
from hotfire.profile.findings import Finding, Report, show
from hotfire.profile.folder import Folder

_UNICAST_MAC = re.compile(r"(?!(00:){5}00)[0-9a-f][02468ace](:[0-9a-f]{2}){5}")


@dataclass(frozen=True)
class Reservation:
    key: str
    mac: str
    ip: IPv4Address

    @property
    def line(self) -> str:
        return f"dhcp-host={self.mac},{self.ip}"


@dataclass(frozen=True)
class Reservations:
    made: list[Reservation]
    without_mac: list[str]  # the keys of enabled boards
    errors: list[Finding]


def read_reservations(folder: Path) -> Reservations:
    """For a profile that loads. Disabled boards have one too, so that enabling one needs no new file."""
    report = Report()
    entries = read_boards(parse_config(Folder(folder, report).text(CONFIG) or "", report))
    made: list[Reservation] = []
    without_mac = []
    for entry in sorted(filter(_is_wired, entries), key=lambda entry: not entry.keys.enabled):
        mac, ip = (
            str(entry.table.data.get("mac", "")).strip().lower().replace("-", ":"),
            IPv4Address(entry.ip),
        )
        rival = next((other for other in made if other.mac == mac or other.ip == ip), None)
        if _UNICAST_MAC.fullmatch(mac) and not rival:
            made.append(Reservation(entry.key, mac, ip))
        elif entry.keys.enabled and mac:
            _refuse(entry, rival)
        elif entry.keys.enabled:
            without_mac.append(entry.key)
    errors = [finding for finding in report.findings() if finding.level == "error"]
    return Reservations(sorted(made, key=lambda each: each.ip), without_mac, errors)


def _is_wired(entry: BoardEntry) -> bool:
    has_address = bool(entry.keys.ip) or entry.id in range(1, 256)
    return has_address and not IPv4Address(entry.ip).is_loopback


def _refuse(entry: BoardEntry, rival: Reservation | None) -> None:
    message = (
        f"The boards {show(rival.key)} and {show(entry.key)} have the same MAC address."
        if rival
        else f"{show(entry.table.data['mac'])} is not one board's MAC address."
    )
    fix = 'Set `mac` to the board\'s own, such as "02:00:5e:10:00:21", or to "" if its address is fixed.'
    entry.table.report.error(entry.table.at("mac"), message, fix)


def dnsmasq_conf(reservations: list[Reservation], interface: str) -> str:
    hosts = "".join(f"# {each.key!a}\n{each.line}\n" for each in reservations)
    return f"""\
# No DNS, and DHCP on the boards' interface alone, which may come up later.
port=0
interface={interface}
except-interface=lo
bind-dynamic

# A board's id follows its address, so there is no pool. Others get no answer; the log has their MAC.
dhcp-range={reservations[0].ip},static,7d
dhcp-ignore=tag:!known
dhcp-authoritative
dhcp-option=option:router
# No lease is kept on disk, or a replaced board's address would be refused to its successor for days.
leasefile-ro

{hosts}"""

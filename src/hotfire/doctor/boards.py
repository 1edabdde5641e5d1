"""Which boards are heard. Every board sends a heartbeat each second, unasked."""

import contextlib
import socket
import time
from ipaddress import IPv4Address

from hotfire.core.status import Status
from hotfire.doctor.result import Result
from hotfire.profile.findings import listing
from hotfire.profile.model import Board, Profile
from hotfire.services.sockets import LOAN_S

LISTEN_S = LOAN_S  # a server that starts meanwhile waits that long for the port
_MAX_SENDERS = 1024

_START = "Start the server, and run `hotfire doctor` again."


def listen(profile: Profile) -> list[Result]:
    """On the sensor port, if that is free. A port that is taken is never shared."""
    wanted = {board.ip for board in profile.boards.values() if not board.is_served}
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sock:
        try:
            sock.bind((profile.network.bind_ip, profile.network.sensor_port))
        except OSError as error:
            return [Result("unknown", f"Their port cannot be opened: {error.strerror}.", "See ports, above.")]
        senders = _senders(sock, wanted)
    results = [_heard(board, board.ip in senders) for board in profile.boards.values()]
    limit = (
        "Listening cannot tell whether a board hears this computer, or whether its sensors and valves work."
    )
    return [*results, *_strangers(senders - wanted), Result("unknown", limit, _START)]


def _senders(sock: socket.socket, wanted: set[str]) -> set[str]:
    senders: set[str] = set()
    end_s = time.monotonic() + LISTEN_S
    with contextlib.suppress(TimeoutError):
        while not wanted <= senders and (left_s := end_s - time.monotonic()) > 0:
            sock.settimeout(left_s)
            address = sock.recvfrom(1)[1][0]
            if address in wanted or len(senders) < _MAX_SENDERS:
                senders.add(address)
    return senders


def _heard(board: Board, is_heard: bool) -> Result:
    if board.is_served:
        return Result("unknown", f"{_name(board)} sends nothing until it has a server.", _START)
    if is_heard:
        return Result("ok", f"{_name(board)} is heard.")
    return Result("problem", f"{_name(board)} was not heard in {LISTEN_S:g} s.", _mend(board))


def as_the_server_hears(profile: Profile, status: Status) -> list[Result]:
    results = []
    for each in status.boards:
        name = _name(board := profile.boards[each.id])
        if each.link in ("missing", "lost"):
            results.append(Result("problem", f"{name} is not heard by the server.", _mend(board)))
        elif each.link != "active":
            fix = "Give it a few seconds; then see the console's Boards page, or cycle its power."
            results.append(Result("problem", f"{name} is heard, but is not active: {each.link}.", fix))
        elif each.self_test_failures:
            message = f"{name} failed its self-test: {', '.join(each.self_test_failures)}."
            results.append(Result("warning", message, "Check those sensors' wiring, and cycle its power."))
        else:
            results.append(Result("ok", f"{name} is active."))
    return results + _strangers(set(status.rejects.unknown_senders))


def _strangers(addresses: set[str]) -> list[Result]:
    if not addresses:
        return []
    message = f"Packets came from {listing(sorted(addresses))}, where the profile has no enabled board."
    fix = "Enable that board, or correct its `ip`."
    if any(address.startswith("169.254.") for address in addresses):
        fix += " One at 169.254.x.x got no lease: give it a `mac`, and run `hotfire deploy` again."
    return [Result("warning", message, fix)]


def _mend(board: Board) -> str:
    if board.type == "ELODIN":
        return "Start its publisher, and see that [peers] lists its address."
    if IPv4Address(board.ip).is_loopback:
        return "Only a simulated board can be there: run `hotfire sim`, or give the real one's `ip`."
    return "Check its power and cable, its `ip` and `mac` in the profile, the DHCP server and the firewall."


def _name(board: Board) -> str:
    return board.key if board.type == "ELODIN" else f"{board.key} ({board.ip})"

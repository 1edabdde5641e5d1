"""Whether boards get their addresses. One that has a lease is heard until it is next switched on."""

import contextlib
import time
from pathlib import Path

import psutil

from hotfire.deploy.reservations import Reservation, Reservations
from hotfire.deploy.system import DHCP_UNIT
from hotfire.doctor.result import Result
from hotfire.doctor.units import is_down, started_s
from hotfire.profile.findings import listing

_PORT = 67
_RISK = "so a board that is switched on may get no address"
_RESTART = f"`sudo systemctl restart {DHCP_UNIT}`"
_REDEPLOY = f"Run `hotfire deploy` again, install its files, and run {_RESTART}."
_START_ERROR_S = 1  # Linux gives the time of its boot in whole seconds


def check_dhcp(wanted: Reservations, interface: str | None, installed: Path) -> list[Result]:
    results = [
        Result("warning", f"{error.file}:{error.line}: {error.message}", error.fix) for error in wanted.errors
    ]
    if not wanted.made:
        return results or [Result("ok", "No board of the profile has a reservation.")]
    results += _compare(wanted.made, interface, installed)
    if is_down(DHCP_UNIT):  # whoever has the port: a host of virtual machines serves DHCP to them
        fix = f"Plug in the boards' adapter, or see `systemctl status {DHCP_UNIT}`."
        return [*results, Result("warning", f"{DHCP_UNIT} is not running, {_RISK}.", fix)]
    return results or [_check_port()]


def _compare(wanted: list[Reservation], interface: str | None, installed: Path) -> list[Result]:
    results = []
    with contextlib.suppress(OSError):  # the team may run a DHCP server of its own
        lines = installed.read_text("utf-8", "replace").split()
        if keys := [each.key for each in wanted if each.line not in lines]:
            message = f"{installed} lacks the profile's `mac` and `ip` for {listing(keys)}."
            results.append(Result("warning", message, _REDEPLOY))
        if interface and f"interface={interface}" not in lines:
            results.append(Result("warning", f"{installed} does not serve {interface}, {_RISK}.", _REDEPLOY))
        if _is_unread(installed):
            message = f"{installed} has changed since {DHCP_UNIT} read it, {_RISK}."
            results.append(Result("warning", message, f"Run {_RESTART}."))
    return results


def _is_unread(installed: Path) -> bool:
    """A file from the future says only that the clock is behind."""
    start_s = started_s(DHCP_UNIT)
    return start_s is not None and start_s + _START_ERROR_S < installed.stat().st_mtime <= time.time()


def _check_port() -> Result:
    try:
        ports = {each.laddr.port for each in psutil.net_connections("udp4") if each.laddr}
    except psutil.AccessDenied:
        return Result("unknown", "The system does not tell whether a DHCP server runs.")
    if _PORT in ports:
        return Result("ok", f"A server has port {_PORT}.")
    fix = "Unless another computer serves them, run `hotfire deploy`, and follow its steps."
    return Result("warning", f"No DHCP server runs here, {_RISK}.", fix)

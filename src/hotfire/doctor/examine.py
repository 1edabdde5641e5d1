"""Every check, in the order in which to mend what they find."""

import contextlib
import shutil
import time
from pathlib import Path

import psutil

from hotfire.calibration.store import Store
from hotfire.deploy.reservations import read_reservations
from hotfire.deploy.system import DHCP_CONF
from hotfire.doctor import boards, computer, disk, network
from hotfire.doctor.dhcp import check_dhcp
from hotfire.doctor.result import Result
from hotfire.doctor.server import Running, check_server, find_server
from hotfire.profile.findings import still_standing
from hotfire.profile.load import Loaded, load_profile
from hotfire.profile.model import Profile
from hotfire.services.interface import NoInterfaceError, find_interface, machine_addresses
from hotfire.services.runtime import Runtime

_NO_PROFILE = [Result("unknown", "Not checked, without a profile.", "Name one that has no errors.")]
_NONE_NAMED = [
    Result("problem", "None is named, and this account runs no server.", "Run `hotfire doctor PROFILE`.")
]


def examine(folder: Path | None, data: Path, console_port: int) -> dict[str, list[Result]]:
    """With no folder, the profile is that of the data folder's running server, if there is one."""
    if folder is None and (own := find_server(data, None)):
        folder = Path(own.launch.source)
    loaded = load_profile(folder) if folder else None
    profile = loaded.profile if loaded else None
    server = find_server(data, profile)
    real = server if server and not server.launch.simulated else None
    return {
        "profile": _check_profile(loaded, data) if loaded else _NONE_NAMED,
        "server": check_server(server, data, profile),
        "interface": (
            network.check_interface(profile, machine_addresses(), network.links_down())
            if profile
            else _NO_PROFILE
        ),
        # A running server has its console already, on whichever port.
        "ports": network.check_ports(network.ports_of(profile, None if real else console_port), server),
        "dhcp": _check_dhcp(folder, profile) if folder and profile else _NO_PROFILE,
        "buffer": (
            network.check_buffer(real.host.receive_buffer_bytes, real.host.kernel_drops)
            if real
            else network.check_buffer(network.granted_buffer_bytes(), None)
        ),
        "realtime": computer.check_realtime(server.core_pid if server else None),
        "disk": _check_room(data, loaded, server),
        "clock": (
            computer.check_clock(data, time.time_ns(), computer.is_synchronised())
            + (computer.check_run_clock(server.launch.run) if server else [])
        ),
        "power": _check_power(),
        "boards": _check_boards(profile, real),
    }


def _check_profile(loaded: Loaded, data: Path) -> list[Result]:
    calibrated = Store.of(data, simulated=False).calibrated(loaded.profile) if loaded.profile else ()
    results = [
        Result(
            "warning" if finding.level == "warning" else "problem",
            f"{finding.file}:{finding.line}: {finding.message}",
            finding.fix,
        )
        for finding in still_standing(loaded.findings, calibrated)
    ]
    return results or [Result("ok", "No findings.")]


def _check_dhcp(folder: Path, profile: Profile) -> list[Result]:
    interface = None
    with contextlib.suppress(NoInterfaceError):  # the interface's check names that
        interface = find_interface(profile, machine_addresses()).name
    return check_dhcp(read_reservations(folder), interface, Path(DHCP_CONF))


def _check_room(data: Path, loaded: Loaded | None, server: Running | None) -> list[Result]:
    demand = disk.Demand()
    if loaded and loaded.profile:
        demand = disk.demand_of(loaded.profile, loaded.checks, loaded.cameras.in_use(simulated=False))
    memory = Runtime.of(data).folder.parent
    free_bytes = shutil.disk_usage(memory).free
    return disk.check_disk(data, demand) + disk.check_shared_memory(memory, free_bytes, server is not None)


def _check_power() -> list[Result]:
    results = computer.check_systemd(Path("/"))
    try:
        battery = psutil.sensors_battery()
    except OSError:  # the system has no list of power supplies
        return results
    return results + (computer.check_battery(battery.percent, battery.power_plugged) if battery else [])


def _check_boards(profile: Profile | None, server: Running | None) -> list[Result]:
    if server is None:
        return boards.listen(profile) if profile else _NO_PROFILE
    if server.status is None:
        return [Result("unknown", "The running server does not tell.", "See server, above.")]
    return boards.as_the_server_hears(server.launch.profile, server.status)

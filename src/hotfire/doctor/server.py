"""The server that is running already, as its shared memory tells. It is asked for nothing."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

import psutil

from hotfire.core.status import Status
from hotfire.deploy.system import SERVER_UNIT
from hotfire.doctor.result import Result
from hotfire.doctor.units import is_down
from hotfire.journal.records import SECOND
from hotfire.profile.model import Profile
from hotfire.services.clock import now_ns
from hotfire.services.running import is_running, other_accounts_beside, running_beside
from hotfire.services.runtime import Host, Launch, Runtime

_FRESH_NS = 5 * SECOND


@dataclass(frozen=True)
class Running:
    launch: Launch
    host: Host
    status: Status | None  # None while its core is silent

    @property
    def core_pid(self) -> int | None:
        return next(process.pid for process in self.host.processes if process.name == "core")

    def has(self, pid: int | None) -> bool:
        """Whether that is one of its processes, or their supervisor."""
        pids = {process.pid for process in self.host.processes if process.pid}
        for child in list(pids):
            with contextlib.suppress(psutil.Error):
                pids.add(psutil.Process(child).ppid())
        return pid in pids


def data_in_use(default: Path, folder: Path | None) -> Path:
    """That of this user's real server, if one runs; given a profile's folder, of the one that runs that."""
    for server in _real_servers(Runtime.of(default)):
        if folder is None or Path(server.launch.source) == folder.resolve():
            return Path(server.launch.data)
    return default


def find_server(data: Path, profile: Profile | None) -> Running | None:
    """This user's server that has the profile's sensor port, or else the data folder's."""
    own = Runtime.of(data)
    for server in _real_servers(own):
        if profile and _listens_as(server.launch.profile, profile):
            return server
    return _read(own) if is_running(own) else None


def _real_servers(own: Runtime) -> list[Running]:
    return [server for server in map(_read, running_beside(own)) if server and not server.launch.simulated]


def _listens_as(one: Profile, other: Profile) -> bool:
    return (one.network.bind_ip, one.network.sensor_port) == (
        other.network.bind_ip,
        other.network.sensor_port,
    )


def _read(runtime: Runtime) -> Running | None:
    try:
        launch, host, status = runtime.launch(), runtime.host(), runtime.status()
    except OSError:  # it is just starting, or has just stopped
        return None
    is_fresh = status and now_ns() - status.time_ns < _FRESH_NS
    return Running(launch, host, status if is_fresh else None) if host else None


def _check_absence(data: Path) -> list[Result]:
    if is_down(SERVER_UNIT):
        fix = f"Run `sudo systemctl start {SERVER_UNIT}`. If it fails, see `sudo journalctl -eu hotfire`."
        return [Result("problem", f"{SERVER_UNIT} is enabled, but is not running.", fix)]
    return [
        Result("unknown", f"One may be running as {name}.", f"Run `sudo -u {name} hotfire doctor`.")
        for name in other_accounts_beside(Runtime.of(data))
    ] or [Result("ok", "None is running.")]


def check_server(server: Running | None, data: Path, profile: Profile | None) -> list[Result]:
    if server is None:
        return _check_absence(data)
    launch, results = server.launch, []
    if server.status is None or now_ns() - server.host.time_ns > _FRESH_NS:
        fix = "Make the stand safe by hand, and restart the server."
        results.append(Result("problem", "Its core or its supervisor has stopped responding.", fix))
    if launch.simulated:
        results.append(Result("warning", "It is simulated.", "Stop it, and serve the profile without --sim."))
    if profile and profile.digest != launch.profile.digest:
        message = f"It runs another profile, or an older version of this one: {launch.source}."
        results.append(Result("warning", message, "Apply the profile in the console, or restart the server."))
    if (data / "runs").resolve() != Path(launch.run).parent:
        message = f"It records to {launch.run}, and not to the folder that is checked here."
        results.append(Result("warning", message, "Give the same --data as the server has."))
    for process in server.host.processes:
        if process.restarts:
            message = f"Its {process.name} process has failed. Restarts: {process.restarts}."
            results.append(Result("warning", message, "Find the cause in what the server has printed."))
    alarms = [alarm.text for alarm in server.status.alarms if alarm.active] if server.status else []
    results += [Result("warning", f"Alarm: {text}", "Clear its cause; see the console.") for text in alarms]
    return results or [Result("ok", f"It is running, and records to {launch.run}.")]

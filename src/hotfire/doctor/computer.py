"""The computer's clock, its limits, and what could put it to sleep."""

import configparser
import contextlib
import ctypes
import os
import resource
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

from hotfire.doctor.result import Result
from hotfire.journal.records import SECOND
from hotfire.runs.finding import list_runs
from hotfire.runs.store import RunError, read_manifest, utc_time
from hotfire.services.clock import now_ns
from hotfire.services.needs import REALTIME_PRIORITY
from hotfire.services.run_clock import run_clock

_DEPLOY = "Install the files that `hotfire deploy` writes, and restart the computer."
_TIME_ERROR = 5  # of adjtimex(2)
_TIMEX_BYTES = 512  # more than its structure takes anywhere
_CORE_BYTES = 256 << 20  # more than the core maps
_CAP_IPC_LOCK = 14


def is_synchronised() -> bool | None:
    if sys.platform != "linux":
        return None
    state: int = ctypes.CDLL(None).adjtimex(ctypes.create_string_buffer(_TIMEX_BYTES))  # zeros only read
    return None if state < 0 else state != _TIME_ERROR


def check_clock(data: Path, utc_ns: int, synchronised: bool | None) -> list[Result]:
    now = f"It is {utc_time(utc_ns):%Y-%m-%d %H:%M:%S} UTC"
    fix = "Before the server starts, go online with `sudo timedatectl set-ntp true`, or set the time by hand."
    if (newest := _newest_run(data)) and utc_ns < newest[1]:
        return [Result("problem", f"{now}, which is before the start of the run {newest[0]}.", fix)]
    if synchronised:
        return [Result("ok", f"{now}, synchronised.")]
    if synchronised is None:
        return [Result("unknown", f"{now}; the system does not tell whether that is synchronised.", fix)]
    return [Result("warning", f"{now}, not synchronised, so runs may not line up with other records.", fix)]


def check_run_clock(run: str) -> list[Result]:
    """A run is tied to the clock once. A service starts at boot, often before the clock is put right."""
    ahead_s = round((run_clock(run).utc_offset_ns + now_ns() - time.time_ns()) / SECOND)
    if not ahead_s:
        return []
    error = f"{timedelta(seconds=abs(ahead_s))} {'ahead of' if ahead_s > 0 else 'behind'}"
    message = f"The clock has been set since the server started, so its run's times are {error} it."
    return [Result("warning", message, "With the stand vented, restart the server.")]


def _newest_run(data: Path) -> tuple[str, int] | None:
    with contextlib.suppress(RunError):  # the disk's check names that
        for run in list_runs(data):
            with contextlib.suppress(RunError):
                return run.name, read_manifest(run).started_utc_ns
    return None


def check_realtime(core_pid: int | None) -> list[Result]:
    """Of the running core, or of one that would be started from here."""
    if sys.platform != "linux":
        return [Result("problem", "This is not Linux.", "Serve a real stand from a Linux computer.")]
    try:
        is_first, is_locked = _core_has(core_pid) if core_pid else (_may_go_first(), _may_lock())
    except OSError as error:
        return [Result("unknown", f"The core cannot be examined: {error.strerror}.", "Try again.")]
    core = "The running core has" if core_pid else "A core that is started from here would have"
    lacks = {
        "no real-time priority, so other work can delay an abort": not is_first,
        "no locked memory, so it may have to wait for the disk": not is_locked,
    }
    results = [Result("warning", f"{core} {what}.", _DEPLOY) for what, is_so in lacks.items() if is_so]
    return results or [Result("ok", f"{core} real-time priority and locked memory.")]


def _core_has(pid: int) -> tuple[bool, bool]:
    policy = os.sched_getscheduler(pid) & ~os.SCHED_RESET_ON_FORK
    return policy == os.SCHED_FIFO, _status_field(pid, "VmLck") != "0"


def _may_go_first() -> bool:
    """Tried in a thread that ends at once, since limits, capabilities and control groups all have a say."""
    with ThreadPoolExecutor(1) as thread:
        trial = thread.submit(os.sched_setscheduler, 0, os.SCHED_FIFO, os.sched_param(REALTIME_PRIORITY))
        return trial.exception() is None


def _may_lock() -> bool:
    limit = resource.getrlimit(resource.RLIMIT_MEMLOCK)[0]
    is_exempt = bool(int(_status_field(os.getpid(), "CapEff"), 16) >> _CAP_IPC_LOCK & 1)
    return is_exempt or limit == resource.RLIM_INFINITY or limit >= _CORE_BYTES


def _status_field(pid: int, name: str) -> str:
    return Path(f"/proc/{pid}/status").read_text().partition(f"\n{name}:")[2].split()[0]


def check_battery(percent: float, is_plugged: bool | None) -> list[Result]:
    if is_plugged is None:
        return [
            Result("unknown", f"The battery is at {percent:.0f} %, and may not be charging.", "Look at it.")
        ]
    if is_plugged:
        return [Result("ok", f"The battery is at {percent:.0f} %.")]
    message = f"This computer runs on its battery, at {percent:.0f} %. Valves stay as they are if it dies."
    return [Result("problem" if percent < 30 else "warning", message, "Plug it in.")]


def check_systemd(root: Path) -> list[Result]:
    """As its files under `root` have it."""
    if not (root / "run/systemd/system").is_dir():
        return [Result("unknown", "Without systemd, it is not known whether this computer may sleep.")]
    results = []
    if not _is_off(root, "sleep.conf", "Sleep", "AllowSuspend"):
        results.append(Result("warning", "This computer may be put to sleep in mid-test.", _DEPLOY))
    if not _is_off(root, "logind.conf", "Login", "RemoveIPC"):
        message = "Logging out may delete the server's shared memory, which stops the stand."
        results.append(Result("warning", message, _DEPLOY))
    return results or [Result("ok", "Neither sleep nor logging out stops the server.")]


def _is_off(root: Path, name: str, section: str, key: str) -> bool:
    main = root / "etc/systemd" / name
    parser = configparser.ConfigParser(strict=False, interpolation=None)
    try:
        parser.read([main, *sorted(main.parent.glob(f"{name}.d/*.conf"))])
        return not parser.getboolean(section, key, fallback=True)
    except (configparser.Error, ValueError):
        return False

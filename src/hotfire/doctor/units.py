"""What systemd says of the services that `hotfire deploy` writes."""

import subprocess

import psutil

_WAIT_S = 5


def is_down(unit: str) -> bool:
    """Whether it is meant to run, and does not."""
    shown = _show(unit)
    return shown.get("UnitFileState") == "enabled" and shown.get("ActiveState") != "active"


def started_s(unit: str) -> float | None:
    """In Unix time, if it runs."""
    try:
        pid = int(_show(unit).get("MainPID", 0))
        return psutil.Process(pid).create_time() if pid else None
    except psutil.Error:
        return None


def _show(unit: str) -> dict[str, str]:
    command = ["systemctl", "show", "--property=UnitFileState,ActiveState,MainPID", unit]
    try:
        lines = subprocess.run(command, capture_output=True, text=True, timeout=_WAIT_S).stdout.split()
    except (OSError, subprocess.TimeoutExpired):
        return {}
    return dict(line.partition("=")[::2] for line in lines)

"""What systemd says of the services that `hotfire deploy` writes."""

import subprocess

_WAIT_S = 5


def is_down(unit: str) -> bool:
    """Whether it is meant to run, and does not."""
    command = ["systemctl", "show", "--property=UnitFileState,ActiveState", unit]
    try:
        shown = subprocess.run(command, capture_output=True, timeout=_WAIT_S).stdout.split()
    except (OSError, subprocess.TimeoutExpired):
        return False
    return b"UnitFileState=enabled" in shown and b"ActiveState=active" not in shown

"""The small stand with a T7 that has one input of each kind."""

import contextlib
import json
import socket
import subprocess

from tests.serving import HOTFIRE, free_port
from tests.stands.small import write_small

T7, ADDRESS = 81, "127.0.0.81"
_FULL_SCALES = "[calibration_full_scale_pt]\nTank = 1000\nChamber = 1000\nLine = 1000\n"
BOARD = '[boards.jack]\ntype = "T7"\nboard_id = 81\nip = "127.0.0.81"\n'


def channel(ain, kind, **keys):
    lines = [f"{key} = {json.dumps(value)}" for key, value in {"ain": ain, "kind": kind, **keys}.items()]
    return "\n".join(["[[boards.jack.channels]]", *lines, ""])


FEED = channel(0, "PT", role="Feed", signal="0-5V", full_scale=1000)
NOZZLE = channel(2, "TC", role="Nozzle", tc_type="K")
EVERY_KIND = (
    FEED
    + channel(1, "PT", role="Loop", signal="4-20mA", shunt_ohms=250, full_scale=1000)
    + NOZZLE
    + channel(3, "RTD", role="Lox", r0_ohms=1000, ljtr_ohms=1000)
    + channel(
        4, "LC", role="Thrust", differential=True, range=0.1, full_scale=500, sensitivity_mv_per_v=2,
        excitation_v=10,
    )
    + channel(6, "VOLTAGE")
)  # fmt: skip


def write_jack(folder, keys="", channels=EVERY_KIND, extra="", edits=()):
    return write_small(folder, f"{_FULL_SCALES}{BOARD}{keys}\n{channels}\n{extra}", edits)


def own_ports():
    edits = [(f"= {port}\n", f"= {free_port()}\n") for port in (5005, 5006)]
    return [*edits, ("= 9998\n", f"= {free_port(socket.SOCK_STREAM)}\n")]


@contextlib.contextmanager
def simulator(folder):
    command = [*HOTFIRE, "sim", folder, "--only-type", "T7"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline().startswith("Simulating 1 boards")
            yield process
        finally:
            process.kill()

"""The soak's stand: the tests' small one with a hundred pressures, and the code of every sample."""

from typing import NamedTuple

import numpy as np

from tests.stands.small import BALLS, PT, SOLENOIDS, WIRING, code, redline, write_small

TAGS = 64  # a code's last digits are its scan's number, modulo this
SPIKE_PSI = 600
PRESSURE_BOARDS = range(PT, PT + 10)
_TAG_AMPS = 2**-12


class Board(NamedTuple):
    id: int
    encoding: str
    names: list[str]  # of its channels, from connector 1
    scans_per_packet: int
    scan_ns: int
    jitter_ns: int

    def codes(self, connector, scans, bits):
        """For numbers or arrays. A scan's bits are the valves' levels, or on a pressure board a spike."""
        bit = bits >> (connector - 1) & 1
        if self.id == SOLENOIDS:
            return 0.8125 * bit + scans % TAGS * _TAG_AMPS
        if self.id == BALLS:
            return 512 + 1920 * bit + scans % TAGS
        psi = 100 + 10 * (self.id - PT) + connector
        return (code(psi) // TAGS + (code(SPIKE_PSI) - code(0)) // TAGS * bit) * TAGS + scans

    def tags(self, codes):
        return np.rint(codes / (_TAG_AMPS if self.id == SOLENOIDS else 1)).astype(np.int64) % TAGS

    def values(self, codes):
        """By the formulas of docs/sensors.md."""
        if self.id == SOLENOIDS:
            return codes
        if self.id == BALLS:
            return (codes * 33 / 4095 - 4) / 16 * 100
        return (codes / 2**31 - 0.1) / 0.8 * 1000


def _pressure_board(id_):
    names = [f"P{id_} {connector}" for connector in range(1, 11)]
    if id_ == PT:
        names[:3] = "Tank", "Chamber", "Line"
    # About 250 Hz, and no whole number of the stamps' milliseconds.
    return Board(id_, "i", names, 9, 3_937_000 + 14_000 * (id_ - PT), 300_000)


BOARDS = [
    *map(_pressure_board, PRESSURE_BOARDS),
    Board(SOLENOIDS, "f", [f"{name} current" for name in list(WIRING)[:4]], 1, 100_000_000, 10_000_000),
    Board(BALLS, "I", ["Dump position"], 1, 100_000_000, 10_000_000),
]


def write_profile(folder):
    def roles(board, first=1):
        return "".join(f'"{name}" = {n}\n' for n, name in enumerate(board.names, 1) if n >= first)

    def models(names):
        return "".join(f'"{name}" = "physics"\n' for name in names)

    first, *others = BOARDS[: len(PRESSURE_BOARDS)]
    connectors = f"active_connectors = {list(range(1, 11))}\n"
    tables = [
        f'[boards.pt{b.id}]\ntype = "PT"\nboard_id = {b.id}\nip = "127.0.0.{b.id}"\nlisten_port = 5005\n'
        f"voltage_reference = 1\n{connectors}"
        f"[sensor_roles_pt{b.id}]\n{roles(b)}[calibration_model_pt{b.id}]\n{models(b.names)}"
        for b in others
    ]
    edits = [
        ("active_connectors = [1, 2, 3]\n", connectors),
        ("Line = 3\n", f"Line = 3\n{roles(first, 4)}"),
        ('Line = "physics"\n', models(first.names[2:])),
    ]
    return write_small(folder, "\n".join([*tables, redline(above=650)]), edits)

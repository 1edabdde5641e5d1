"""Pressure boards that send as fast as they are told to, for the small stand."""

import contextlib
import select
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from hotfire.wire import codec, packets
from tests.stands.small import code, redline

FIRST_ID, CHUNKS, CONNECTORS = 100, 9, 10
SAMPLES = CHUNKS * CONNECTORS  # in a packet
NOISE_PSI = 0.05
_CHUNK = np.dtype([("stamp_ms", "<u4"), ("samples", [("connector", "u1"), ("code", "<i4")], CONNECTORS)])
_PACKET = np.dtype([("head", "u1", codec.CHUNKS_OFFSET), ("chunks", _CHUNK, CHUNKS)])
_UDP_SEGMENT, _MOST_SEGMENTS = 103, 64  # Linux cuts one send into so many datagrams
_BURST_S, _LONGEST_S = 0.002, 120
CYCLE = 8192  # packets, after which the signals repeat

_TYPE = f"""
[sensor_types.{{kind}}]
encoding = "int32"
quantity = "pressure"
unit = "psi"
valid = [-50, 1050]
conversion = [[{code(0)}, 0], [{code(1000)}, 1000]]
rate_hz = 1000
samples_per_packet = {CHUNKS}
"""
_BOARD = f"""
[boards.fast{{n}}]
type = "{{kind}}"
board_id = {{id}}
ip = "127.0.0.{{id}}"
active_connectors = {[*range(1, CONNECTORS + 1)]}
[sensor_roles_fast{{n}}]"""


def names(boards):
    return [f"P{number + 1}" for number in range(boards * CONNECTORS)]


def tables(boards):
    """Every channel has a redline with two limits, in every state. A type has room for ten boards."""
    roles, kinds = names(boards), [f"FAST{chr(ord('A') + n // 10)}" for n in range(boards)]
    lines = [_TYPE.format(kind=kind) for kind in sorted(set(kinds))]
    for n, kind in enumerate(kinds):
        lines.append(_BOARD.format(n=n, kind=kind, id=FIRST_ID + n))
        lines += [f"{role} = {c}" for c, role in enumerate(roles[n * CONNECTORS :][:CONNECTORS], 1)]
    return "\n".join([*lines, *(redline(role, above=650, below=10) for role in roles)])


def signals(boards, count):
    """So many packets of each board, not yet stamped: a noisy sine of its own on every channel."""
    random, made = np.random.default_rng(1), np.zeros((boards, count), _PACKET)
    made["head"] = [codec.SENSOR_DATA, 0, 0, 0, 0, 0, CHUNKS, CONNECTORS]
    samples = made["chunks"]["samples"]
    samples["connector"] = range(1, CONNECTORS + 1)
    turns = np.arange(count * CHUNKS).reshape(count, CHUNKS, 1) / (count * CHUNKS)
    for codes in samples["code"]:
        psi = random.uniform(150, 500, CONNECTORS) + 100 * np.sin(
            2 * np.pi * (turns + random.random(CONNECTORS))
        )
        codes[:] = code(0) + (psi + random.normal(0, NOISE_PSI, psi.shape)) * (code(1000) - code(0)) / 1000
    return made


def stamp(made, first, board_hz, start_ms=100_000):
    """As each board's packets from the `first` on, at so many packets a second."""
    chunks = np.arange(first * CHUNKS, (first + made.shape[1]) * CHUNKS).reshape(-1, CHUNKS)
    made["chunks"]["stamp_ms"] = start_ms + chunks * 1000 // round(board_hz * CHUNKS)


def heartbeat(id_, uptime_ms):
    return codec.encode(packets.BoardHeartbeat(bytes(32), id_, 0, 2, timestamp_ms=uptime_ms))


class Sender:
    """A process that sends to a port of loopback until `stop`, and for two minutes at most."""

    def __init__(self, port, boards, board_hz):
        self.process = subprocess.Popen(
            [sys.executable, "-m", __name__, *map(str, (port, boards, board_hz))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=Path(__file__).parents[2],
        )
        assert self.process.stdout.readline()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.__exit__(None, None, None)

    def stop(self):
        """Returns how many data packets and heartbeats each board sent, and in how many seconds."""
        sent, beats, seconds = self.process.communicate()[0].split()
        return int(sent), int(beats), float(seconds)


def _send(port, boards, board_hz):
    made, sent, beat_s = signals(boards, CYCLE), 0, 0
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket(type=socket.SOCK_DGRAM)) for _ in range(boards)]
        for id_, sock in enumerate(sockets, FIRST_ID):
            sock.setsockopt(socket.SOL_UDP, _UDP_SEGMENT, _PACKET.itemsize)
            sock.bind((f"127.0.0.{id_}", 0))
        print("sending", flush=True)
        start_s, address = time.monotonic(), ("127.0.0.1", port)
        start_ms, pause_s = int(start_s * 1000), 0
        while not select.select([sys.stdin], [], [], pause_s)[0]:
            if (elapsed_s := time.monotonic() - start_s) > _LONGEST_S:
                break
            if elapsed_s >= beat_s:
                beat_s += 1
                for id_, sock in enumerate(sockets, FIRST_ID):
                    sock.sendto(heartbeat(id_, (start_ms + int(elapsed_s * 1000)) % 2**32), address)
            due = int(elapsed_s * board_hz) - sent
            burst = made[:, sent % CYCLE :][:, : min(due, _MOST_SEGMENTS)]
            stamp(burst, sent, board_hz, start_ms)
            for sock, datagrams in zip(sockets, burst.view(np.uint8) if due else (), strict=False):
                sock.sendto(datagrams, address)
            sent += burst.shape[1]
            pause_s = _BURST_S * (burst.shape[1] == due)
    print(sent, beat_s, time.monotonic() - start_s, flush=True)


if __name__ == "__main__":
    _send(int(sys.argv[1]), int(sys.argv[2]), float(sys.argv[3]))

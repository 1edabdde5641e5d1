"""What the benchmarks share: a server on the small stand, a bare UDP echo, and the report."""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from tests.fake_boards import FakeBoards, receive_stamped, stamping_socket
from tests.serving import Server, wait_for
from tests.stands.small import PERIODS_MS

ECHO = """
import contextlib, os, socket
with contextlib.suppress(PermissionError):
    os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(10))
sock = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
sock.bind(("127.0.0.1", 0))
print(sock.getsockname()[1], flush=True)
while True:
    sock.sendto(*sock.recvfrom(2048))
"""


@contextlib.contextmanager
def running(program, *arguments, pass_fds=()):
    process = subprocess.Popen(
        [sys.executable, "-c", program, *arguments], stdout=subprocess.PIPE, text=True, pass_fds=pass_fds
    )
    try:
        yield process
    finally:
        process.kill()
        process.communicate()


@contextlib.contextmanager
def echo():
    """Gives a function that times one echo, in ms, from a process with the core's priority."""
    with running(ECHO) as process, stamping_socket("127.0.0.1", 0) as sock:
        address = ("127.0.0.1", int(process.stdout.readline()))

        def once():
            start_ns = time.time_ns()
            sock.sendto(bytes(64), address)
            return (receive_stamped(sock)[0] - start_ns) / 1e6

        yield once


@contextlib.contextmanager
def stand(extra="", edits=()):
    """Gives a ready server and its boards. From then on the boards send only while they are pumped."""
    with tempfile.TemporaryDirectory() as folder, FakeBoards(Path(folder, "profile"), extra, edits) as boards:
        boards.start()
        with Server(boards.folder, Path(folder, "data"), sim=False) as server:
            wait_for(lambda: all(b.link == "active" for b in server.status().boards if b.id in PERIODS_MS))
            boards.stop()
            real_time = os.sched_getscheduler(server.child("core").pid) == os.SCHED_FIFO
            print(f"The core runs at {'real-time' if real_time else 'normal'} priority.")
            yield server, boards


def report(title, samples_ms, **targets_ms):
    """Targets are upper limits, by the names p50, p99 and max."""
    figures = dict(
        zip(("min", "p50", "p99", "max"), np.percentile(samples_ms, [0, 50, 99, 100]), strict=True)
    )
    verdicts = [
        f"{name} <= {limit:g}: {'met' if figures[name] <= limit else 'MISSED'}"
        for name, limit in targets_ms.items()
    ]
    numbers = "  ".join(f"{name} {value:8.3f}" for name, value in figures.items())
    print(f"{title:<44} n {len(samples_ms):<5} {numbers} ms  {'; '.join(verdicts)}")

"""The longest gap in the heartbeat when the core is killed, or frozen."""

import signal
import time

import numpy as np

from benchmarks.harness import report, stand
from hotfire.wire.packets import ServerHeartbeat
from tests.serving import wait_for

TURNS = 10


def longest_gap_ms(server, boards, stroke):
    start_ns = time.time_ns()
    time.sleep(0.53)
    if stroke:
        server.child("core").send_signal(stroke)
    time.sleep(2.5)
    wait_for(lambda: boards.times_ns(ServerHeartbeat, start_ns + 3 * 10**9))
    return np.diff(boards.times_ns(ServerHeartbeat, start_ns)).max() / 1e6


def main():
    with stand() as (server, boards):
        boards.start()
        server.go("Armed")
        gaps_ms = {
            stroke: [longest_gap_ms(server, boards, stroke) for _ in range(TURNS)]
            for stroke in (signal.SIGKILL, signal.SIGSTOP, None)
        }
        print(f"The stand was in Armed, and ends in {server.status().state}.")
    report("longest heartbeat gap, core killed", gaps_ms[signal.SIGKILL], max=2000)
    report("longest heartbeat gap, core frozen", gaps_ms[signal.SIGSTOP], max=2000)
    report("  baseline: undisturbed", gaps_ms[None])


if __name__ == "__main__":
    main()

"""The longest gap in the heartbeat when the core is killed or frozen, and when a new profile is applied."""

import signal
import time

import numpy as np

from benchmarks.harness import report, stand
from hotfire.wire.packets import ServerHeartbeat
from tests.editor.editing import apply, edit, follow, view
from tests.serving import wait_for
from tests.web.clients import operator

TURNS = 10


def longest_gap_ms(server, boards, stroke):
    start_ns = time.time_ns()
    time.sleep(0.53)
    if stroke:
        server.child("core").send_signal(stroke)
    time.sleep(2.5)
    wait_for(lambda: boards.times_ns(ServerHeartbeat, start_ns + 3 * 10**9))
    return np.diff(boards.times_ns(ServerHeartbeat, start_ns)).max() / 1e6


def applying_ms(server, boards, turn):
    """The longest gap, and the time until the editor answers again."""
    with operator(server) as client:
        seen = edit(client, "set", path=["fire", "extended_ms"], value=4000 + turn)
        start_ns = time.time_ns()
        assert apply(client, seen) == ""
    follow(server)
    with operator(server) as client:
        assert view(client)["differences"] == []
    end_ns = time.time_ns()
    wait_for(lambda: boards.times_ns(ServerHeartbeat, end_ns))
    beats_ns = boards.times_ns(ServerHeartbeat)
    first = np.searchsorted(beats_ns, start_ns) - 1
    return np.diff(beats_ns[first:]).max() / 1e6, (end_ns - start_ns) / 1e6


def main():
    with stand() as (server, boards):
        boards.start()
        applied_ms, away_ms = zip(*(applying_ms(server, boards, turn) for turn in range(TURNS)), strict=True)
        server.wait_until_ready()
        server.go("Armed")
        gaps_ms = {
            stroke: [longest_gap_ms(server, boards, stroke) for _ in range(TURNS)]
            for stroke in (signal.SIGKILL, signal.SIGSTOP, None)
        }
        print(f"The stand was in Armed, and ends in {server.status().state}.")
    report("longest heartbeat gap, core killed", gaps_ms[signal.SIGKILL], max=2000)
    report("longest heartbeat gap, core frozen", gaps_ms[signal.SIGSTOP], max=2000)
    report("longest heartbeat gap, profile applied", applied_ms, max=2000)
    report("  baseline: undisturbed", gaps_ms[None])
    report("from Apply to the new run's editor", away_ms)


if __name__ == "__main__":
    main()

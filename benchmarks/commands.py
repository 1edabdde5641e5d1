"""From a line on the command port to the first valve datagram, and the lateness of timed moves."""

import select
import time

from benchmarks.harness import echo, report, stand
from tests.serving import TextClient

COMMANDS, HOLDS = 1000, 300
GATE_DELAY_MS, HOLD_MS = 50, 30  # the small stand's Flow opens Ox Main at once and Fuel Main later


def command_times(client, boards, echo_once):
    commands_ms, echoes_ms = [], []
    for turn in range(COMMANDS):
        is_open = turn % 2 == 0
        start_ns = time.time_ns()
        assert client.ask("TRANSITION:Press" if is_open else "TRANSITION:Armed") == "OK"
        boards.pump(0.011)
        commands_ms.append((boards.told_ns("Press", is_open, start_ns) - start_ns) / 1e6)
        boards.heard.clear()
        echoes_ms.append(echo_once())
        boards.pump(0.006)
    return commands_ms, echoes_ms


def lateness(client, boards):
    """Intervals between datagrams, less what the profile asks for."""
    moves_ms, sleeps_ms = [], []
    for _ in range(HOLDS):
        start_ns = time.time_ns()
        assert client.ask(f"TRANSITION:Flow:{HOLD_MS}") == f"OK:{HOLD_MS}"
        while not boards.told_ns("Ox Main", False, boards.told_ns("Ox Main", True, start_ns) or 2**63):
            boards.pump(0.02)
        entered_ns = boards.told_ns("Ox Main", True, start_ns)
        # After a stall of the whole hold, the core ends it without opening the gate.
        opened_ns = boards.told_ns("Fuel Main", True, start_ns) or time.time_ns()
        closed_ns = boards.told_ns("Ox Main", False, entered_ns)
        moves_ms.append((opened_ns - entered_ns) / 1e6 - GATE_DELAY_MS)
        moves_ms.append((closed_ns - entered_ns) / 1e6 - GATE_DELAY_MS - HOLD_MS)
        boards.heard.clear()
        start_ns = time.monotonic_ns()
        select.select([], [], [], HOLD_MS / 1000)
        sleeps_ms.append((time.monotonic_ns() - start_ns) / 1e6 - HOLD_MS)
    return moves_ms, sleeps_ms


def main():
    with stand() as (server, boards), echo() as echo_once, TextClient(server.command_port) as client:
        assert client.ask("TRANSITION:Armed") == "OK"
        commands_ms, echoes_ms = command_times(client, boards, echo_once)
        moves_ms, sleeps_ms = lateness(client, boards)
    report("command to first valve datagram", commands_ms, p50=0.5, p99=2)
    report("  baseline: bare UDP echo", echoes_ms)
    report("lateness of timed moves", moves_ms, p99=1)
    report("  baseline: a bare select timeout", sleeps_ms)
    early = sum(ms < 0 for ms in moves_ms)
    print(f"early moves: {early}; none: {'MISSED' if early else 'met'}")


if __name__ == "__main__":
    main()

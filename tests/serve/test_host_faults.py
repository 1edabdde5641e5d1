"""Faults of the computer that a server runs on."""

import resource
import time

import httpx

from hotfire import open_run
from hotfire.journal.commands import Abort, Transition
from hotfire.runs.store import journal_path
from tests.conftest import GUARD
from tests.serving import wait_for

# The host's own clock is left alone: each of the server's processes sees an hour less once a file exists.
STEPPED_CLOCK = """
import os, runpy, time
runpy.run_path({guard!r})
true_ns = time.time_ns
time.time_ns = lambda: true_ns() - 3600 * 10**9 * os.path.exists({switch!r})
time.time = lambda: time.time_ns() / 1e9
"""


def test_i2_a_step_of_the_host_clock_moves_no_timer_and_no_sample(boards, serve, tmp_path):
    switch = tmp_path / "step"
    text = STEPPED_CLOCK.format(guard=str(GUARD / "sitecustomize.py"), switch=str(switch))
    (tmp_path / "sitecustomize.py").write_text(text)
    server = serve(boards.folder, prefix=["env", f"PYTHONPATH={tmp_path}"])
    server.wait_until_ready()
    first, start_ns = len(boards.tank_codes_sent), time.time_ns()
    server.go("Armed")
    assert server.ask(Transition("Flow", 1000)).outcome == "done"
    switch.touch()
    opened_ns = wait_for(lambda: boards.told_ns("Ox Main", True))
    assert wait_for(lambda: boards.told_ns("Ox Main", False, opened_ns)) - opened_ns >= 1050 * 10**6
    server.go("Vent")
    sent = boards.tank_codes_since(first)
    server.stop()
    tank = open_run(server.run).read("Tank")
    raw, times_ns = tank["raw"].to_pylist(), tank["time"].cast("int64").to_pylist()
    assert sent <= set(raw)
    assert start_ns < times_ns[-1] < time.time_ns()
    assert times_ns[0] > start_ns - 60 * 10**9


def test_s3_a_disk_that_takes_nothing_stops_neither_abort_nor_the_console_and_loses_nothing(server, boards):
    server.go("Armed", "Fire")
    first, recorder = len(boards.tank_codes_sent), server.child("recorder")
    unlimited = recorder.rlimit(resource.RLIMIT_FSIZE)
    recorder.rlimit(resource.RLIMIT_FSIZE, (journal_path(server.run).stat().st_size, unlimited[1]))
    server.wait_for_alarm("The run is not being saved")
    assert server.ask(Abort()).outcome == "done"
    wait_for(lambda: boards.open == {"Tank Vent", "Dump"})
    wait_for(lambda: httpx.get(f"{server.url}/api/health", trust_env=False).is_success)
    recorder.rlimit(resource.RLIMIT_FSIZE, unlimited)
    sent = boards.tank_codes_since(first)
    server.vent_and_stop()
    assert sent <= set(open_run(server.run).read("Tank")["raw"].to_pylist())

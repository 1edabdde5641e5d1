"""The thrust controller's own process."""

import signal

import pytest

import hotfire
from hotfire.journal.commands import SetDebug
from tests.serving import wait_for
from tests.stands.example import write_example

# A burn on empty tanks, which starts at once and outlasts the test.
DRY_BURN = [
    ("duration_ms = 5000\nextended_ms = 6000", "duration_ms = 60000\nextended_ms = 60000"),
    ('below = 150\nstates = ["Fire"]', 'below = 150\nstates = ["Fire"]\naction = "alarm"'),
    ("[controller]", "[controller]\nfallback_fuel_duty_cycle = 0.1"),
]


@pytest.mark.parametrize("stroke", [signal.SIGKILL, signal.SIGSTOP])
def test_a_burn_aborts_when_it_dies_or_hangs_and_its_rows_are_in_the_run(serve, tmp_path, stroke):
    server = serve(write_example(tmp_path / "profile", edits=DRY_BURN), sim=True)
    server.ask(SetDebug(True))
    wait_for(lambda: not next(state.refusal for state in server.status().states if state.name == "Fire"))
    controller = server.child("controller")
    server.go("Fire")
    wait_for(lambda: any(valve.duty for valve in server.status().valves))
    controller.send_signal(stroke)
    assert wait_for(lambda: server.status().abort_cause) == "the thrust controller has missed two periods"
    assert not any(valve.duty for valve in server.status().valves)

    def fire_active():
        return hotfire.open_run(server.run).read("CONTROLLER.fire.fire_active")["value"].to_pylist()

    wait_for(lambda: fire_active()[-1:] == [0])
    assert max(hotfire.open_run(server.run).read("CONTROLLER.actuation.duty_F")["value"].to_pylist()) > 0

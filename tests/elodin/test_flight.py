"""An altitude-mode burn that is fed by navigation rows, from the port's bytes to the valves."""

import pytest

from hotfire.calibration.datasheet import datasheet_curves
from hotfire.journal.commands import Transition
from hotfire.journal.records import MS, Received
from hotfire.profile.load import load_profile
from hotfire.services.batch_link import PUBLISHED
from hotfire.services.elodin import exchange
from hotfire.services.elodin.news import News
from hotfire.sim.example import EXAMPLE
from hotfire.sim.virtual import VirtualStand
from hotfire.telemetry.decoder import Decoder
from hotfire.telemetry.layout import layout_of
from tests.elodin.client import navigation
from tests.sim.stands import go, go_to_ready
from tests.stands.small import write_copy

EDITS = [
    ('command_type = "THRUST_DESIRED"', 'command_type = "ALTITUDE_GOAL"\naltitude_goal = 200'),
    ("[thrust_control]", "[thrust_control]\nvehicle_mass_kg = 100"),
]
FLIGHT = "[publishers.flight]\nnavigation = true\nstale_ms = 250"


@pytest.fixture
def flight(tmp_path, monkeypatch):
    """A stand that is ready to fire, and a function that sends it a row every 20 ms."""
    loaded = load_profile(write_copy(EXAMPLE, tmp_path, FLIGHT, EDITS))
    profile = loaded.profile
    stand = VirtualStand(profile, datasheet_curves(profile), loaded.plumbing, control=loaded.control)
    monkeypatch.setattr(exchange, "now_ns", lambda: stand.now_ns)
    port, client = exchange.Exchange(profile, 0, 0, News([]), None), exchange.Client("127.0.0.1", "flight")

    def fly(ms, height_m, climb_m_s):
        for _ in range(ms // 20):
            client.framer.feed(navigation(-height_m, -climb_m_s))
            port.serve(client)
            port.intake.flush()
            while port.intake.messages:
                board, data, _ = port.intake.messages.popleft()
                if board != PUBLISHED:
                    stand.feed(Received(stand.now_ns, board, data))
            stand.run_for(20)

    stand.run_until(lambda: all(b.link == "active" for b in stand.status().boards if b.id < 256), 20_000)
    stand.run_for(8000)
    go_to_ready(stand)
    return stand, fly


def signal(stand, name):
    layout = layout_of(stand.profile, datasheet_curves(stand.profile))
    return Decoder(layout, {name}).feed(stand.records)[name]


def test_it_needs_rows_to_fire_and_cuts_off_once_coasting_would_reach_the_goal(flight):
    stand, fly = flight
    refusal = stand.ask(Transition("Fire"))
    assert (refusal.outcome, "Altitude" in refusal.reason) == ("refused", True)
    fly(100, 0, 0)
    go(stand, "Fire")
    fly(1000, 50, 40)  # it would coast to 132 m
    assert (stand.status().state, stand.sim.thrust_n > 1000) == ("Fire", True)
    assert not signal(stand, "CONTROLLER.diagnostics.cutoff_active").value.any()
    fly(500, 100, 50)  # and now to 227 m
    assert signal(stand, "CONTROLLER.diagnostics.cutoff_active").value[-1] == 1
    assert signal(stand, "CONTROLLER.actuation.duty_F").value[-1] == 0


@pytest.mark.parametrize("fault", ["silent", "NaN"])
def test_navigation_that_fails_ends_the_burn(flight, fault):
    stand, fly = flight
    fly(100, 0, 0)
    go(stand, "Fire")
    fly(600, 50, 40)
    failed_ns = stand.now_ns
    stand.run_for(600) if fault == "silent" else fly(600, float("nan"), 40)
    assert "Altitude" in stand.status().abort_cause
    assert signal(stand, "CONTROLLER.fire.fire_active").time_ns[-1] < failed_ns + 500 * MS

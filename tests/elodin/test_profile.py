"""[publishers], and what the rest of a stand makes of them."""

import pytest

from hotfire.profile.load import load_profile
from hotfire.services.interface import find_interface, machine_addresses
from tests.control import profiles
from tests.stands.small import load, redline, write_small

BAY = '[publishers.bay]\nstale_ms = 300\nchannels."Bay" = { component = "bay.p", unit = "psi" }\n'


def test_a_stand_without_publishers_has_no_such_board(tmp_path):
    assert not [board for board in load(write_small(tmp_path)).boards.values() if board.is_served]


def test_a_published_channel_serves_redlines_and_formulas(tmp_path):
    derived = '[derived.Drop]\nexpression = "TANK - BAY"\nunit = "psi"\n'
    profile = load(write_small(tmp_path, BAY + derived + redline("Bay", above=50)))
    assert profile.redlines[-1].sensor == "Bay"
    assert profile.channels["Drop"].formula.inputs[1].hold_ms == 300
    assert find_interface(profile, machine_addresses()).address == "127.0.0.1"


@pytest.mark.parametrize(
    ("extra", "edits", "level", "words"),
    [
        (BAY.replace('"Bay"', '"tank"'), [], "error", "taken by another channel"),
        (BAY.replace('"Bay"', '"PT1.CH2"'), [], "error", "taken by another channel"),
        (BAY.replace(', unit = "psi"', ""), [], "error", "`unit` is missing"),
        (BAY.replace("stale_ms", "stale"), [], "error", "`stale` is not a key"),
        ("[publishers.bay]", [], "error", "has no channels"),
        (BAY, [('"127.0.0.1" = "bench scripts"', "")], "warning", "No program may publish"),
        (BAY, [("[abort_pts]", "[abort_pts]\nBay = 5")], "warning", "the boards cannot hear"),
    ],
)
def test_faults_are_findings(tmp_path, extra, edits, level, words):
    findings = load_profile(write_small(tmp_path, extra, edits)).findings
    assert [finding.level for finding in findings if words in finding.message] == [level]


def test_the_altitude_mode_takes_the_navigation_table_and_cannot_burn_without_it():
    goal = 'command_type = "ALTITUDE_GOAL"\naltitude_goal = 200'
    loaded = profiles.load(
        controller=goal, ours="vehicle_mass_kg = 100\n[publishers.flight]\nnavigation = true"
    )
    goal = loaded.control.goal
    assert (goal.altitude, goal.vertical_speed, goal.tilt) == ("Altitude", "Vertical Speed", None)
    assert {"Altitude", "Vertical Speed"} < set(loaded.profile.pulsing.inputs)

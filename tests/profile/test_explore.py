"""Warnings from walking the state machine."""

import pytest

from tests.profile.bench import DELAYS, POSITIONS, TRANSITIONS

PLUMBING = """\
version = 1
[liquids.water]
kind = "fuel"
density_kg_m3 = 1000
[tanks.Tank]
liquid = "water"
volume_l = 10
full_kg = 5
[valves."Tank Vent"]
from = "Tank.top"
to = "ambient"
cda_mm2 = 5
"""


def messages(bench):
    return "\n".join(finding.message for finding in bench.load().findings)


@pytest.mark.parametrize(
    ("file", "row", "column", "value", "words"),
    [
        (TRANSITIONS, "Ready", "Fire", "0", 'Nothing leads from "Idle" to "Fire"'),
        (TRANSITIONS, "Vent", "Idle", "0", 'no way back to "Idle": Idle -> Armed -> Vent.'),
        (TRANSITIONS, "Abort", "Idle", "0", '"Abort" is a dead end'),
        (TRANSITIONS, "Idle", "Fire", "1", "from the boot state: Idle -> Fire."),
        (POSITIONS, "Main", "Abort", "", "open after Idle -> Armed -> Press -> Ready -> Fire -> Abort."),
        (POSITIONS, "Main", "Vent", "", "Ready -> Fire -> Vent, and closed after Idle -> Armed -> Vent."),
        (POSITIONS, "Main", "Ready", "OPEN", "can be open before"),
        (DELAYS, "Dump", "Purge", "1.5", '"Purge" ends after 1500 ms, before it has moved "Dump"'),
        (DELAYS, "Dump", "Fire", "2.25", '"Fire" ends after 2250 ms'),
        (DELAYS, "Dump", "Press", "5", '"Press" ends after 5000 ms'),
    ],
)
def test_one_wrong_cell_is_found(bench, file, row, column, value, words):
    assert bench.cell(file, row, column, value).expect("warning", words).file == file
    assert bench.locked() == []


def test_a_dead_end_is_blamed_once_and_not_on_what_leads_to_it(bench):
    assert messages(bench.cell(TRANSITIONS, "Vent", "Idle", "0")).count("dead end") == 1


def test_a_burn_can_be_one_command_away_through_a_timer(bench):
    bench.give("Armed", 'hold_ms = 10\nthen = "Fire"').expect("warning", "Idle -> Armed -> Fire.")


def test_a_script_can_close_a_loop_round_the_burn(bench):
    bench.swap('then = "Vent"', 'then = "Press"').give("Ready", 'hold_ms = 10\nthen = "Fire"')
    bench.expect("warning", "Fire -> Purge -> Press -> Ready -> Fire.")


def test_a_redlines_target_is_a_way_in(bench):
    bench.cell(TRANSITIONS, "Ready", "Fire", "0")
    assert '"Idle" to "Purge"' in messages(bench)
    assert '"Idle" to "Purge"' not in messages(bench.add('action = "Purge"'))


def test_a_blank_is_harmless_where_every_way_in_agrees(bench):
    assert messages(bench.cell(POSITIONS, "Dump", "Ready", "").cell(POSITIONS, "Dump", "Fire", "")) == ""


def test_a_script_may_leave_its_valve_either_way(bench):
    bench.cell(POSITIONS, "Press", "Ready", "").expect("warning", 'In "Ready", the position of "Press"')


def test_a_state_may_be_left_before_its_delayed_move(bench):
    bench.cell(TRANSITIONS, "Fire", "Vent", "0").cell(POSITIONS, "Main", "Vent", "")
    assert messages(bench) == ""
    bench.cell(DELAYS, "Main", "Purge", "0.1").expect("warning", "Fire -> Purge -> Vent, and closed")


def test_an_abort_must_not_leave_a_tank_sealed(bench):
    bench.add(PLUMBING, "plumbing.toml")
    assert "sealed" not in messages(bench)
    finding = bench.cell(POSITIONS, "Tank Vent", "Abort", "CLOSE").expect("warning", "sealed: Idle -> Abort.")
    assert '"Tank Vent"' in finding.fix
    bench.cell(POSITIONS, "Tank Vent", "Abort", "").expect(
        "warning", "sealed: Idle -> Armed -> Press -> Abort."
    )


def test_a_vent_that_nothing_closes_seals_no_tank(bench):
    bench.add(PLUMBING, "plumbing.toml").swap("CLOSE,CLOSE,CLOSE,CLOSE,OPEN,OPEN\n", ",,,,,\n", POSITIONS)
    assert "never commands" in messages(bench)
    assert "sealed" not in messages(bench)


def test_it_is_the_end_of_an_abort_chain_that_must_vent(bench):
    bench.add('[safety]\nabort_state = "Abort"').add(PLUMBING, "plumbing.toml")
    bench.give("Abort", 'hold_ms = 500\nthen = "Vent"').give("Vent", "is_abort = true")
    assert "sealed" not in messages(bench.cell(POSITIONS, "Tank Vent", "Abort", "CLOSE"))
    bench.cell(POSITIONS, "Tank Vent", "Abort", "OPEN").cell(POSITIONS, "Tank Vent", "Vent", "CLOSE")
    assert "sealed: Idle -> Abort -> Vent." in messages(bench)


def test_a_burn_with_no_gate_must_still_be_ended_by_the_next_state(bench):
    assert messages(bench.swap('gate_actuator = "Main"', "")) == ""
    bench.cell(POSITIONS, "Main", "Purge", "OPEN").cell(POSITIONS, "Press", "Purge", "OPEN")
    bench.expect("warning", "the burn goes on", at="Main", file=POSITIONS)


def test_an_abort_that_opens_the_burns_gate(bench):
    assert '"Abort" opens the burn\'s gate, "Main"' in messages(
        bench.cell(POSITIONS, "Main", "Abort", "OPEN")
    )


def test_a_datasheet_sensor_with_no_full_scale(bench):
    assert (
        messages(bench.swap('"Tank" = 1000\n', ""))
        == '"Tank" has no full scale, so it is taken for a 1000 psi sensor.'
    )

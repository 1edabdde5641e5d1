"""Safety rule 10. A packet holds nine samples 10 ms apart."""

import pytest

from hotfire.journal.commands import Acknowledge, Bypass
from tests.stands.small import PT, code, redline

LOW, HIGH = code(100), code(700)
NAME = "Tank above 650 psi"


def armed(build, **keys):
    rig = build(redline(**{"above": 650, **keys}))
    rig.go("Armed")
    rig.run(200)
    return rig


def send(rig, codes):
    rig.spikes = codes
    rig.run(90)


def test_i3_one_sample_in_the_middle_of_a_packet_aborts(build):
    rig = armed(build)
    send(rig, [code(649.99)] * 9)
    assert rig.state == "Armed"
    send(rig, [LOW] * 4 + [code(650.01)] + [LOW] * 4)
    assert (rig.state, rig.status.abort_cause) == ("Abort Vent", f"redline {NAME}: Tank read 650.0 psi")


def test_a_spike_in_a_late_packet_aborts(build):
    rig = armed(build)
    rig.spikes = [LOW, HIGH, *[LOW] * 7]
    late = rig.data(PT)
    rig.run(2000)
    rig.hear(PT, late)
    assert rig.state == "Abort Vent"


def test_a_reading_past_the_top_of_the_range_is_above_any_limit(build):
    rig = armed(build, above=1040)
    send(rig, [LOW, 2**31 - 1, *[LOW] * 7])
    assert rig.status.abort_cause.endswith("Tank read past the top of its range")


def test_failed_and_broken_reads_are_skipped(build):
    rig = build(redline(below=50, states=["Press"]))
    rig.set("Tank", 100)
    rig.run(100)
    rig.go("Armed", "Press")
    rig.run(200)
    send(rig, [LOW, 0, 0, code(-100), *[LOW] * 5])
    assert rig.state == "Press"
    send(rig, [LOW, code(49), *[LOW] * 7])
    assert rig.state == "Abort Vent"


@pytest.mark.parametrize(
    ("first", "second", "trips"),
    [
        ("....XXXXX", ".........", False),
        ("...XXXXXX", ".........", True),
        ("......XXX", "XXX......", True),
        ("......XXX", "XX.XXXXX.", False),
        ("...XX0XXX", ".........", True),
    ],
)
def test_persistence_is_by_sample_time_across_packets(build, first, second, trips):
    rig = armed(build, for_ms=50)
    for pattern in (first, second):
        send(rig, [{".": LOW, "X": HIGH, "0": 0}[mark] for mark in pattern])
    assert (rig.state == "Abort Vent") == trips


@pytest.mark.parametrize("lights", [True, False])
def test_an_arming_delay_detects_no_ignition(build, lights):
    rig = build(redline("Chamber", below=100, states=["Fire"], after_ms=600))
    start = rig.go("Armed", "Fire")
    rig.run(500)
    rig.set("Chamber", 300 if lights else 20)
    rig.run(1000)
    # Packets come at 2 ms past each 90, and 1000 + 600 ms first falls in the one at 1622.
    assert rig.entries(start + 1) == ([] if lights else [(621, "Abort Vent")])


def test_it_holds_only_in_its_states(build):
    rig = armed(build, states=["Press"])
    send(rig, [HIGH] * 9)
    assert (rig.state, rig.alarms) == ("Armed", [])


def test_a_spike_that_arrives_after_its_state_was_left_still_alarms(build):
    rig = armed(build, states=["Armed"])
    rig.run(50)
    rig.go("Press")
    send(rig, [HIGH, *[LOW] * 8])
    assert (rig.state, rig.alarms) == ("Press", [f"redline {NAME}: Tank read 700.0 psi"])


@pytest.mark.parametrize(
    ("action", "state"), [("alarm", "Armed"), ("Vent", "Vent"), ("GSE Abort", "GSE Abort")]
)
def test_other_actions(build, action, state):
    rig = armed(build, action=action)
    rig.set("Tank", 700)
    rig.run(3000)
    assert rig.state == state
    assert rig.events("alarm").count(f"redline {NAME}: Tank read 700.0 psi") == 1


def test_a_retreat_that_an_interlock_refuses_aborts(build):
    rig = build(redline(above=650, states=["Press"], action="Armed") + redline(above=600, states=["Armed"]))
    rig.go("Armed", "Press")
    rig.set("Tank", 700)
    rig.run(200)
    assert "but Armed cannot be entered" in rig.status.abort_cause


def test_a_sensor_going_blind_trips_its_redline_but_not_in_the_boot_state(build):
    rig = build(redline(above=650))
    rig.run(82)
    start = rig.go("Armed")
    rig.no_data.add(PT)
    rig.run(2500)
    assert rig.entries(start + 1)[0] == (999, "Abort Vent")
    assert rig.status.abort_cause == f"redline {NAME} is blind: stale for 1.0 s"
    rig.go("Idle")
    rig.run(5000)
    assert rig.state == "Idle"
    assert "is blind" in rig.refusal("Armed")


def test_an_uncalibrated_sensor_is_blind(build):
    rig = build(redline("Line", above=650), [('Line = "physics"', 'Line = "cubic"')])
    assert rig.refusal("Armed") == "redline Line above 650 psi is blind: not calibrated"


def test_a_state_is_refused_while_over_unless_the_redline_arms_later_or_only_alarms(build):
    rig = build(
        redline(above=650, states=["Press"])
        + redline(above=640, states=["Fire"], after_ms=100)
        + redline(above=630, action="alarm")
    )
    rig.set("Tank", 700)
    rig.run(100)
    rig.go("Armed")
    assert rig.refusal("Press") == f"redline {NAME} is already over its limit"
    rig.go("Fire")


@pytest.mark.parametrize("state", ["Vent", "GSE Abort"])
@pytest.mark.parametrize("raw", [HIGH, 0])
def test_in_safing_and_abort_states_it_only_alarms(build, state, raw):
    rig = build(redline(above=650))
    rig.codes["Tank"] = raw
    rig.run(1500)
    rig.go(state)
    rig.run(1500)
    assert rig.state == state
    assert any(NAME in text for text in rig.alarms)


def test_a_bypass_is_logged_and_shown_and_covers_one_redline(build):
    rig = build(redline(above=650) + redline(above=750))
    rig.ask(Bypass(NAME, True), sender="Pad")
    rig.set("Tank", 700)
    rig.run(100)
    rig.go("Armed")
    rig.run(500)
    assert (rig.state, [line.bypassed_by for line in rig.status.redlines]) == ("Armed", ["Pad", None])
    assert rig.events("redline") == [f"redline {NAME} is bypassed by Pad"]
    rig.do(Bypass(NAME, False))
    rig.run(100)
    assert rig.state == "Abort Vent"
    assert "no redline" in rig.refusal(Bypass("Tank", True))


def test_passing_meop_latches_an_alarm_and_moves_nothing(rig):
    rig.go("Armed")
    send(rig, [LOW, code(801), *[LOW] * 7])
    rig.run(5000)
    assert (rig.state, rig.alarms) == ("Armed", ["Tank read 801.0 psi, over its MEOP of 800 psi"])
    rig.do(Acknowledge())
    assert rig.alarms == []


@pytest.mark.parametrize("raw", [code(900), 0])
@pytest.mark.parametrize("abort_sensor", ["Tank", "Line"])
def test_of_trips_that_come_together_an_abort_wins_over_a_retreat(build, abort_sensor, raw):
    rig = build(redline(above=500, action="Vent") + redline(abort_sensor, above=700))
    rig.go("Armed")
    rig.codes = dict.fromkeys(rig.codes, raw)
    rig.run(1500)
    assert f"redline {abort_sensor} above 700" in rig.status.abort_cause


@pytest.mark.parametrize("codes", [[LOW] * 8 + [HIGH], [0] * 9])
def test_a_timer_is_not_refused_for_what_a_running_redline_would_ride_out(build, codes):
    rig = armed(build, for_ms=500)
    start = rig.go("Fire")
    rig.run(2010)
    rig.spikes = codes
    rig.run(1000)
    assert [state for _, state in rig.entries(start + 1)] == ["Purge", "Armed"]


def test_each_onset_of_a_latched_alarm_is_told_but_chatter_is_not(rig):
    for psi in (801, 802, 803):
        send(rig, [code(psi), *[LOW] * 8])
    rig.run(1000)
    send(rig, [code(990), *[LOW] * 8])
    assert [text.split()[2] for text in rig.events("alarm") + rig.alarms] == ["801.0", "990.0", "990.0"]

"""Scripts as the core runs them. The small stand's opens Press for 3 s at a time until Tank reads 300."""

import pytest

from hotfire.journal import records
from hotfire.journal.commands import Abort, SetDebug, SetValve
from tests.stands.small import PT, SMALL, code

SCRIPT = (SMALL / "scripts/auto.script").read_text()


def test_it_pulses_until_the_pressure_is_reached_and_returns(rig):
    start = rig.go("Armed", "Auto")
    rig.run(4000)
    rig.set("Tank", 310)
    rig.run(4000)
    assert rig.span("Press", start) == (1, 3001)
    assert rig.span("Press", start + 3100) == (401, 3401)
    assert rig.entries(start + 1) == [(7000, "Armed")]
    assert (rig.events("script"), rig.alarms) == (["the script of Auto finished"], [])


def test_a_timeout_interrupts_a_delay_once(rig):
    start = rig.go("Armed", "Auto")
    rig.run(12_000)
    assert rig.entries(start + 1) == [(7999, "Vent")]
    assert rig.events("script") == ["the script of Auto timed out at line 3"]
    assert rig.open == {"Tank Vent"}


def test_a_sensor_going_stale_ends_it_during_a_delay(rig):
    rig.run(82)
    start = rig.go("Armed", "Auto")
    rig.no_data.add(PT)
    rig.run(2000)
    assert rig.span("Press", start) == (1, 1000)
    assert rig.events("script") == ["the script of Auto failed at line 3: Tank: stale for 1.0 s"]
    assert rig.state == "Vent"


def test_entry_is_refused_while_a_sensor_is_blind(rig):
    rig.go("Armed")
    rig.codes["Tank"] = 0
    rig.run(100)
    assert rig.refusal("Auto") == "its script cannot read Tank: failed read"


def test_transition_to_ends_it(build):
    rig = build(edits=[(SCRIPT, "transition_to(PRESS)\nopen_valve(OX_MAIN)\n")])
    rig.go("Armed", "Auto")
    rig.run(100)
    assert (rig.state, rig.open) == ("Press", {"Press"})
    assert rig.events("script") == ["the script of Auto asked for Press at line 1"]


def test_a_refused_transition_does_not_disturb_it_and_an_accepted_one_stops_it(rig):
    rig.go("Armed", "Auto")
    rig.run(100)
    rig.refusal("Fire")
    assert rig.open == {"Press"}
    start = rig.go("Armed")
    rig.run(10_000)
    assert (rig.entries(start + 1), rig.open) == ([], set())
    assert rig.events("script") == ["the script of Auto was stopped at line 3: asked for by operator"]


def test_a_delay_in_the_column_cannot_undo_it(build):
    rig = build(edits=[("Press,0,0,0,0,0,0,0,0,0,0,0", "Press,0,0,0,1,0,0,0,0,0,0,0")])
    start = rig.go("Armed", "Auto")
    rig.run(3200)
    assert rig.span("Press", start) == (1, 3001)


def test_a_manual_valve_wins_over_it(rig):
    start = rig.go("Armed", "Auto")
    rig.do(SetDebug(True))
    rig.do(SetValve("Press", False))
    rig.run(5000)
    assert not any(is_open for _, is_open in rig.told("Press", start))


def test_a_spinning_script_yields_to_an_abort(build):
    rig = build(edits=[(SCRIPT, "n = 0\nwhile 1:\n    n = n + 1\n    while 0:\n        delay(1)\n")])
    rig.go("Armed", "Auto")
    before = len(rig.journal)
    rig.run(100)
    assert sum(isinstance(record, records.Woke) for record in rig.journal[before:]) >= 100
    assert rig.state == "Auto"
    rig.do(Abort())
    assert rig.state == "Abort Vent"


@pytest.mark.parametrize(("raw", "state"), [(0, "Auto"), (code(-100), "Vent")])
def test_a_reading_skips_a_failed_read_but_not_a_broken_sensor(rig, raw, state):
    rig.go("Armed", "Auto")
    rig.run(3300)
    rig.codes["Tank"] = raw
    rig.run(300)
    assert rig.state == state


def test_scripts_that_hand_over_to_each_other_at_once_abort(build):
    scripted = 'script_file = "auto.script"\nscript_timeout_ms = 8000\nscript_timeout_target = "Vent"'
    rig = build(
        edits=[
            ('script_return_target = "Armed"', 'script_return_target = "Press"'),
            ('name = "Press"', f'name = "Press"\n{scripted}\nscript_return_target = "Auto"'),
            ("Press,0,1,0,0,0,0,0,1", "Press,0,1,0,1,0,0,0,1"),
        ]
    )
    rig.set("Tank", 350)
    rig.run(100)
    start = rig.go("Armed", "Auto")
    rig.run(100)
    assert [state for _, state in rig.entries(start + 1)] == ["Press", "Auto", "Abort Vent"]
    assert rig.status.abort_cause.endswith("going round in a loop")

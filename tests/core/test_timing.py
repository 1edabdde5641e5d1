"""Safety rule 7: burns, holds and valve plans. Fire delays Fuel Main by 200 ms, and Purge by 100."""

import pytest

from hotfire.journal.commands import ExtendBurn, SetDebug, SetValve, Transition
from hotfire.journal.records import MS, Dispatched


def test_the_gate_is_open_for_the_duration(rig):
    start = rig.go("Armed", "Fire")
    rig.run(4000)
    assert rig.span("Fuel Main", start) == (200, 2200)
    assert rig.span("Ox Main", start) == (0, 2100)
    assert rig.entries(start + 1) == [(2099, "Purge"), (2599, "Armed")]


def test_timers_count_from_when_the_first_datagrams_really_left(rig):
    start = rig.go("Armed", "Fire")
    rig.now_ms += 30
    rig.feed(Dispatched(rig.now_ms * MS))
    rig.do(ExtendBurn())
    rig.run(4000)
    assert (rig.span("Fuel Main", start), rig.span("Ox Main", start)) == ((230, 3230), (0, 3130))


def test_with_no_gate_the_burn_is_timed_from_entry(build):
    rig = build(edits=[('"Purge"\ngate_actuator = "Fuel Main"', '"Purge"')])
    start = rig.go("Armed", "Fire")
    rig.run(3000)
    assert rig.span("Ox Main", start) == (0, 2000)


def test_an_extension_moves_the_end_to_the_cap_however_often_it_is_asked_for(rig):
    start = rig.go("Armed", "Fire")
    assert rig.status.timer.extendable
    for _ in range(3):
        rig.run(1000)
        rig.do(ExtendBurn())
    assert not rig.status.timer.extendable
    rig.run(2000)
    assert (rig.span("Fuel Main", start), rig.span("Ox Main", start)) == ((200, 3200), (0, 3100))
    assert rig.ask(ExtendBurn()).refusal == "not burning"


def test_a_profile_may_allow_no_extension(build):
    rig = build(edits=[("extended_ms = 3000", "extended_ms = 0")])
    rig.go("Armed", "Fire")
    assert rig.ask(ExtendBurn()).refusal == "not burning"


def test_fire_is_not_entered_from_fire_or_before_its_gate_has_closed(rig):
    rig.go("Armed", "Fire")
    rig.do(SetDebug(True))
    rig.run(1000)
    assert rig.refusal("Fire") == "a burn is under way"
    rig.go("Purge")
    rig.run(99)
    assert rig.refusal("Fire") == "a burn is under way"
    rig.run(1)
    rig.go("Fire")


def test_a_burn_that_is_left_with_its_gate_open_is_aborted_at_the_cap(rig):
    start = rig.go("Armed", "Fire")
    rig.run(1000)
    rig.do(SetDebug(True))
    rig.do(Transition("Flow", 5000))
    rig.run(4000)
    assert rig.span("Fuel Main", start) == (200, 3200)
    assert rig.status.abort_cause == "Fuel Main was still open at the burn's limit"


def test_a_closing_delay_cannot_stretch_a_burn(build):
    rig = build(edits=[("Fuel Main,0,0,0,0,0.2,0.1,0.05,0,", "Fuel Main,0,0,0,0,0.2,0.1,0.05,9,")])
    start = rig.go("Armed", "Fire")
    rig.run(1000)
    rig.go("Vent")
    rig.run(4000)
    assert (rig.span("Fuel Main", start), rig.state) == ((200, 3200), "Vent")


def test_the_gate_cannot_be_opened_early_by_hand(rig):
    rig.go("Armed", "Fire")
    rig.do(SetDebug(True))
    assert "only its timer" in rig.refusal(SetValve("Fuel Main", True))


def test_a_timer_is_not_refused_by_the_table(build):
    rig = build(edits=[("Fire,0,1,0,0,1,1,0,1", "Fire,0,0,0,0,0,0,0,1")])
    rig.go("Armed", "Fire")
    rig.run(2100)
    assert rig.state == "Purge"


def test_a_timer_belongs_to_the_entry_that_set_it(rig):
    rig.go("Armed", "Fire")
    rig.run(1500)
    start = rig.go("Armed", "Press")
    rig.run(5000)
    assert rig.entries(start + 1) == []


@pytest.mark.parametrize(
    ("hold_ms", "plan", "fuel", "ox"),
    [
        (None, None, (50, 1050), (0, 1050)),
        (3000, None, (50, 3050), (0, 3050)),
        (None, (("fuel  main", 250),), (250, 1250), (0, 1250)),
        (400, (("Ox Main", 300),), (50, 450), (300, 450)),
        (None, (("Fuel Main", None), ("Ox Main", 70)), None, (70, 1070)),
    ],
)
def test_a_flow_test(rig, hold_ms, plan, fuel, ox):
    start = rig.go("Armed")
    rig.do(Transition("Flow", hold_ms, plan))
    rig.run(4000)
    assert rig.span("Ox Main", start) == ox
    if fuel:
        assert rig.span("Fuel Main", start) == fuel
    else:
        assert not any(is_open for _, is_open in rig.told("Fuel Main"))
    assert rig.state == "Armed"


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        (Transition("Press", 100), "not a timed state"),
        (Transition("Fire", 100), "only the profile sets"),
        (Transition("Fire", None, (("Ox Main", 1),)), "takes no valve plan"),
        (Transition("Flow", 5001), "exceeds max (5000 ms)"),
        (Transition("Flow", 0), "at least 1 ms"),
        (Transition("Flow", None, ()), "empty"),
        (Transition("Flow", None, (("Press", 1),)), "not a valve that Flow opens"),
        (Transition("Flow", None, (("Ox Main", 1), ("OX MAIN", 2))), "twice"),
        (Transition("Flow", None, (("Ox Main", None), ("Fuel Main", None))), "shuts every valve"),
        (Transition("Flow", None, (("Ox Main", 1050),)), "the hold ends at 1050 ms"),
        (Transition("Flow", None, (("Fuel Main", 25_000),)), "over the longest flow, 5000 ms"),
        (Transition("Flow", None, (("Fuel Main", 60_001),)), "from 0 to 60000"),
    ],
)
def test_a_refused_hold_or_plan_changes_nothing(rig, command, reason):
    rig.go("Armed")
    assert reason in rig.refusal(command)
    assert (rig.state, rig.status.timer, rig.open) == ("Armed", None, set())

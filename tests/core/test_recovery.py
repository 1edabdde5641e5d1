"""Safety rules 5 and 6."""

import pytest

from hotfire.journal import records
from hotfire.journal.commands import Abort, Bypass, SetDebug, SetValve, Shutdown
from hotfire.journal.records import MS
from hotfire.wire import packets
from tests.core.rig import Rig
from tests.stands.small import PT, SOLENOIDS, redline

NAME = "Tank above 650 psi"


def test_an_untimed_state_is_resumed_with_its_positions_and_its_redlines(build):
    rig = build(redline(above=650) + redline("Line", above=10))
    rig.go("Armed", "Press")
    rig.do(SetDebug(True))
    rig.do(SetValve("Dump", True))
    rig.do(Bypass("Line above 10 psi", True))
    rig.set("Line", 20)
    rig.run(100)
    rig.crash(2000)
    assert rig.told("Press", rig.now_ms) == rig.told("Dump", rig.now_ms) == [(0, True)]
    rig.run(5000)
    assert (rig.state, rig.open, rig.status.debug) == ("Press", {"Press", "Dump"}, True)
    assert "the core restarted in Press" in rig.alarms
    rig.set("Tank", 700)
    rig.run(100)
    assert rig.state == "Abort Vent"


@pytest.mark.parametrize(("state", "down_ms"), [("Fire", 1), ("Auto", 1), ("Flow", 1), ("Press", 2001)])
def test_any_other_crash_aborts_before_anything_else_is_sent(rig, state, down_ms):
    rig.go("Armed", state)
    rig.run(300)
    rig.crash(down_ms)
    assert (rig.status.abort_cause, rig.open) == (f"the core crashed in {state}", {"Tank Vent"})
    assert rig.told("Ox Main", rig.now_ms) == [(0, False)]


def test_a_crash_while_a_move_waits_aborts(build):
    rig = build(edits=[("Press,0,0,0,0,0,0,0,0,0,0,0", "Press,0,0,1,0,0,0,0,0,0,0,0")])
    rig.go("Armed", "Press")
    rig.crash()
    assert rig.state == "Abort Vent"


@pytest.mark.parametrize(("down_ms", "second_step_ms"), [(300, 1000), (5000, 5401)])
def test_an_abort_chain_goes_on(rig, down_ms, second_step_ms):
    start = rig.now_ms
    rig.ask(Abort(), sender="Pad")
    rig.run(400)
    rig.crash(down_ms)
    rig.run(5000)
    assert rig.entries(start)[-1] == (second_step_ms, "Engine Abort")
    assert rig.status.abort_cause == "called by Pad"
    assert rig.sent(packets.AbortDone)


@pytest.mark.parametrize("silent", [SOLENOIDS, PT])
def test_a_board_that_died_with_the_core_is_noticed(build, silent):
    rig = build(redline(above=650))
    rig.go("Armed")
    rig.silence(silent)
    rig.crash()
    rig.run(3000)
    assert rig.status.abort_cause


def test_a_crash_before_the_first_transition_moves_no_valve(rig):
    rig.crash()
    rig.run(2000)
    assert (rig.sent(packets.ActuatorCommand), rig.status.started) == ([], False)


def test_a_new_server_with_an_old_checkpoint_starts_cold_and_names_the_state(rig):
    rig.go("Armed", "Fire")
    new = Rig(rig.profile, rig.core.checkpoint(), start_ms=rig.now_ms + 2001)
    assert (new.state, new.sent(packets.ActuatorCommand)) == ("Idle", [])
    assert new.alarms == ["the last server left the stand in Fire; valve positions are unknown"]


def test_a_new_server_takes_over_a_fresh_checkpoint_but_no_bypass(build):
    rig = build(redline(above=650))
    rig.go("Armed", "Press")
    rig.do(Bypass(NAME, True))
    new = Rig(rig.profile, rig.core.checkpoint(), start_ms=rig.now_ms + 1000)
    assert (new.state, new.open, new.status.redlines[0].bypassed_by) == ("Press", {"Press"}, None)


def test_a_checkpoint_of_another_profile_or_a_damaged_one_is_a_cold_start(rig, build):
    rig.go("Armed", "Press")
    for checkpoint in (rig.core.checkpoint(), b"\x01\x02"):
        new = build("# edited", checkpoint=checkpoint, start_ms=rig.now_ms)
        assert (new.state, new.sent(packets.ActuatorCommand), len(new.alarms)) == ("Idle", [], 1)


def stopped_ms(rig):
    return [record.time_ns // MS for record in rig.journal if isinstance(record, records.Stopped)]


def test_a_shutdown_runs_the_whole_abort_chain_first(rig):
    rig.go("Armed", "Fire")
    rig.run(500)
    start = rig.now_ms
    rig.do(Shutdown("stop"))
    rig.run(10)
    assert rig.refusal("Vent") == "the server is stopping"
    rig.crash(10)
    rig.run(6000)
    assert rig.entries(start)[-1] == (1000, "Engine Abort")
    assert rig.open == {"Tank Vent", "Dump"}
    assert stopped_ms(rig) == [start + 4016]


@pytest.mark.parametrize("path", [(), ("Idle",), ("Vent",)])
def test_a_shutdown_in_a_boot_or_safing_state_moves_nothing(rig, path):
    rig.go(*path)
    rig.run(10)
    rig.do(Shutdown("stop"))
    assert (stopped_ms(rig), rig.sent(packets.ActuatorCommand, rig.now_ms)) == ([rig.now_ms], [])


def test_a_shutdown_leaves_no_manual_valve_open(rig):
    rig.go("Vent")
    rig.do(SetDebug(True))
    rig.do(SetValve("Press", True))
    rig.do(Shutdown("stop"))
    rig.run(10)
    assert (rig.core.stopped, rig.open) == (True, {"Tank Vent"})


def test_a_shutdown_in_an_abort_state_leaves_none_open_either(rig):
    rig.go("GSE Abort")
    rig.run(4000)
    rig.do(SetDebug(True))
    rig.do(SetValve("Ox Main", True))
    rig.do(Shutdown("stop"))
    rig.run(10)
    assert (rig.core.stopped, rig.open) == (True, {"Tank Vent"})


def test_a_server_that_moved_nothing_passes_on_the_state_that_was_left(rig):
    rig.go("Armed", "Press")
    for start_ms in (60_000, 120_000):
        rig = Rig(rig.profile, rig.core.checkpoint(), start_ms=start_ms)
        assert rig.alarms == ["the last server left the stand in Press; valve positions are unknown"]


def test_a_long_crash_in_an_abort_state_ends_manual_valves(rig):
    rig.go("GSE Abort")
    rig.do(SetDebug(True))
    rig.do(SetValve("Fuel Main", True))
    rig.crash(600_000)
    assert (rig.told("Fuel Main", rig.now_ms), rig.status.debug) == ([(0, False)], False)


def test_an_abort_step_that_may_never_have_been_sent_is_held_in_full(rig):
    rig.do(Abort())
    rig.crash(900)
    start = rig.now_ms
    rig.run(2000)
    assert rig.entries(start)[-1] == (1000, "Engine Abort")
    assert rig.sent(packets.ValveTestCurrent, start)[0] == (0, packets.ValveTestCurrent(((1, 0),)))

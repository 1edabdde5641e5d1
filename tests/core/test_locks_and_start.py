"""Safety rules 3 and 4, as the core holds them."""

from hotfire.journal.commands import Abort, SetDebug, SetValve
from hotfire.wire import packets
from tests.stands.small import redline


def test_starting_sends_only_heartbeats_and_configs(build):
    rig = build(redline(above=100))
    rig.set("Tank", 500)
    rig.do(SetDebug(True))
    assert "enter a state first" in rig.refusal(SetValve("Press", True))
    rig.do(SetDebug(False))
    rig.run(10_000)
    kinds = {type(packet) for _, packet in rig.sent(packets.Packet)}
    assert kinds == {packets.ServerHeartbeat, packets.SensorConfig, packets.ActuatorConfig}
    assert (rig.state, rig.status.started) == ("Idle", False)
    assert {valve.commanded for valve in rig.status.valves} == {None}
    assert rig.alarms == ["redline Tank above 100 psi: Tank read 500.0 psi"]


def test_a_safing_state_is_free_of_the_table_only_until_the_first_transition(rig):
    rig.go("Vent", "Idle")
    assert rig.refusal("Vent") == "not allowed from Idle"


def test_s5_with_no_abort_state_nothing_can_be_entered_even_in_debug(build):
    rig = build(edits=[('abort_state = "Abort Vent"', "")])
    rig.do(SetDebug(True))
    for _ in range(2):
        for state in rig.profile.states:
            assert "is locked" in rig.refusal(state)
    assert "no abort state" in rig.refusal(Abort())
    assert not rig.sent(packets.ActuatorCommand)


def test_s5_a_burn_with_no_timer_cannot_be_entered_even_in_debug(build):
    rig = build(edits=[('state = "Fire"', 'state = ""')])
    rig.go("Armed")
    rig.do(SetDebug(True))
    assert "is locked" in rig.refusal("Fire")
    assert "is locked" in rig.refusal("Fire")


def test_debug_skips_the_table_and_nothing_else(build):
    rig = build(redline(above=100, states=["Press"]))
    assert rig.refusal("Purge") == "not allowed from Idle"
    rig.do(SetDebug(True))
    rig.go("Purge")
    rig.set("Tank", 200)
    rig.run(100)
    assert "already over" in rig.refusal("Press")

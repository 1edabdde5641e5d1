"""Safety rule 8: what goes on the wire, and what senders are told."""

import pytest

from hotfire.journal import records
from hotfire.journal.commands import Abort, Acknowledge, Report, SetDebug, SetValve, Transition, TryCurrent
from hotfire.journal.records import MS
from hotfire.wire import packets
from tests.stands.small import BALLS, PT, SOLENOIDS, code


def test_a_column_is_one_packet_a_board_in_role_order_with_polarity_applied(rig):
    rig.go("Armed")
    rig.run(500)
    start = rig.go("Press")
    rig.run(2500)
    sent = rig.sent(packets.ActuatorCommand, start, SOLENOIDS)
    assert {packet.levels for _, packet in sent} == {((1, 0), (2, 0), (3, 1), (4, 1))}
    assert [ms for ms, _ in sent] == [0, 1, 2, 102, 1102, 2102]
    assert {packet.levels for _, packet in rig.sent(packets.ActuatorCommand, start, BALLS)} == {((1, 0),)}


def test_a_waiting_valve_and_one_with_a_blank_cell_are_left_out(build):
    rig = build(edits=[("Press,CLOSE,CLOSE,OPEN,CLOSE,OPEN", "Press,CLOSE,CLOSE,OPEN,CLOSE,")])
    rig.go("Armed")
    rig.run(10)
    start = rig.go("Fire")
    assert [(v.name, v.commanded, v.waiting) for v in rig.status.valves if v.waiting] == [
        ("Fuel Main", "closed", "open")
    ]
    rig.run(2000)
    assert rig.told("Fuel Main", start)[:3] == [(200, True), (201, True), (202, True)]
    assert rig.told("Press", start) == []


def test_s4_an_expired_command_never_runs(rig):
    assert rig.ask(Transition("Armed"), age_ms=1500).outcome == "done"
    answer = rig.ask(Transition("Fire"), age_ms=1501)
    rig.run(3000)
    assert (answer.outcome, answer.refusal, rig.state) == ("refused", "expired", "Armed")


def test_names_match_without_case_or_extra_spaces(rig):
    rig.go(" aRMED ")
    assert rig.state == "Armed"
    assert rig.ask(Transition("Arm")).refusal == "unknown state"


def test_a_manual_valve_needs_debug_and_wins_until_debug_or_the_state_ends(rig):
    rig.go("Armed")
    assert rig.ask(SetValve("Press", True)).refusal == "debug required"
    rig.do(SetDebug(True))
    assert rig.ask(SetValve("Nitrogen", True)).refusal == "unknown valve"
    rig.do(SetValve("tank vent", True))
    rig.run(3000)
    assert rig.open == {"Tank Vent"}
    rig.do(SetDebug(False))
    assert rig.open == set()
    rig.do(SetDebug(True))
    rig.do(SetValve("Dump", True))
    rig.go("Press")
    assert (rig.open, rig.status.debug) == ({"Press"}, True)


def test_a_delayed_move_does_not_overwrite_a_manual_valve(rig):
    rig.go("Armed", "Fire")
    rig.do(SetDebug(True))
    rig.do(SetValve("Fuel Main", False))
    rig.run(1000)
    assert not any(is_open for _, is_open in rig.told("Fuel Main"))


def test_a_manual_valve_on_a_lost_board_is_refused(rig):
    rig.go("Idle")
    rig.silence(BALLS)
    rig.run(3000)
    rig.do(SetDebug(True))
    assert rig.refusal(SetValve("Dump", True)) == "board 71 (balls) is lost"


@pytest.mark.parametrize(
    ("valve", "state", "travel_ms"), [("Press", "Press", 500), ("Dump", "Engine Abort", 3000)]
)
def test_a_stuck_valve_alarms_at_its_travel_time(rig, valve, state, travel_ms):
    rig.go("Armed")
    rig.run(4000)
    assert rig.alarms == []
    rig.stuck[valve] = 0
    rig.go(state)
    rig.run(travel_ms - 1)
    assert not any(valve in text for text in rig.alarms)
    rig.run(1)
    assert any(text.startswith(f"{valve} is commanded open, but") for text in rig.alarms)
    found = next(status for status in rig.status.valves if status.name == valve)
    assert (found.commanded, found.sensed, found.mismatch) == ("open", "closed", True)


def test_a_normally_open_valve_is_sensed_closed_by_its_current(rig):
    rig.go("Armed")
    rig.run(1000)
    assert {valve.sensed for valve in rig.status.valves} == {"closed"}
    rig.stuck["Tank Vent"] = 0
    rig.run(100)
    assert rig.alarms == ["Tank Vent is commanded closed, but Tank Vent current reads 0.00 A"]


def test_a_valve_whose_feedback_stops_does_not_pass(rig):
    rig.go("Armed")
    rig.no_data.add(BALLS)
    rig.run(3000)
    assert [text[:46] for text in rig.alarms] == ["Dump is commanded closed, but has no feedback:"]


def test_an_alarm_stays_until_it_is_both_over_and_acknowledged(rig):
    rig.do(Report("disk", "disk full", lasts=True))
    rig.do(Report("disk", None))
    rig.run(5000)
    assert rig.alarms == ["disk full"]
    rig.do(Report("disk", "disk full", lasts=True))
    rig.do(Acknowledge("disk"))
    assert [(alarm.active, alarm.acknowledged) for alarm in rig.status.alarms] == [(True, True)]
    rig.do(Report("disk", None))
    assert rig.alarms == []


def test_acknowledging_all_leaves_an_alarm_that_the_operator_has_not_seen(rig):
    rig.do(Report("a", "seen"))
    rig.run(200)
    rig.do(Report("b", "new"))
    rig.ask(Acknowledge(), age_ms=100)
    assert rig.alarms == ["new"]


def test_with_no_interface_nothing_is_sent_and_senders_are_told(rig):
    rig.go("Armed")
    rig.run(1)
    start = rig.now_ms + 1
    rig.feed(records.LinkChanged(rig.now_ms * MS, "no cable"))
    rig.run(1)
    assert rig.refusal("Press") == "no cable"
    assert rig.ask(Abort()).reason == "no valve was commanded, since no cable"
    rig.run(500)
    assert rig.sent(packets.Packet, start) == []
    rig.feed(records.LinkChanged(rig.now_ms * MS, None))
    assert rig.open == {"Tank Vent"}


def test_configs_hold_coil_levels_and_leave_out_ball_valves(rig):
    assert rig.sent(packets.SensorConfig)[0][1] == packets.SensorConfig((1, 2, 3), 1, "127.0.0.12", 0)
    valves = tuple(packets.AbortValve("127.0.0.12", channel, 0, 0) for channel in (1, 2, 3, 4))
    vented = (packets.AbortSensor("127.0.0.21", 1, 901943133),)
    for board in (SOLENOIDS, BALLS):
        config = packets.ActuatorConfig(board == SOLENOIDS, valves, vented, 0)
        assert rig.sent(packets.ActuatorConfig, board=board)[0][1] == config
    rig.run(3500)
    assert len(rig.sent(packets.SensorConfig)) == 5


def test_the_boards_own_abort_vents_and_then_ends_as_the_chain_does(build):
    column = "Tank Vent,OPEN,CLOSE,CLOSE,CLOSE,CLOSE,CLOSE,CLOSE,OPEN,OPEN,"
    rig = build(edits=[(f"{column}OPEN", f"{column}CLOSE")])
    assert rig.sent(packets.ActuatorConfig)[0][1].valves[3] == packets.AbortValve("127.0.0.12", 4, 0, 1)


def test_readings_after_a_self_test_have_no_value_until_the_reference_is_restored(rig):
    rig.run(82)  # to just after a packet
    start = rig.now_ms
    rig.hear(PT, packets.SelfTest(1, ((1, 1),)))
    assert [config.reference for _, config in rig.sent(packets.SensorConfig, start)] == [0, 1, 1]
    rig.codes["Tank"] = 2 * code(400)
    rig.run(450)
    assert (rig.reading("Tank").value, rig.alarms) == (None, [])
    rig.set("Tank", 400)
    rig.run(180)
    assert rig.reading("Tank").value == pytest.approx(400)


def test_s6_renamed_and_renumbered_states_keep_their_meaning(build):
    names = [("Fire", "Burn"), ("Abort Vent", "Stop"), ("Idle", "Fire Watch"), ("Armed", "Engine Check")]
    rig = build(edits=[*names, ("id = 5\n", "id = 200\n"), ("id = 1\n", "id = 16\n")])

    def told_to_boards():
        rig.run(200)
        return rig.sent(packets.ServerHeartbeat)[-1][1].engine_state

    assert told_to_boards() == 0
    start = rig.go("Engine Check", "Burn")
    assert told_to_boards() == 3
    rig.run(3000)
    assert rig.span("Fuel Main", start) == (200, 2200)
    rig.go("Press")
    assert told_to_boards() == 1
    rig.do(Abort())
    assert (rig.state, told_to_boards()) == ("Stop", 0)


@pytest.mark.parametrize("ending", ["closed by hand", "a fault"])
def test_a_trial_current_ends_at_once_even_if_no_position_changes(rig, ending):
    rig.go("GSE Abort")
    rig.do(SetDebug(True))
    rig.do(TryCurrent("Dump", 20_000))
    rig.run(10)
    start = rig.now_ms
    if ending == "a fault":
        rig.states[SOLENOIDS] = packets.BoardState.SETUP
        rig.heartbeat(SOLENOIDS)
    else:
        rig.do(SetValve("Dump", False))
    rig.run(3000)
    assert set(rig.sent(packets.ValveTestCurrent, start)) == {(0, packets.ValveTestCurrent(((1, 0),)))}

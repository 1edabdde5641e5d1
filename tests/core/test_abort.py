"""Safety rules 1 and 2."""

import pytest

from hotfire.journal.commands import Abort, SetDebug, SetValve, Transition
from hotfire.wire import packets
from hotfire.wire.packets import BoardState
from tests.stands.small import BALLS, PT, SOLENOIDS

STATES = [
    "Idle",
    "Armed",
    "Press",
    "Auto",
    "Fire",
    "Purge",
    "Flow",
    "Vent",
    "Abort Vent",
    "Engine Abort",
    "GSE Abort",
]
ABORT_COLUMNS = {
    "Abort Vent": {"Tank Vent"},
    "Engine Abort": {"Tank Vent", "Dump"},
    "GSE Abort": {"Tank Vent"},
}


def put(rig, state):
    rig.do(SetDebug(True))
    rig.go(state)
    rig.do(SetDebug(False))


def test_s1_each_abort_is_entered_from_every_state_though_the_table_allows_none(rig):
    for origin in STATES:
        for abort, column in ABORT_COLUMNS.items():
            put(rig, "Idle")
            put(rig, origin)
            rig.run(5)
            rig.go(abort)
            assert (rig.state, rig.open) == (abort, column), origin


def test_s2_a_waiting_move_is_never_sent_after_an_abort(rig):
    start = rig.go("Armed", "Fire")
    rig.run(100)
    rig.do(Abort())
    rig.run(5000)
    assert rig.told("Fuel Main", start + 1)[0] == (99, False)
    assert not any(is_open for _, is_open in rig.told("Fuel Main"))
    assert rig.entries(start + 1) == [(99, "Abort Vent"), (1099, "Engine Abort")]


def test_no_copy_of_the_old_column_follows_an_abort(rig):
    start = rig.go("Armed", "Press")
    rig.run(1)
    rig.do(Abort())
    rig.run(3000)
    assert not any(is_open for _, is_open in rig.told("Press", start + 2))


def test_an_abort_never_expires(rig):
    rig.go("Armed")
    assert rig.ask(Abort(), age_ms=20_000).outcome == "done"
    assert rig.ask(Transition("GSE Abort"), age_ms=20_000).outcome == "done"
    assert rig.state == "GSE Abort"


def test_a_command_given_before_an_abort_cannot_undo_it(rig):
    rig.go("Armed")
    rig.run(50)
    rig.do(Abort())
    assert rig.ask(Transition("Vent"), age_ms=10).reason == "an abort came first"
    assert rig.state == "Abort Vent"


def test_an_abort_ignores_its_columns_delays(build):
    rig = build(edits=[("Ox Main,0,0,0,0,0,0,0,0,0,0,0", "Ox Main,0,0,0,0,0,0,0,0,0.5,0,0")])
    rig.go("Armed", "Fire")
    rig.do(Abort())
    assert rig.open == {"Tank Vent"}


def test_an_abort_ends_scripts_overrides_and_debug(rig):
    rig.go("Armed", "Auto")
    rig.do(SetDebug(True))
    rig.do(SetValve("Ox Main", True))
    rig.run(10)
    assert rig.open == {"Press", "Ox Main"}
    rig.do(Abort())
    rig.run(9000)
    assert (rig.state, rig.open, rig.status.debug) == ("Engine Abort", {"Tank Vent", "Dump"}, False)


def test_repeating_an_abort_resends_without_rewinding_and_keeps_the_first_cause(rig):
    start = rig.now_ms
    rig.ask(Abort(), sender="Pad")
    rig.run(600)
    rig.ask(Abort(), sender="Bunker")
    rig.run(900)
    rig.do(SetDebug(True))
    rig.do(SetValve("Press", True))
    rig.run(10)
    rig.do(Abort())
    assert rig.entries(start) == [(0, "Abort Vent"), (1000, "Engine Abort")]
    assert (600, True) in rig.told("Tank Vent", start)
    assert (rig.open, rig.status.debug) == ({"Tank Vent", "Dump"}, False)
    assert rig.status.abort_cause == "called by Pad"


def test_the_cause_is_forgotten_once_an_operator_leaves(rig):
    rig.ask(Abort(), sender="Pad")
    rig.run(1500)
    rig.go("Idle")
    assert rig.status.abort_cause is None
    rig.do(Abort())
    assert rig.state == "Abort Vent"


def test_a_fault_does_not_move_the_stand_out_of_an_abort_state(rig):
    rig.go("GSE Abort")
    rig.silence(SOLENOIDS)
    rig.run(5000)
    assert rig.state == "GSE Abort"


def test_abort_is_broadcast_only_after_the_last_column(rig):
    start = rig.now_ms
    rig.do(Abort())
    rig.run(6000)
    assert [ms for ms, _ in rig.sent(packets.Abort, start)] == [1010, 1012, 1014, 1016]
    assert [ms for ms, _ in rig.sent(packets.AbortDone, start)] == [4010, 4012, 4014, 4016]
    assert [ms for ms, is_open in rig.told("Dump", start) if is_open][:3] == [1000, 1001, 1002]


def test_abort_done_is_not_sent_once_the_abort_is_left(rig):
    rig.go("Engine Abort")
    rig.run(1000)
    rig.go("Idle")
    rig.run(5000)
    assert rig.sent(packets.Abort)
    assert not rig.sent(packets.AbortDone)


def test_clear_abort_precedes_the_next_command_and_the_lock_is_not_taken_for_the_boards_own(rig):
    start = rig.go("Engine Abort")
    rig.run(20)
    rig.states[SOLENOIDS] = BoardState.ABORT_FINISHED
    rig.heartbeat(SOLENOIDS)
    rig.go("Armed")
    rig.run(5)
    rig.heartbeat(SOLENOIDS)  # sent before the board had read CLEAR_ABORT
    kinds = [
        type(p) for _, p in rig.sent(packets.ClearAbort | packets.ActuatorCommand, start + 20, SOLENOIDS)
    ]
    assert kinds == [packets.ClearAbort, packets.ActuatorCommand] * 3
    assert rig.state == "Armed"


def reboot(rig, board):
    rig.booted_ms[board], rig.states[board] = rig.now_ms - 3000, BoardState.SETUP
    rig.heartbeat(board)


def reboot_unannounced(rig, board):
    rig.booted_ms[board] = rig.now_ms - 3000
    rig.hear(board, rig.data(board))


def report(state):
    def act(rig, board):
        rig.states[board] = state
        rig.heartbeat(board)

    return act


def lose(rig, board):
    rig.silence(board)
    rig.run(3000)


TROUBLES = [
    (lose, "is lost"),
    (reboot, "rebooted"),
    (reboot_unannounced, "rebooted"),
    (report(BoardState.SETUP), "is in set-up"),
    (report(BoardState.NO_CONNECTION_ABORT), "reports no connection abort"),
    (report(BoardState.ABORT_FINISHED), "reports abort finished"),
]


@pytest.mark.parametrize(
    ("board", "label"), [(SOLENOIDS, "board 12 (solenoids)"), (BALLS, "board 71 (balls)")]
)
@pytest.mark.parametrize(("trouble", "words"), TROUBLES)
def test_trouble_on_a_valve_board_aborts(rig, board, label, trouble, words):
    rig.go("Armed")
    trouble(rig, board)
    assert (rig.state, rig.status.abort_cause) == ("Abort Vent", f"{label} {words}")


@pytest.mark.parametrize(("trouble", "words"), TROUBLES)
def test_it_only_alarms_in_the_boot_state_or_on_a_sensor_board(rig, trouble, words):
    rig.go("Armed")
    trouble(rig, PT)
    assert rig.state == "Armed"
    rig.go("Idle")
    trouble(rig, SOLENOIDS)
    assert rig.state == "Idle"
    assert {f"board 21 (pt) {words}", f"board 12 (solenoids) {words}"} <= set(rig.alarms)


def test_while_a_valve_board_is_missing_only_boot_safing_and_abort_states_are_entered(rig):
    lose(rig, BALLS)
    rig.do(SetDebug(True))
    available = {state.name for state in rig.status.states if state.refusal is None}
    assert available == {"Idle", "Vent", *ABORT_COLUMNS}
    assert rig.refusal("Armed") == "board 71 (balls) is lost"
    rig.go("Vent", "Idle")


def test_a_board_that_returns_is_given_its_positions_at_once(rig):
    rig.go("Vent")
    lose(rig, SOLENOIDS)
    rig.run(1333)
    rig.heartbeat(SOLENOIDS)
    assert rig.told("Tank Vent", rig.now_ms) == [(0, True)]

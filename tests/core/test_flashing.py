"""Who may flash and when, what the stand refuses meanwhile, and how an update is judged."""

import pytest

from hotfire.journal import records
from hotfire.journal.commands import (
    Abort,
    CancelFlash,
    Flash,
    Retire,
    SetDebug,
    SetPad,
    SetValve,
    Shutdown,
    TakeControl,
    Transition,
    Uploading,
)
from hotfire.journal.records import MS
from hotfire.telemetry.events import EventLog
from hotfire.wire.packets import ActuatorConfig, BoardHeartbeat, BoardState
from tests.stands.small import BALLS, PT, SOLENOIDS, WIRING

OLD, NEW = bytes([1] * 32), bytes([2] * 32)
(BALL_VALVE,) = (name for name, (board, *_) in WIRING.items() if board == BALLS)


def flash(*boards, **options):
    return Flash(boards, NEW.hex(), **options)


def turn(rig, index=0):
    return rig.status.flash.boards[index]


def report(rig, board, *news, **more):
    return rig.ask(Uploading(rig.status.flash.request, board, *news, **more)).outcome


def upload(rig, board):
    assert [report(rig, board), report(rig, board, 100, accepted=True)] == ["done", "done"]
    rig.silence(board)


def beat(rig, board, digest, state=BoardState.ACTIVE):
    rig.hear(board, BoardHeartbeat(digest, board, 0, state, timestamp_ms=rig.now_ms - rig.booted_ms[board]))
    rig.run(200)


def come_back(rig, board, digest):
    rig.booted_ms[board] = rig.now_ms + 500
    rig.run(3500)
    beat(rig, board, digest, BoardState.SETUP)


@pytest.mark.parametrize(
    ("digest", "step", "words"),
    [(NEW, "done", "the new hash"), (OLD, "failed", OLD.hex()), (bytes(32), "failed", "unknown")],
)
def test_the_hash_after_the_restart_decides(rig, digest, step, words):
    rig.do(flash(PT))
    upload(rig, PT)
    beat(rig, PT, OLD)  # it has not restarted yet
    assert turn(rig).step == "restarting"
    come_back(rig, PT, digest)
    assert turn(rig).step == step
    assert words in turn(rig).text
    asked, began, ended = (line.text for line in EventLog().feed(rig.journal) if "flash" in line.text)
    assert all("operator" in line and NEW.hex() in line for line in (asked, began, ended))
    assert words in ended


@pytest.mark.parametrize(("silent", "words"), [(True, "did not come back"), (False, "has not restarted")])
def test_a_board_that_never_returns_fails(rig, silent, words):
    rig.do(flash(PT))
    upload(rig, PT)
    if not silent:
        rig.no_heartbeat.clear()
    rig.run(44_900)
    assert turn(rig).step == "restarting"
    rig.run(200)
    assert any(words in alarm for alarm in rig.alarms)


def test_a_board_that_has_the_image_is_left_alone_unless_it_is_lost(rig):
    rig.run(10)
    beat(rig, PT, NEW)
    rig.do(flash(PT))
    assert (turn(rig).step, report(rig, PT)) == ("unchanged", "refused")
    rig.silence(PT)
    rig.run(4000)
    rig.do(flash(PT))
    assert turn(rig).step == "granted"


def test_boards_take_turns_until_the_first_failure(rig):
    rig.go("Idle")
    rig.do(flash(PT, SOLENOIDS, BALLS, confirmed=(BALL_VALVE,)))
    assert report(rig, SOLENOIDS) == "refused"
    upload(rig, PT)
    come_back(rig, PT, NEW)
    assert [report(rig, SOLENOIDS), report(rig, SOLENOIDS)] == ["done", "refused"]
    report(rig, SOLENOIDS, 40, failure="it closed")
    assert [board.step for board in rig.status.flash.boards] == ["done", "failed", "not tried"]


def test_it_needs_the_boot_state_control_and_a_board(rig):
    assert "no enabled board 99" in rig.refusal(flash(PT, 99))
    assert "only an actuator board" in rig.refusal(flash(PT, power_cycle=True))
    rig.go("Armed")
    assert "at rest in Idle" in rig.refusal(flash(PT))
    rig.go("Idle")
    rig.do(SetDebug(True))
    assert "Debug" in rig.refusal(flash(PT))
    rig.do(SetDebug(False))
    rig.feed(records.LinkChanged(rig.now_ms * MS, "there is no interface"))
    assert rig.refusal(flash(PT)) == "there is no interface"
    rig.feed(records.LinkChanged(rig.now_ms * MS, None))
    rig.ask(TakeControl(), operator="control")
    assert rig.refusal(flash(PT)) == "control holds control"
    assert rig.ask(flash(PT), age_ms=2000, operator="control").refusal == "expired"
    assert rig.status.flash is None
    assert rig.ask(flash(PT), operator="control").outcome == "done"


def test_valves_that_will_open_must_be_confirmed_by_name_and_the_pad_clear(rig):
    for confirmed in ((), ("Tank Vent",)):
        assert f"opens {BALL_VALVE}," in rig.refusal(flash(BALLS, confirmed=confirmed))
    rig.do(flash(PT, BALLS, confirmed=(BALL_VALVE,)))
    rig.do(SetPad(True))
    upload(rig, PT)
    come_back(rig, PT, NEW)
    assert (turn(rig, 1).step, report(rig, BALLS)) == ("failed", "refused")
    assert "the pad is occupied" in rig.refusal(flash(BALLS, confirmed=(BALL_VALVE,)))


def test_a_normally_open_valve_needs_confirming_while_it_is_held_closed(build):
    rig = build(edits=[("Tank Vent,OPEN", "Tank Vent,CLOSE")])
    assert "opens Tank Vent," in rig.refusal(flash(SOLENOIDS))  # where it is, nobody knows yet
    rig.go("Idle")
    assert "opens Tank Vent," in rig.refusal(flash(SOLENOIDS))
    rig.do(flash(SOLENOIDS, confirmed=("Tank Vent",)))


@pytest.mark.parametrize(("board", "has_begun"), [(BALLS, False), (SOLENOIDS, False), (SOLENOIDS, True)])
def test_someone_at_the_pad_stops_an_upload_that_has_yet_to_open_its_valves(rig, board, has_begun):
    rig.do(flash(board, confirmed=(BALL_VALVE, "Tank Vent")))
    if has_begun:
        assert report(rig, board) == "done"
    rig.do(SetPad(True))
    assert report(rig, board, 50 if has_begun else None) == "refused"
    assert turn(rig).step == "failed"
    assert "the pad is occupied" in turn(rig).text


def test_a_cancel_that_comes_too_late_says_so_and_the_old_image_can_be_put_back(rig):
    rig.run(10)
    beat(rig, PT, OLD)
    rig.do(flash(PT))
    upload(rig, PT)
    rig.do(CancelFlash())
    assert "it had taken the image already" in turn(rig).text
    rig.do(Flash((PT,), OLD.hex()))
    assert turn(rig).step == "granted"


def test_the_stand_stays_put_even_through_a_crash_until_the_flasher_falls_silent(rig):
    rig.go("Idle")
    rig.do(flash(PT))
    report(rig, PT)
    rig.run(9000)
    rig.crash()
    assert report(rig, PT, 50) == "done"
    rig.run(9900)
    for command in ("Armed", Retire("apply a new profile"), flash(SOLENOIDS)):
        assert rig.refusal(command) == "operator is flashing board 21 (pt)"
    rig.do(SetDebug(True))
    assert "is flashing" in rig.refusal(SetValve("Dump", True))
    rig.run(200)
    assert (turn(rig).text, report(rig, PT, 60)) == ("the flasher has been silent for 10 s", "refused")
    rig.go("Armed")


@pytest.mark.parametrize("command", [Abort(), Transition("Vent"), CancelFlash(), Shutdown("it was stopped")])
def test_making_safe_is_never_refused_and_cancels_it(rig, command):
    rig.do(flash(BALLS, PT, confirmed=(BALL_VALVE,)))
    report(rig, BALLS)
    rig.do(command)
    assert [board.step for board in rig.status.flash.boards] == ["failed", "not tried"]
    assert "its valves may be open" in turn(rig).text
    assert report(rig, BALLS, 10) == "refused"


def test_config_is_withheld_from_the_power_cycle_to_the_end_of_the_upload(rig):
    rig.do(flash(SOLENOIDS, confirmed=("Tank Vent",), power_cycle=True))
    since_ms = rig.now_ms + 1
    rig.run(3000)
    rig.crash()
    assert (turn(rig).step, report(rig, SOLENOIDS)) == ("power cycle", "refused")
    rig.silence(SOLENOIDS)
    come_back(rig, SOLENOIDS, OLD)
    assert report(rig, SOLENOIDS) == "done"
    rig.run(2000)
    assert rig.sent(ActuatorConfig, since_ms, SOLENOIDS) == []
    report(rig, SOLENOIDS, 100, accepted=True)
    come_back(rig, SOLENOIDS, NEW)
    assert turn(rig).step == "done"
    assert rig.sent(ActuatorConfig, since_ms, SOLENOIDS)

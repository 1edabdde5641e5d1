"""Safety rule 9, and what the core makes of boards that fall silent or talk nonsense."""

import pytest

from hotfire.journal import records
from hotfire.journal.records import MS
from hotfire.wire import packets
from tests.stands.small import PERIODS_MS, PT, SOLENOIDS, code


def link(rig, board):
    return next(status.link for status in rig.status.boards if status.id == board)


def test_before_any_data_there_is_no_value(build):
    rig = build(warm_up_ms=0)
    assert {(reading.value, reading.problem) for reading in rig.status.readings} == {(None, "no data")}
    assert {board.link for board in rig.status.boards} == {"missing"}


@pytest.mark.parametrize(
    ("raw", "problem"),
    [(0, "failed read"), (code(-100), "broken: below its range"), (2**31 - 1, "past the top of its range")],
)
def test_a_bad_code_has_no_value_and_says_why(rig, raw, problem):
    rig.codes["Tank"] = raw
    rig.run(100)
    assert (rig.reading("Tank").value, rig.reading("Tank").problem) == (None, problem)


def test_i1_a_silent_channel_is_named_with_its_age_as_soon_as_it_is_stale(rig):
    rig.run(82)
    rig.codes["Line"] = 0
    rig.run(999)
    assert rig.events("sensor") == []
    rig.run(1)
    assert rig.events("sensor") == ["no reading from Line (stale for 1.0 s (failed read))"]
    assert rig.reading("Tank").value == pytest.approx(0, abs=1e-3)
    rig.set("Line", 5)
    rig.run(100)
    assert rig.events("sensor")[-1] == "reading Line"


def test_i1_a_board_that_falls_silent_is_only_ever_called_lost(rig):
    rig.run(500)
    known = len(rig.events("board"))
    rig.silence(PT)
    rig.run(5000)
    assert (rig.events("board")[known:], rig.alarms) == ([], ["board 21 (pt) is lost"])


def test_i1_data_without_heartbeats_is_not_called_lost(rig):
    rig.go("Armed")
    rig.no_heartbeat.add(SOLENOIDS)
    rig.run(10_000)
    assert (link(rig, SOLENOIDS), rig.state) == ("no heartbeat", "Armed")
    rig.go("Press")


@pytest.mark.parametrize(
    ("period_ms", "extra", "stale_ms"), [(90, "", 1000), (2000, "", 5000), (90, "300", 300)]
)
def test_staleness_follows_the_boards_own_rate(build, monkeypatch, period_ms, extra, stale_ms):
    monkeypatch.setitem(PERIODS_MS, PT, period_ms)
    edits = [("board_id = 21", f"board_id = 21\nstale_ms = {extra}")] if extra else []
    rig = build(edits=edits, warm_up_ms=10 * period_ms + 2)
    rig.no_data.add(PT)
    rig.run(stale_ms - 1)
    assert rig.reading("Tank").value is not None
    rig.run(1)
    assert rig.reading("Tank").value is None


def test_a_fit_with_no_points_shows_its_datasheet_value_marked(build):
    rig = build(edits=[('Line = "physics"', 'Line = "cubic"')])
    rig.set("Line", 250)
    rig.run(100)
    assert (rig.reading("Line").value, rig.reading("Line").calibrated) == (pytest.approx(250), False)


def test_i2_a_late_packet_does_not_replace_a_newer_reading(rig):
    rig.set("Tank", 111)
    rig.run(40)
    late = rig.data(PT)
    rig.set("Tank", 222)
    rig.run(2000)
    rig.hear(PT, late)
    assert (rig.reading("Tank").value, rig.alarms) == (pytest.approx(222), [])


def test_rejected_packets_are_counted_by_cause_and_give_no_reading(rig):
    rig.no_data.add(PT)
    good = rig.data(PT)
    rig.hear(PT, good)
    rig.set("Tank", 500)
    rig.run(50)
    now_ns, high = rig.now_ms * MS, packets.SensorData("i", (9,), (rig.now_ms + 500_000,), ((code(500),),))
    rig.hear(PT, good)
    rig.hear(PT, high)
    rig.hear(PT, packets.ServerHeartbeat(0))
    rig.feed(records.Received(now_ns, PT, b"\x03\x00\x00\x00\x00\x00\x09\x03"))
    for last in range(100):
        rig.feed(records.Stray(now_ns, f"127.0.1.{last}", b"\x03"))
    assert rig.status.rejects.by_cause == {
        "duplicate": 1,
        "connector not configured": 1,
        "unexpected type": 1,
        "short body": 1,
        "unknown sender": 100,
    }
    assert rig.status.rejects.unknown_senders["others"] == 68
    assert rig.reading("Tank").value == pytest.approx(0, abs=1e-3)

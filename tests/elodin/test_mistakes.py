"""What publishers get wrong must give no false reading, and must cost no other publisher its rows."""

import struct

import pytest

from hotfire.journal.records import MS, SECOND
from hotfire.services.clock import now_ns
from hotfire.services.elodin import news
from hotfire.services.elodin.exchange import Client
from tests.elodin.bench import STARTED_US, Bench, published
from tests.elodin.client import errors, id_of, named, navigation, row, table, vtable

BAY, OTHER = b"\x70\x01", b"\x70\x02"
LONG = "a" * 63
DECLARED = f"""[publishers.flight]
navigation = true
channels.Bay = {{ component = "bay.p", unit = "psi" }}
channels.Long = {{ component = "{LONG}.x", unit = "psi" }}
"""


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path, DECLARED)


def values(bench, name):
    return bench.run().samples(name).raw.tolist()


def test_rows_of_a_refused_layout_are_not_read_by_the_old_one(bench):
    bench.send(table(BAY, ("bay.p", "f", 0)) + row(BAY, "f", 1))
    rebuilt = Client("127.0.0.1", "flight software")
    replies = bench.send(table(BAY, ("bay.p", "d", 0)) + row(BAY, "d", 600), rebuilt)
    assert errors(replies) == ["schema mismatch", "your layout of table 70 01 was refused: schema mismatch"]
    assert "schema mismatch" in bench.alarms[0]
    assert bench.send(table(BAY, ("bay.p", "f", 0)) + row(BAY, "f", 2), rebuilt) == []
    assert values(bench, "Bay") == [1, 2]


def test_rows_are_not_read_by_the_layout_of_another_who_took_the_same_id(bench):
    second, twin = Client("127.0.0.1", "bay"), Client("127.0.0.1", "spare")
    bench.send(table(BAY, ("battery.v", "f", 0)))
    for client in (second, twin):
        bench.send(table(BAY, ("bay.p", "f", 0)), client)
    (reply,) = errors(bench.send(row(BAY, "f", 12)))
    assert "another client has given table 70 01 another layout" in reply
    assert bench.send(row(BAY, "f", 600), second) + bench.send(row(BAY, "f", 601), twin) == []
    assert values(bench, "Bay") == [600, 601]


def test_a_long_name_that_only_begins_alike_feeds_no_declared_channel(bench):
    bench.send(table(BAY, (f"{LONG}.x", "f", 0), (f"{LONG}.y", "f", 4)) + row(BAY, "2f", 1, 2))
    assert values(bench, "Long") == [1]


def test_a_bridge_that_fills_every_channel_leaves_room_for_the_declared_ones(bench):
    bridge = Client("127.0.0.1", "bridge")
    for n in range(1300):  # the Diablo map has as many sensor and valve tables
        id_ = struct.pack(">H", 0x8000 + n)
        assert bench.send(vtable(id_, (f"bridge.{n}", "B", 0)), bridge) == []
    sent = b"".join(row(struct.pack(">H", 0x8000 + n), "B", 1) for n in range(300))
    assert len(errors(bench.send(sent, bridge))) == 300 - 256
    assert bench.send(table(BAY, ("bay.p", "f", 0)) + row(BAY, "f", 7) + navigation(-5)) == []
    run = bench.run()
    assert [run.samples(name).raw.tolist() for name in ("Bay", "Altitude")] == [[7], [5]]


def test_every_refused_row_is_counted_in_an_alarm_however_many_tables_are_wrong(bench, monkeypatch):
    bench.send(b"".join(row(bytes([0x80, n]), "B", 1) for n in range(40)) * 3 + row(b"\x45\x00", "B", 1))
    monkeypatch.setattr(news, "now_ns", lambda: now_ns() + 31 * SECOND)
    bench.news.step()
    latest = {report.key: report.text for report in bench.told}
    assert sum(int(text.rpartition("(")[2].split()[0]) for text in latest.values()) == 121
    assert "45 00" in latest["elodin"]


def test_the_stands_tables_share_one_alarm(bench):
    bench.send(b"".join(row(bytes([0x60 + n, 21]), "10x") for n in range(16)) + row(b"\x45\x00", "B", 1))
    assert [report.key for report in bench.told] == ["elodin stand", "elodin 45 00"]


def stamped(*stamps_us):
    return b"".join(row(BAY, "qf", us, 1) for us in stamps_us)


@pytest.mark.parametrize("stamp_us", [7, STARTED_US + 10**12], ids=["since boot", "ahead"])
def test_a_row_that_repeats_its_time_is_no_newer(bench, stamp_us):
    bench.send(table(BAY, ("bay.p", "f", 8), time_at=0) + stamped(stamp_us, stamp_us, stamp_us + 1))
    first, repeat, later = bench.run().samples("Bay").time_ns
    assert first == repeat < later


def test_a_slow_clock_that_reaches_the_runs_start_does_not_stop_time(bench):
    bench.send(table(BAY, ("bay.p", "f", 8), time_at=0) + stamped(*range(STARTED_US - 2, STARTED_US + 3)))
    assert len(set(bench.run().samples("Bay").time_ns)) == 5


def test_rows_that_have_waited_do_not_pass_for_fresh_at_a_redline(bench):
    bench.send(table(BAY, ("bay.p", "f", 0)) + table(OTHER, ("log.n", "B", 0)))
    bench.peer.late_since_ns = now_ns() - 5 * SECOND
    bench.send(row(BAY, "f", 1) + row(OTHER, "B", 1))
    run = bench.run()
    bay, log = run.samples("Bay"), run.samples("log.n")
    assert bay.arrival_ns[0] - bay.time_ns[0] > 4999 * MS
    assert log.time_ns[0] - bay.time_ns[0] > 4999 * MS


def test_a_component_that_changes_its_type_after_a_restart_keeps_all_its_rows(bench):
    for code, numbers in (("3f", (1, 2, 3)), ("f", (4,)), ("Q", (2**60 + 1,))):
        bench.restart()
        bench.send(vtable(OTHER, ("x", code, 0)) + named("x", id_of("x")) + row(OTHER, code, *numbers))
    assert published(bench.run()) == {
        "x.0": [1], "x.1": [2], "x.2": [3], "x": [4], "x (published)": [2**60 + 1],
    }  # fmt: skip

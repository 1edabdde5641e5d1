"""What frames do, and the run that they leave. Every stream is also sent byte by byte."""

import contextlib
import csv
import math
import random
import struct

import pyarrow.parquet as pq
import pytest

from hotfire.calibration import actions
from hotfire.calibration.datasheet import datasheet_curves
from hotfire.journal.records import MS
from hotfire.runs import cutter
from hotfire.runs.export import Export
from hotfire.runs.sealing import seal, verify
from hotfire.runs.sql import database
from hotfire.services.elodin.exchange import Client
from hotfire.web.feed import Feed
from hotfire.wire.elodin.frames import FramingError
from tests.elodin.bench import STARTED_US, Bench, published
from tests.elodin.client import (
    CALIBRATION,
    EARLIEST,
    FENCE,
    NAVIGATION,
    VTABLE,
    command,
    errors,
    id_of,
    named,
    navigation,
    packet,
    row,
    subscribe,
    table,
    vtable,
)

IMU, OTHER = b"\x70\x01", b"\x70\x02"
IMU_FIELDS = ("imu.timestamp_ns", "Q", 0), ("imu.gyro", "3d", 8), ("imu.temp", "f", 32), ("imu.ok", "?", 36)
STAMPS = [1_767_225_600_123_456_789, 2**64 - 1]
CHUNKS = pytest.mark.parametrize("chunk", [1 << 16, 1], ids=["whole", "byte by byte"])


def imu(time_ns=1, temp=20.5, ok=1):
    return row(IMU, "Q3dfB", time_ns, 0.1, -2, 1234567.890123, temp, ok)


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


@CHUNKS
def test_rows_become_channels_with_every_digit(bench, chunk):
    names = named("imu.gyro", element_names="x,y,z", unit="rad/s")
    assert (
        bench.send(
            table(IMU, *IMU_FIELDS) + names + imu(STAMPS[0]) + imu(STAMPS[1], math.inf, 0), chunk=chunk
        )
        == []
    )
    run = bench.run()
    for _ in ("from the journal", "from the pieces"):
        assert published(run) == {
            "imu.timestamp_ns": STAMPS,
            "imu.gyro.x": [0.1, 0.1],
            "imu.gyro.y": [-2, -2],
            "imu.gyro.z": [1234567.890123] * 2,
            "imu.temp": [20.5, None],
            "imu.ok": [1, 0],
        }
        assert run.read("imu.gyro.z")["value"].to_pylist() == [1234567.890123] * 2
        assert run.statistics(["imu.gyro.y"])[0].mean == -2
        assert run.channels["imu.gyro.x"].unit == "rad/s"
        seal(run.path)


def test_export_and_sql_keep_the_digits_too(bench):
    bench.send(table(IMU, *IMU_FIELDS) + imu(STAMPS[0]))
    run = bench.run()
    export = Export(run, "long-csv", ["imu.timestamp_ns"])
    lines = list(csv.reader(b"".join(export).decode().splitlines()))[1:]
    assert sum(int(line[-1]) for line in lines) == STAMPS[0]
    assert "add the columns imu.timestamp_ns.rest" in export.warnings[0]
    query = "SELECT value FROM samples WHERE channel = 'imu.gyro.2'"
    with database([run.path], query, pytest.fail) as connection:
        assert connection.execute(query).fetchall() == [(1234567.890123,)]


def test_a_late_name_takes_the_earlier_rows_live_and_sealed_and_outlasts_a_restart(bench, monkeypatch):
    monkeypatch.setattr(cutter, "PIECE_BYTES", 1)
    feed, field = Feed(bench.profile, datasheet_curves(bench.profile)), ("tank.level", "h", 0)

    def live(data):
        start = len(bench.records)
        bench.send(data)
        feed.take(bench.records[start:])
        return {t.channel: t.values for t in outbox.take(None, bench.records[-1].time_ns).traces if t.values}

    with feed.outbox() as outbox:
        assert live(vtable(IMU, field) + row(IMU, "h", -1)) == {str(id_of("tank.level")): [-1]}
        assert live(named("tank.level")) == {"tank.level": [-1]}
        bench.restart()
        assert live(vtable(OTHER, field) + row(OTHER, "h", 2))["tank.level"][-1] == 2
    run = bench.run()
    seal(run.path)
    assert published(run) == {"tank.level": [-1, 2]}
    assert (verify(run.path).pieces, verify(run.path).problems) == (3, [])
    assert "tank.level" in pq.read_table(run.path / "channels.parquet")["name"].to_pylist()


def test_no_name_takes_the_place_of_one_of_the_stands(bench):
    names = ["Tank", "tank raw", "PT1.CH1", "PT1.CH1.extra", "Dump", "=1+1", "twin", "TWIN", "time"]
    fields = [(f"field {n}", "B", n) for n in range(len(names))]
    given = b"".join(named(name, id_of(field)) for name, (field, _, _) in zip(names, fields, strict=True))
    bench.send(given + vtable(IMU, *fields) + packet(1, IMU, bytes(range(9))))
    run = bench.run()
    marked = [name if n in (3, 5, 6) else f"{name} (published)" for n, name in enumerate(names)]
    assert published(run) == {name: [n] for n, name in enumerate(marked)}
    assert (run.channels["PT1.CH1"].name, len(run.read("Tank"))) == ("Tank", 0)
    assert "'=1+1" in b"".join(Export(run, "csv")).decode()


@CHUNKS
@pytest.mark.parametrize(
    ("wrong", "reply"),
    [
        (packet(1, IMU, bytes(36)), "impeller buffer underflow"),
        (imu(ok=2), "a bool must be 0 or 1"),
        (
            table(OTHER, ("a", "B", 0), ("b", "f", 1)) + row(OTHER, "Bf", 1, 2),
            "impeller incorrect aligned input",
        ),
        (row(OTHER, "B", 1), "impeller vtable not found for packet ID [112, 2]"),
        (row(b"\x20\x11", "21x"), "table 20 11 is the stand's own, PT1_Cal.CH1"),
        (packet(1, IMU, bytes(70_000)), "a payload may have 65536 bytes at most"),
    ],
    ids=["short", "bool", "misaligned", "unknown", "the stand's", "long"],
)
def test_a_faulty_row_gets_its_error_and_one_alarm_and_the_next_is_taken(bench, wrong, reply, chunk):
    replies = bench.send(table(IMU, *IMU_FIELDS) + wrong * 2 + imu(), chunk=chunk)
    assert errors(replies) == [reply] * 2
    (alarm,) = bench.alarms
    assert reply in alarm
    assert "flight software" in alarm
    assert [len(numbers) for numbers in published(bench.run()).values()] == [1] * 6


def chained(ops):
    return packet(
        0, VTABLE, OTHER + bytes([len(ops)]) + b"".join(ops) + b"\x01\x00\x01\x00" + b"\x08" + bytes(8)
    )


@pytest.mark.parametrize(
    ("wrong", "reply"),
    [
        (vtable(OTHER, ("imu.temp", "d", 0)), "schema mismatch"),
        (vtable(OTHER, ("PT1_Cal.CH1.pressure_psi", "f", 0)), "PT1_Cal.CH1.pressure_psi is the stand's own"),
        (chained([b"\x04\x01\x02\x00", b"\x00\x00\x08", b"\x00\x00\x00"]), "go round in a circle"),
        (chained([b"\x02"]), "must lead past a Schema"),
        (vtable(OTHER, *((f"f{n}", "B", n) for n in range(65))), "65 fields, and the limit is 64"),
        (vtable(OTHER, ("big", "65B", 0)), "1 to 64 elements"),
        (vtable(OTHER, ("far", "B", 4096)), "the limit is 4096"),
        (packet(0, VTABLE, OTHER + b"\xff\xff\x03"), "65535 ops, and the limit is 1024"),
        (packet(0, VTABLE, OTHER + bytes(16383)), "the limit is 16384"),
        (table(OTHER, *((f"v{n}", "64B", 0) for n in range(5))) + row(OTHER, "64x"), "over 256 channels"),
        (chained([bytes([6, n + 1, 0, 0, 0]) for n in range(17)]), "are more than 16"),
        (named("a", unit="u" * 25), "in 24 bytes"),
        (named("a", element_names="x," + "y" * 25), "in 24 bytes"),
        (named("a\x1b[2J"), "printable text"),
        (named("a" * 101), "1 to 100 bytes"),
        (packet(0, b"\x78\x50", b""), "UdpUnicast is refused"),
        (packet(0, b"\x37\xbf", b""), "UdpVTableStream is refused"),
        (packet(0, b"\xda\x15", b""), "SaveArchive is refused"),
        (packet(0, b"\xe0\x03", b""), "GetTimeSeries is not served"),
        (packet(0, b"\x07\x42", b""), "Stream is not served"),
        (packet(3, b"\xe0\x1b", bytes(8)), "`hotfire sql`"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_refused_is_told_why_and_the_link_stays(bench, wrong, reply):
    refusal, fence = bench.send(table(IMU, *IMU_FIELDS) + wrong + FENCE)
    assert reply in errors([refusal])[0]
    assert fence.id == EARLIEST
    assert bench.told


def test_tables_have_a_limit(bench):
    replies = bench.send(
        b"".join(vtable(struct.pack(">H", 0x8000 + n), ("one", "B", 0)) for n in range(8192))
    )
    assert set(errors(replies)) == {"there are 8192 tables, which is the most"}


def test_components_and_their_names_have_a_limit(bench, monkeypatch):
    monkeypatch.setattr("hotfire.services.elodin.registry.MAX_COMPONENTS", 640)

    def declared(n):
        return vtable(struct.pack(">H", 0x8000 + n), *((f"{n}.{k}", "B", k) for k in range(64)))

    assert set(errors(bench.send(b"".join(map(declared, range(11)))))) == {
        "there would be over 640 components"
    }
    replies = bench.send(b"".join(named("a", id_=n + 1) for n in range(641)))
    assert set(errors(replies)) == {"640 components have names, which is the most"}


def test_unknown_messages_and_time_series_get_no_reply(bench):
    ignored = (
        packet(0, b"\xb2\x36", b"x") + packet(0, NAVIGATION, bytes(112)) + packet(2, NAVIGATION, bytes(112))
    )
    assert (bench.send(ignored), bench.records) == ([], [])


@pytest.mark.parametrize(
    "wrong",
    [
        b"POST / HTTP/1.1\r\n",
        b"\x16\x03\x01\x02\x00\x01\x00\x01",
        bytes(8),
        packet(4, IMU, bytes(8)),
        packet(3, IMU, b""),
    ],
)
def test_a_framing_fault_ends_the_connection_after_what_came_before(bench, wrong):
    with pytest.raises(FramingError):
        bench.send(navigation(-5) + wrong)
    bench.send(b"", Client("127.0.0.1", None))
    assert published(bench.run())["NAVIGATION.altitude"] == [5]


def test_a_tables_own_time_is_used_if_it_lies_within_the_run(bench):
    stamps_us = [7, STARTED_US + 1000, STARTED_US + 1000, STARTED_US + 5, STARTED_US + 10**12]
    bench.send(table(IMU, ("a", "f", 8), time_at=0) + row(IMU, "qf", STARTED_US + 1000, 1))
    replies = bench.send(
        table(OTHER, ("b", "f", 8), time_at=0) + b"".join(row(OTHER, "qf", us, 2) for us in stamps_us)
    )
    assert [text[:11] for text in errors(replies)] == ["time travel"]
    run = bench.run()
    assert run.samples("a").time_ns.tolist() == [1000 * STARTED_US + MS]
    samples = run.samples("b")
    assert (abs(samples.arrival_ns - samples.time_ns) < 30_000 * MS).all()
    assert published(run)["TABLE_7002.time_us"] == stamps_us[:3] + stamps_us[4:]


def test_subscriptions_are_merged_and_replies_keep_their_order(bench):
    reader = Client("127.0.0.2", None)
    bench.send(table(IMU, *IMU_FIELDS) + imu(1))
    asked = subscribe(IMU, 1) + subscribe(OTHER, 2) + subscribe(IMU, 3) + subscribe(b"\x20\x11", 4) + FENCE
    assert [(each.id.hex(), each.request) for each in bench.send(asked, reader)] == [
        ("47b7", 1), ("e01d", 2), ("47b7", 3), ("47b7", 4), ("e017", 255),
    ]  # fmt: skip
    bench.send(imu(2) + packet(1, IMU, imu(3)[8:] + b"trailing") + table(IMU, *IMU_FIELDS) + imu(4))
    assert bench.send(b"", reader) == [(1, IMU, 3, imu(n)[8:]) for n in (2, 3, 4)]
    bench.send(table(IMU, ("new", "d", 0)) + row(IMU, "d", 1))
    assert bench.send(b"", reader) == [(0, b"\xe0\x1d", 3, b"\x28table 70 01 has changed; subscribe again")]


def test_an_unlisted_client_changes_nothing_and_is_told_the_line(bench):
    sent = vtable(IMU, *IMU_FIELDS) + named("x") + navigation(1) + command(0, 0)
    refusal = 'you may only read; to publish or command, add "127.0.0.2" = "a name" under [peers]'
    assert errors(bench.send(sent, Client("127.0.0.2", None))) == [refusal] * 4
    assert (bench.records, bench.orders, bench.alarms) == ([], [], [])


def test_only_peers_and_loopback_are_served():
    clients = Client("192.168.2.30", "flight"), Client("127.0.0.2", None), Client("192.168.2.31", None)
    assert [client.is_served for client in clients] == [True, True, False]


def test_a_publisher_that_never_reads_keeps_its_good_rows(bench):
    bench.peer.framer.feed(packet(1, NAVIGATION, b"") * 40_000 + navigation(-1))
    bench.exchange.serve(bench.peer)
    assert len(bench.peer.out) < 1.1 * 2**20
    bench.send(b"")
    assert published(bench.run())["NAVIGATION.altitude"] == [1]


def test_declared_channels_get_their_element_of_every_row(tmp_path):
    declared = """[publishers.flight]
    navigation = true
    channels."Yaw Rate" = { component = "imu.gyro", element = 1, unit = "rad/s" }
    channels."imu.temp" = { unit = "°C" }
    channels."Beyond" = { component = "imu.ok", element = 1, unit = "V" }
    """
    bench = Bench(tmp_path, declared)
    leaning = (math.cos(math.radians(15)), 0, math.sin(math.radians(15)), 0)
    many = b"".join(imu(temp=n) for n in range(3000))
    bench.send(
        table(IMU, *IMU_FIELDS) + many + navigation(-120, -35, leaning) + navigation(0, 0, (0, 0, 0, 0)),
        chunk=1 << 20,
    )
    run = bench.run()
    assert run.read("imu.temp")["value"].to_pylist() == list(range(3000))
    assert run.read("Yaw Rate")["value"].to_pylist() == [-2] * 3000
    assert [run.read(name)["value"].to_pylist() for name in ("Altitude", "Vertical Speed", "Tilt")] == [
        [120, 0], [35, 0], [pytest.approx(30), None],
    ]  # fmt: skip
    assert not [name for name in published(run) if "temp" in name]
    assert bench.alarms == ["Elodin table 70 01: its component for Beyond has no element 1"]


@pytest.mark.parametrize(
    ("sent", "action"),
    [
        (command(0, 2101), actions.Zero(("Tank",))),
        (command(0, 0), actions.Zero(())),
        *((command(kind, 2101, 14.7), actions.Capture(("Tank",), 14.7)) for kind in (1, 3, 5)),
        *((command(kind, 2101), actions.Clear(("Tank",))) for kind in (4, 6)),
        (command(8, 2101, 0), actions.Tare(("Tank",), on=True)),
        (command(8, 2101, 1), actions.Tare(("Tank",), on=False)),
        (row(CALIBRATION, "QBHxf", 1, 0, 2101, 0), actions.Zero(("Tank",))),
    ],
)
def test_each_calibration_command_is_an_action_once(bench, sent, action):
    (repeat,) = errors(bench.send(sent * 2))
    assert "repeats" in repeat
    assert bench.orders == [("flight software", action)]


@pytest.mark.parametrize(
    ("sent", "reply"),
    [
        (command(9, 0), "no calibration command 9"),
        (command(4, 0), "needs one sensor"),
        (command(5, 2109), "no sensor 2109"),
        (command(8, 0, math.nan), "0 to set it"),
        (row(CALIBRATION, "QBHxf", 1, 0, 101, 0), "no sensor 101"),  # in the newer layout, this reads as all
        (packet(1, CALIBRATION, bytes(15)), "impeller buffer underflow"),
    ],
)
def test_a_calibration_command_that_makes_no_sense_does_nothing(bench, sent, reply):
    assert reply in errors(bench.send(sent))[0]
    assert bench.orders == []


def test_save_and_reload_are_only_logged(bench):
    assert (bench.send(command(2, 0) + command(7, 0)), bench.orders) == ([], [])
    assert [note.text.partition(":")[0].split()[-3] for note in bench.told] == ["save", "reload"]


def test_what_follows_a_command_waits_for_its_outcome(bench):
    bench.outcome = None
    assert bench.send(command(0, 0) + FENCE) == []
    bench.answer.set_result(actions.Outcome("refused", "control holds control"))
    replies = bench.send(b"")
    assert (errors(replies), replies[-1].id) == (["refused: control holds control"], EARLIEST)


@pytest.mark.parametrize("seed", range(3))
def test_damaged_frames_are_refused_or_recorded_and_never_crash(bench, seed):
    chance = random.Random(seed)
    sound = [
        vtable(IMU, *IMU_FIELDS), vtable(OTHER, ("a", "2q", 8), time_at=0),
        vtable(NAVIGATION, ("n", "13d", 8)),
        named("imu.gyro", element_names="x,y,z"), imu(), row(OTHER, "3q", 1, 2, 3), navigation(1),
        command(5, 2101, 1), subscribe(IMU), FENCE,
    ]  # fmt: skip
    refusals = set()
    for _ in range(4000):
        data = bytearray(chance.choice(sound))
        for _ in range(chance.choice([0, 1, 1, 2, 8])):
            data[chance.randrange(len(data))] = chance.choice([0, 1, 4, 8, 255, chance.randrange(256)])
        if chance.random() < 0.1:
            data = packet(data[4], bytes(data[5:7]), data[8 : chance.randrange(8, len(data) + 1)])
        with contextlib.suppress(FramingError):
            refusals.update(
                text[:20] for text in errors(bench.send(bytes(data), Client("127.0.0.1", "fuzz")))
            )
    bench.send(b"")
    assert len(refusals) > 20
    assert any(published(bench.run()).values())

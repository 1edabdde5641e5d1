"""The client against bytes and values that are spelled out, with no simulator."""

import math
import struct

import pytest

from hotfire.calibration.datasheet import datasheet_curves
from hotfire.core.sensor import Sensor
from hotfire.journal.records import MS, SECOND, Received
from hotfire.labjack.registers import LabJackError, Registers
from hotfire.labjack.scans import ScanClock, ScanCounter, Scans
from hotfire.labjack.session import Session
from hotfire.profile.model import TimeSync
from hotfire.telemetry.decoder import Decoder
from hotfire.telemetry.layout import layout_of
from hotfire.wire.batch import decode_batch
from hotfire.wire.codec import MalformedError
from hotfire.wire.labjack import Frame, Splitter, decode_frame, decode_reply, encode_read, encode_write
from tests.labjack.jack import EVERY_KIND, FEED, T7, channel, write_jack
from tests.labjack.unit import FLASH, Unit, frame
from tests.stands.small import load

FRAME = bytes.fromhex("0102 0000 000e 01 4c 10 00 0040 0b7d 0007 c0cc 7530")
TWO = FEED + channel(1, "VOLTAGE")
ONES = 0xFFFF


def begin(folder, keys="scans_per_read = 2", channels=TWO, unit=None):
    profile = load(write_jack(folder, keys, channels))
    session = Session(profile.boards[T7], profile.time_sync, Registers(unit or Unit()))
    session.start()
    session.profile = profile
    return session


def take(session, *frames, at_ms=1000):
    """Each scan's time in ms and its first input's count, and the samples lost."""
    batches = [decode_batch(data, at_ms * MS) for data in session.take(b"".join(frames), at_ms * MS)]
    scans = [
        (time_ns / MS, round(code / 320) + 33000)
        for batch in batches
        for time_ns, code in zip(batch.times_ns, batch.column(0), strict=True)
    ]
    return scans, sum(batch.lost for batch in batches)


def test_modbus_messages():
    read, write = encode_read(1, 55100, 4), encode_write(0x10002, 4990, bytes([0, 0, 0, 1]))
    assert read == bytes.fromhex("0001 0000 0006 01 03 d73c 0002")
    assert write == bytes.fromhex("0002 0000 000b 01 10 137e 0002 04 00000001")
    assert decode_reply(read, bytes.fromhex("0001 0000 0007 01 03 04 00112233")) == b"\x00\x11\x22\x33"
    assert decode_reply(write, bytes.fromhex("0002 0000 0006 01 10 137e 0002")) == b""
    assert decode_reply(write, bytes.fromhex("0002 0000 0003 01 90 04")) is None
    for wrong in ("0009 0000 0007 01 03 04 00112233", "0001 0000 0005 01 03 02 0011", "0001 0000 0002 01 03"):
        with pytest.raises(MalformedError):
            decode_reply(read, bytes.fromhex(wrong))


def test_frames_whole_byte_by_byte_and_with_trailing_bytes():
    assert decode_frame(FRAME) == Frame(0x0102, 2941, 7, (49356, 30000))
    assert Splitter().feed(FRAME * 2) == [FRAME, FRAME]
    splitter = Splitter()
    assert [splitter.feed(bytes([byte])) for byte in FRAME] == [[]] * 19 + [[FRAME]]
    assert splitter.feed(FRAME + FRAME[:9]) == splitter.feed(FRAME[9:]) == [FRAME]


@pytest.mark.parametrize(
    "data",
    [
        b"HTTP/1.1 200 OK",
        bytes.fromhex("0000 0000 040b"),  # a byte longer than the longest
        bytes.fromhex("0000 0000 0000"),
        bytes.fromhex("0000 0000 0003 01 4c 10"),
        FRAME.replace(b"\x4c", b"\x03"),
    ],
)
def test_what_is_no_frame_is_refused(data):
    with pytest.raises(MalformedError):
        list(map(decode_frame, Splitter().feed(data)))


def test_all_that_a_start_reads_and_writes_in_order(tmp_path):
    unit, zero = Unit(), "00000000"
    thermocouple = channel(2, "TC", role="Nozzle", tc_type="K", differential=True)
    begin(tmp_path, "serial = 470000081\nresolution_index = 2\nsettling_us = 10", thermocouple, unit)
    assert unit.asked == [
        *(60028, (4990, zero), 55000),
        *((61810, "003c4000"), 61812, (61810, "003c4010"), 61812),
        *((61810, "003c4020"), 61812, (61810, "003c4030"), 61812),
        *((4024, zero), (4014, zero), (4010, "00000002"), (4008, "41200000")),
        *((40004, "3dcccccd"), (41002, "0003"), (9004, zero)),
        *((40028, "41200000"), (41014, "00c7"), 60052, 28),
        *((4002, "42c80000"), (4004, "00000002"), (4006, "0000000a"), (4012, "00008000")),
        *((4016, "00000001"), (4018, zero), (4020, zero), (4100, "000000040000001c")),
        *((4990, "00000001"), 4002),
    ]


def test_another_unit_is_left_untouched(tmp_path):
    unit = Unit(streaming=True)
    with pytest.raises(LabJackError, match="serial number is 470000081, and not 7"):
        begin(tmp_path, "serial = 7", unit=unit)
    assert unit.asked == [60028]


@pytest.mark.parametrize(
    ("unit", "words"),
    [(Unit(kelvin=401), "401 K"), (Unit(kelvin=math.nan), "nan K"), (Unit(rate_hz=0), "0 Hz")],
)
def test_an_impossible_temperature_or_rate_is_refused(tmp_path, unit, words):
    with pytest.raises(LabJackError, match=words):
        begin(tmp_path, "", EVERY_KIND, unit)


@pytest.mark.parametrize(
    ("keys", "flash", "microvolts"),
    [
        ("", FLASH, (16356 * 320, -3000 * 310)),
        ("nominal_constants = true", FLASH, (5_000_150, -1_112_580)),
        ("nominal_constants = true", None, (5_000_150, -1_112_580)),
    ],
)
def test_volts_come_from_the_flash_or_are_marked_uncalibrated(tmp_path, keys, flash, microvolts):
    session = begin(tmp_path, f"scans_per_read = 2\n{keys}", FEED, Unit(flash, streaming=True))
    (data,) = session.take(frame(0, [49356, 30000]), SECOND)
    assert decode_batch(data, SECOND).column(0) == pytest.approx(microvolts, abs=6)
    assert datasheet_curves(session.profile)["Feed"].calibrated == (not keys)


@pytest.mark.parametrize(
    ("flash", "words"), [(b"\xff" * 64, "blank"), (bytes(64), "blank"), (None, "read register 61812")]
)
def test_a_unit_without_its_constants_does_not_stream(tmp_path, flash, words):
    unit = Unit(flash)
    with pytest.raises(LabJackError, match=f"{words}.*nominal_constants = true"):
        begin(tmp_path, unit=unit)
    assert (4990, "00000001") not in unit.asked


def test_every_kind_of_input_from_counts_to_its_unit(tmp_path):
    session = begin(tmp_path, "scans_per_read = 1", EVERY_KIND)
    # 2.56 V; 3.2 V, or 12.8 mA; 3.0976 mV; 2.048 V; -9.3 mV; 0 V; and the junction's 1.6 V, as at the start.
    scan = [41000, 43000, 33968, 39400, 30000, 33000, 38000]
    shorted_and_warmer = [33000, 43000, 33000, 39400, 33000, 33000, 37900]
    records = [
        Received(SECOND + number * 10 * MS, T7, data)
        for number, counts in enumerate([scan, scan, shorted_and_warmer, shorted_and_warmer])
        for data in session.take(frame(number, counts), SECOND + number * 10 * MS)
    ]
    found = Decoder(layout_of(session.profile, datasheet_curves(session.profile))).feed(records)
    values = {name: samples.value.tolist() for name, samples in found.items()}
    assert values["Feed"] == pytest.approx([512, 512, 0, 0], abs=1e-3)
    assert values["Loop"] == pytest.approx([550] * 4, abs=1e-3)
    assert values["Thrust"] == pytest.approx([-232.5, -232.5, 0, 0], abs=1e-3)
    assert values["T71.AIN6"] == [0] * 4
    assert values["T71.CJC"] == pytest.approx([25, 25, 27.9632, 27.9632], abs=1e-3)
    # Type K gives 1.000 mV at 25 °C and 4.096 mV at 100 °C. The first scan has no junction yet.
    assert values["Nozzle"] == pytest.approx([math.nan, 100.04, 25, 27.96], abs=0.05, nan_ok=True)
    # 220.70 ohms. A Pt1000 has 185.20 at -200 °C, and 228.25 at -190 °C.
    assert values["Lox"] == pytest.approx([-191.76] * 4, abs=0.05)


@pytest.mark.parametrize("name", ["Feed", "Loop", "Nozzle", "Lox", "Thrust", "T71.AIN6"])
def test_an_input_at_a_rail_is_never_a_value(tmp_path, name):
    """Even on a unit whose top count is under 10 V. An RTD's volts fall as it warms."""
    flash = b"".join(struct.pack(">4f", 3.05e-4 / n, -3.05e-4 / n, 34000, 0) for n in (1, 10, 100, 1000))
    session = begin(tmp_path, "", EVERY_KIND, Unit(flash))
    (data,) = session.take(frame(0, [ONES] * 28 + [0] * 7), SECOND)
    batch, sensor = decode_batch(data, SECOND), Sensor(name, "", datasheet_curves(session.profile)[name])
    codes = batch.column(batch.connectors.index(session.profile.channels[name].connector))
    expected = [math.nan, math.inf] if name == "Lox" else [math.inf, math.nan]
    assert sensor.trusted_values(codes[-2:]) == pytest.approx(expected, nan_ok=True)


def test_scans_are_spaced_by_the_real_rate_and_ignore_a_late_arrival(tmp_path):
    session = begin(tmp_path, unit=Unit(rate_hz=102.4))
    assert take(session, frame(0, [34000, 1, 34001, 1]))[0] == [(1000 - 9.765625, 34000), (1000, 34001)]
    (first, _), (second, _) = take(session, frame(1, [34002, 1, 34003, 1]), at_ms=1300)[0]
    assert second - first == pytest.approx(9.765625)
    assert second == pytest.approx(1019.5, abs=1)


def test_time_never_goes_back_after_a_late_first_frame(tmp_path):
    session = begin(tmp_path)
    take(session, frame(0, [34000, 1] * 2))
    scans, _ = take(session, frame(1, [34000, 1] * 2), frame(2, [34000, 1] * 2), at_ms=1004)
    assert [time_ms for time_ms, _ in scans] == [1001, 1002, 1003, 1004]


def ages_s(slowness, seconds, frame_ms):
    """How old each frame's newest scan is said to be, if frames take `slowness` times as long to arrive."""
    clock = ScanClock(TimeSync(), 1000)
    for scan in range(0, seconds * 1000, frame_ms):
        arrival_ns = 5 * SECOND + round(scan * MS * slowness)
        yield (arrival_ns - clock.place([scan], arrival_ns)[0]) / SECOND


@pytest.mark.parametrize("ppm", [-150, 150])
def test_drift_is_followed_for_hours(ppm):
    assert max(map(abs, ages_s(1 + ppm / 1e6, 3 * 3600, 1000))) < 1e-6


def test_a_growing_backlog_is_never_fresh_and_ends_the_stream():
    ages = []
    with pytest.raises(LabJackError, match="keep coming late"):
        ages.extend(ages_s(1.05, 60, 50))
    assert ages == pytest.approx([0.05 * 0.05 * n for n in range(len(ages))], rel=0.02)
    assert ages[-1] > 1


def test_a_lost_frame_is_counted_and_later_scans_keep_their_times(tmp_path):
    scans, lost = take(begin(tmp_path), frame(0, [34000, 1, 34001, 1]), frame(3, [34006, 1, 34007, 1]))
    assert (scans, lost) == ([(930, 34000), (940, 34001), (990, 34006), (1000, 34007)], 8)


def test_frame_numbers_wrap(tmp_path):
    numbers = (0, 30_000, 60_000, 65_535, 0)
    scans, lost = take(begin(tmp_path), *(frame(number, [34000, 1] * 2) for number in numbers))
    assert (len(scans), lost) == (10, 4 * (65_537 - 5))


def test_skipped_scans_are_counted_and_only_their_marker_is_dropped(tmp_path):
    scans, lost = take(
        begin(tmp_path),
        frame(0, [34000, 1, ONES, ONES], 2940),
        frame(1, [34002, 1, ONES, ONES], 2941, 5),
        frame(2, [34008, 1, ONES, ONES]),
    )
    rail = 33000 + 11_000_000 // 320
    assert scans == [(910, 34000), (920, rail), (930, 34002), (990, 34008), (1000, rail)]
    assert lost == 10


def test_frames_may_split_scans_and_the_marker():
    counter, scans = ScanCounter(width=3, frame_samples=4), Scans([], [])
    for each in (
        Frame(0, 0, 0, (0, 1, 2, 10)),
        Frame(1, 0, 0, (11, 12, 20, 21)),
        Frame(3, 0, 0, (40, 41, 42, 50)),
        Frame(5, 0, 0, (62, 70, 71, 72)),
        Frame(6, 2941, 4, (80, 81, 82, ONES)),
        Frame(7, 0, 0, (ONES, ONES, 130, 131)),
        Frame(8, 0, 0, (132, 140, 141, 142)),
    ):
        counter.take(each, scans)
    assert scans.numbers == [0, 1, 4, 7, 8, 13, 14]
    assert scans.counts == [10 * number + place for number in scans.numbers for place in range(3)]


SOUND = [34000, 1] * 2


@pytest.mark.parametrize(
    ("frames", "words"),
    [
        ([frame(1, [], 2942)], "cannot keep up"),
        ([frame(1, SOUND, 2943)], "more scans than it can count"),
        ([frame(1, SOUND, 2944)], "status 2944"),
        ([frame(1, SOUND, 2945)], "overflowed"),
        ([frame(0, SOUND)], "out of order"),
        ([frame(1, SOUND * 2)], "another program"),
        ([frame(1, SOUND, 2940), frame(3, SOUND)], "number or place was lost"),
        ([frame(1, SOUND, 2941, 9), frame(2, SOUND)], "number or place was lost"),
    ],
)
def test_a_stream_that_cannot_be_trusted_ends_after_what_was_sound(tmp_path, frames, words):
    batches = begin(tmp_path).take(b"".join([frame(0, SOUND), *frames]), SECOND)
    assert len(decode_batch(next(batches), SECOND).times_ns) == 2 * len(frames)
    with pytest.raises(LabJackError, match=words):
        next(batches)

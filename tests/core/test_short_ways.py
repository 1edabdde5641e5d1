"""The short ways for a fast board's packets give just what the usual way gives, whatever the board does."""

import math
import os
import random
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import msgpack
from msgspec.structs import replace

from hotfire.calibration.curve import Calibration
from hotfire.calibration.datasheet import datasheet_curves
from hotfire.core import board_stream, calm, monitor
from hotfire.core.stand import Core
from hotfire.journal import commands, records
from hotfire.journal.records import MS
from hotfire.telemetry import board_decoder
from hotfire.telemetry.samples import merged
from hotfire.telemetry.train import Train
from hotfire.wire import packets
from hotfire.wire.bounds import Bounds
from hotfire.wire.codec import encode
from tests.core.rig import Rig
from tests.stands.small import PT, code, load, redline, write_small
from tests.stands.streams import decoder, derived

SEEDS = range(int(os.environ.get("HOTFIRE_SEEDS", 12)))
LIMITS = [
    redline("Tank", above=650),
    redline("Chamber", below=50, states=["Press"], after_ms=30),
    redline("Line", above=300, below=20, for_ms=3, action="alarm"),
]
ODD_CODES = [
    0,
    -1,
    2**31 - 1,
    -(2**31),
    *(code(psi) + n for psi in (-50, 20, 50, 300, 650, 800) for n in (-1, 0, 1)),
]


@st.composite
def bounded_packets(draw):
    encoding = draw(st.sampled_from("iI"))
    low, high = (-(2**31), 2**31 - 1) if encoding == "i" else (0, 2**32 - 1)
    chunks, limits, columns = draw(st.integers(1, 4)), [], []
    for connector in draw(st.lists(st.integers(0, 255), min_size=1, max_size=3, unique=True)):
        codes = st.integers(low, high) | st.sampled_from([low, high, 0])
        column = draw(st.lists(codes, min_size=chunks, max_size=chunks))
        slack = st.sampled_from([0, 0, 0.5, 1, 2**33, math.inf, math.inf, -0.5, -1, -math.inf])
        limits.append((connector, min(column) - draw(slack), max(column) + draw(slack)))
        columns.append(tuple(column))
    stamps_ms = draw(st.tuples(*[st.integers(0, 2**32 - 1)] * chunks))
    return packets.SensorData(encoding, tuple(c for c, _, _ in limits), stamps_ms, tuple(columns)), tuple(
        limits
    )


@given(bounded_packets())
def test_bounds_admit_a_packet_only_if_every_code_is_within_its_own(case):
    packet, limits = case
    bounds, data = Bounds(len(packet.stamps_ms), packet.encoding == "i", limits), encode(packet)
    pairs = zip(limits, packet.columns, strict=True)
    assert bounds.admit(data) == all(least <= c <= most for (_, least, most), codes in pairs for c in codes)
    assert bounds.stamps_ms(data) == packet.stamps_ms
    assert bounds.last_codes(data) == tuple(column[-1] for column in packet.columns)
    assert not bounds.admit(data + b"\0")
    for place in (0, 6, 7, 12, len(data) - 5):  # its type, its counts, its first and last connector
        assert not bounds.admit(data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :])


class Wild:
    """Drives the small stand with a fast pressure board to which everything happens, now and then."""

    def __init__(self, profile, seed):
        self.rig, self.chance = Rig(profile), random.Random(seed)
        self.rig.silence(PT)
        self.levels, self.sent, self.held = [code(100)] * 3, [], []
        self.chunks, self.scan_ms = self.chance.choice([(1, 1), (4, 0.25), (9, 0.04), (9, 0.1)])

    def run(self, count):
        rig, chance = self.rig, self.chance
        for _ in range(count):
            if chance.random() < self.chunks * self.scan_ms:
                rig.run(math.ceil(self.chunks * self.scan_ms))
            if chance.random() < 0.01:
                state, now_ms = chance.choice([2] * 9 + [1]), self._uptime_ms() % 2**32
                rig.hear(PT, packets.BoardHeartbeat(bytes(32), PT, 0, state, timestamp_ms=now_ms))
            data = self._packet()
            if chance.random() < 0.03:
                data = chance.choice(self._troubles())(data)
            if isinstance(data, bytes):
                self.sent.append(data)
                rig.feed(records.Received(rig.now_ms * MS, PT, data))
        return rig.journal

    def _uptime_ms(self):
        return self.rig.now_ms - self.rig.booted_ms[PT]

    def _packet(self, connectors=(1, 2, 3)):
        now_ms = self._uptime_ms()
        stamps_ms = tuple(int(now_ms - n * self.scan_ms) % 2**32 for n in reversed(range(self.chunks)))
        columns = [tuple(level + self.chance.randint(-9, 0) for _ in stamps_ms) for level in self.levels]
        return encode(packets.SensorData("i", connectors, stamps_ms, tuple(columns)))

    def _troubles(self):
        rig, chance = self.rig, self.chance
        chunk_at = 8 + 19 * chance.choice([chance.randrange(self.chunks), self.chunks - 1])

        def put(data, place, layout, value):
            return data[:place] + struct.pack(layout, value) + data[place + struct.calcsize(layout) :]

        def odd_code(data):
            return put(data, chunk_at + 5 + 5 * chance.randrange(3), "<i", chance.choice(ODD_CODES))

        def odd_stamp(data):
            (stamp_ms,) = struct.unpack_from("<I", data, chunk_at)
            return put(data, chunk_at, "<I", (stamp_ms + chance.choice([-70_000, -1500, -2, 1, 3])) % 2**32)

        def spike(data):
            return put(data, chunk_at + 5, "<i", code(700))

        def drift(_):
            self.levels = [code(100)] * 3
            self.levels[chance.randrange(3)] = code(chance.choice([0, 30, 100, 100, 400, 700]))

        def calibrate(_):
            name = chance.choice(["Tank", "Chamber", "Line"])
            curve, gain = datasheet_curves(rig.profile)[name], chance.choice([1, 1, 7])
            curve = replace(
                curve, values=tuple(gain * v for v in curve.values), calibrated=chance.random() < 0.9
            )
            change = Calibration(channel=name, curve=curve, tare_code=chance.choice([None, code(90)]))
            rig.ask(commands.Calibrate((change,), "calibrate"))

        def press(_):
            for state in ("Vent", "Armed", "Press")[: chance.choice([1, 2, 2, 3, 3])]:
                rig.ask(commands.Transition(state))

        def restart_board(_):
            rig.booted_ms[PT] = rig.now_ms - chance.choice([200, 2**32 - 50])

        rare = [
            lambda _: rig.run(chance.choice([300, 1200, 3500])),
            lambda _: rig.hear(PT, packets.SelfTest(1, ((1, 1),), timestamp_ms=rig.now_ms)),
            restart_board,
        ]
        return [
            *[odd_code, odd_stamp, drift, press, spike] * 3,
            calibrate,
            self.held.append,
            lambda _: self.held and self.held.pop(),
            lambda _: self.sent and self.sent[-chance.randint(1, min(5, len(self.sent)))],
            lambda _: self._packet(chance.choice([(3, 2, 1), (1, 2, 9)])),
            lambda data: chance.choice([data[:-1], data + b"\0", put(data, chunk_at + 4, "B", 2)]),
            lambda _: rig.ask(commands.Acknowledge(None)),
            lambda _: rig.ask(
                commands.Bypass(chance.choice(rig.profile.redlines).name, chance.random() < 0.3)
            ),
            chance.choice(rare),
        ]


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    return load(write_small(tmp_path_factory.mktemp("profile"), "\n".join(LIMITS)))


@pytest.fixture(scope="module")
def journals(profile):
    return [Wild(profile, seed).run(1500) for seed in SEEDS]


def counting(monkeypatch, owner, name):
    """A list that gets the result of each call of a function."""
    results, function = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: results.append(function(*given)) or results[-1])
    return results


def course(profile, journal):
    core, steps = Core(profile, datasheet_curves(profile)), []
    for number, record in enumerate(r for r in journal if isinstance(r, records.Input)):
        steps.append(
            (core.step(record), core.deadline_ns, number % 7 or msgpack.encode(core.status(record.time_ns)))
        )
    return steps


def test_the_core_decides_and_reports_the_same(profile, journals, monkeypatch):
    taken = counting(monkeypatch, calm.Calm, "take")
    short = [course(profile, journal) for journal in journals]
    assert sum(result is not None for result in taken) > 4000
    assert sum("read" in r.cause for j in journals for r in j if isinstance(r, records.Entered)) > 5
    monkeypatch.setattr(monitor, "calm_after", lambda *_: None)
    for journal, steps in zip(journals, short, strict=True):
        for step, usual in zip(steps, course(profile, journal), strict=True):
            assert step == usual


@pytest.mark.parametrize("extra", ["[smoothing_ms]\nTank = 50", derived("Drop", "TANK - CHAMBER")])
def test_a_channel_that_needs_every_sample_gets_it(tmp_path, monkeypatch, extra):
    profile = load(write_small(tmp_path, "\n".join([*LIMITS, extra])))
    journal = Wild(profile, 0).run(500)
    steps = course(profile, journal)
    monkeypatch.setattr(monitor, "calm_after", lambda *_: None)
    for step, usual in zip(steps, course(profile, journal), strict=True):
        assert step == usual


def hear(rig, count, tank=100, line=100):
    """Packets a millisecond apart, with no wake-up after the last."""
    rig.no_data.add(PT)
    for _ in range(count):
        rig.run(1)
        columns = ((code(tank),), (code(100),), (code(line),))
        outputs = rig.hear(PT, packets.SensorData("i", (1, 2, 3), (rig.now_ms - rig.booted_ms[PT],), columns))
    return outputs


def test_a_new_calibration_counts_for_the_very_next_packet(profile):
    rig = Rig(profile)
    hear(rig, 200)
    rig.go("Armed")
    hear(rig, 5)
    curve = datasheet_curves(profile)["Tank"]
    steeper = Calibration(channel="Tank", curve=replace(curve, values=tuple(7 * v for v in curve.values)))
    assert rig.ask(commands.Calibrate((steeper,), "calibrate")).outcome == "done"
    rig.run = lambda _: None
    rig.now_ms += 1
    assert any(isinstance(output, records.Entered) for output in hear(rig, 1))


def test_a_failed_read_is_no_reading_even_where_zero_is_in_range(profile):
    rig = Rig(profile)
    curve = replace(datasheet_curves(profile)["Tank"], low_code=-(2**30))
    rig.ask(commands.Calibrate((Calibration(channel="Tank", curve=curve),), "calibrate"))
    hear(rig, 200)
    hear(rig, 1, tank=-125)
    assert code(-125) == 0
    (tank,) = [r for r in rig.core.status(rig.now_ms * MS).readings if r.name == "Tank"]
    assert (tank.value, tank.problem) == (None, "failed read")


def test_a_sensor_that_was_stale_is_announced_as_soon_as_it_reads(profile):
    rig = Rig(profile)
    hear(rig, 1200, tank=-125)
    hear(rig, 2)
    assert "reading Tank" in [record.text for record in rig.journal[-9:] if isinstance(record, records.Event)]


def test_calm_packets_between_two_blips_keep_them_apart(profile):
    rig = Rig(profile)
    hear(rig, 200)
    rig.ask(commands.Acknowledge())
    for _ in range(3):
        hear(rig, 1, line=400)
        hear(rig, 5)
    assert not [alarm for alarm in rig.core.status(rig.now_ms * MS).alarms if "Line" in alarm.text]


def drifting(seed):
    """A minute of a board whose clock drifts, on a link that holds packets up, doubles and loses them."""
    chance, journal, arrival_ns = random.Random(seed), [], 0
    rate, start_ms = chance.choice([0.999, 1, 1.001]), chance.choice([100_000, 2**32 - 30_000])
    for ms in range(0, 60_000, 20):
        stamps_ms = tuple((start_ms + ms - back_ms) % 2**32 for back_ms in (10, 0))
        data = encode(packets.SensorData("i", (1, 3), stamps_ms, ((code(100) + ms,) * 2,) * 2))
        delay_ms = chance.uniform(0, 5) + chance.choices([0, 1500, 13_000], [1000, 1, 0.3])[0]
        arrival_ns = max(arrival_ns + 1000, int((ms * rate + delay_ms) * MS))
        journal += [records.Received(arrival_ns, PT, data)] * chance.choices([1, 0, 2], [300, 2, 1])[0]
        if journal and chance.random() < 0.002:
            journal.append(replace(chance.choice(journal), time_ns=arrival_ns))
    return journal


@pytest.mark.parametrize("size", [40, 700])
def test_the_decoder_gives_the_same_samples(profile, journals, monkeypatch, size):
    def decoded(journal):
        one = decoder(profile, ["Tank", "Line"])
        batches = [one.feed(journal[start : start + size]) for start in range(0, len(journal), size)]
        found = [merged(batch[name] for batch in batches if name in batch) for name in ("Tank", "Line")]
        return [(s.time_ns, s.raw, s.value, s.arrival_ns) for s in found], one.take_missing()

    journals = [*journals, *map(drifting, SEEDS[:6])]
    monkeypatch.setattr(board_stream, "_REMEMBERED_PACKETS", 500)
    trains = counting(monkeypatch, Train, "place")
    short = [decoded(journal) for journal in journals]
    assert sum(len(times_ns) for times_ns in trains if times_ns is not None) > 30_000
    monkeypatch.setattr(board_decoder, "train_of", lambda *_: None)
    np.testing.assert_equal(short, [decoded(journal) for journal in journals])

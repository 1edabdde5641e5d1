import math
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from hotfire.calibration.datasheet import datasheet_curves
from hotfire.journal.records import Entered, Moved, Received, Sent, Started, Stray
from hotfire.profile.datasheets import Thermocouple
from hotfire.telemetry.decoder import Decoder
from hotfire.telemetry.layout import layout_of
from hotfire.telemetry.samples import merged
from hotfire.wire import codec, packets
from tests.runs.bench import BEGIN, at, code, fuel, profile, samples


def decoder(stand=None):
    stand = stand or profile()
    return Decoder(layout_of(stand, datasheet_curves(stand)))


def near(*values):
    return pytest.approx(list(values), abs=1e-5, nan_ok=True)


def test_each_connector_becomes_its_channel_whatever_the_order():
    found = decoder().feed(
        [
            samples(20, [10, 20], {5: [code(1), code(2)], 9: [7, 7], 6: [code(11), code(12)]}),
            samples(30, [30], {6: [code(13)], 5: [code(3)]}),
            samples(40, [40], {5: [code(4)], 9: [7], 6: [code(14)]}),
        ]
    )
    assert set(found) == {"Fuel Tank", "Ox Tank"}
    assert found["Fuel Tank"].time_ns.tolist() == [at(10), at(20), at(30), at(40)]
    assert found["Fuel Tank"].value.tolist() == near(1, 2, 3, 4)
    assert found["Ox Tank"].value.tolist() == near(11, 12, 13, 14)


def test_a_bad_reading_keeps_its_code_and_has_no_value():
    codes = [0, -5, code(-51), code(-49), code(1049), code(1051), 2**31 - 1]
    found = decoder().feed([samples(0, range(7), {5: codes})])["Fuel Tank"]
    assert found.raw.tolist() == codes
    assert found.value.tolist() == near(*[math.nan] * 3, -49, 1049, *[math.nan] * 2)


def test_coil_current_is_a_float_and_zero_is_a_reading():
    packet = samples(0, range(5), {3: [0.0, 1.65, math.inf, math.nan, 0]}, board=12)
    signalling_nan = replace(packet, data=packet.data[:-4] + struct.pack("<I", 0x7F800001))
    found = decoder().feed([signalling_nan])["Fuel Main current"]
    assert found.value.tolist() == near(0, 1.65, math.nan, math.nan, math.nan)


def test_a_table_gives_the_same_values_as_in_the_core():
    stand = profile()
    stand.channels["Fuel Tank"] = replace(stand.channels["Fuel Tank"], datasheet=Thermocouple(2.5))
    codes = range(-5_500_000, 47_000_000, 250_001)
    found = decoder(stand).feed([samples(0, range(len(codes)), {5: codes})])["Fuel Tank"]
    assert found.value.tolist() == near(*map(datasheet_curves(stand)["Fuel Tank"].value_at, codes))


def test_only_sound_packets_from_the_right_board_are_data():
    good = fuel(10, 1, 2).data
    disagreeing = good[:-5] + b"\6" + good[-4:]
    malformed = [*(good[:size] for size in range(len(good))), disagreeing, b"\3\0\0\0\0\0\0\2", b"\x63" * 9]
    records = [Received(at(10), 21, data) for data in malformed]
    records += [Stray(at(10), "127.0.0.99", good), Received(at(10), 99, good), Sent(at(10), 21, good)]
    assert decoder().feed(records) == {}
    assert len(decoder().feed([Received(at(10), 21, good + b"trailing")])["Fuel Tank"]) == 2


@given(st.lists(st.tuples(st.sampled_from([12, 21]), st.integers(0, 2), st.binary(min_size=27, max_size=27))))
def test_no_stamps_or_codes_upset_it(bodies):
    records = []
    for n, (board, chunks, noise) in enumerate(bodies):
        body = bytearray(noise)
        body[4::9] = bytes([3 if board == 12 else 5]) * 3
        records.append(Received(at(n), board, bytes([3, 0, 0, 0, 0, 0, chunks + 1, 1]) + body))
    for found in decoder().feed(records).values():
        assert (np.diff(found.time_ns) >= 0).all()
        assert not np.isinf(found.value).any()


def test_samples_read_before_the_reference_settles_have_no_value():
    self_test = Received(at(1000), 21, codec.encode(packets.SelfTest(1, ((5, 1),))))
    found = decoder().feed([fuel(500, 7), self_test, fuel(1110, 900, 900, 8, 9)])["Fuel Tank"]
    assert found.value.tolist() == near(7, math.nan, math.nan, 8, 9)
    assert found.raw[1] == code(900)


def test_the_size_of_the_batches_changes_nothing_and_nor_does_a_core_restart():
    late = fuel(2200, 3, 4, uptime_ms=100_200)
    records = [fuel(100, 1, 2), fuel(300, 5, 6), Started(at(2000), b"", True), late, late, fuel(2300, 7)]
    records.append(replace(records[0], time_ns=at(2400)))
    for size in (1, 2, len(records)):
        one = decoder()
        batches = [one.feed(records[start : start + size]) for start in range(0, len(records), size)]
        found = merged(batch["Fuel Tank"] for batch in batches if batch)
        assert found.time_ns.tolist() == [at(ms) for ms in (90, 100, 190, 200, 290, 300, 2300)]
        assert found.value.tolist() == near(1, 2, 3, 4, 5, 6, 7)


def test_the_state_and_commanded_positions_are_channels():
    found = decoder().feed(
        [
            BEGIN,
            Entered(at(5), "Fire", 16, "Idle", "asked"),
            Moved(at(5), "Fuel Main", True, "Fire"),
            Moved(at(9), "Fuel Main", False, "by hand"),
            Started(at(20), b"checkpoint", True),
            Started(at(30), None, True),
        ]
    )
    assert found["State"].time_ns.tolist() == [at(0), at(5), at(30)]
    assert found["State"].value.tolist() == [1, 16, 1]
    assert found["Fuel Main command"].value.tolist() == [1, 0]


def test_a_sensor_never_shares_a_channel_with_the_state_or_a_valve():
    stand = profile(pts=("state", "Fuel Main command"))
    found = decoder(stand).feed([BEGIN, Moved(at(5), "Fuel Main", True, ""), fuel(10, 3)])
    assert set(found) == {"state", "SEQUENCER.state", "ACT_CMD.B2.CH3"}

"""The stand's own tables. Layouts are spelled out here as the Diablo stack has them."""

import math
import struct
from collections import defaultdict

import pytest
from msgspec.structs import replace

from hotfire.calibration.curve import Calibration
from hotfire.calibration.datasheet import datasheet_curves
from hotfire.journal.commands import Abort, Propose, Request
from hotfire.journal.control import Diagnostics, Measurement, Step
from hotfire.journal.records import MS, Calibrated, Pulsed, Received, Requested
from hotfire.telemetry.diablo_map import DiabloMap
from hotfire.telemetry.diablo_rows import DiabloRows
from hotfire.telemetry.layout import layout_of
from hotfire.wire import packets
from hotfire.wire.batch import encode_batch
from hotfire.wire.codec import encode
from tests.control import profiles
from tests.core.rig import Rig
from tests.stands.small import PT, code, load, write_small

EPOCH_NS = 1_767_225_600 * 10**9
RAW, CAL = "QB3xIIB", "QB3xfIB"
ANY = '[boards.{0}]\ntype = "{1}"\nboard_id = {2}\nip = "127.0.0.{2}"\n'
T7 = (
    ANY.format("jack", "T7", 82)
    + """[[boards.jack.channels]]
ain = 3
kind = "PT"
role = "Feed"
signal = "0-5V"
full_scale = 1000
[[boards.jack.channels]]
ain = 4
kind = "TC"
tc_type = "K"
role = "Nozzle"
[calibration_model_jack]
Feed = "physics"
"""
)


def maker(profile):
    tables = DiabloMap(profile)
    return DiabloRows(profile, layout_of(profile, datasheet_curves(profile)), tables, EPOCH_NS), tables.tables


def rows_of(profile, records):
    made, tables = maker(profile)
    found = defaultdict(bytes)
    for table, data in made.feed(records, tables):
        found[table.id.hex()] += data
    return lambda id_, layout: list(struct.iter_unpack(f"<{layout}", found[id_]))


def heard(board, packet, at_ms=1000):
    return Received(at_ms * MS, board, encode(packet))


@pytest.fixture
def small(tmp_path):
    return load(write_small(tmp_path))


def test_every_sample_is_a_raw_and_a_calibrated_row_and_unknown_is_not_zero(small):
    def packet(at_ms, *codes):
        stamps_ms = tuple(range(at_ms + 7000 - len(codes) + 1, at_ms + 7001))
        return heard(PT, packets.SensorData("i", (2,), stamps_ms, (codes,)), at_ms)

    unsure = Calibration(
        channel="Chamber", curve=replace(datasheet_curves(small)["Chamber"], calibrated=False)
    )
    first = packet(1000, code(450), 0, -4096)
    rows = rows_of(small, [first, first, Calibrated(1050 * MS, unsure), packet(1100, code(20))])
    times = [EPOCH_NS + ms * MS for ms in (998, 999, 1000, 1100)]
    codes = [code(450), 0, 2**32 - 4096, code(20)]
    assert rows("2002", RAW) == list(
        zip(times, [2] * 4, codes, [7998, 7999, 8000, 8100], [0, 1, 1, 0], strict=True)
    )
    values = [pytest.approx(psi, nan_ok=True) for psi in (450, math.nan, math.nan, 20)]
    assert rows("2012", CAL) == list(zip(times, [2] * 4, values, codes, [1, 2, 2, 0], strict=True))


def test_states_valves_and_their_feedback(small):
    rig = Rig(small)
    rig.go("Armed")
    rig.run(200)
    rig.do(Abort())
    rows, ids = rows_of(small, rig.journal), {name: state.id for name, state in small.states.items()}
    assert rows("4300", "QBBB") == [
        (EPOCH_NS + 1000 * MS, ids[small.boot_state], ids["Armed"], 1),
        (EPOCH_NS + 1200 * MS, ids["Armed"], ids[small.abort_state], 2),
    ]
    _, state, mask, debug = rows("5000", "QB3xIB")[0]
    allowed = {name for name, id_ in ids.items() if mask >> id_ & 1}
    assert (state, debug) == (ids["Armed"], 0)
    assert {*small.states["Armed"].exits, small.abort_state} <= allowed < set(ids)
    # The vent is normally open, and its row says how the valve is, not its coil.
    assert rows("3224", "QBB")[-1][1:] == (4, 1)
    assert rows("3501", "QBB")[-1][1:] == (1, "Dump" in rig.open)
    assert {row[2] for row in rows("3024", "QB3xfIB")} <= {0, struct.unpack("f", struct.pack("f", 0.8))[0]}
    assert [row[2] for row in rows("3134", CAL)] == [row[2] for row in rows("3024", "QB3xfIB")] != []
    assert (rows("3301", RAW)[0][2], rows("3411", CAL)[0][2]) == (496, pytest.approx(0, abs=0.1))


def test_debug_is_announced_once_and_allows_every_state(small):
    made, _ = maker(small)
    (_, row), *others = [each for on in (False, True, True) for each in made.debug_is(on, "Armed", 0)]
    mask = sum(1 << state.id for state in small.states.values())
    assert (struct.unpack("<QB3xIB", row)[2:], others) == ((mask, 1), [])


def test_heartbeats_firmware_self_tests_and_air(tmp_path):
    profile = load(write_small(tmp_path, ANY.format("air", "ENVIRONMENTAL", 25)))
    beats = [packets.BoardHeartbeat(bytes([n]) * 32, PT, 3, 2, timestamp_ms=9) for n in (1, 1, 2)]
    records = [heard(PT, packet) for packet in (*beats, packets.SelfTest(1, ((2, 0), (100, 0))))]
    rows = rows_of(
        profile, [*records, heard(25, packets.EnvironmentalData(21.5, 101_325, 40, timestamp_ms=77))]
    )
    time_ns = EPOCH_NS + 1000 * MS
    assert rows("1015", "Q4BI") == [(time_ns, 21, 1, 3, 2, 9)] * 3
    assert rows("1115", "QB32s") == [(time_ns, 21, bytes([n]) * 32) for n in (1, 2)]
    assert (rows("6015", "QBB"), rows("6215", "QBB")) == ([(time_ns, 0, 1)], [(time_ns, 2, 0)])
    assert rows("2519", "QfIfI") == [(time_ns, 21.5, 101_325, 40, 77)]


def test_a_t7_gives_volts_and_microvolts(tmp_path):
    profile = load(write_small(tmp_path, T7))
    batch = encode_batch([3, 14], [5 * MS, 6 * MS], struct.pack("<4d", 2_500_000.4, math.nan, 24, 25))
    rows = rows_of(profile, [Received(7 * MS, 82, batch)])
    assert [(row[1], row[2], row[4]) for row in rows("2623", "QB3xfIB")] == [
        (3, pytest.approx(2.5), 0), (3, pytest.approx(math.nan, nan_ok=True), 1),
    ]  # fmt: skip
    good, failed = rows("2633", "QB3xfiB")
    assert good == (EPOCH_NS + 5 * MS, 3, pytest.approx(500), 2_500_000, 1)
    assert (math.isnan(failed[2]), *failed[3:]) == (True, -(2**31), 2)
    assert [row[2] for row in rows("262f", "QB3xfIB")] == [24, 25]
    names = {id_.hex(): table.names[2] for id_, table in DiabloMap(profile).tables.items() if id_[0] == 0x26}
    assert names == {
        "2623": "T72.AIN3.volts", "2633": "T72_Cal.AIN3.pressure_psi", "2624": "T72.AIN4.volts",
        "2634": "T72_Cal.AIN4.temperature_c", "262f": "T72.CJC.temperature_c",
    }  # fmt: skip


def test_the_controllers_rows():
    step = Step((0, 0), Diagnostics(F_ref=900, solver_iters=7, cutoff_active=True), Measurement(*range(1, 9)))
    records = [Requested(0, Request("1", "it", 0, Propose(0, step))), Pulsed(0, (50, 0), 100, True, 1)]
    rows = rows_of(profiles.load().profile, records)
    assert rows("4000", "Q2f3B") == [(EPOCH_NS, 0.5, 0, 1, 0, 1)]
    ((_, thrust, unknown, *_, iterations, filtered, cut_off),) = rows("4100", "Q6di2B")
    assert (thrust, math.isnan(unknown), iterations, filtered, cut_off) == (900, True, 7, 0, 1)
    assert rows("4200", "Q8d") == [(EPOCH_NS, *range(1, 9))]
    assert rows("4400", "QB2f") == [(EPOCH_NS, 1, 0.5, 0)]


def test_slot_nine_comes_round_but_never_into_slot_ones_table(tmp_path):
    profile = load(write_small(tmp_path, ANY.format("ninth", "PT", 29) + "active_connectors = [3, 4]"))
    rows = rows_of(profile, [heard(29, packets.SensorData("i", (3, 4), (1,), ((33,), (44,))))])
    assert (rows("2003", RAW), rows("2004", RAW)[0][2]) == ([], 44)

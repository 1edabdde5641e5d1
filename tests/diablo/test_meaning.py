"""What an imported run's channels hold: names, values and times."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from hotfire.runs.diablo.component import BLOCK_ROWS
from hotfire.runs.diablo.importer import import_source
from hotfire.runs.diablo.snapshot import read_snapshot
from hotfire.runs.diablo.sources import read_source
from hotfire.runs.run import Run
from tests.diablo.recordings import BOOT_US, CONFIG, START_US, Recording, hot_fire, tare, unsigned

NAN = np.nan
TIMES_US = START_US + 1000 * np.arange(4)
TIMES_S = np.arange(4) / 1000
MORE_CONFIG = """
[boards.old_pt]
type = "PT"
id = 32
enabled = false
[boards.loop]
type = "PT"
board_id = 22
hp_pt_full_scale_psi = 5000
[boards.tenth]
type = "tc"
board_id = 50
[boards.ball]
type = "BALL_VALVE"
board_id = 71
[boards.jack]
type = "T7"
board_id = 81
channels = [{ain = 0, role = "Tank Top"}, "nonsense"]
[boards.broken]
type = 7
[sensor_roles_old_pt]
"Retired" = 1
[sensor_roles_loop]
"COPV" = 1
[sensor_roles_tenth]
"fuel  tank" = 1
"Nowhere" = [1]
"""


def imported(folder, data):
    return Run(import_source(read_source(folder), data))


def elapsed_s(run, name, column="time_ns"):
    return (getattr(run.samples(name), column) - START_US * 1000) / 1e9


def oddities():
    valves = '[actuator_roles]\n"Ox Vent" = ["NC", 1, 71]\n"Igniter" = ["NO", 2]\n"Short" = ["NC"]'
    recording = hot_fire(config=CONFIG.replace("[actuator_roles]", valves) + MORE_CONFIG)
    recording.tares += [tare(5, 8.0, "recal"), tare(8, 8.0, "clear")]
    stamps = (TIMES_US * 1000).astype("u8")
    return (
        recording.sensor("PT1.CH1", "pressure_psi", TIMES_S, [0, 0, 7, -50], [9, 9, 9, 0], [0, 1, 1, 1])
        .sensor("PT1.CH2", "pressure_psi", TIMES_S, [0] * 4, [5, 6, 7, 8], status=0)
        .sensor("PT2.CH1", "pressure_psi", TIMES_S, [2500, 1875, 0, 0], [1236950581, 9, -9, 412316860])
        .sensor("TC10.CH1", "temperature_c", TIMES_S, [-195, 0, 100, 500], [-5000000, 9, 9, 9], status=0)
        .sensor("BV1.CH1", "position_pct", TIMES_S, [0, 0, 50, 100], [248, 355, 1489, 2482], [2, 1, 1, 1])
        .add("ACT1.CH2", TIMES_US, raw_adc_counts=np.array([0x3FD33333, 2048, 0, 0x7FA00000], "u4"))
        .add("ACT4_Cal.CH9", TIMES_US, current_a=np.full(4, 862920, "f4"))
        .add("ENC1.CH1", TIMES_US, raw_angle=np.array([1024, 0, 2048, 3072], "u4"))
        .add("LC1.CH4", TIMES_US, raw_adc_counts=unsigned([-3, -2, -1, 1]))
        .add("T71_Cal.AIN0", TIMES_US, pressure_psi=np.ones(4, "f4"), raw_uv=np.array([-5, 0, 5, 9], "i4"))
        .add("ENV25", TIMES_US, timestamp_ns=stamps, pressure_pa=np.full(4, 101325, "u4"))
        .add("CONTROLLER.diagnostics", TIMES_US, timestamp_ns=stamps, F_ref=np.arange(4.0))
        .add("BOARD.HB_21", TIMES_US + 9, timestamp_ns=stamps - BOOT_US * 1000, board_state=np.ones(4, "u1"))
        .add("BOARD.HB_21", TIMES_US[1:] + 50, firmware_digest=np.arange(96, dtype="u1").reshape(3, 32))
        .add("weather", TIMES_US, wind=np.array([1, 2, np.inf, 4]))
        .add("lonely", TIMES_US, timestamp_ns=np.arange(1, 5, dtype="u8"))
        .steps("BV_CMD.B1.CH1", "actuator_state", {1: 1, 2: 1, 3: 0})
    )


@pytest.fixture(scope="module", params=["database", "export", "lower-case export"])
def run(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("elodin")
    if request.param == "database":
        return imported(oddities().save(folder), folder / "data")
    return imported(oddities().export(folder, lower="lower" in request.param), folder / "data")


def test_the_snapshot_names_channels(run):
    assert {name: run.channels[name].entity for name in run.channels if run.channels[name].role} == {
        "Fuel Tank": "PT1.CH5",
        "Chamber": "PT1.CH6",
        "COPV": "PT2.CH1",
        "TC10.CH1": "TC10.CH1",  # its role is taken
        "Thrust": "LC2.CH1",
        "Tank Top": "T71.AIN0",
        "Fuel Main current": "ACT2.CH3",
        "Fuel Main command": "ACT_CMD.B2.CH3",
        "Igniter current": "ACT1.CH2",
        "Ox Vent position": "BV1.CH1",
        "Ox Vent command": "BV_CMD.B1.CH1",
    }
    assert run.channels["PT1_Cal.CH5.pressure_psi"] == run.channels["PT1.CH5"] == run.channels["Fuel Tank"]
    assert run.states[12] == "Fire"
    assert [state.name for state in run.state_layouts if state.is_burn] == ["Fire"]


def test_three_clocks_share_an_axis(run):
    assert run.started_utc_ns == START_US * 1000
    assert [run.channels[name].clock for name in ("Thrust", "State", "weather.wind")] == [
        "sensor",
        "monotonic",
        "db",
    ]
    assert_allclose(elapsed_s(run, "Thrust"), np.arange(1000) / 100)
    assert_allclose(elapsed_s(run, "Thrust", "arrival_ns")[3:7], [0.0503, 0.0503, 0.1003, 0.1003])
    assert_allclose(elapsed_s(run, "State"), [0, 2, 4, 7, 9])
    assert_allclose(elapsed_s(run, "weather.wind"), TIMES_S)
    # Of one entity, but written apart from its stamps.
    assert run.channels["BOARD.HB_21.board_state"].clock == "monotonic"
    assert run.channels["BOARD.HB_21.firmware_digest.31"].clock == "db"


def test_values_and_codes(run):
    expected = {
        "PT1.CH1": ([NAN, 0, 7, NAN], [9, 9, 9, 0]),
        "PT1.CH2": ([NAN] * 4, [5, 6, 7, 8]),
        "COPV": ([2500, NAN, NAN, 0], [1236950581, 9, -9, 412316860]),
        "TC10.CH1": ([-195, NAN, 100, 500], [-5000000, 9, 9, 9]),
        "Ox Vent position": ([NAN, 0, 50, 100], [248, 355, 1489, 2482]),
        "Igniter current": ([1.65, 1.6504, 0, NAN], [1.65, 1.6504, 0, NAN]),
        "ENC1.CH1": ([90, NAN, 180, 270], [1024, 0, 2048, 3072]),
        "LC1.CH4": ([NAN] * 4, [-3, -2, -1, 1]),
        "Tank Top": ([1] * 4, [-5, 0, 5, 9]),
        "weather.wind": ([1, 2, NAN, 4], [NAN] * 4),
    }
    for name, (values, codes) in expected.items():
        assert_allclose(run.samples(name).value, values, atol=1e-4, rtol=0, err_msg=name)
        assert_allclose(run.samples(name).raw, codes, atol=1e-4, rtol=0, err_msg=name)
    assert run.read("Thrust").slice(0, 1).select(["value", "raw"]).to_pylist() == [
        {"value": -2, "raw": -916260}
    ]
    assert run.samples("LC2.CH1.raw_adc_counts").value[0] == -916260
    assert set(run.samples("Fuel Main current").value) == {0, 0.5}
    assert run.channels["ACT4_Cal.CH9.current_a"].field == "raw"  # with no bits to work it out from
    assert {name for name in run.channels if not run.channels[name].calibrated} == {"PT1.CH2", "LC1.CH4"}
    assert "PT1_Cal.CH1.pressure_psi has no value in 2 of 4 samples" in run.source.notes


def test_every_component_comes_across(run):
    for name, (_, values) in oddities().components.items():
        if not name.endswith("timestamp_ns") or name.startswith("lonely"):
            assert len(run.samples(name if values.ndim == 1 else f"{name}.0")) == len(values), name
    assert run.samples("BOARD.HB_21.firmware_digest.31").value.tolist() == [31, 63, 95]
    assert run.channels["CONTROLLER.diagnostics.F_ref"].component == "CONTROLLER.diagnostics.F_ref"
    assert run.channels["ENV25.pressure_pa"].unit == "Pa"


def test_changes_become_events(run):
    assert [(e.elapsed_s, e.text) for e in run.events if e.kind == "state"] == [
        (0, "Entered Idle"),
        (2, "Entered Armed from Idle"),
        (4, "Entered Fire from Armed"),
        (7, "Entered Armed from Fire"),
        (9, "Entered Ox Vent from Armed"),
    ]
    assert [(e.elapsed_s, e.text) for e in run.events if e.kind == "valve"] == [
        (1, "Ox Vent commanded open"),
        (2, "Fuel Main commanded closed"),
        (3, "Ox Vent commanded closed"),
        (4, "Fuel Main commanded open"),
        (7, "Fuel Main commanded closed"),
    ]


def test_a_tare_holds_until_the_next_and_a_torn_line_is_reported(tmp_path):
    folder = hot_fire(tares=[tare(1, -2.0), tare(5, 8.0, "recal"), tare(8, 8.0, "clear")]).save(tmp_path)
    with (folder / "lc_tare.jsonl").open("a") as log:
        log.write('{"entity": "LC2_Cal.CH1", "event": "set", "offsetKg": 5')
    run = imported(folder, tmp_path / "data")
    at = [99, 100, 499, 500, 799, 800]
    assert run.samples("Thrust").value[at].tolist() == [-2, -2, 98, 98, -2, -2]
    assert run.samples("Thrust tared").value[at].tolist() == [-2, 0, 100, 90, -10, -2]
    assert "Line 4 of lc_tare.jsonl is torn or unreadable" in run.source.notes
    assert run.profile_files()["lc_tare.jsonl"] == (folder / "lc_tare.jsonl").read_bytes()


@pytest.mark.parametrize("form", ["database", "export"])
def test_rows_pair_and_sort_across_blocks(tmp_path, form):
    rows = np.arange(BLOCK_ROWS + 500)
    late_us = np.where(rows == BLOCK_ROWS + 7, 30_500, 0)
    written_us = START_US + 1000 * rows
    recording = Recording().add(
        "X", written_us, timestamp_ns=((written_us - late_us) * 1000).astype("u8"), n=rows.astype("u4")
    )
    folder = (
        recording.save(tmp_path) if form == "database" else recording.export(tmp_path, row_group_size=9999)
    )
    samples = imported(folder, tmp_path / "data").samples("X.n")
    order = np.argsort(written_us - late_us)
    assert_array_equal(samples.value, order)
    assert_array_equal(samples.time_ns, (written_us - late_us)[order] * 1000)


def test_stamps_that_cannot_be_used_give_way_to_write_times(tmp_path):
    stamps, ones = ((TIMES_US - 500) * 1000).astype("u8"), np.ones(4)
    recording = (
        Recording()
        .add("stray", TIMES_US, timestamp_ns=stamps * np.array([1, 0, 1, 1], "u8"), x=ones)
        .add("short", TIMES_US[:2], timestamp_ns=stamps[:2])
        .add("short", TIMES_US, x=ones)
        .add("killed", TIMES_US, timestamp_ns=stamps)
        .add("killed", TIMES_US[:3], x=ones[:3])
    )
    run = imported(recording.save(tmp_path), tmp_path / "data")
    assert_allclose(elapsed_s(run, "stray.x"), [-0.0005, 0.001, 0.0015, 0.0025])
    assert "stray has stamps from another clock: 1 of its rows are at their write time" in run.source.notes
    assert_allclose(elapsed_s(run, "short.x"), TIMES_S)
    assert run.channels["short.x"].clock == "db"
    assert_allclose(elapsed_s(run, "killed.x"), TIMES_S[:3] - 0.0005)


def test_a_real_config_is_read_though_it_would_be_locked(shared):
    snapshot = read_snapshot(shared / "profiles" / "le4" / "config.toml")
    roles = [snapshot.roles[entity] for entity in ("PT1.CH9", "ACT_CMD.B4.CH6", "BV1.CH1", "T71.AIN4")]
    assert roles == ["FT-PT-R", "Fuel main", "Ox Vent", "T7 Thrust LC"]
    assert snapshot.declared_states[12].name == "Fire"

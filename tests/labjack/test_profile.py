"""A T7 in a profile."""

from pathlib import Path

import pytest
from msgspec.structs import replace

from hotfire.calibration.entry import Point, Sensor
from hotfire.calibration.fit import fit
from hotfire.profile.load import load_profile
from tests.labjack.jack import BOARD, EVERY_KIND, FEED, NOZZLE, T7, channel, write_jack
from tests.stands.small import load, redline, write_copy

LE4 = Path(__file__).parents[3] / "shared" / "profiles" / "le4"


def volts(*ains, **keys):
    return "".join(channel(ain, "VOLTAGE", **keys) for ain in ains)


def pressure(**keys):
    return channel(0, "PT", **{"role": "Feed", "signal": "0-5V", "full_scale": 1000} | keys)


def rtd(**keys):
    return channel(0, "RTD", **{"role": "Lox", "r0_ohms": 100, "ljtr_ohms": 1000} | keys)


def test_inputs_become_channels_and_the_junction_is_scanned_last(tmp_path):
    loaded = load_profile(write_jack(tmp_path))
    assert not loaded.findings
    found = [(c.name, c.entity, c.unit) for c in loaded.profile.channels.values() if c.board == T7]
    assert found == [
        ("Feed", "T71.AIN0", "psi"),
        ("Loop", "T71.AIN1", "psi"),
        ("Nozzle", "T71.AIN2", "°C"),
        ("Lox", "T71.AIN3", "°C"),
        ("Thrust", "T71.AIN4", "kg"),
        ("T71.AIN6", "T71.AIN6", "V"),
        ("T71.CJC", "T71.CJC", "°C"),
    ]
    board = loaded.profile.boards[T7]
    assert (board.listen_port, board.scanning.port, board.batch_ms, board.scans_per_batch) == (
        502,
        702,
        50,
        5,
    )


@pytest.mark.skipif(not LE4.exists(), reason="needs Cal STAR's own profiles")
def test_le4s_own_t7_adds_channels_and_no_finding_when_enabled(tmp_path):
    edit = ("board_id = 81\nenabled = false", "board_id = 81\nenabled = true")
    before, after = load_profile(LE4), load_profile(write_copy(LE4, tmp_path, edits=[edit]))
    added = after.profile.channels.keys() - before.profile.channels.keys()
    assert added == {"T7 Tank PT", "T7 Nozzle TC", "T7 LOX RTD", "T7 Thrust LC", "T71.CJC"}
    assert after.findings == before.findings


@pytest.mark.parametrize(
    ("keys", "channels", "most_hz"),
    [
        ("", volts(0, range=0.01), 100_000),
        ("resolution_index = 8", volts(0), 600),
        ("", volts(0, 1, 2, 3), 25_000),
        ("", volts(0, 1, range=0.1), 480),  # 2 x 1040 us
        ("", NOZZLE, 947),  # 1040 us, and 15 for the junction
        ("resolution_index = 2", volts(0) + volts(1, range=1), 4081),  # 25 + 220 us
        ("settling_us = 500", volts(0) + volts(1, range=0.1), 649),  # 500 + 1040 us
        ("settling_us = 12", volts(0, 1), 41_666),
        ("settling_us = 20", volts(0, 1), 25_000),
    ],
)
def test_a_scan_rate_past_what_the_inputs_reach_is_an_error(tmp_path, keys, channels, most_hz):
    board = load(write_jack(tmp_path, f"{keys}\nscan_rate_hz = {most_hz}", channels)).boards[T7]
    assert board.scans_per_batch * len(board.connectors) <= 512
    assert board.batch_ms <= 50
    (finding,) = load_profile(
        write_jack(tmp_path, f"{keys}\nscan_rate_hz = {most_hz + 1}", channels)
    ).findings
    assert finding.level == "error"
    assert f"`scan_rate_hz = {most_hz}`" in finding.fix


def test_no_scans_per_read_means_50_ms_of_them(tmp_path):
    assert (
        load(write_jack(tmp_path, "scan_rate_hz = 400\nscans_per_read = 0", FEED)).boards[T7].scans_per_batch
        == 20
    )


INLINE = '{ain = 1, kind = "VOLTAGE"}'
SECOND_T7 = BOARD.replace("jack", "other").replace("81", "91")


@pytest.mark.parametrize(
    ("level", "keys", "channels", "line", "words"),
    [
        ("error", "scan_rate_hz = 0", FEED, "scan_rate_hz", "cannot be 0"),
        ("error", "scan_rate = 10", FEED, "scan_rate =", "`scan_rate_hz`"),
        ("error", "scans_per_read = -1", FEED, "scans_per_read", "cannot be -1"),
        ("error", "resolution_index = 9", FEED, "resolution_index", "0 to 8"),
        ("error", "settling_us = -1", FEED, "settling_us", "0 to 4400"),
        ("error", "cjc_offset_k = 21", FEED, "cjc_offset_k", "-20 to 20"),
        ("error", 'serial = "470"', FEED, "serial", "without quotes"),
        ("error", "resolution_index = 3", NOZZLE, "[[boards", "`resolution_index = 2`"),
        ("error", "", FEED + volts(1, range=0.01), "range", "together with others"),
        ("error", "", volts(14), "ain", "0 to 13"),
        ("error", "", volts(1, 1), "ain", "AIN1 is already used"),
        ("error", f"channels = [{INLINE}, {INLINE}]", "", "channels", "AIN1 is already used"),
        ("error", "", volts(1, differential=True), "differential", "even input"),
        ("error", "", volts(0, differential=True) + volts(1), "ain = 1", "negative side"),
        ("error", "", volts(1) + volts(0, differential=True), "ain = 0", "AIN1 is already used"),
        ("error", "", volts(0, range=5), "range", "one of 10, 1"),
        ("error", "", volts(0, diferential=True), "diferential", "`differential`"),
        ("error", "", volts(0, full_scale=5), "full_scale", "means nothing"),
        ("error", "", volts(0, role="tank"), "role", "is taken"),
        ("error", "", volts(0, role="T71.AIN5"), "role", "another channel's name"),
        ("error", "", channel(0, "FLOW"), "kind", '"VOLTAGE"'),
        ("error", "", channel(0, "TC", tc_type="K"), "[[boards", "lacks `role`"),
        ("error", "", channel(0, "TC", role="Hot", tc_type="J"), "tc_type", "only type"),
        ("error", "", channel(0, "LC", role="F", full_scale=5, excitation_v=5), "[[boards", "sensitivity_mv"),
        ("error", "", pressure(signal="4-20mA"), "[[boards", "lacks `shunt_ohms`"),
        ("error", "", pressure(shunt_ohms=250), "shunt_ohms", "means nothing for a 0-5V"),
        ("error", "", pressure(signal="4-20", shunt_ohms=250), "signal", '"4-20mA"'),
        ("error", "", rtd(r0_ohms=500), "r0_ohms", "100 or 1000"),
        ("error", "", rtd(ljtr_ohms=2000), "ljtr_ohms", "one of 1000"),
        ("error", "", rtd(range=1), "range", "single-ended"),
        ("error", "", rtd(differential=True), "differential", "single-ended"),
        ("error", "", FEED + SECOND_T7, "board_id = 91", "last digit"),
        ("warning", "", pressure(range=1), "range", "`range = 10`"),
        ("warning", "scans_per_read = 100", FEED, "scans_per_read", "1000 ms"),
        (
            "warning",
            "",
            FEED + "[calibration_full_scale_jack]\nFeed = 5",
            "[calibration_full_scale_jack",
            "no effect on a T7",
        ),
        ("warning", "nominal_constants = true", NOZZLE, "nominal_constants", "thermocouple has no value"),
        ("warning", "", "", "[boards.jack]", "[[boards.jack.channels]]"),
    ],
)
def test_each_rule_is_a_finding_at_its_line(tmp_path, level, keys, channels, line, words):
    (finding,) = [f for f in load_profile(write_jack(tmp_path, keys, channels)).findings if f.level == level]
    assert words in str(finding)
    assert (tmp_path / "config.toml").read_text().splitlines()[finding.line - 1].startswith(line)


def test_a_redline_on_a_disabled_t7_says_so(tmp_path):
    folder = write_jack(tmp_path, "enabled = false", EVERY_KIND, redline("Feed", above=1))
    (finding,) = load_profile(folder).findings
    assert 'is on the disabled board "jack"' in finding.message


def test_the_boards_are_not_told_to_watch_a_t7(tmp_path):
    loaded = load_profile(write_jack(tmp_path, edits=[("Tank = 400", "Feed = 400")]))
    assert not loaded.profile.vented_psi
    assert "cannot hear" in loaded.findings[0].message


@pytest.mark.parametrize(
    ("name", "points", "microvolts", "value"),
    [
        ("Feed", {20_000: 0, 4_060_000: 800}, 2_040_000, 400),
        ("Thrust", {0: 0, -8000: 200}, -4000, 100),  # wired backwards
        # A Pt1000 that reads 1 °C low: at 0, 100 and 50 °C it has 1000, 1385.06 and 1193.97 ohms.
        ("Lox", {2.5e9 / 2000: 1, 2.5e9 / 2385.06: 101}, 2.5e9 / 2193.97, 51),
    ],
)
def test_points_in_microvolts_are_fitted(tmp_path, name, points, microvolts, value):
    profile = load(write_jack(tmp_path, extra=f'[calibration_model_jack]\n{name} = "linear"'))
    sensor = Sensor.all_of(profile)[name]
    curve = fit(sensor, replace(sensor.blank, points=tuple(Point(*each, 0) for each in points.items()))).curve
    assert (sensor.datasheet.calibrated, curve.calibrated) == (False, True)
    assert curve.value_at(microvolts) == pytest.approx(value, abs=0.05)


def test_nominal_constants_blind_a_redline_and_set_earlier_points_aside(tmp_path):
    own, nominal = (
        load_profile(write_jack(tmp_path, keys, FEED, redline("Feed", above=1)))
        for keys in ("", "nominal_constants = true")
    )
    assert not own.findings
    assert "is blind, since it is read with nominal constants" in nominal.findings[0].message
    assert Sensor.all_of(own.profile)["Feed"].blank.key != Sensor.all_of(nominal.profile)["Feed"].blank.key

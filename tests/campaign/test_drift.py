"""Drift that is put into the simulated sensors and their curves must come out again."""

import json

import pytest
from msgspec.structs import replace

from hotfire.calibration import actions
from hotfire.calibration.curve import Calibration
from hotfire.checkout.results import CheckResult, Entry
from hotfire.journal.commands import Calibrate
from hotfire.profile.load import load_profile
from hotfire.runs.checkout.kept import keep
from hotfire.sim.example import EXAMPLE
from hotfire.sim.rig import Rig
from tests.campaign.season import save
from tests.report.simulated import Day
from tests.runs.cli import hotfire

SENSOR = "Chamber"  # of 1000 psi


def resting(offset_psi, sensor=SENSOR):
    """A vented stand, one of whose sensors feels so much too much."""
    with pytest.MonkeyPatch.context() as patch:
        felt = Rig.sensor
        patch.setattr(
            Rig, "sensor", lambda rig, name: (lambda: offset_psi) if name == sensor else felt(rig, name)
        )
        day = Day()
        day.stand.run_for(5000)
    return day


def moved(curve, by=0.0, gain=1.0):
    return replace(curve, values=tuple(value * gain + by for value in curve.values))


def calibrate(day, action, name, **fields):
    change = Calibration(**{"channel": name, "curve": day.curves[name]} | fields)
    assert day.stand.ask(Calibrate((change,), actions.wish(action))).outcome == "done"
    day.stand.run_for(100)


def points(data, measure, *options, sensor=SENSOR):
    found = json.loads(hotfire("archive", "drift", sensor, "--data", data, "--format=json", *options).stdout)
    return [point for point in found if point["measure"] == measure]


def test_zeroing_hides_no_drift(tmp_path):
    """The sensor gains 2 psi in ten days, and is zeroed on each."""
    zeroed_psi = 0
    for number, offset_psi in ((0, 1), (10, 3), (20, 5)):
        day = resting(offset_psi)
        calibrate(day, actions.Zero(()), SENSOR, curve=moved(day.curves[SENSOR], -offset_psi))
        save(day, tmp_path, number, curves=day.curves | {SENSOR: moved(day.curves[SENSOR], -zeroed_psi)})
        zeroed_psi = offset_psi
    zeros = points(tmp_path, "zero")
    assert [point["source"] for point in zeros] == ["zeroed"] * 3
    assert [point["percent"] for point in zeros] == pytest.approx([0.1, 0.3, 0.5], abs=0.02)
    assert [point["shown"] for point in zeros] == pytest.approx([1, 2, 2], abs=0.2)
    assert [point["error"] for point in points(tmp_path, "bottom")] == pytest.approx([0, -1, -3, -5])
    save(resting(30), tmp_path, 30)  # which was shut in, and must move no zero
    assert [point["error"] for point in points(tmp_path, "rest")] == pytest.approx([1, 3, 5, 30], abs=0.2)
    (line,) = (
        line for line in hotfire("archive", "drift", "--data", tmp_path).stdout.splitlines() if SENSOR in line
    )
    last, change, per_30_days, at_rest = map(float, line.split()[5:9])
    assert (last, change, per_30_days, at_rest) == pytest.approx((0.5, 0.4, 0.6, 3), abs=0.03)
    later = points(tmp_path, "zero", "--since", "2026-11-17")
    assert later[-1]["change_percent"] == pytest.approx(0.2, abs=0.02)


@pytest.fixture(scope="module")
def quiet():
    return resting(0)


def test_a_change_of_gain_shows_at_the_top_and_once(quiet, tmp_path):
    for number, gain in enumerate([1, 1, 1.02, 1.02]):
        curve = replace(moved(quiet.curves[SENSOR], gain=gain), fitted=(0.1 * 2**31, 0.5 * 2**31))
        save(quiet, tmp_path, number, curves=quiet.curves | {SENSOR: curve})
    for measure, percent, is_beyond in (("bottom", 0, False), ("middle", 1, False), ("top", 2, True)):
        found = points(tmp_path, measure)
        assert [point["change_percent"] for point in found] == pytest.approx([0, percent])
        assert bool(found[1]["note"]) == is_beyond
    query = f"SELECT round(max(percent), 6) top FROM drift WHERE sensor = '{SENSOR}' AND measure = 'top'"
    assert hotfire("sql", query, "--data", tmp_path).stdout.split() == ["top", "2"]


def test_stands_simulations_and_other_ranges_have_their_own_histories(quiet, tmp_path):
    save(quiet, tmp_path, 0)
    save(quiet, tmp_path, 1, stand="Campus")
    save(quiet, tmp_path, 2, simulated=True)
    config = (EXAMPLE / "config.toml").read_bytes().replace(b'"Chamber" = 1000', b'"Chamber" = 1500')
    other = resting(0)
    other.loaded = load_profile(EXAMPLE, {"config.toml": config})
    save(other, tmp_path, 3)
    found = points(tmp_path, "rest", "--show", "both")
    assert [
        (p["stand"], p["simulated"], p["generation"], p["full_scale"], p["change_percent"]) for p in found
    ] == [
        ("Campus", False, 1, 1000, 0),
        ("Desert", False, 1, 1000, 0),
        ("Desert", False, 2, 1500, 0),
        ("Desert", True, 1, 1000, 0),
    ]


def test_pressure_is_not_taken_for_a_zero_nor_a_datasheet_for_a_calibration(tmp_path):
    day = resting(60)
    save(day, tmp_path, curves=day.curves | {SENSOR: replace(day.curves[SENSOR], calibrated=False)})
    result = hotfire("archive", "drift", SENSOR, "--data", tmp_path)
    assert "nothing is known of a sensor" in result.stderr


def test_a_checkout_sheet_and_a_tare_give_points(tmp_path):
    day = resting(37, "Thrust")
    calibrate(day, actions.Tare(("Thrust",)), "Thrust", tare_code=day.curves["Thrust"].code_at(37))
    keep(save(day, tmp_path), Entry(1, "control", day.stand.now_ns, CheckResult("sheet", "", "pass", "", [])))
    assert [point["source"] for point in points(tmp_path, "rest")] == ["start of run", "checkout sheet"]
    (tare,) = points(tmp_path, "tare", sensor="Thrust")
    assert (tare["percent"], tare["unit"]) == (pytest.approx(3.7, abs=0.05), "kg")


@pytest.mark.parametrize(
    ("line", "stand"), [('name = " Test  cell 2"', "Test cell 2"), ("", ""), ('nam = "A"', None)]
)
def test_a_profile_names_its_stand(line, stand):
    config = (EXAMPLE / "config.toml").read_text().replace('name = "Example stand"', line)
    profile = load_profile(EXAMPLE, {"config.toml": config.encode()}).profile
    assert (profile and profile.stand) == stand

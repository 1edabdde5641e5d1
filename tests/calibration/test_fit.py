from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from scipy import stats

from hotfire.calibration import regression
from hotfire.calibration.capture import Sample, average, capture
from hotfire.calibration.entry import CalibrationError
from hotfire.calibration.fit import fit
from hotfire.journal.records import MS
from hotfire.profile.datasheets import Rtd
from tests.calibration.bench import entry_of, sensor

DAY_S = 86400


def fitted(model, *points, name="Chamber"):
    one = sensor(name, model)
    found = fit(one, entry_of(one, *points))
    return found, lambda read: found.curve.value_at(one.datasheet.code_at(read))


def bowed(read):
    return 5 + 1.02 * read - 3e-5 * read**2 + 1e-8 * read**3


def test_a_cubic_and_its_uncertainty_agree_with_numpy_and_scipy():
    reads = np.linspace(0, 900, 10)
    references = bowed(reads) + np.random.default_rng(1).normal(0, 0.3, 10)
    found, value = fitted("cubic", *zip(reads.tolist(), references.tolist(), strict=True))
    expected = np.polynomial.Polynomial.fit(reads, references, 3)
    assert [value(read) for read in (33, 450, 871)] == pytest.approx(expected([33, 450, 871]), abs=0.005)
    misses = references - expected(reads)
    assert found.residuals == pytest.approx(misses, abs=0.005)
    assert found.uncertainty == pytest.approx(
        stats.t.ppf(0.975, 6) * (misses @ misses / 6 * 1.4) ** 0.5, 0.01
    )
    freedoms = range(1, 200)
    assert list(map(regression.student_95, freedoms)) == pytest.approx(stats.t.ppf(0.975, freedoms), 1e-3)


@pytest.mark.parametrize(
    ("model", "references", "basis"),
    [
        ("cubic", (0, 0, 0, 500), "line through 2"),
        ("cubic", (0, 1, 499, 500), "line through 2"),
        ("cubic", (0, 250, 500), "parabola through 3"),
        ("cubic", (0, 200, 400, 600, 800), "cubic through 5"),
        ("linear", (0, 200, 400, 600, 800), "line through 5"),
    ],
)
def test_the_degree_follows_the_distinct_references(model, references, basis):
    points = [(reference + 0.1 * n, reference) for n, reference in enumerate(references)]
    assert fitted(model, *points)[0].basis.startswith(basis)


def test_one_reference_moves_the_datasheet_and_is_no_calibration():
    found, value = fitted("cubic", (519, 500), (521.6, 500.6))
    assert (value(20), value(1020)) == pytest.approx((0, 1000))
    assert not found.curve.calibrated


def test_it_goes_on_straight_and_keeps_the_signals_valid_range():
    found, value = fitted("cubic", *((read, bowed(read)) for read in (100, 200, 300, 400, 500)))
    slope = (bowed(500) - bowed(100)) / 400
    assert (value(0), value(1040)) == pytest.approx((bowed(100) - 100 * slope, bowed(500) + 540 * slope))
    sheet = sensor().datasheet
    assert found.curve.fitted == pytest.approx((sheet.code_at(100), sheet.code_at(500)))
    assert (found.curve.low_code, found.curve.high_code) == (sheet.low_code, sheet.high_code)


def test_a_fit_that_would_swing_between_its_points_has_its_degree_lowered():
    found, value = fitted("cubic", (0, 0), (50, 51.5), (100, 100), (900, 900))
    assert value(500) == pytest.approx(500, abs=5)  # the cubic through them gives 444
    assert "swing" in found.warnings[0]


@pytest.mark.parametrize(
    ("points", "reason"),
    [
        ([(0, 0), (0.2, 500)], "signal moved 0.2 psi"),
        ([(0, 500), (500, 0)], "read less"),
        ([(0, 0), (501, 150)], "0.30 times"),
        ([(0, 0), (500, 34.5), (1000, 69)], "0.07 times"),  # a gauge in bar
        ([(0, 750)], "would read 750.0 psi"),
        ([(0, 200), (500, 700)], "would read 200.0 psi"),
        ([(0, 0), (250, 250), (500, 500), (0.1, 750)], "off a straight line"),
        ([(0, 0), (200, 200), (400, 400), (600, 540)], "24.0 psi off a straight line"),
        ([(0, 0), (200, 200), (400, 400), (600, 600), (800, 740)], "off a straight line"),
    ],
)
def test_points_that_no_sound_sensor_gives_are_refused(points, reason):
    with pytest.raises(CalibrationError, match=reason):
        fitted("cubic", *points)


@pytest.mark.parametrize("model", ["linear", "cubic", "robust", "blend"])
@pytest.mark.parametrize("gain", [0.9, 1.1])
def test_a_tenth_off_in_gain_and_3_percent_in_zero_is_calibrated_with_a_warning(model, gain):
    found, value = fitted(model, *((30 + gain * psi, psi) for psi in (0, 300, 600, 900)))
    assert value(30 + gain * 450) == pytest.approx(450)
    assert found.warnings == [f"It has {1 / gain:.2f} times the datasheet's slope; check the references."]


def test_a_small_typo_that_leaves_no_residual_leaves_a_warning():
    found, _ = fitted("cubic", (0, 0), (200, 200), (400, 400), (600, 580))
    assert found.warnings == ["Its points lie up to 8.0 psi off a straight line; check their references."]


def test_robust_cannot_tell_which_of_three_is_wrong():
    with pytest.raises(CalibrationError, match="off a straight line"):
        fitted("robust", (0, 0), (250, 250), (500, 450))


def test_a_load_cell_may_be_wired_backwards():
    assert fitted("linear", (0, 0), (-20, 20), name="Fuel Mass")[1](-30) == pytest.approx(30)


def test_an_rtd_keeps_the_shape_of_its_standard():
    rtd = sensor(datasheet=Rtd(2.5, 1000, 1000), unit="°C", model="linear")
    curve = fit(rtd, entry_of(rtd, (1, 0), (101, 100))).curve
    assert curve.value_at(223700000) == pytest.approx(-182.476 - 1, abs=0.05)
    assert len(curve.codes) <= 129


@pytest.mark.parametrize("model", ["robust", "blend"])
@pytest.mark.parametrize("typo", [(800, 80), (700, 7000), (60, 90), (0, 150)])
def test_an_outlier_leaves_the_curve_as_it_was(model, typo):
    points = [(psi - 15 + 0.3 * (-1) ** n, psi) for n, psi in enumerate((0, 0, 41, 73, 73, 92, 122, 150))]
    sound, found = fitted(model, *points)[0], fitted(model, *points, typo)[0]
    assert (found.curve, found.uncertainty) == (sound.curve, sound.uncertainty)
    assert found.outliers == [False] * 8 + [True]
    assert "NEWEST point is ignored" in found.warnings[0]


def test_robust_keeps_a_bow_and_blend_takes_a_quarter_of_the_cubic():
    points = [(read, bowed(read)) for read in range(0, 1000, 100)]
    assert fitted("robust", *points)[1](450) == pytest.approx(bowed(450), abs=0.01)
    robust, cubic, blend = (fitted(model, *points[::3])[1](300) for model in ("robust", "cubic", "blend"))
    assert abs(robust - cubic) > 1
    assert blend == pytest.approx(0.75 * robust + 0.25 * cubic, abs=0.01)


@pytest.mark.parametrize("age_s", [60, 365 * DAY_S])
@pytest.mark.parametrize("old", [(0, 200, 400, 600, 800) * 3, (0, 41, 73, 92, 122, 150) * 3])
def test_a_fresh_calibration_outweighs_any_number_of_older_points(old, age_s):
    fresh = [(0.9 * psi, psi, age_s) for psi in sorted({*old, 200, 400, 600, 800})]
    found, value = fitted("robust", *((psi, psi, 0) for psi in old), *fresh)
    assert value(540) == pytest.approx(600, abs=1)
    assert not any(found.outliers[len(old) :])
    assert any("Outliers" in warning for warning in found.warnings)


def test_robust_favours_recent_points_and_warns_of_drift():
    old = [(read, read, 0) for read in (0, 300, 600, 900)]
    new = [(read + 8, read, 120 * DAY_S) for read in (100, 450, 800)]
    found, value = fitted("robust", *old, *new)
    assert value(458) == pytest.approx(450, abs=1)
    assert found.warnings == ["Drift: it now reads up to 8.0 psi higher than at its earlier points."]
    assert fitted("robust", *old, (450.5, 450, 120 * DAY_S))[0].warnings == []
    assert "9.0 psi lower" in fitted("linear", *old, (291, 300, 60))[0].warnings[-1]


@given(
    st.sampled_from(["linear", "cubic", "robust", "blend"]),
    st.lists(st.tuples(st.floats(-50, 1050), st.floats(-1e4, 1e4) | st.floats(0, 1000)), max_size=12),
)
def test_any_points_give_a_monotone_curve_or_a_reason(model, points):
    try:
        curve = fitted(model, *points)[0].curve
    except CalibrationError:
        return
    assert len(curve.codes) <= 129
    assert all(a < b for column in (curve.codes, curve.values) for a, b in pairwise(column))


def test_ball_valve_ends_replace_the_ideal_ones():
    valve = sensor("Fuel Vent position", "physics")
    curve = fit(valve, replace(valve.blank, closed_code=355)).curve
    assert [curve.value_at(code) for code in (355, 1418.4, 2481.8)] == pytest.approx([0, 50, 100], abs=0.01)


def samples(codes, period_ms=10):
    return [Sample(n * period_ms * MS, code, code > 0) for n, code in enumerate(codes)]


def test_a_step_within_the_window_has_not_settled():
    got = average([100, 102, 98, 100, 200, 202, 198, 200])
    assert (got.code, got.drift_z, got.settled) == (150, pytest.approx(86.6, abs=0.01), False)


def test_the_window_is_a_second_of_sound_samples_since_the_last_fault_or_gap():
    assert capture(samples([9] * 50 + [5] * 101), 1500 * MS)[:2] == (5, 101)
    assert capture(samples([9, 9, -1, 5, 0, 5, 5]), 60 * MS)[:2] == (5, 3)
    broken = samples([9] * 10 + [0] * 70 + [5] * 4)
    assert capture(broken, 830 * MS)[:2] == (5, 4)
    assert capture(samples([9, 5, 5, 5], period_ms=800), 2400 * MS)[:2] == (5, 3)


@pytest.mark.parametrize(
    ("codes", "now_ms", "reason"),
    [([], 0, "no samples"), ([5, 5], 10, "too few"), ([5] * 3, 1600, "stale"), ([5, 5, 5, -1], 30, "range")],
)
def test_a_capture_without_fresh_samples_is_refused(codes, now_ms, reason):
    with pytest.raises(CalibrationError, match=reason):
        capture(samples(codes), now_ms * MS)

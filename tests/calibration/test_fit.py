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
from hotfire.profile.model import Rtd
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


def test_points_that_fold_lower_the_degree():
    found, _ = fitted("cubic", (0, 0), (300, 450), (400, 380), (800, 800))
    assert not found.basis.startswith("cubic")
    assert "would fold back" in found.warnings[0]


@pytest.mark.parametrize(
    ("points", "reason"),
    [([(0, 0), (0.2, 500)], "signal moved 0.2 psi"), ([(0, 500), (500, 0)], "read less")],
)
def test_points_that_no_sound_sensor_gives_are_refused(points, reason):
    with pytest.raises(CalibrationError, match=reason):
        fitted("cubic", *points)


def test_a_load_cell_may_be_wired_backwards():
    assert fitted("linear", (0, 0), (-20, 20), name="Fuel Mass")[1](-30) == pytest.approx(30)


def test_an_rtd_keeps_the_shape_of_its_standard():
    rtd = sensor(datasheet=Rtd(2.5, 1000, 1000), unit="°C", model="linear")
    curve = fit(rtd, entry_of(rtd, (1, 0), (101, 100))).curve
    assert curve.value_at(223700000) == pytest.approx(-182.476 - 1, abs=0.05)
    assert len(curve.codes) <= 129


def test_robust_ignores_an_outlier_and_blend_takes_a_quarter_of_it():
    points = [(read, bowed(read) + 60 * (read == 400)) for read in range(0, 1000, 100)]
    (robust, by_robust), (_, by_cubic), (_, by_blend) = (
        fitted(m, *points) for m in ("robust", "cubic", "blend")
    )
    assert robust.outliers == [read == 400 for read, _ in points]
    assert by_robust(400) == pytest.approx(bowed(400), abs=0.01)
    assert by_cubic(400) > bowed(400) + 10
    assert by_blend(400) == pytest.approx(0.75 * by_robust(400) + 0.25 * by_cubic(400))


def test_robust_favours_recent_points_and_warns_of_drift():
    old = [(read, read, 0) for read in (0, 300, 600, 900)]
    new = [(read + 8, read, 120 * DAY_S) for read in (100, 450, 800)]
    found, value = fitted("robust", *old, *new)
    assert value(458) == pytest.approx(450, abs=1)
    assert found.warnings == ["Drift: it now reads up to 8.0 psi higher than at its earlier points."]
    assert fitted("robust", *old, (450.5, 450, 120 * DAY_S))[0].warnings == []
    assert "9.0 psi lower" in fitted("linear", *old, (291, 300, 60))[0].warnings[0]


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

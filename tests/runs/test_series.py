import itertools

import numpy as np
import pytest

from hotfire import open_run
from hotfire.journal.records import Moved, Restated
from hotfire.runs.contents import Contents
from hotfire.runs.store import RunError
from tests.runs.bench import START_UTC_NS, append, at, fuel, record_run
from tests.runs.troubled import CLEARED_S, FAILED_S, SILENCE_S, SPIKE_S, TARE_S


@pytest.fixture
def run(sealed):
    return open_run(sealed)


def truth(expected, name, clock, start_s, end_s):
    """Seconds and values, worked out from the decoder's columns alone."""
    base, _, field = name.partition(" Tank")
    times_ns, arrivals_ns, raw, value = expected[f"{base} Tank"]
    arrived_s = (arrivals_ns - START_UTC_NS) / 1e9
    tare = np.where((arrived_s > TARE_S) & (arrived_s <= CLEARED_S), 100, 0)
    value = {"": value.astype(float), " raw": raw, " tared": value.astype(float) - tare}[field]
    time_s = (times_ns - START_UTC_NS) / 1e9 if clock == "sample" else arrived_s
    order = np.argsort(time_s, kind="stable")
    order = order[(time_s[order] >= start_s) & (time_s[order] <= end_s)]
    return time_s[order], value[order]


WINDOWS = [(-1, 800), (100.005, 615.3), (119, 122), (330, 340)]
CASES = [*itertools.product(["Fuel Tank", "Ox Tank raw", "Fuel Tank tared"], ["sample", "arrival"], WINDOWS)]


@pytest.mark.parametrize(("name", "clock", "window"), CASES)
def test_a_series_is_real_samples_with_every_stretchs_extremes(run, expected, name, clock, window):
    time_s, value = truth(expected, name, clock, *window)
    (series,) = run.series([name], *window, points=200, clock=clock)
    known = ~np.isnan(series.value)
    assert series.thinned
    assert 20 <= known.sum() <= 204
    assert (np.diff(series.time_s) >= 0).all()
    for t, v in zip(series.time_s[known], series.value[known], strict=True):
        assert abs(value[time_s == t] - v).min() < 1e-6
    # Whatever the buckets are, no sample lies outside what is drawn within two pixels of it.
    reach_s = 2 * (window[1] - window[0]) / 100
    near = abs(time_s[:, None] - series.time_s[known]) <= reach_s
    assert not (value > np.where(near, series.value[known], -np.inf).max(axis=1) + 1e-6).any()
    assert not (value < np.where(near, series.value[known], np.inf).min(axis=1) - 1e-6).any()


@pytest.mark.parametrize(("name", "clock", "window"), CASES)
def test_statistics_are_exact(run, expected, name, clock, window):
    time_s, value = truth(expected, name, clock, *window)
    known = value[~np.isnan(value)]
    low_s, high_s = time_s[np.nanargmin(value)], time_s[np.nanargmax(value)]
    figures = (known.min(), low_s, known.max(), high_s, known.mean(), known.std(), known[0], known[-1])
    (found,) = run.statistics([name], *window, clock=clock)
    assert found[1:3] == (len(known), len(value) - len(known))
    assert found[3:] == pytest.approx(figures, rel=1e-8)


def test_the_whole_run_comes_from_the_pyramid_with_its_spike_and_gaps(run, monkeypatch):
    columns, read = Contents.columns, []
    monkeypatch.setattr(Contents, "columns", lambda *a: read.append(a[1].block.outline.count) or columns(*a))
    (series,) = run.series(["Fuel Tank"], points=400)
    assert sum(read) < 100
    assert (series.time_s[np.nanargmax(series.value)], np.nanmax(series.value)) == (SPIKE_S, 900)
    breaks_s = series.time_s[np.isnan(series.value)]
    assert {round(s) for s in breaks_s} - {411, 412} == {SILENCE_S[0], FAILED_S[0], 590, 595}


def test_a_short_window_is_every_sample_and_late_packets_leave_no_gap(run, expected):
    (series,) = run.series(["Fuel Tank"], 118, 122)
    assert not series.thinned
    np.testing.assert_equal(series[1:3], truth(expected, "Fuel Tank", "sample", 118, 122))


def test_a_silence_is_judged_by_each_boards_own_rate(run):
    fast, slow = run.series(["Fuel Tank", "Fuel Main current"], 90, 630, points=100_000)
    assert slow.time_s[np.isnan(slow.value)] == pytest.approx([99.8], abs=0.001)
    assert SILENCE_S[0] == pytest.approx(fast.time_s[np.isnan(fast.value)][0], abs=0.001)


@pytest.mark.parametrize(
    ("window", "before_s", "after_s"),
    [
        ((50.002, 50.008), 50, 50.01),
        ((50, 50.02), 49.99, 50.03),
        ((199.995, 200.005), 199.99, None),  # a silence begins
        ((200.002, 201.005), None, 201.01),
        ((200.4, 200.5), None, None),
        ((410.015, 412.005), None, 412.01),  # failed reads
    ],
)
def test_the_samples_beside_a_window_come_with_it_unless_a_gap_is_there(
    run, expected, window, before_s, after_s
):
    values = dict(zip(*truth(expected, "Fuel Tank", "sample", 0, 500), strict=True))
    (series,) = run.series(["Fuel Tank"], *window)
    assert [series.before, series.after] == [s and (s, values[s]) for s in (before_s, after_s)]
    assert all(window[0] <= time_s <= window[1] for time_s in series.time_s)


def test_one_lost_packet_is_a_gap(tmp_path):
    run = open_run(record_run(tmp_path, [fuel(90 * n, *[5] * 9) for n in range(1, 20) if n != 7]))
    (series,) = run.series(["Fuel Tank"])
    assert series.time_s[np.isnan(series.value)].tolist() == [0.540001]


@pytest.mark.parametrize(
    ("window", "state", "valve"),
    [
        ((None, None), [(0, 1), (240.001, 16), (250.001, 1)], [(240.001, 1), (250.001, 0)]),
        ((245, 700), [(245, 16), (250.001, 1)], [(245, 1), (250.001, 0)]),
        ((250.001, 251), [(250.001, 1)], [(250.001, 0)]),
        ((600, 601), [(600, 1)], [(600, 0)]),
        ((10, 20), [(10, 1)], []),
    ],
)
def test_steps_begin_with_the_value_in_force(run, window, state, valve):
    found = run.series(["State", "Fuel Main"], *window, points=2)
    assert [list(zip(s.time_s, s.value, strict=True)) for s in found] == [state, valve]


def test_every_change_of_a_valve_is_kept_and_a_restatement_is_none(tmp_path):
    run = open_run(record_run(tmp_path, [Moved(at(n), "Fuel Main", n % 2 == 1, "") for n in range(500)]))
    append(run.path, [Restated(at(600), 16, {"Fuel Main": True}, ())], skip=5)
    valve, state = run.series(["Fuel Main", "State"], points=10)
    assert (len(valve.value), valve.thinned, state.value.tolist()) == (500, False, [1, 16])


def test_status_says_when_there_was_a_value(run):
    (series,) = run.series(["Fuel Tank status"], 400, 500)
    assert (series.time_s.tolist(), series.value.tolist()) == ([400, 410.01, 412.01], [1, 0, 1])


def test_channels_calibrations_and_tares(run):
    channels = run.channels
    assert [(c.family, c.calibrated, c.ever_calibrated) for c in channels.values()] == [
        ("PT", True, True), ("PT", False, True), ("ACT", True, True), ("ACT_CMD", True, True),
        ("SEQUENCER", True, True),
    ]  # fmt: skip
    assert [(f.name, f.component) for f in channels.fields if f.of == "Fuel Tank"] == [
        ("Fuel Tank tared", "PT1_Cal.CH5.pressure_psi_tared"),
        ("Fuel Tank raw", "PT1.CH5.raw_adc_counts"),
        ("Fuel Tank status", "PT1.CH5.has_value"),
    ]
    changes = [(change.elapsed_s, change.calibration.channel) for change in run.calibrations()]
    assert changes[3:] == [(130.001, "Ox Tank"), (150.001, "Fuel Tank"), (500.001, "Fuel Tank")]
    assert [tare.offset for tare in run.tares("Fuel Tank")] == pytest.approx([100, 0])
    assert run.profile_files()["scripts/purge.script"] == b"delay(1)\n"
    assert run.extent_s == (0, 721)


def test_empty_windows_and_bad_arguments(run):
    assert len(run.series(["Fuel Tank"], 900, 1e30)[0].value) == 0
    assert run.statistics(["Fuel Tank"], 410.5, 411)[0][1:4] == (0, 51, None)
    assert len(run.series(["Fuel Tank"], 5, 5)[0].value) == 1
    with pytest.raises(RunError, match="at least 2 points"):
        run.series(["Fuel Tank"], points=0)
    with pytest.raises(RunError, match="'sample' or 'arrival'"):
        run.series(["Fuel Tank"], clock="db")

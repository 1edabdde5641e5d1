"""The report against the simulator's truth, at the boards' real rates."""

import math

import pytest
from msgspec.structs import replace

from hotfire.calibration.curve import Calibration
from hotfire.journal.commands import Calibrate
from hotfire.runs.report.analyse import analyse
from hotfire.runs.report.firings import find_firings
from tests.report.simulated import Day

NOMINAL, EXTENDED, ABORTED, FLOW, UNLIT = range(5)


def test_every_firing_is_found_at_its_t0(day):
    firings = find_firings(day.run)
    assert [f.kind for f in firings] == ["burn", "burn", "burn", "flow", "burn"]
    assert [f.t0_s for f in firings] == pytest.approx([truth["t0_s"] for truth in day.truths], abs=1e-5)
    assert [f.end_s - f.t0_s for f in firings[:4]] == pytest.approx([5.5, 6.5, 3.215, 2.0], abs=1e-3)
    assert {f.found_by for f in firings} == {"profile"}
    assert [f.extended for f in day.report.firings] == [False, True, False, False, False]


@pytest.mark.parametrize("burn", [NOMINAL, EXTENDED, ABORTED])
def test_a_burn_is_within_one_percent(day, burn):
    truth, figures = day.truths[burn]["figures"], day.report.firings[burn].figures
    assert {key: figures[key].value for key in truth} == pytest.approx(truth, rel=0.01)
    assert [note for figure in figures.values() for note in figure.notes] == []
    for key in ("duration", "total_impulse", "isp"):
        assert abs(figures[key].value - truth[key]) <= figures[key].plus_minus


@pytest.mark.parametrize("burn", [NOMINAL, EXTENDED])
def test_the_steady_figures_are_the_engines_constants(day, burn):
    figures = day.report.firings[burn].figures
    assert figures["steady_c_star"].value == pytest.approx(1600, rel=0.01)
    assert figures["steady_isp"].value == pytest.approx(1600 * 1.54 / 9.80665, rel=0.01)
    assert figures["mixture_ratio"].value == pytest.approx(1.37, rel=0.02)


@pytest.mark.parametrize("firing", [NOMINAL, EXTENDED, ABORTED, FLOW])
def test_masses_and_flow_areas_are_within_one_percent(day, firing):
    feeds = day.report.firings[firing].feeds
    assert [feed.figures["used"].value for feed in feeds] == pytest.approx(
        day.truths[firing]["used_kg"], rel=0.01
    )
    for feed, injector in zip(feeds, (32.0, 32.5), strict=True):
        both = 1 / math.hypot(1 / 50.4, 1 / injector)
        assert [area.cda.value for area in feed.areas] == pytest.approx([50.4, injector, both], rel=0.01)


def test_aborts_have_their_first_cause(day):
    by_hand, by_redline = day.report.aborts
    assert "<b>range</b>" in by_hand.cause
    assert by_redline.cause.startswith("redline Chamber below 150 psi: Chamber read")
    assert [firing.abort for firing in day.report.firings] == [None, None, by_hand, None, by_redline]


def test_a_failed_ignition_has_no_performance(day):
    firing = day.report.firings[UNLIT]
    for key in ("duration", "mean_thrust", "mean_chamber", "isp", "c_star", "steady_isp"):
        assert firing.figures[key].value is None
        assert "shows no burn" in firing.figures[key].missing
    assert firing.figures["propellant"].value == pytest.approx(day.truths[UNLIT]["used_kg"].sum(), rel=0.01)
    assert next(m.margin for m in firing.redlines if m.sensor == "Chamber") == pytest.approx(-150, abs=2)


def test_valve_lags_bracket_the_real_ones(day):
    moves = {(move.valve, move.open): move for move in day.report.firings[NOMINAL].valves}
    fuel = moves["Fuel Main", True]
    assert fuel.after_t0_s == pytest.approx(0.5)
    # The board obeys within its 10 ms pass, and reports every 100 ms. The valve then takes 30 ms.
    assert fuel.feedback.least_ms < 15
    assert fuel.feedback.most_ms < 125
    assert fuel.pressure.least_ms < 45
    assert 10 < fuel.pressure.most_ms < 55
    vent = next(move for move in day.report.firings[ABORTED].valves if move.valve == "Fuel Vent").feedback
    assert vent.least_ms - 20 < 0.95 * 800 < vent.most_ms
    assert vent.most_ms - vent.least_ms == pytest.approx(100, abs=11)


def test_margins_are_for_the_redlines_of_the_state(day):
    margins = {m.sensor: m for m in day.report.firings[NOMINAL].redlines}
    # Pulses swing the fuel tank by 24 psi about 493, and the LOX tank, which starts at 545, by 7.
    assert {name: m.margin for name, m in margins.items()} == pytest.approx(
        {"Fuel Tank": 600 - 517, "LOX Tank": 600 - 552, "Chamber": 335 - 150}, abs=7
    )
    notes = [[note for m in firing.redlines for note in m.notes] for firing in day.report.firings[:3]]
    assert notes == [[], ["bypassed by the pad"], []]


def test_quality_gives_the_boards_rates(day):
    quality = {channel.channel: channel for channel in day.report.firings[NOMINAL].quality}
    rates = {"Thrust": 20, "Chamber": 75, "Fuel Mass": 20, "Fuel Main current": 10}
    assert {name: quality[name].rate_hz for name in rates} == pytest.approx(rates, rel=0.02)
    assert not any(q.gaps or q.no_value or q.extrapolated or not q.calibrated for q in quality.values())


def test_a_gap_in_the_journal_and_a_fit_that_falls_short_are_reported(tmp_path):
    day = Day()
    curve = day.curves["Chamber"]
    short = replace(curve, fitted=(curve.code_at(-10), curve.code_at(200)))
    assert day.stand.ask(Calibrate((Calibration(channel="Chamber", curve=short),), "fit")).outcome == "done"
    day.fire()
    t0_s = day.truths[0]["t0_s"]
    report = analyse(day.save(tmp_path, lost_s=(t0_s + 2, t0_s + 2.3)))
    (firing,), (gap,) = report.firings, report.journal_gaps
    assert gap.time_s == pytest.approx(t0_s + 2, abs=0.1)
    assert "The journal has a gap" in firing.notes[0]
    assert "Thrust has no value for 0.35 s" in firing.figures["total_impulse"].notes[0]
    assert "Chamber read outside the points of its calibration" in firing.figures["c_star"].notes
    chamber = next(channel for channel in firing.quality if channel.channel == "Chamber")
    assert chamber.extrapolated == pytest.approx(75 * 4.7, abs=12)
    assert not chamber.recalibrated

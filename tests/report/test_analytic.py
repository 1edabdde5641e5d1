"""The figures of runs that are drawn by formula."""

import math
import re

import numpy as np
import pytest

from hotfire.runs.report.analyse import analyse
from hotfire.runs.report.firings import find_firings
from hotfire.runs.report.html import render
from hotfire.runs.report.setup import FeedOptions, Options
from hotfire.runs.store import RunError
from tests.report.drawn import PA, G, T, engine, figures, pulse


def test_a_burn_is_found_by_its_states_name_and_measured(make):
    run = make(engine())
    (firing,) = analyse(run, Options(throat_mm2=600, ambient_psi=13)).firings
    assert (firing.firing.t0_s, firing.firing.end_s, firing.firing.found_by) == (10, 15, "state name")
    assert "by its name" in firing.notes[0]
    mean_psi = 300 * (4 - 0.05) / 4  # less the two feet that lie outside half height
    assert {key: figure.value for key, figure in firing.figures.items()} == pytest.approx(
        {
            "ignition": 0.5,
            "duration": 4,
            "total_impulse": 800 * G,
            "peak_thrust": 200 * G,
            "mean_thrust": 200 * G * mean_psi / 300,
            "peak_chamber": 300,
            "mean_chamber": mean_psi,
            "propellant": 4,
            "isp": 200,
            "c_star": (mean_psi + 13) * PA * 600e-6,
            "steady_flow": 1,
            "mixture_ratio": 1.5,
            "steady_isp": 200,
            "steady_c_star": 313 * PA * 600e-6,
        },
        rel=1e-4,
    )
    assert "weighs the gas" in firing.figures["isp"].notes[0]


def test_burns_are_found_by_their_trace_and_a_glitch_is_not_one(make):
    thrust = 37 + 200 * pulse() + 100 * pulse(30)
    thrust[2200] = 150
    run = make({"Thrust": ("kg", T, thrust)}, states=None)
    assert [(f.t0_s, f.end_s) for f in find_firings(run)] == [
        pytest.approx((10.5, 14.5)),
        pytest.approx((30, 34)),
    ]
    firings = analyse(run).firings
    assert [f.figures["total_impulse"].value for f in firings] == pytest.approx([800 * G, 400 * G])
    assert "found by its trace" in firings[0].notes[0]


def test_noise_is_no_burn(make):
    report = analyse(make({"Thrust": ("kg", T, np.random.default_rng(0).normal(37, 3, len(T)))}, states=None))
    assert report.firings == []
    assert "No burn or flow test was found." in report.notes


def test_what_is_missing_is_named_and_options_supply_it(make):
    cells = {f"Thrust {n}": ("kg", T, n - 100 * pulse()) for n in (1, 2)}  # both are pushed the other way
    run = make(cells | {"PT 4": ("psi", T, 300 * pulse())}, calibrated=False)
    unknown = figures(run)
    assert {figure.value for figure in unknown.values()} == {None}
    assert "give --thrust" in unknown["total_impulse"].missing
    assert "give --chamber" in unknown["peak_chamber"].missing
    assert "give --fuel-scale or --fuel-kg" in unknown["propellant"].missing
    weighed = {"fuel": FeedOptions(used_kg=1.5), "ox": FeedOptions(used_kg=2.5)}
    known = figures(run, thrust=list(cells), chamber="PT 4", **weighed)
    assert known["isp"].value == pytest.approx(200)
    assert known["isp"].notes == ["Thrust 1 is not calibrated", "Thrust 2 is not calibrated"]
    assert "give --throat-mm2" in known["c_star"].missing


@pytest.mark.parametrize("lost", ["samples", "values"])
@pytest.mark.parametrize(("gap", "known"), [((12, 12.3), True), ((11, 13), False), ((14.3, 40), False)])
def test_a_gap_is_never_bridged_silently(make, lost, gap, known):
    kept, thrust = (gap[0] >= T) | (gap[1] <= T), 200 * pulse()
    columns = (T[kept], thrust[kept]) if lost == "samples" else (T, np.where(kept, thrust, np.nan))
    run = make(engine() | {"Thrust": ("kg", *columns)})
    report = analyse(run)
    (firing,) = report.firings
    for key in ("total_impulse", "mean_thrust", "isp"):
        figure = firing.figures[key]
        assert (figure.value is not None) == known
        assert re.search("Thrust (has no value|end)", figure.missing or figure.notes[0])
    assert "the true peak may be higher" in firing.figures["peak_thrust"].notes[0]
    quality = next(channel for channel in firing.quality if channel.channel == "Thrust")
    assert quality.gaps[0].start_s == pytest.approx(gap[0])
    assert (quality.no_value > 0) == (lost == "values")
    thrust_plot = render(run, report).partition('aria-label="Thrust, N"')[2].partition("</figure>")[0]
    assert thrust_plot.count('class="trace"') == (1 if gap[1] == 40 else 2)


@pytest.mark.parametrize(
    ("name", "unit", "keys"),
    [
        ("Thrust", "kg", ("total_impulse", "peak_thrust", "mean_thrust", "isp")),
        ("Chamber", "psi", ("peak_chamber", "mean_chamber", "c_star")),
    ],
)
def test_a_frozen_sensor_gives_no_zero(make, name, unit, keys):
    found = figures(make(engine() | {name: (unit, T, 0 * T)}), throat_mm2=600)
    assert found["duration"].value == pytest.approx(4)
    assert all(found[key].missing.startswith(f"{name} shows no burn") for key in keys)


def test_a_run_that_ends_in_its_burn_has_no_totals(make):
    run = make(
        {name: (unit, t[:1300], v[:1300]) for name, (unit, t, v) in engine().items()}, ([0, 10], [1, 2])
    )
    (firing,) = analyse(run).firings
    assert "The run ends before this firing does." in firing.notes
    assert {key for key, f in firing.figures.items() if f.value is not None} == {
        "peak_thrust",
        "peak_chamber",
    }


def test_a_flow_test_into_a_bucket(make):
    # The pressure blows down as (10 - t)², so that its root integrates to 32 over the 4 s.
    upstream = ("psi", T, (10 - np.clip(T - 10, 0, 4)) ** 2)
    run = make({"Upstream": upstream}, ([0, 10, 14], [1, 3, 4]), {"Fuel Main": ([0, 10, 14], [0, 1, 0])})
    report = analyse(
        run, Options(fuel=FeedOptions(taps=["upstream", "ambient"], density_kg_m3=998, used_kg=3))
    )
    (firing,) = report.firings
    assert (firing.firing.kind, firing.figures["duration"].value) == ("flow", pytest.approx(4))
    assert firing.feeds[0].areas[0].cda.value == pytest.approx(
        3 / (math.sqrt(2 * 998 * PA) * 32) * 1e6, rel=1e-3
    )
    assert (firing.abort.to_state, firing.abort.cause) == ("Engine Abort", None)
    assert [move.feedback.problem for move in firing.valves] == ["it has no feedback channel"] * 2


def test_a_profile_that_todays_rules_refuse_still_serves(make):
    files = {
        "config.toml": b'\xef\xbb\xbfwhat = 1\r\n[[redlines]]\r\nsensor = "chamber"\r\nabove = 290\r\nx = 1',
        "plumbing.toml": b'version = 0\n[chamber]\nthroat_mm2 = 600\n[sensors]\n"Fuel Scale" = "Chamber"',
    }
    run = make(engine(), files=files)
    report = analyse(run)
    assert (report.setup.thrust.value, report.setup.thrust.source) == (("Fuel Scale",), "plumbing.toml")
    assert report.firings[0].redlines[0].margin == pytest.approx(-10)
    setup = analyse(run, Options(thrust=["Thrust"], throat_mm2=5)).setup
    assert (setup.thrust.value, setup.throat_mm2.value) == (("Thrust",), 5)


def test_an_unreadable_profile_is_only_noted(make):
    report = analyse(make(engine(), files={"config.toml": b"\xff", "plumbing.toml": b"tanks = 3"}))
    assert sum("cannot be read" in note for note in report.notes) == 2
    assert report.firings[0].figures["isp"].value == pytest.approx(200)


def test_options_that_do_not_fit_are_refused(make):
    run = make(engine(), ([0, 10, 15, 30, 31], [1, 2, 1, 2, 1]))
    for options, words in [
        (Options(thrust=["Chamber"]), "needs a sensor in kg"),
        (Options(chamber="Chambre"), "did you mean"),
        (Options(throat_mm2=math.nan), "above 0"),
        (Options(fuel=FeedOptions(density_kg_m3=0)), "above 0"),
        (Options(ox=FeedOptions(taps=["Chamber"])), "two or more"),
        (Options(ox=FeedOptions(valve="Chamber")), "needs a valve"),
        (Options(ox=FeedOptions(used_kg=1)), "give --firing"),
        (Options(firing=3), "this run has 2"),
    ]:
        with pytest.raises(RunError, match=words):
            analyse(run, options)


def test_only_the_seconds_around_a_firing_are_read(make, monkeypatch):
    run, spans = make(engine()), []
    readers = run.readers
    monkeypatch.setattr(run, "readers", lambda names, *span: spans.append(span) or readers(names, *span))
    render(run, analyse(run))
    assert min(start for start, _ in spans) > 4
    assert max(end for _, end in spans) < 23


def test_names_stay_text_in_the_page(make):
    name = '<script>"x"</script>'
    run = make({name: ("kg", T, 200 * pulse())}, valves={name: ([0, 10, 14], [0, 1, 0])})
    page = render(run, analyse(run, Options(thrust=[name])))
    assert "<script" not in page
    assert "&lt;script&gt;&quot;x&quot;" in page

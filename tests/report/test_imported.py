"""Diablo databases, through the importer."""

import pytest

from hotfire import open_run
from hotfire.runs.diablo.importer import import_source
from hotfire.runs.diablo.sources import read_source
from hotfire.runs.report.analyse import analyse
from hotfire.runs.report.setup import Options
from tests.diablo.recordings import hot_fire

IMPULSE_N_S = 3 * 100 * 9.80665


def imported(recording, folder):
    return open_run(import_source(read_source(recording.save(folder / "elodin")), folder / "data"))


def test_a_snapshot_names_the_burn_and_its_channels(tmp_path):
    report = analyse(imported(hot_fire(), tmp_path))
    (firing,) = report.firings
    assert (firing.firing.state, firing.firing.t0_s) == ("Fire", pytest.approx(4, abs=0.01))
    assert (report.setup.thrust.value, report.setup.thrust.source) == (("Thrust",), "role name")
    assert firing.figures["total_impulse"].value == pytest.approx(IMPULSE_N_S, rel=0.005)
    assert firing.figures["peak_chamber"].value == 300
    assert [(move.valve, move.open) for move in firing.valves] == [("Fuel Main", True), ("Fuel Main", False)]
    assert [move.feedback.most_ms for move in firing.valves] == pytest.approx([0, 0], abs=10)


def test_with_no_snapshot_a_trace_outweighs_a_guessed_name(tmp_path):
    run = imported(hot_fire(config=None), tmp_path)
    (guess,) = analyse(run).firings
    assert (guess.firing.state, guess.firing.found_by) == ("Fire (guess)", "state name")
    assert "give --thrust" in guess.figures["total_impulse"].missing
    (burn,) = analyse(run, Options(thrust=["LC2.CH1"])).firings
    assert (burn.firing.found_by, burn.firing.t0_s) == ("trace", pytest.approx(4, abs=0.01))
    assert burn.figures["total_impulse"].value == pytest.approx(IMPULSE_N_S, rel=0.005)

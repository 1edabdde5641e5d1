"""The manual's examples work as they are printed."""

import re
from pathlib import Path

import pytest

from hotfire.profile.plumbing import read_plumbing
from hotfire.sim.player import Player
from hotfire.sim.scenario import load_scenario
from hotfire.wire import packets as p
from tests.sim.stands import SOLENOIDS, Bench, example, example_stand

MANUAL = Path(__file__).parents[2] / "docs" / "simulation.md"
PLUMBING, SCENARIO, PYTHON = re.findall(r"```\w+\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)


def test_the_plumbing_drains_as_bernoulli_says():
    plumbing, findings = read_plumbing(PLUMBING, example().profile)
    assert findings == []
    bench = Bench(plumbing=plumbing)
    bench.configure(SOLENOIDS)
    bench.send(SOLENOIDS, p.ActuatorCommand(((1, 1), (3, 1))))
    bench.hear(2000)
    before_kg = bench.sim.liquid_kg("Tank")
    bench.hear(1000)
    flow_kg_s = 25e-6 * (2 * 1000 * 300 * 6894.757) ** 0.5
    assert before_kg - bench.sim.liquid_kg("Tank") == pytest.approx(flow_kg_s, rel=0.02)


def test_the_scenario_passes(tmp_path):
    (tmp_path / "manual.toml").write_text(SCENARIO)
    scenario, lines = load_scenario(tmp_path / "manual.toml", example().profile, example().plumbing), []
    assert Player(scenario, example_stand(), "a test", lines.append).play(), lines


def test_the_python_runs():
    names = {}
    exec(PYTHON, names)
    assert "solenoids" in names["stand"].status().abort_cause

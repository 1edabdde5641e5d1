"""The plant that the controller is judged on, and the controller's own model, against worked figures."""

import numpy as np
import pytest

from hotfire.control.model import Factors, Model, State
from tests.control import plant
from tests.control.profiles import settings

# Tanks in MPa; then the chamber in MPa, the flows in kg/s and the thrust in N.
POINTS = [
    ((3.50, 3.80), 2.410, (1.121, 1.538), 6550),
    ((3.611, 3.704), 2.411, (1.176, 1.483), 6552),
    ((3.824, 3.583), 2.424, (1.270, 1.404), 6588),
    ((2.50, 2.70), 1.861, (0.858, 1.195), 5058),
]


@pytest.fixture(scope="module")
def model():
    return Model(settings().engine, Factors())


@pytest.mark.parametrize(("tanks", "chamber", "flows", "thrust"), POINTS)
def test_steady_points(model, tanks, chamber, flows, thrust):
    tanks_pa, expected = [1e6 * each for each in tanks], pytest.approx([chamber * 1e6, thrust, *flows], 1e-3)
    row = plant.Plant([plant.Case(tanks_pa=tanks_pa)]).step(0, 0)[:, 0]
    assert row[[4, 6, 7, 8]] == expected
    burning = model.burn(tanks_pa)
    assert [burning.chamber_pa, model.thrust_n(burning), *burning.flow_kg_s] == expected
    needs = model.engine.steady(thrust, flows[1] / flows[0])
    assert [need.tank_pa for need in needs] == pytest.approx(tanks_pa, 1e-3)
    assert model.engine.most_thrust_n(flows[1] / flows[0], tanks_pa) == pytest.approx(thrust, 1e-3)


def test_the_model_finds_the_chamber_pressure_however_uneven_the_tanks(model):
    tanks = np.random.default_rng(0).uniform(1e5, 8e6, (2, 2000))
    assert model.burn(tanks).chamber_pa == pytest.approx(plant.chamber(tanks, plant.series(1))[0], 1e-3)


def test_blowing_down_and_holding(model):
    """The second burn's solenoids are throttled to hold its tanks."""
    stand, openings, rows = plant.Plant([plant.Case(), plant.Case()]), np.zeros((2, 2)), []
    for now_ms in range(6001):
        rows.append(stand.step(now_ms, openings))
        openings[:, 1] = np.array([0.12, 0.126]) + (np.array([3.5e6, 3.8e6]) - rows[-1][:2, 1]) / 1e5
    falling, held = np.array(rows)[[1000, 3000, 6000], :, 0], rows[-1][:, 1]
    assert falling[:, 6] == pytest.approx([5350, 4276, 3515], 1e-3)
    assert falling[:, 8] / falling[:, 7] == pytest.approx([2.24, 3.45, 4.43], 5e-3)
    assert openings[:, 1] == pytest.approx([0.120, 0.126], abs=1e-3)
    assert held[[2, 3, 5]] == pytest.approx([3.187e6, 3.392e6, 12.5e6], 5e-3)
    assert ((plant.TANK - stand.ullage) * plant.DENSITY)[:, 1] == pytest.approx([0.28, 0.77], abs=0.01)

    state = State(
        (3.5e6, 3.8e6), [side.ullage_m3(side.full_kg) for side in model.engine.sides], (27.7e6,) * 2
    )
    for _ in range(6):
        state = model.advance(state, (0, 0), (1 / 6, 1 / 6), 1 / 6).end
    assert state.tank_pa == pytest.approx(falling[0, :2], 2e-3)


@pytest.mark.parametrize(("on_ms", "open_ms"), [(0, 0), (10, 10), (21, 30), (160, 160)])
def test_the_firmware_moves_a_pin_only_on_a_pass(on_ms, open_ms):
    firmware = plant.Firmware(np.array([3]))
    firmware.command(np.full((2, 1), on_ms))
    pins = [firmware.pins(now_ms)[0, 0] for now_ms in range(400)]
    assert np.flatnonzero(pins).tolist() == list(range(3, 3 + open_ms))

"""The plumbing's physics, against the check values of the engine that the example is built on.

Those come from integrating the plant's equations separately, at 1 ms, and must be met within 2 %.
"""

import math
from random import Random

import pytest

from hotfire.profile.plumbing import read_plumbing
from hotfire.sim.network import STEP_MS, Network
from tests.sim.stands import example

PLANT = """
junctions = ["Regulated", "Fuel Feed", "LOX Feed"]
liquids.ethanol = {{ kind = "fuel", density_kg_m3 = 789 }}
liquids.LOX = {{ kind = "oxidiser", density_kg_m3 = 1140 }}
bottles.Bottle = {{ volume_l = 4.5, pressure_psi = 4002.8 }}
tanks.Fuel = {{ liquid = "ethanol", volume_l = 11.109, full_kg = 7, start_kg = 7, pressure_psi = {fuel} }}
tanks.LOX = {{ liquid = "LOX", volume_l = 17.474, full_kg = 10, start_kg = 10, pressure_psi = {lox} }}
chamber = {{ throat_mm2 = 1765, c_star_m_s = 1600, thrust_coefficient = 1.54 }}
regulators.Dome = {{ from = "Bottle", to = "Regulated", set_psi = 899, cda_mm2 = 200 }}
[valves]
"Fuel Press" = {{ from = "Regulated", to = "Fuel.top", cda_mm2 = 32.5 }}
"LOX Press" = {{ from = "Regulated", to = "LOX.top", cda_mm2 = 32.5 }}
"Fuel Main" = {{ from = "Fuel.bottom", to = "Fuel Feed", cda_mm2 = 50.4 }}
"LOX Main" = {{ from = "LOX.bottom", to = "LOX Feed", cda_mm2 = 50.4 }}
[orifices]
Pintle = {{ from = "Fuel Feed", to = "chamber", cda_mm2 = 32.0 }}
Holes = {{ from = "LOX Feed", to = "chamber", cda_mm2 = 32.5 }}
"""
STEPS_PER_S = 1000 // STEP_MS


def near(value):
    return pytest.approx(value, rel=0.02)


class Plant(Network):
    """Alight, with its mains open."""

    def __init__(self, fuel_mpa=3.5, lox_mpa=3.8):
        fuel, lox = ((mpa * 1e6 - 101_325) / 6894.757 for mpa in (fuel_mpa, lox_mpa))
        plumbing, findings = read_plumbing(PLANT.format(fuel=fuel, lox=lox), example().profile)
        assert findings == []
        super().__init__(plumbing)
        self.set_spark(True)
        self.set_opening("Fuel Main", 1)
        self.set_opening("LOX Main", 1)

    def mpa(self, place):
        return self.nodes[place].pressure_pa / 1e6

    def flows(self):
        return self.orifices["Pintle"].flow_kg_s(), self.orifices["Holes"].flow_kg_s()

    def run(self, seconds):
        for _ in range(round(seconds * STEPS_PER_S)):
            self.step()

    def settle(self):
        """Let the flows develop while the tanks stay as they are."""
        tanks = [(tank, tank.pressure_pa, tank.liquid_kg) for tank in self.tanks.values()]
        for _ in range(20):
            self.step()
            for tank, pressure_pa, liquid_kg in tanks:
                tank.pressure_pa, tank.liquid_kg = pressure_pa, liquid_kg


@pytest.mark.parametrize(
    ("tanks", "chamber", "flows", "ratio", "thrust", "feeds"),
    [
        ((3.50, 3.80), 2.410, (1.121, 1.538), 1.37, 6550, (3.187, 3.392)),
        ((3.611, 3.704), 2.411, (1.176, 1.483), 1.26, 6552, (3.266, 3.324)),
        ((3.824, 3.583), 2.424, (1.270, 1.404), 1.11, 6588, (3.422, 3.243)),
        ((2.50, 2.70), 1.861, (0.858, 1.195), 1.39, 5058, (2.316, 2.454)),
    ],
)
def test_operating_points(tanks, chamber, flows, ratio, thrust, feeds):
    plant = Plant(*tanks)
    plant.settle()
    fuel, lox = plant.flows()
    assert plant.mpa("chamber") == near(chamber)
    assert (fuel, lox) == near(flows)
    assert lox / fuel == near(ratio)
    assert plant.thrust_n == near(thrust)
    assert (plant.mpa("Fuel Feed"), plant.mpa("LOX Feed")) == near(feeds)


def test_blowdown():
    plant = Plant()
    for seconds, thrust, ratio in ((1, 5350, 2.24), (2, 4276, 3.45), (3, 3515, 4.43)):
        plant.run(seconds)
        fuel, lox = plant.flows()
        assert (plant.thrust_n, lox / fuel) == near((thrust, ratio))


def test_holding_the_nominal_point():
    plant, targets = Plant(), {"Fuel": 3.5, "LOX": 3.8}
    plant.settle()
    openings = {"Fuel": [], "LOX": []}
    for _ in range(6 * STEPS_PER_S):
        for tank, target in targets.items():
            openings[tank].append(min(max(0.1 + 20 * (target - plant.mpa(tank)), 0), 1))
            plant.set_opening(f"{tank} Press", openings[tank][-1])
        plant.step()
    assert [sum(each) / len(each) for each in openings.values()] == near([0.120, 0.126])
    assert plant.mpa("Bottle") == near(12.5)
    assert [plant.tanks[tank].liquid_kg for tank in targets] == near([0.28, 0.77])


def test_a_pulse_of_the_fuel_solenoid():
    plant = Plant()
    plant.settle()
    before = plant.mpa("Fuel")
    plant.step()
    falling = (before - plant.mpa("Fuel")) * STEPS_PER_S
    assert falling == near(2.2)

    before = plant.mpa("Fuel")
    plant.set_opening("Fuel Press", 1)
    plant.step()
    assert (plant.mpa("Fuel") - before) * STEPS_PER_S + falling == near(18)


def test_the_first_period_of_pulses_at_six_hertz():
    plant, pressures = Plant(), []
    plant.settle()
    for step in range(STEPS_PER_S // 6):
        for valve, duty in (("Fuel Press", 0.120), ("LOX Press", 0.126)):
            plant.set_opening(valve, min(max(duty / 6 * STEPS_PER_S - step, 0), 1))
        plant.step()
        pressures.append(plant.mpa("Fuel"))
    assert max(pressures) - min(pressures) == near(0.33)


def test_a_bottle_blows_down_as_the_closed_form_says():
    text = """bottles.B = { volume_l = 10, pressure_psi = 3000 }
    orifices.Leak = { from = "B", to = "ambient", cda_mm2 = 5 }"""
    network = Network(read_plumbing(text, example().profile)[0])
    start_pa = network.nodes["B"].pressure_pa
    for _ in range(10 * STEPS_PER_S):
        network.step()
    # Choked, dm/dt = -k P with P ~ m^1.2, so P = P0 (1 + 0.2 t / tau)^-6.
    tau_s = 0.010 / (5e-6 * 0.6847 * math.sqrt(296.8 * 293))
    assert network.nodes["B"].pressure_pa == pytest.approx(start_pa * (1 + 0.2 * 10 / tau_s) ** -6, rel=0.005)


@pytest.mark.parametrize("seed", range(12))
def test_no_valve_combination_or_size_is_unstable(seed):
    chance, plumbing = Random(seed), example().plumbing
    valves = {
        name: valve.model_copy(update={"cda_mm2": valve.cda_mm2 * 10 ** chance.uniform(-3, 3 * (seed % 2))})
        for name, valve in plumbing.valves.items()
    }
    network = Network(plumbing.model_copy(update={"valves": valves}))
    highest_pa = network.nodes["Bottle"].pressure_pa
    for _ in range(40):
        for valve in network.valves:
            network.set_opening(valve, chance.choice((0, 0, 1, chance.random())))
        network.set_spark(chance.random() < 0.7)
        network.fail_regulator("Fuel Regulator", chance.random() < 0.2)
        for _ in range(chance.randrange(1, 40)):
            network.step()
            assert all(101_324 < node.pressure_pa < highest_pa + 1 for node in network.nodes.values())
            assert 0 <= network.tanks["Fuel Tank"].liquid_kg <= 7
            assert -0.01 < network.thrust_n < math.inf


def test_a_regulator_stops_at_its_setting_and_the_network_comes_to_rest():
    network = Network(example().plumbing)
    network.set_opening("Fuel Press", 1)
    for _ in range(20 * STEPS_PER_S):
        network.step()
    assert network.at_rest
    assert network.nodes["Fuel Tank"].pressure_pa == pytest.approx(501 * 6894.757 + 101_325, rel=1e-4)
    # The gas that the tank gained is what the bottle lost.
    gained_kg = 501 * 6894.757 * 0.011109 / (296.8 * 293)
    full_kg = (4000 * 6894.757 + 101_325) * 0.009 / (296.8 * 293)
    ratio = network.nodes["Bottle"].pressure_pa / (4000 * 6894.757 + 101_325)
    assert full_kg * (1 - ratio ** (1 / 1.2)) == pytest.approx(gained_kg, rel=0.01)


@pytest.mark.parametrize("pulsed", ["Fuel Press", "N2 Supply"])
def test_gas_is_conserved_through_two_regulators_and_pulsed_valves(pulsed):
    text = """junctions = ["A", "B", "C"]
    bottles.High = { volume_l = 5, pressure_psi = 4000 }
    bottles.Low = { volume_l = 50, pressure_psi = 0 }
    valves."N2 Supply" = { from = "High", to = "A", cda_mm2 = 30 }
    regulators.First = { from = "A", to = "B", set_psi = 1500, cda_mm2 = 10 }
    regulators.Second = { from = "B", to = "C", set_psi = 600, cda_mm2 = 30 }
    valves."Fuel Press" = { from = "C", to = "Low", cda_mm2 = 10 }"""
    network = Network(read_plumbing(text, example().profile)[0])
    bottles = [
        (network.nodes[name], network.nodes[name].pressure_pa, m3)
        for name, m3 in (("High", 0.005), ("Low", 0.05))
    ]
    for step in range(4 * STEPS_PER_S):
        for valve in network.valves:
            network.set_opening(valve, valve != pulsed or step % 20 < 5)
        network.step()
    lost_kg, gained_kg = (
        abs((node.pressure_pa / pa) ** (1 / 1.2) - 1) * pa * m3 / (296.8 * 293) for node, pa, m3 in bottles
    )
    assert gained_kg > 0.09  # a second in all, choked at 600 psi
    assert lost_kg == pytest.approx(gained_kg, rel=0.03)

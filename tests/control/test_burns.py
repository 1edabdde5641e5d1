"""The controller in closed loop with the independent plant. All the burns run side by side, once."""

import numpy as np
import pytest

from hotfire.control.controller import Controller
from hotfire.control.tables import policy_nodes, tabulate
from hotfire.profile.controller_table import to_bin
from tests.control import plant
from tests.control.plant import ATMOSPHERE, MEOP, PSI, THROTTLE_CURVE, Case, rms
from tests.control.profiles import settings, with_curve

FULL_DUTY = {"controller": "fallback_fuel_duty_cycle = 1\nfallback_ox_duty_cycle = 1"}
SWEEP = "duty_sweep_enabled = true\nduty_sweep_steps = [[0.06, 0.12], [0.12, 0.18]]"
PRESSURES = 'command_type = "PRESSURE_TARGET"\npressure_fuel_target = {}\npressure_ox_target = {}'
NO_REGULATOR = (
    ('Regulator = { from = "Bottle", to = "Regulated", set_psi = 900, cda_mm2 = 100 }', ""),
    ("[orifices]", '[orifices]\nRestrictor = { from = "Bottle", to = "Regulated", cda_mm2 = 6.634 }'),
)
LIGHT = "fuel_load_kg = 1\nox_load_kg = 1"
TANKS_ONLY = '[thrust_control.sensors]\nchamber = ""\nfuel_injector = ""\nox_injector = ""\nbottle = ""'


def policy_file(duty=None):
    axes = {
        "P_u_fuel": np.linspace(3e6, 3.8e6, 5).tolist(),
        "P_u_ox": np.linspace(3.5e6, 4e6, 6).tolist(),
        "thrust_desired": [6550],
        "MR_ref": [1.37],
    }
    nodes = [{"duty_F": duty, "duty_O": duty}] * 30 if duty else list(policy_nodes(settings(), axes))
    return {"controller": 'lut_path = "policy.bin"', "files": {"policy.bin": to_bin(tabulate(axes, nodes))}}


def spoiling(channel, change):
    return lambda name, time_ms, psi: np.where((name == channel) & (time_ms > 1500), change(psi), psi)


def make_cases():
    def case(*swaps, real=(), **more):
        return Case(Controller(settings(*swaps, **more)), **dict(real))

    big = {"solenoids": (1.28, 1.28)}
    return {
        "strong": case(real={"solenoids": (1.2, 1.2), "injectors": (1.05, 0.95), "seed": 1}),
        "weak": case(real={"solenoids": (0.8, 0.8), "injectors": (0.95, 1.05), "seed": 2}),
        "late packets": case(real={"delay_ms": 150, "solenoids": (1.1, 0.9)}),
        "less loaded than full": case(real={"loads_kg": (5.5, 8), "mains_ms": (0, 4500)}),
        "low regulator": case(
            ("set_psi = 900", "set_psi = 600"), real={"regulator_pa": 600 * PSI + ATMOSPHERE}
        ),
        "no regulator": case(*NO_REGULATOR, real={"regulator_pa": np.inf, "solenoids": (0.2, 0.2)}),
        "lost readings": case(
            real={"spoil": lambda _, time_ms, psi: np.where(time_ms % 1000 > 700, np.nan, psi)}
        ),
        "broken feed sensor": case(real={"spoil": spoiling("Fuel Feed", lambda psi: 0 * psi)}),
        "curve": case(**with_curve(THROTTLE_CURVE), real={"solenoids": (0.85, 1.15)}),
        "pressures": case(controller=PRESSURES.format(470, 520), real={"solenoids": (1.2, 0.8)}),
        "table": case(**policy_file()),
        "failed table": case(**policy_file(np.nan)),
        "sweep": case(controller=SWEEP),
        "dwell": case(ours="dwell_ms = 30"),
        "supply floor": case(controller="P_copv_min_pa = 20e6"),
        "stiff": case(**with_curve([(0, 6550), (0.1, 0)]), ours="min_injector_stiffness = 0.27"),
        "too much thrust": case(("= 6550", "= 7400")),
        "late mains": case(
            real={"mains_ms": (1000, np.inf), "tanks_pa": (2.5e6, 3e6)},
            files={"state_machine_actuator_delays.csv": DELAYS},
        ),
        "full duty": case(**FULL_DUTY, real=big),
        "full duty, mains stuck": case(**FULL_DUTY, real={**big, "mains_ms": (0, 0), "tanks_pa": (1e6, 1e6)}),
        "full duty, mains shut": case(**FULL_DUTY, real={**big, "mains_ms": (0, 1700)}),
        "full duty, late packets": case(**FULL_DUTY, real={**big, "delay_ms": 400}),
        "full duty, tanks only": case(
            **FULL_DUTY, ours=TANKS_ONLY, real={**big, "mains_ms": (3000, np.inf), "tanks_pa": (2e6, 2e6)}
        ),
        "full duty, fuller than stated": case(**FULL_DUTY, ours=LIGHT),
        "full duty, fuller than stated, mains stuck": case(
            **FULL_DUTY, ours=LIGHT, real={"mains_ms": (0, 0)}
        ),
        "full duty, late commands": case(**FULL_DUTY, real={"late_periods": 3}),
        "full duty, late commands, mains stuck": case(
            **FULL_DUTY, real={"late_periods": 4, "mains_ms": (0, 0)}
        ),
        "full duty, fuller than stated, late commands": case(
            **FULL_DUTY, ours=LIGHT, real={"late_periods": 3, "mains_ms": (0, 0)}
        ),
        "late commands": case(real={"late_periods": 4}),
        "lightly loaded": case(ours="fuel_load_kg = 3", real={"loads_kg": (3, 10), "mains_ms": (0, 2500)}),
        "full table": case(**policy_file(1.0), real=big),
        "near MEOP": case(controller=PRESSURES.format(649, 649), real=big),
        "low chamber reading": case(real={**big, "spoil": spoiling("Chamber", lambda psi: 0.6 * psi)}),
        "mains stuck": case(real={**big, "mains_ms": (0, 0)}),
    }


DELAYS = b"Valve,Idle,Fire,Abort\nFuel Main,0,1,0\nLOX Main,0,1,0\nFuel Press,0,0,0\nLOX Press,0,0,0\n"


class Fired:
    def __init__(self, case, result, n):
        self.steps, self.peak_pa, self.tanks_pa = case.steps, result.peak_pa[n], result.tanks_pa[:, :, n]
        self.thrust_n, self.ratio, self.time_s = result.thrust_n[:, n], result.ratio[:, n], result.middles_s

    def error(self, values, reference, start_s=1, end_s=6):
        """The RMS, in per cent."""
        return rms(100 * (values / reference - 1)[(start_s < self.time_s) & (self.time_s < end_s)])

    def said(self, name):
        return [getattr(step.diagnostics, name) for step in self.steps]


@pytest.fixture(scope="module")
def burns():
    cases = make_cases()
    result = plant.fire(list(cases.values()))
    return {name: Fired(case, result, n) for n, (name, case) in enumerate(cases.items())}


@pytest.mark.parametrize(
    "name",
    [
        *("strong", "weak", "late packets", "less loaded than full", "low regulator", "no regulator"),
        *("lost readings", "broken feed sensor", "failed table"),
    ],
)
def test_it_holds_thrust_and_mixture_ratio(burns, name):
    burn, end_s = burns[name], 4.3 if name == "less loaded than full" else 6
    assert burn.error(burn.thrust_n, 6550, end_s=end_s) < 1
    assert burn.error(burn.ratio, 1.37, end_s=end_s) < 5


def test_it_follows_a_curve(burns):
    burn = burns["curve"]
    reference = np.interp(burn.time_s, *zip(*THROTTLE_CURVE, strict=True))
    assert burn.error(burn.thrust_n, reference) < 1
    assert burn.said("F_ref")[:-1] == pytest.approx(reference[1:])


def test_it_holds_tank_pressures(burns):
    burn = burns["pressures"]
    assert burn.error(burn.tanks_pa[:, 0], 470 * PSI + ATMOSPHERE) < 1.5
    assert burn.error(burn.tanks_pa[:, 1], 520 * PSI + ATMOSPHERE) < 1.5


def test_it_runs_from_a_table_and_solves_only_where_the_table_failed(burns):
    burn = burns["table"]
    assert burn.error(burn.thrust_n, 6550) < 2
    assert not any(burn.said("solver_iters"))
    assert all(burns["failed table"].said("solver_iters"))


def test_a_sweep_takes_its_steps_in_turn_and_holds_the_last(burns):
    # 2 s is 11.98 periods, and the first period is not proposed for.
    assert [step.on_ms for step in burns["sweep"].steps] == [(10, 20)] * 11 + [(20, 30)] * 25


def test_pulses_are_whole_steps_and_keep_the_dwell(burns):
    assert {ms % 10 for burn in burns.values() for s in burn.steps for ms in s.on_ms if ms != 167} == {0}
    lengths = {ms for step in burns["dwell"].steps for ms in step.on_ms}
    assert min(lengths - {0}) == 30


def test_the_estimates_are_near_the_truth(burns):
    burn = burns["strong"]
    assert burn.said("F_estimated")[6:] == pytest.approx(burn.thrust_n[6:], rel=0.01)
    assert burn.said("MR_estimated")[6:] == pytest.approx(burn.ratio[6:], rel=0.03)


def test_an_engine_that_does_not_burn_is_not_said_to(burns):
    burn = burns["mains stuck"]
    assert set(burn.said("F_estimated")[3:]) == {0}
    assert set(burn.said("MR_estimated")[3:]) == {None}


def test_it_gives_up_thrust_to_keep_the_supply(burns):
    assert burns["supply floor"].steps[-1].measurement.P_copv == pytest.approx(20e6, rel=0.02)
    assert burns["strong"].steps[-1].measurement.P_copv < 14e6


def test_it_gives_more_thrust_than_asked_to_keep_the_injectors_stiff(burns):
    # Less the line's share, which is 32² / (32² + 50.4²) of the whole drop.
    burn = burns["stiff"]
    chamber_pa = burn.thrust_n / (plant.CF * plant.THROAT)
    assert (0.7127 * (burn.tanks_pa[:, 0] / chamber_pa - 1))[18:].mean() == pytest.approx(0.27, abs=0.02)


@pytest.mark.parametrize("name", ["stiff", "too much thrust"])
def test_it_keeps_the_mixture_ratio_when_the_thrust_is_out_of_reach(burns, name):
    assert burns[name].error(burns[name].ratio, 1.37, end_s=5) < 8


def test_it_brings_the_tanks_up_before_the_mains_open(burns):
    burn = burns["late mains"]
    assert burn.error(burn.thrust_n, 6550, 1, 2) < 2


def test_a_light_load_that_the_pulses_bear_out_is_believed(burns):
    assert not any(burns["lightly loaded"].said("safety_filtered")[3:12])


def test_no_tank_passes_its_meop(burns):
    assert {name: burn.peak_pa for name, burn in burns.items() if burn.peak_pa > MEOP} == {}


@pytest.mark.parametrize("name", ["full duty", "full duty, mains stuck", "full table"])
def test_the_filter_cuts_pulses_short_but_lets_a_tank_come_near_its_meop(burns, name):
    assert any(burns[name].said("safety_filtered"))
    assert burns[name].peak_pa > 0.9 * MEOP

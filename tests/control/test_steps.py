"""Single steps of the controller, on readings that the test makes up."""

import tracemalloc

import numpy as np
import pytest
from msgspec.structs import astuple

from hotfire.control.controller import BlindError, Controller
from tests.control import plant
from tests.control.plant import ENTERED_NS, MS
from tests.control.profiles import settings

READY = {"Fuel Tank": 493, "LOX Tank": 536, "Fuel Feed": 448, "LOX Feed": 477, "Chamber": 335, "Bottle": 4000}
FULL_DUTY = "fallback_fuel_duty_cycle = 1\nfallback_ox_duty_cycle = 1"


def more_sensors(*units):
    """Channels that are named after their units."""
    return "".join(f'\n[derived."In {unit}"]\nexpression = "CHAMBER"\nunit = "{unit}"' for unit in units)


def show(controller, until_ms, readings=READY, noise=0.1, span_ms=100):
    time_ns = ENTERED_NS + np.arange(until_ms - span_ms, until_ms + 1, 10) * MS
    for channel, value in readings.items():
        controller.observe(channel, time_ns, value + noise * (-1.0) ** np.arange(len(time_ns)))


def step(controller, period=1, entered_ms=0):
    start_ns = ENTERED_NS + (entered_ms + 167 * period) * MS
    return controller.step(start_ns - 40 * MS, start_ns, ENTERED_NS + entered_ms * MS)


def first_step(readings, until_ms=-10, **more):
    controller = Controller(settings(**more))
    show(controller, until_ms, READY | readings)
    controller.pulsed(ENTERED_NS, (0, 0))
    return step(controller)


@pytest.mark.parametrize("channel", ["Fuel Tank", "LOX Tank", "Chamber", "Bottle"])
def test_an_input_that_has_only_failed_reads_is_blind(channel):
    controller = Controller(settings())
    show(controller, -900)
    show(controller, 120, READY | {channel: np.nan})
    with pytest.raises(BlindError, match=f"{channel} has had no reading"):
        step(controller)


def test_a_lost_injector_sensor_is_done_without_and_has_no_value():
    measured = first_step({"Fuel Feed": np.nan}).measurement
    assert (measured.P_d_fuel, measured.P_ch_mp2) == (None, None)
    assert measured.P_d_ox == pytest.approx(477 * plant.PSI, 1e-3)


def test_a_frozen_tank_sensor_is_found_before_the_tank_is_overfilled():
    def freeze(channel, time_ms, psi):
        return np.where((channel == "Fuel Tank") & (time_ms > 400), 450, psi)

    case = plant.Case(Controller(settings()), spoil=freeze)
    with pytest.raises(BlindError, match="Fuel Tank is frozen"):
        plant.fire([case], periods=12)
    assert max(step.measurement.P_d_fuel for step in case.steps) < 550 * plant.PSI


def test_the_filter_leaves_room_for_a_strong_valve_a_late_pass_and_no_outflow():
    # Choked, the fuel tank gains 18.5 MPa/s, or 24.8 with the margins. From 300 psi to 1 % under MEOP is
    # 2.37 MPa, so 95 ms, less one pass.
    said = first_step({"Fuel Tank": 300, "LOX Tank": 645}, controller=FULL_DUTY)
    assert (said.on_ms, said.diagnostics.safety_filtered) == ((80, 0), True)


def test_the_filter_counts_pulses_that_no_reading_shows_yet():
    controller = Controller(settings(controller=FULL_DUTY))
    show(controller, 100, READY | {"Fuel Tank": 300})
    controller.pulsed(ENTERED_NS, (0, 0))
    controller.pulsed(ENTERED_NS + 167 * MS, (60, 0))
    assert step(controller, 2).on_ms[0] == 20


def test_the_filter_counts_a_valve_that_was_open_until_the_burn():
    controller = Controller(settings(controller=FULL_DUTY))
    controller.moved("Fuel Press", True, ENTERED_NS - 50 * MS)
    controller.moved("Fuel Press", False, ENTERED_NS)
    show(controller, -40, READY | {"Fuel Tank": 300})
    assert step(controller).on_ms[0] == 20


def after_a_pulse(rise_psi, readings=(), **more):
    """The fuel valve's next pulse, once the readings have had time to show one of 20 ms."""
    controller, readings = Controller(settings(controller=FULL_DUTY, **more)), READY | dict(readings)
    readings["Chamber"] = 0
    show(controller, 160, readings | {"Fuel Tank": 400 - rise_psi}, span_ms=300)
    controller.pulsed(ENTERED_NS, (0, 0))
    controller.pulsed(ENTERED_NS + 167 * MS, (20, 0))
    show(controller, 460, readings | {"Fuel Tank": 400}, span_ms=280)
    return step(controller, 3).on_ms[0]


def test_a_pulse_counts_until_the_tank_has_risen_for_it():
    assert after_a_pulse(0) == after_a_pulse(53) - 20


def test_a_load_under_full_is_believed_only_if_a_pulse_bears_it_out():
    # 20 ms adds 53 psi to the ullage of a full tank, and 25 psi to that of 5 kg.
    ours = "fuel_load_kg = 5"
    unproven, full = (first_step({"Fuel Tank": 400}, controller=FULL_DUTY, ours=o) for o in (ours, ""))
    assert unproven.on_ms == full.on_ms
    assert after_a_pulse(25, ours=ours) > after_a_pulse(53, ours=ours) == after_a_pulse(53)


def test_a_scale_can_only_make_the_filter_stricter():
    ours = 'fuel_load_kg = 5\nfuel_empty_kg = 20\nsensors = { fuel_scale = "In kg" }' + more_sensors("kg")
    light, stated, heavy = (after_a_pulse(25, {"In kg": kg}, ours=ours) for kg in (20, 24.8, 27))
    assert stated + 10 >= light >= stated > heavy == after_a_pulse(53)


def test_a_second_step_for_one_period_assumes_nothing_of_the_first():
    controller = Controller(settings())
    show(controller, 100)
    assert step(controller).on_ms == step(controller).on_ms != (0, 0)


@pytest.mark.parametrize("seed", range(6))
def test_readings_that_make_no_sense_still_give_a_proper_step(seed):
    chance, controller = np.random.default_rng(seed), Controller(settings())
    for period in range(1, 16):
        readings = {name: chance.choice([psi, psi, 0, -200, 3 * psi, 1e5]) for name, psi in READY.items()}
        show(controller, 167 * period - 50, readings, span_ms=160)
        said = step(controller, period)
        controller.pulsed(ENTERED_NS + 167 * period * MS, said.on_ms)
        assert all(value is None or np.isfinite(value) for value in astuple(said.diagnostics))
        assert said.on_ms[0] == 0 or readings["Fuel Tank"] < 650


def test_its_memory_is_bounded():
    controller = Controller(settings())

    def run(first_s, last_s):
        for second in range(first_s, last_s):
            show(controller, 1000 * second, {"Fuel Tank": 1}, span_ms=990)
            controller.pulsed(second, (0, 0))
            controller.moved("Fuel Main", second % 2 == 0, second)
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        before = run(0, 600)
        assert run(600, 1600) < before + 30_000
    finally:
        tracemalloc.stop()


def flying():
    ours = 'vehicle_mass_kg = 100\nsensors = { altitude = "In m", vertical_speed = "In m/s", tilt = "In °" }'
    goal = 'command_type = "ALTITUDE_GOAL"\naltitude_goal = 1000'
    ours += "\ncutoff_margin_m = 5" + more_sensors("m", "m/s", "°")
    return Controller(settings(controller=goal, ours=ours))


def fly(controller, period, height_m, speed_m_s, tilt=0, entered_ms=0):
    readings = READY | {"In m": height_m, "In m/s": speed_m_s, "In °": tilt}
    show(controller, entered_ms + 167 * period - 50, readings, noise=1e-6)
    return step(controller, period, entered_ms)


def test_an_altitude_goal_asks_for_thrust_by_height_speed_and_tilt():
    # 50 ms on, it is at 950 m: 100 kg x (50 - 2 x 10 + 9.807) / cos 45°.
    assert fly(flying(), 1, 949.5, 10, 45).diagnostics.F_ref == pytest.approx(5629.5, abs=1)
    assert 6550 < fly(flying(), 1, 0, 0).diagnostics.F_ref < 7500


def test_the_cut_off_comes_when_coasting_reaches_the_goal_and_lasts_for_that_burn():
    controller = flying()
    assert not fly(controller, 1, 470, 100).diagnostics.cutoff_active  # it would coast to 985 m
    for said in (fly(controller, 2, 490, 100), fly(controller, 3, 0, 0)):
        assert (said.on_ms, said.diagnostics.cutoff_active) == ((0, 0), True)
    assert fly(controller, 1, 0, 0, entered_ms=60_000).on_ms != (0, 0)


def test_a_main_that_is_shut_by_hand_ends_the_pulses_for_thrust():
    controller = Controller(settings())
    controller.moved("LOX Main", True, ENTERED_NS)
    controller.moved("LOX Main", False, ENTERED_NS + 50 * MS)
    show(controller, 100)
    assert step(controller).on_ms == (0, 0)

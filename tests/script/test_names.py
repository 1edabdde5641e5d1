import tomllib

import pytest
from msgspec.structs import replace

from hotfire.script.compiler import Names, compile_script
from hotfire.script.machine import Finished, SetValve, Wait
from hotfire.script.slugs import slug
from tests.script.stand import NAMES, effects, faults, places

AWKWARD = replace(NAMES, valves=["Ox Main", "LOX-Vent", "lox vent", "2nd Purge", "Düse", "???"])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("fuel vent", "FUEL_VENT"),
        ("  High \t press ", "HIGH_PRESS"),
        ("COPV-PT-R", "COPV_PT_R"),
        ("Vent - (GSE)", "VENT_GSE"),
        ("N2_ High", "N2_HIGH"),
    ],
)
def test_slug(name, expected):
    assert slug(name) == expected


def test_awkward_names_do_not_matter_to_a_script_that_avoids_them():
    assert effects("open_valve(OX_MAIN)", names=AWKWARD) == [SetValve("Ox Main", True), Finished()]


def test_a_shared_slug_is_refused_with_both_names():
    [fault] = faults("open_valve(LOX_VENT)", AWKWARD)
    assert (fault.code, fault.column) == ("E_AMBIGUOUS_NAME", 12)
    assert fault.message == "LOX_VENT could be the valve 'LOX-Vent' or 'lox vent'"


@pytest.mark.parametrize("attempt", ["2ND_PURGE", "_2ND_PURGE", "DÜSE", "DUSE"])
def test_a_name_that_cannot_be_spelled_must_be_renamed(attempt):
    [fault] = faults(f"open_valve({attempt})", AWKWARD)
    assert "rename it" in fault.fix.lower()


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ("open_valve(ox_main)", "Did you mean OX_MAIN?"),
        ("close_valve(FEUL_VENT)", "Did you mean FUEL_VENT?"),
        ("p = pressure(COPV_PT)", "Did you mean COPV_PT_R?"),
        ("transition_to(STANDBY)", "Did you mean PRESS_STANDBY?"),
        ("p = pressure(X)", "Use one of COPV_PT_R, FUEL_UPSTREAM, GN2_HIGH."),
        ("openValve(OX_MAIN)", "Did you mean open_valve?"),
        ("target = 1\ndelay(targte)", "Did you mean target?"),
        ("p = GN2_HIGH", "write pressure(GN2_HIGH)"),
        ("transition_to(PULSE)", "allows from this one: PRESS_STANDBY."),
    ],
)
def test_a_wrong_name_gets_a_suggestion(text, fix):
    assert fix in faults(text)[0].fix


def test_a_name_of_the_wrong_kind_says_what_it_is():
    [fault] = faults("open_valve(GN2_HIGH)")
    assert fault.message == "there is no valve GN2_HIGH; that is the sensor 'GN2 High'"


@pytest.mark.parametrize("variable", ["Ox_Main", "copv_pt_r", "VENT"])
def test_a_variable_cannot_be_named_like_anything_on_the_stand(variable):
    assert places(f"{variable} = 1\n{variable} = 2") == [("E_VAR_SHADOWS_SLUG", 1, 1)]


def names_in(profile):
    config = tomllib.loads((profile / "config.toml").read_text())
    sensors = [*config["sensor_roles_pt_board"], *config["sensor_roles_pt_board_2"]]
    return Names(list(config["actuator_roles"]), sensors, [state["name"] for state in config["states"]], [])


def test_the_real_script_pulses_until_70_percent_of_the_supply(shared):
    profile = shared / "profiles" / "digital-twin"
    text = (profile / "scripts" / "dynamic_test.script").read_text()
    readings = {"High Press": iter([1000]), "GN2 High": iter([0, 699, 700])}
    pulse = [SetValve("High Press CTRL", True), Wait(0.4), SetValve("High Press CTRL", False), Wait(2.5)]
    assert effects(text, lambda name: next(readings[name]), names_in(profile)) == [*pulse, *pulse, Finished()]


def test_the_real_hyphenated_sensors_are_usable(shared):
    program = compile_script(
        "p = pressure(COPV_PT_R) - pressure(LP_PT)", names_in(shared / "profiles" / "le4")
    )
    assert program.sensors == ("COPV-PT-R", "LP-PT")

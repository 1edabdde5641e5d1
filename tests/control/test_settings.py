import shutil
import subprocess
import sys

import pytest

from hotfire.profile.controller_settings import Duties
from hotfire.profile.controller_table import LookupTable, to_bin
from hotfire.profile.load import load_profile
from tests.control.profiles import STAND, about_the_controller, load, settings, with_curve

CURVE = 'thrust_curve_path = "curve.csv"'
ALTITUDE = 'command_type = "ALTITUDE_GOAL"\naltitude_goal = 1e6'
NAVIGATION = """vehicle_mass_kg = 100
sensors = { altitude = "Height", vertical_speed = "Climb" }
[derived]
Height = { expression = "CHAMBER", unit = "m" }
Climb = { expression = "CHAMBER", unit = "m/s" }"""

BALL_VALVE = [
    ('"NC", 5, 11', '"NC", 1, 71'),
    ("[actuator_roles]", '[boards.balls]\ntype = "BALL_VALVE"\nboard_id = 71\n[actuator_roles]'),
]
PULSED_GATE = [
    ('actuator = "Fuel Main"', 'actuator = "LOX Press"'),
    ("LOX Press,CLOSE,CLOSE", "LOX Press,CLOSE,OPEN"),
]


def swap(old, new):
    return {"swaps": [(old, new)]}


def curve(text):
    return {"controller": CURVE, "files": {"curve.csv": text}}


def table(data, name="policy.bin"):
    return {"controller": f'lut_path = "{name}"', "files": {name: data}}


def policy(axis="P_u_fuel", outputs=("duty_F", "duty_O"), value=0.1):
    return to_bin(LookupTable({axis: [1, 2]}, {name: [0.1, value] for name in outputs}))


def findings(swaps=(), **more):
    loaded = load(*swaps, **more)
    return loaded, about_the_controller(loaded)


def test_the_engine_and_the_sensors_come_from_the_plumbing():
    loaded = load()
    fuel, ox = loaded.control.engine.sides
    assert (fuel.press_m2, fuel.line_m2, ox.injector_m2) == pytest.approx((32.5e-6, 50.4e-6, 32.5e-6))
    assert (fuel.regulator_pa, fuel.ullage_m3(7)) == pytest.approx((6.307e6, 2.237e-3), 1e-3)
    assert [feed.injector for feed in loaded.control.feeds] == ["Fuel Feed", "LOX Feed"]
    pulsing = loaded.profile.pulsing
    assert (pulsing.period_ms, pulsing.inputs) == (167, ("Fuel Tank", "LOX Tank", "Chamber", "Bottle"))
    assert [(f.valve, f.meop_psi) for f in pulsing.feeds] == [("Fuel Press", 650), ("LOX Press", 650)]


def test_areas_add_side_by_side_and_by_inverse_squares_in_series():
    more = """[orifices]
Film = { from = "Fuel Manifold", to = "chamber", cda_mm2 = 3 }
Filter = { from = "Filtered", to = "Fuel.top", cda_mm2 = 32.5 }"""
    swaps = [('to = "Fuel.top"', 'to = "Filtered"'), ("[orifices]", more), ('["Reg', '["Filtered", "Reg')]
    fuel = settings(*swaps).engine.sides[0]
    assert (fuel.injector_m2, fuel.press_m2) == pytest.approx((35e-6, 32.5e-6 / 2**0.5))


def test_each_tank_may_have_its_own_regulator():
    own = '[regulators]\nOwn = { from = "Bottle", to = "Own", set_psi = 700, cda_mm2 = 5 }'
    swaps = [('"Regulated", to = "LOX', '"Own", to = "LOX'), ("[regulators]", own), ('["Reg', '["Own", "Reg')]
    sides = settings(*swaps).engine.sides
    assert [side.regulator_pa for side in sides] == pytest.approx([6.307e6, 4.928e6], 1e-3)
    assert [side.regulator_m2 for side in sides] == pytest.approx([100e-6, 5e-6])


@pytest.mark.parametrize("set_psi", [600, 1000])
def test_of_regulators_side_by_side_the_highest_counts(set_psi):
    second = f'Second = {{ from = "Bottle", to = "Regulated", set_psi = {set_psi}, cda_mm2 = 5 }}\n[valves]'
    fuel = settings(("[valves]", second)).engine.sides[0]
    assert fuel.regulator_pa == pytest.approx((max(set_psi, 900) + 14.7) * 6894.76, 1e-4)


def test_the_state_table_may_keep_the_valves():
    loaded = load(ours="[controller_service]\nsequencer_owns_valves = true", files={"plumbing.toml": None})
    assert (loaded.control, loaded.profile.pulsing, loaded.profile.states["Fire"].lock) == (None, None, None)


def test_a_fixed_duty_overrides_every_other_mode():
    lines = f"fallback_ox_duty_cycle = 0.2\nduty_sweep_enabled = true\n{ALTITUDE}\nlut_path = 'absent.bin'"
    assert settings(controller=lines).goal == Duties(((0, 0.2),))


@pytest.mark.parametrize(
    ("change", "file", "words"),
    [
        ({"files": {"plumbing.toml": None}}, "config.toml", "needs a plumbing.toml"),
        (swap('"NC", 5', '"NO", 5'), "config.toml", '"LOX Press" is normally open'),
        ({"swaps": BALL_VALVE}, "config.toml", "is a ball valve"),
        ({"swaps": PULSED_GATE}, "config.toml", "is the burn's gate"),
        (swap('"LOX Tank"]\nMEOP', '"LOX Tank"]\nNOP'), "config.toml", '"LOX Tank" is fed by pulses'),
        (swap('"Fuel Tank" = "Fuel"\n', ""), "config.toml", "has no sensor for `fuel_tank`"),
        (swap('Feed" = "Fuel Manifold"', 'Feed" = "Fuel"'), "config.toml", "must choose among"),
        (swap('to = "Fuel.top"', 'to = "ambient"'), "plumbing.toml", '"Fuel Press" does not lead'),
        (swap('kind = "fuel"', 'kind = "oxidiser"'), "plumbing.toml", "a tank of fuel"),
        (swap("LOX Main,CLOSE,OPEN", "LOX Main,CLOSE,CLOSE"), "plumbing.toml", 'from "LOX.bottom"'),
        (
            swap("[orifices]", '[orifices]\nLeak = { from = "Bottle", to = "LOX.top", cda_mm2 = 1 }'),
            "plumbing.toml",
            "two routes",
        ),
        (
            swap("[orifices]", '[orifices]\nBypass = { from = "Bottle", to = "Regulated", cda_mm2 = 1 }'),
            "plumbing.toml",
            "unregulated",
        ),
        (
            {"ours": 'sensors = { fuel_tank = "LOX Tank", ox_tank = "Fuel Tank" }'},
            "config.toml",
            'must measure "Fuel"',
        ),
        ({"ours": 'sensors = { bottle = "Chamber" }'}, "config.toml", 'must measure "Bottle"'),
        (
            swap('"LOX Tank" = "LOX"\n', "")
            | {"ours": 'sensors = { fuel_tank = "LOX Tank", ox_tank = "LOX Tank" }'},
            "config.toml",
            "both tanks",
        ),
        (swap("mixture_ratio = 1.37", ""), "config.toml", "no `mixture_ratio`"),
        (swap("thrust_desired = 6550", ""), "config.toml", "no target"),
        (swap("= 6550", "= 8000"), "config.toml", "8000 N needs the tanks at 649 and 713 psi"),
        (swap("set_psi = 900", "set_psi = 520"), "config.toml", "more than their MEOP and gas allow"),
        (swap("= 6550", "= 1000"), "config.toml", "too little to keep the injectors stiff"),
        ({"controller": 'command_type = "PRESSURE_TARGET"'}, "config.toml", "cannot be held at 0 psi"),
        ({"controller": "duty_sweep_enabled = true"}, "config.toml", "has no steps"),
        ({"controller": ALTITUDE, "ours": "vehicle_mass_kg = 9"}, "config.toml", "sensor for `altitude`"),
        ({"controller": ALTITUDE, "ours": NAVIGATION}, "config.toml", "lifts the vehicle"),
        ({"ours": "ox_load_kg = 11"}, "config.toml", "cannot hold 11 kg"),
        ({"controller": CURVE}, "config.toml", "cannot be read"),
        ({"controller": 'lut_path = "../a.bin"'}, "config.toml", "not a path within"),
        (curve(b"t,F\n0,6000\n1,6000"), "curve.csv", "not a thrust curve"),
        (curve(b"time_s,thrust_N\n0,6000\n1,nan"), "curve.csv", 'the row "1,nan"'),
        (curve(b"time_s,thrust_N\n0,6000\n1,5,6000"), "curve.csv", 'the row "1,5,6000"'),
        (curve(b"time_s,thrust_N\n1,6000\n1,6000"), "curve.csv", "do not rise"),
        (curve("time_s,thrust_N\n0,1\n1,1".encode("utf-16")), "curve.csv", "UTF-8"),
        (table(policy()[:-1]), "config.toml", "cut short"),
        (table(policy(axis="P_reg")), "config.toml", 'no value for the axes "P_reg"'),
        (table(policy(outputs=["F", "duty_F"])), "config.toml", "no duties"),
        (table(b"PK", "policy.npz"), "config.toml", "runs from a .bin"),
    ],
)
def test_what_locks_the_burn(change, file, words):
    loaded, found = findings(**change)
    (lock,) = (finding for finding in found if finding.level != "warning")
    assert (lock.level, lock.file) == ("lock", file)
    assert words in lock.message
    assert loaded.profile.states["Fire"].lock
    assert (loaded.control, loaded.profile.pulsing) == (None, None)


@pytest.mark.parametrize(
    ("change", "level", "words"),
    [
        (with_curve([(0, 6550), (1, 4000)]), "warning", "falls faster than"),
        (swap("= 6550", "= 7200"), "warning", "safety filter may hold it lower"),
        (swap("duration_ms = 6000", "duration_ms = 7000"), "warning", '"Fuel Tank" is empty after 6.2 s'),
        (swap("volume_l = 4.5", "volume_l = 2"), "warning", "runs short"),
        (table(policy(value=float("nan"))), "warning", "1 nodes"),
        ({"ours": 'sensors = { chamber = "" }'}, "warning", "no chamber pressure"),
        (swap('"Chamber" = "physics"', '"Chamber" = "cubic"'), "warning", "no burn can start without it"),
        ({"ours": "dwel_ms = 20"}, "error", "`dwel_ms` is not a key"),
        ({"controller": "P_copv_min = 1"}, "error", "`P_copv_min` is not a key"),
        ({"controller": "fallback_ox_duty_cycle = 20"}, "error", "cannot be 20"),
        ({"ours": 'sensors = { chamber = "Chambre" }'}, "error", "is no sensor's role"),
        ({"ours": 'sensors = { fuel_scale = "Chamber" }'}, "error", "is in psi"),
    ],
)
def test_other_findings(change, level, words):
    assert [finding.level for finding in findings(**change)[1] if words in finding.message] == [level]


def test_diablos_other_keys_are_ignored():
    lines = "engine_lut_path = 'a'\nuse_cpp_controller = true"
    assert findings(controller=lines + "\ncontroller_config_path = ''\ncontroller_service_url = ''")[1] == []


@pytest.mark.parametrize("key", ["pwm_duration_ms", "controller_loop_hz"])
def test_those_that_timed_its_pulses_get_a_warning(key):
    [finding] = findings(controller=f"{key} = 100")[1]
    assert finding.level == "warning"
    assert finding.message.startswith(f"`{key}` has no effect")


def test_a_curve_as_a_spreadsheet_saves_it():
    goal = settings(**curve(b'\xef\xbb\xbf"time_s", Thrust_N,\r\n\r\n1, 6000 ,\r\n"3",6.4e3,\r\n,,\r\n')).goal
    assert [goal.at(time_s) for time_s in (0, 1, 2.5, 9)] == [6000, 6000, 6300, 6400]


def test_a_curves_columns_are_found_by_name():
    text = b"note,thrust_N,,time_s\nlit,6550,,0\n,6000,,4"
    assert settings(**curve(text)).goal.points == ((0, 6550), (4, 6000))


def test_a_large_table_is_frozen_with_the_profile(tmp_path):
    folder, grid = shutil.copytree(STAND, tmp_path / "stand"), range(40_000)
    data = to_bin(LookupTable({"P_u_fuel": grid}, {"duty_F": [0] * len(grid), "duty_O": [0] * len(grid)}))
    (folder / "lut").mkdir()
    (folder / "lut/policy.bin").write_bytes(data)
    config = folder / "config.toml"
    config.write_text(
        config.read_text().replace("[controller]", '[controller]\nlut_path = "./lut/policy.bin"')
    )
    assert load_profile(folder).files["lut/policy.bin"] == data


def test_loading_a_profile_does_not_import_numpy():
    program = "import sys, hotfire.profile.load; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0

import numpy as np
import pytest

from hotfire.checkout.slope import slope_of
from hotfire.journal.commands import Abort, SetDebug, SetValve
from hotfire.profile.load import load_profile
from hotfire.sim.faults import Fault
from tests.checkout.bench import Bench, edited
from tests.labjack.jack import BOARD, FEED


def test_the_margin_holds_the_true_slope_even_where_noise_wanders():
    chance, time_s = np.random.default_rng(1), np.arange(4500) / 75
    held = 0
    for _ in range(300):
        wander = np.convolve(chance.normal(size=4549), np.ones(50) / 7, "valid")
        slope = slope_of(time_s, 500 - time_s / 20 + wander)
        held += abs(slope.per_min + 3) <= slope.margin
        assert slope.margin < 3
    assert held >= 290


def test_a_day_from_safe_to_safe_sounds_no_alarm():
    bench = Bench().run(6)
    assert bench.watch.approach.verdict == "waiting"
    assert bench.run(8).watch.approach.verdict == "safe"
    bench.go("Armed", 2).go("Fuel Fill", 1)
    before_kg = bench.stand.sim.liquid_kg("Fuel Tank")
    per_min = (bench.run(1).stand.sim.liquid_kg("Fuel Tank") - before_kg) * 60
    assert bench.watch.trends["Fuel Mass"].per_min == pytest.approx(per_min, rel=0.15)
    bench.run(3).go("LOX Fill", 5).go("Standby").go("Press", 8)
    assert bench.watch.approach.verdict == "unsafe"
    assert bench.watch.trends["Fuel Tank"].word in ("rising", "unsteady")
    assert bench.run(14).watch.trends["Fuel Tank"].word == "stable"
    assert bench.watch.recent.stays["Fuel Fill"].left_ns == 21 * 10**9

    assert bench.run(50).go("Fire", 7).watch.approach.verdict == "unsafe"
    while max(bench.stand.sim.pressure_psi(tank) for tank in ("Fuel Tank", "LOX Tank")) > 25:
        assert bench.watch.approach.verdict == "unsafe"
        bench.run(1)
    assert bench.run(8).watch.approach.verdict == "waiting"
    assert bench.run(3).watch.approach.verdict == "safe"
    assert bench.alarms == set()


@pytest.mark.parametrize(
    ("fault", "verdict", "alarms"),
    [
        (Fault("dead_sensor", "LOX Tank"), "unknown", set()),
        (Fault("lost_link", "pt"), "unknown", set()),
        (Fault("frozen_sensor", "LOX Tank"), "unknown", {"checkout frozen LOX Tank"}),
        (Fault("saturated_sensor", "LOX Tank"), "unsafe", {"checkout approach"}),
        (Fault("sensor_error", "LOX Tank", 20), "unsafe", {"checkout approach"}),
    ],
    ids=str,
)
def test_safety_ends_with_a_listed_reading_and_needs_its_whole_time_again(fault, verdict, alarms):
    bench = Bench().run(14)
    bench.stand.inject(fault)
    assert bench.run(4).watch.approach.verdict == verdict
    assert bench.watch.alarms.keys() - {"checkout rise LOX Tank"} == alarms
    bench.stand.clear(fault)
    assert bench.run(6).watch.approach.verdict != "safe"
    assert bench.run(8).watch.approach.verdict == "safe"
    assert bench.watch.alarms == {}


def test_low_pressures_are_not_safe_while_the_stand_may_raise_them(tmp_path):
    def verdict():
        return bench.watch.approach.verdict, bench.watch.approach.reason

    delays = ("state_machine_actuator_delays.csv", "Fuel Supply,0,0,0", "Fuel Supply,0,0,2")
    bench = Bench(edited(tmp_path, *delays)).run(12).go("Armed", 2)
    assert verdict()[0] == "safe"
    bench.go("Fuel Fill", 1)
    assert verdict() == ("unsafe", "Fuel Supply is about to move")
    bench.go("Armed").ask(SetDebug(True))
    bench.ask(SetValve("Igniter", True))
    bench.run(1)
    assert verdict() == ("unsafe", "Igniter is worked by hand")
    bench.go("Standby", 2)
    assert verdict() == ("unsafe", "the pad may not be occupied in Standby")
    bench.stand.inject(Fault("stuck_valve", "LOX Vent"))
    bench.go("Vent", 6)
    assert verdict() == ("unsafe", "LOX Vent does not follow its command")
    bench.stand.clear(Fault("stuck_valve", "LOX Vent"))
    bench.run(2)
    assert (verdict()[0], bench.alarms) == ("safe", set())


def test_an_aborts_timed_step_is_not_safe_and_is_no_climb(tmp_path):
    bench = Bench(edited(tmp_path, "plumbing.toml", "cda_mm2 = 1, one_way", "cda_mm2 = 0.01, one_way")).run(
        12
    )
    bench.ask(Abort())
    assert bench.run(2).watch.approach.reason == "Abort Vent goes on to Engine Abort by itself"
    assert (bench.run(4).watch.approach.verdict, bench.alarms) == ("safe", set())


def test_a_new_calibration_starts_the_wait_again_and_one_that_reads_below_a_vacuum_ends_it():
    bench = Bench().run(14)
    bench.ask(bench.shifted("LOX Tank", -1))
    assert (bench.run(8).watch.approach.verdict, bench.watch.trends["LOX Tank"].word) == ("waiting", None)
    assert bench.run(3).watch.approach.reason.endswith("not listed, and under pressure: Bottle")
    bench.ask(bench.shifted("LOX Tank", -30))
    assert bench.run(12).watch.approach.verdict == "unknown"


def test_a_frozen_sensor_is_not_safe_even_for_the_shortest_wait(tmp_path):
    profile = edited(tmp_path, old="[checkout]\n", new="[checkout]\napproach_ms = 2000\n")
    bench = Bench(profile, [Fault("frozen_sensor", "Chamber")])
    assert "safe" not in {bench.run(1).watch.approach.verdict for _ in range(8)}


GAUGES = """
[sensor_types.GAUGE]
encoding = "int32"
quantity = "pressure"
unit = "UNIT"
valid = [-50, 1000]
conversion = [[100000000, 0], [900000000, 1000]]

[boards.gauges]
type = "GAUGE"
board_id = 81
ip = "127.0.0.81"
active_connectors = [1]

[sensor_roles_gauges]
"Line" = 1
"""


@pytest.mark.parametrize(
    ("tables", "alarms"),
    [
        (GAUGES.replace("UNIT", "psi"), {"checkout frozen Line"}),
        (BOARD + FEED.replace("Feed", "Line"), {"checkout frozen Line"}),
        (BOARD + FEED.replace("Feed", "Line") + "[checkout.sensors.Line]\nmay_rest = true", set()),
    ],
    ids=["declared", "T7", "may rest"],
)
def test_any_kind_of_pressure_sensor_can_freeze(tmp_path, tables, alarms):
    bench = Bench(edited(tmp_path, new=tables)).run(12)
    assert (bench.watch.trends["Line"].word, bench.alarms) == ("stable", set())
    bench.stand.inject(Fault("frozen_sensor", "Line"))
    assert bench.run(4).alarms == alarms


@pytest.mark.parametrize(
    ("listed", "message"),
    [
        ('approach = ["Fuel Tank"] # ', 'The tank "LOX Tank" may be under pressure'),
        ("# ", '"Line" is in bar'),
    ],
)
def test_a_pressure_that_may_be_overlooked_is_a_finding(tmp_path, listed, message):
    config = edited(tmp_path, new=GAUGES.replace("UNIT", "bar")) / "config.toml"
    config.write_text(config.read_text().replace("\napproach = ", f"\n{listed}"))
    (finding,) = load_profile(config.parent).findings
    assert (finding.level, message in finding.message) == ("warning", True)


def test_an_uncalibrated_pressure_is_never_safe_nor_stable(tmp_path):
    watch = (
        Bench(edited(tmp_path, old='"Fuel Injector" = "physics"', new='"Fuel Injector" = "cubic"'))
        .run(14)
        .watch
    )
    assert (watch.approach.verdict, watch.approach.reason) == ("unknown", "Fuel Injector: not calibrated")
    assert watch.trends["Fuel Injector"].word is None


def test_with_no_list_every_pressure_counts(tmp_path):
    watch = Bench(edited(tmp_path, old="\napproach = ", new="\n# ")).run(14).watch
    assert (watch.approach.verdict, watch.approach.reason) == ("unsafe", "Bottle not under 25 psi")


def test_a_creeping_regulator_sounds_while_no_valve_moves_and_will_not_settle(tmp_path):
    seep = '[orifices]\nSeep = { from = "Bottle", to = "Fuel Tank.top", cda_mm2 = 0.002 }'
    profile = edited(tmp_path, "plumbing.toml", "[orifices]", seep)
    config = profile / "config.toml"
    config.write_text(config.read_text().replace("[checkout]\n", "[checkout]\nsettle_ms = 20000\n"))
    bench = Bench(profile).pressurise()
    assert bench.run(5).alarms == set()
    assert bench.run(16).watch.alarms.keys() == {"checkout rise Fuel Tank", "checkout settle Fuel Tank"}
    bench.ask(SetDebug(True))
    bench.ask(SetValve("N2 Supply", True))
    assert "checkout rise Fuel Tank" not in bench.run(1).watch.alarms

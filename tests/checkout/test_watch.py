import numpy as np
import pytest

from hotfire.checkout.slope import slope_of
from hotfire.journal.commands import SetDebug, SetValve
from hotfire.sim.faults import Fault
from tests.checkout.bench import Bench, edited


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

    bench.go("Vent")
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

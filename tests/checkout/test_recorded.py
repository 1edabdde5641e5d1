"""The checks that read the recording, against the simulator's truth, and how a run keeps them."""

import asyncio
import math

import pytest

from hotfire.checkout.orders import FlowOrder, LeakOrder
from hotfire.checkout.results import Entry, Mark
from hotfire.journal.commands import SetDebug, SetValve, Transition
from hotfire.runs.checkout.flow import flow_test
from hotfire.runs.checkout.kept import keep, read_kept
from hotfire.runs.checkout.leak import leak_check
from hotfire.runs.checkout.timing import valve_timing
from hotfire.runs.report.analyse import analyse
from hotfire.runs.report.html import render
from hotfire.runs.report.text import lines
from hotfire.runs.report.trace import Interval
from hotfire.runs.sealing import seal, verify
from hotfire.runs.store import RunError
from hotfire.services.runtime import Runtime
from hotfire.sim.faults import Fault
from hotfire.web.checkout.ledger import Ledger
from tests.checkout.bench import Bench, edited, having, rows


@pytest.fixture(scope="module")
def hold(tmp_path_factory):
    """The fuel tank leaks. After 30 quiet seconds, one thing goes wrong in each further 10."""
    folder = tmp_path_factory.mktemp("hold")
    leak = '[orifices]\nLeak = { from = "Fuel Tank.top", to = "ambient", cda_mm2 = 0.003 }'
    bench = Bench(edited(folder, "plumbing.toml", "[orifices]", leak)).pressurise().go("Standby", 3)
    start_s, before_psi = bench.now_s, bench.stand.sim.pressure_psi("Fuel Tank")
    true_psi_min = (bench.run(30).stand.sim.pressure_psi("Fuel Tank") - before_psi) * 2
    for fault, seconds in (("dead_sensor", 1), ("frozen_sensor", 4)):
        bench.run(2).stand.inject(Fault(fault, "Bottle"))
        bench.run(seconds).stand.clear(Fault(fault, "Bottle"))
        bench.run(8 - seconds)
    bench.run(2).stand.inject(Fault("lost_link", "high_pressure"))
    bench.run(2).stand.clear(Fault("lost_link", "high_pressure"))
    bench.run(8).ask(SetDebug(True))
    bench.ask(SetValve("N2 Supply", False))
    bench.run(11).stand.inject(Fault("saturated_sensor", "Chamber"))
    bench.ask(bench.shifted("LOX Tank", -1))
    bench.run(1).stand.clear(Fault("saturated_sensor", "Chamber"))
    run = bench.run(9).recorded(folder)

    def judge(from_s, to_s, limits):
        order = LeakOrder(limits, 25, bench.loaded.plumbing, bench.checks.can_freeze)
        return leak_check(run, bench.profile, Interval(start_s + from_s, start_s + to_s), order)

    return judge, true_psi_min


def test_a_leak_is_measured_and_a_tight_tank_passes(hold):
    judge, true_psi_min = hold
    result = judge(0, 30, {"Fuel Tank": 2, "LOX Tank": 2, "Chamber": 2})
    assert true_psi_min < -3
    assert rows(result)["Fuel Tank"]["Rate, psi/min"].value == pytest.approx(true_psi_min, abs=0.15)
    assert [having(result, verdict) for verdict in ("fail", "pass", "unknown")] == [
        {"Fuel Tank"},
        {"LOX Tank"},
        {"Chamber"},
    ]


def test_a_pressure_that_a_supply_holds_up_is_not_judged(hold):
    row = rows(hold[0](0, 30, {"Bottle": 1000}))["Bottle"]
    assert (row["Verdict"].verdict, "Trailer feeds it" in row["Why"].text) == ("unknown", True)


def test_a_supply_that_is_stuck_open_or_was_never_commanded_is_not_taken_for_shut(tmp_path):
    profile = edited(tmp_path, old='"Fuel Vent" = ["NC", 1, 71]', new='"Fuel Vent" = ["NC", 7, 11]')
    config = profile / "config.toml"  # only a ball valve's feedback shows that it is stuck
    config.write_text(
        config.read_text().replace('"N2 Supply" = ["NC", 7, 11]', '"N2 Supply" = ["NC", 1, 71]')
    )
    bench = Bench(profile).run(20)
    order = LeakOrder({"Bottle": 1000}, 25, bench.loaded.plumbing, bench.checks.can_freeze)
    bench.go("Armed", 20).go("Standby", 3).stand.inject(Fault("stuck_valve", "N2 Supply"))
    run = bench.go("Armed", 20).recorded(tmp_path)
    found = [rows(leak_check(run, bench.profile, Interval(s, s + 10), order))["Bottle"] for s in (9, 29, 52)]
    assert [row["Verdict"].verdict for row in found] == ["unknown", "pass", "unknown"]
    assert all("Trailer feeds it" in row["Why"].text for row in found[::2])


def test_a_limit_within_the_noise_is_not_judged(hold):
    judge, true_psi_min = hold
    assert judge(0, 30, {"Fuel Tank": -true_psi_min}).verdict == "unknown"


@pytest.mark.parametrize(
    ("from_s", "sensor", "why"),
    [
        (30, "Bottle", "have no value"),
        (40, "Bottle", "frozen"),
        (50, "Bottle", "no samples for"),
        (60, "LOX Tank", "N2 Supply was moved"),
        (70, "LOX Tank", "recalibrated"),
        (70, "Chamber", "have no value"),
        (-100, "LOX Tank", "not that old"),
    ],
)
def test_a_spoilt_hold_is_void(hold, from_s, sensor, why):
    result = hold[0](from_s, max(from_s + 10, 0), {sensor: 1000})
    assert result.verdict == "void"
    assert why in rows(result)[sensor]["Why"].text


def test_a_dry_run_times_each_valve_and_fails_a_stuck_one(tmp_path):
    bench = Bench().run(8).go("Armed", 3).go("Fuel Fill", 1).go("Armed", 1)
    bench.stand.inject(Fault("stuck_valve", "LOX Vent"))
    bench.go("Standby", 6).go("Vent", 4)
    result = valve_timing(bench.recorded(tmp_path), bench.profile, Interval(-60, bench.now_s))
    assert having(result, "fail") == {"LOX Vent"}
    assert having(result, "pass") == {"Fuel Vent", "Fuel Supply", "N2 Supply", "LOX Bleed"}
    assert rows(result)["Igniter"]["Opening"].text == "not moved"
    # 95 % of a travel of 800 ms, seen by samples 100 ms apart.
    assert 760 <= rows(result)["Fuel Vent"]["Closing"].value <= 760 + 130


def test_a_flow_gives_the_orifices_area_and_its_reynolds_number(tmp_path):
    bench = Bench().pressurise()
    before_kg = bench.stand.sim.liquid_kg("Fuel Tank")
    bench.ask(Transition("Flow Test", 1500, (("LOX Main", None),)))
    caught_kg = before_kg - bench.run(6).stand.sim.liquid_kg("Fuel Tank")
    run = bench.recorded(tmp_path)

    def flow(number=None, valve="Fuel Main"):
        order = FlowOrder(number, valve, "Fuel Injector", "Chamber", "ethanol", 789, 1.2, 8, caught_kg)
        return flow_test(run, bench.profile, order)

    figures = {name: row["Value"].value for name, row in rows(flow()).items()}
    assert figures["CdA"] == pytest.approx(32.0, rel=0.02)  # plumbing.toml's
    assert figures["Cd"] == pytest.approx(32.0 / (math.pi * 4**2), rel=0.02)
    assert figures["Re"] == pytest.approx(4 * caught_kg / 1.5 / (math.pi * 0.008 * 0.0012), rel=0.001)
    assert (flow(valve="LOX Main").verdict, flow(1).verdict) == ("void", "measured")
    with pytest.raises(RunError, match="no flow 2"):
        flow(2)


def test_results_outlast_sealing_reach_the_report_and_are_verified(tmp_path):
    bench = Bench(faults=[Fault("frozen_sensor", "Chamber")]).run(16)
    run = bench.recorded(tmp_path)
    keep(run.path, Entry(1, "operator-1", 2 * 10**9, result=bench.sheet()))
    mark = Mark("checklists/a.md", "Pad", "waived", 3, 7, "<b>Vent</b>", "Chamber: frozen")
    keep(run.path, Entry(2, "operator-2", 3 * 10**9, mark=mark))
    seal(run.path)
    assert verify(run.path).problems == []
    report = analyse(run)
    text = "\n".join(lines(report))
    assert "Checkout sheet: FAIL, by operator-1 at 22:03:24 UTC" in text
    assert "Checklist Pad: 1 of 3 items ticked" in text
    assert "&lt;b&gt;Vent&lt;/b&gt; (Chamber: frozen)" in render(run, report)

    file = run.path / "checkout" / "00001.json"
    file.write_text(file.read_text().replace('"fail"', '"pass"'))
    problem = "checkout/00001.json cannot be used: it has changed since it was written"
    assert verify(run.path).problems == analyse(run).damage == [problem]
    assert [entry.number for entry in read_kept(run.path).entries] == [2]


def test_what_the_disk_refuses_is_saved_once_it_can_be(tmp_path):
    async def day():
        (tmp_path / "checkout").touch()
        ledger = Ledger(tmp_path, Runtime(tmp_path / "absent"), read_kept(tmp_path))
        ledger.add("pad", 1, Mark("checklists/a.md", "Pad", "ticked", 3, 7, "Vent"))
        assert not await ledger.saved()
        while not ledger.problem:
            await ledger.saved()
        assert list(ledger.ticks["checklists/a.md"]) == [7]
        (tmp_path / "checkout").unlink()
        while not await ledger.saved():
            pass
        assert read_kept(tmp_path).entries == ledger.entries

    asyncio.run(asyncio.wait_for(day(), 30))

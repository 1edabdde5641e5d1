import os
from dataclasses import replace

import pytest
from msgspec import structs

from hotfire.calibration.curve import Calibration
from hotfire.journal.commands import Calibrate
from hotfire.sim.faults import Fault
from hotfire.web.checkout.follower import probe_disk
from tests.checkout.bench import WELL, Bench, edited, having, rows
from tests.labjack.jack import BOARD, FEED


@pytest.fixture(scope="module")
def sound():
    return Bench().run(18)


def test_a_sound_stand_passes_with_the_simulators_own_figures(sound):
    sheet = sound.sheet()
    assert (sheet.verdict, sheet.summary) == ("pass", "10 of 10 pass")
    assert rows(sheet, 1)["pt (21)"]["Rate"].value == pytest.approx(75, rel=0.01)
    # 1 mV of noise, on 4 V for 1000 psi.
    assert rows(sheet, 2)["Fuel Tank"]["Noise"].value == pytest.approx(0.25, rel=0.1)
    assert rows(sheet, 2)["Bottle"]["Range"].value == pytest.approx(
        sound.stand.sim.pressure_psi("Bottle"), abs=0.2
    )


@pytest.mark.parametrize(
    ("fault", "failing", "named"),
    [
        (Fault("lost_link", "thrust"), {"Present"}, "thrust (41)"),
        (Fault("dead_sensor", "Chamber"), {"Present", "Self-test"}, "Chamber"),
        (Fault("packet_loss", "pt", 5), {"Loss"}, "pt (21)"),
        (Fault("packet_loss", "ball_valves", 40), {"Loss", "Rate"}, "ball_valves (71)"),
        (Fault("sensor_error", "Fuel Tank"), {"Range"}, "Fuel Tank"),
        (Fault("noisy_sensor", "LOX Mass"), {"Noise"}, "LOX Mass"),
        (Fault("frozen_sensor", "LOX Tank"), {"Frozen"}, "LOX Tank"),
        (Fault("saturated_sensor", "Bottle"), {"Saturated"}, "Bottle"),
    ],
    ids=lambda value: "+".join(sorted(value)) if isinstance(value, set) else str(value),
)
def test_each_fault_fails_its_own_checks_and_no_other(fault, failing, named):
    sheet = Bench(faults=[fault]).run(18).sheet()
    assert sheet.verdict == "fail"
    assert having(sheet, "fail") == failing
    assert all(named in rows(sheet)[check]["Why"].text for check in failing)


def test_doubled_packets_are_neither_loss_nor_rate():
    assert Bench(faults=[Fault("duplication")]).run(18).sheet().verdict == "pass"


def test_too_few_samples_pass_nothing():
    sheet = Bench().run(8).sheet()
    assert having(sheet, "pass") == {"Self-test", "Disk", "Recording"}
    assert sheet.verdict == "unknown"


def test_an_uncalibrated_sensor_is_not_judged(tmp_path):
    sheet = (
        Bench(edited(tmp_path, old='"Fuel Injector" = "physics"', new='"Fuel Injector" = "cubic"'))
        .run(18)
        .sheet()
    )
    assert (sheet.verdict, having(sheet, "unknown")) == ("unknown", {"Range", "Noise"})


def test_a_new_calibration_starts_the_window_afresh():
    bench = Bench().run(18)
    curve = bench.curves["Chamber"]
    bench.ask(
        Calibrate(
            (Calibration(channel="Chamber", curve=structs.replace(curve, values=(9.0, 1009.0))),), "a zero"
        )
    )
    assert rows(bench.run(1).sheet(), 2)["Chamber"]["Noise"].verdict == "unknown"
    assert rows(bench.run(10).sheet(), 2)["Chamber"]["Range"].value == pytest.approx(9, abs=0.1)


def test_an_unexpected_board_is_named(sound):
    sheet = sound.sheet(replace(WELL, strangers=["127.0.0.99"]))
    assert having(sheet, "fail") == {"Present"}
    assert rows(sheet)["Present"]["Why"].text == "127.0.0.99: not in the profile"


def test_the_disk_needs_room_and_a_journal_that_grows(tmp_path):
    def verdicts(least_gb):
        return [cell.verdict for cell in probe_disk(tmp_path, least_gb)]

    assert verdicts(1e-6) == ["fail", "fail"]
    (tmp_path / "journal").touch()
    assert verdicts(1e9)[0] == "fail"
    os.utime(tmp_path / "journal", (1, 1))
    assert verdicts(1e-6) == ["pass", "fail"]


def test_a_stand_with_no_self_test_can_pass(tmp_path):
    (tmp_path / "config.toml").write_text(f'[[states]]\nid = 1\nname = "Idle"\nis_boot = true\n{BOARD}{FEED}')
    (tmp_path / "state_transitions.csv").write_text("From,Idle\nIdle,1\n")
    result = Bench(tmp_path).run(12).sheet()
    assert (result.verdict, "Self-test" in rows(result)) == ("pass", False)

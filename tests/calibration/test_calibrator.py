import json
import math

import pytest
from msgspec.structs import replace

from hotfire.calibration import actions as a
from hotfire.calibration import edits
from hotfire.calibration.book import Book
from hotfire.calibration.capture import Capture
from hotfire.calibration.desk import Desk
from hotfire.calibration.entry import CalibrationError
from hotfire.calibration.fit import fit
from hotfire.calibration.overview import overview
from hotfire.journal.commands import Answer, Calibrate, SetDebug
from hotfire.journal.records import SECOND
from hotfire.profile.datasheets import Ratiometric
from hotfire.sim.faults import Fault
from tests.calibration.bench import Bench, KilledError, entry_of, profile_with, sensor
from tests.sim.stands import go, go_to_ready


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path, Chamber="cubic", Fuel_Mass="linear")


def done(bench, action):
    outcome = bench.do(action)
    assert outcome.outcome == "done", outcome
    return outcome


def test_k1_a_tare_outlasts_a_better_fit_and_changes_only_the_display(bench):
    bench.stand.inject(Fault("sensor_error", "Fuel Mass", 20))
    bench.run_for(9000)
    done(bench, a.Capture(("Fuel Mass",), 0))
    for state, then_ms in (("Armed", 0), ("Fuel Fill", 4500), ("Armed", 4000)):
        go(bench.stand, state, then_ms)
    true_kg, gross_kg = bench.stand.truth().values["Fuel Mass"], bench.reading("Fuel Mass").value
    assert gross_kg == pytest.approx(1.2 * true_kg, abs=0.05)
    done(bench, a.Tare(("Fuel Mass",)))
    assert bench.reading("Fuel Mass").value == gross_kg
    assert len(bench.entry("Fuel Mass").points) == 1

    done(bench, a.Capture(("Fuel Mass",), true_kg))
    bench.run_for(0)
    reading = bench.reading("Fuel Mass")
    assert (reading.value, reading.value - reading.tare) == pytest.approx((true_kg, 0), abs=0.05)
    assert "Ada asked to tare Fuel Mass: done" in bench.log()
    (tare,) = json.loads((bench.store.folder / "lc_tare.json").read_text())["tares"]
    assert (tare["uid"], tare["entity"], tare["offset_kg"]) == (4201, "LC2_Cal.CH1", reading.tare)


def test_k2_a_capture_changes_its_sensor_alone_and_a_stale_one_is_refused(bench):
    (result,) = done(bench, a.Capture((" chamber",), 14)).results
    assert "now reads 14.0 psi: datasheet, moved to one reference" in result.text
    assert result.settled
    assert [each.channel for each in bench.calibrations()] == ["Chamber"]
    assert bench.reading("Chamber").value == pytest.approx(14, abs=1.5)

    bench.stand.inject(Fault("lost_link", "pt"))
    bench.run_for(2000)
    outcome = bench.do(a.Capture(("Chamber",), 14))
    assert (outcome.outcome, len(bench.entry("Chamber").points)) == ("refused", 1)
    assert "Ada: asked to capture 14 on Chamber: refused (Chamber: it has no reading: stale" in bench.log()


def test_k3_zero_all_spares_what_is_under_pressure_and_is_refused_in_a_burn(bench):
    bench.stand.inject(Fault("sensor_error", "Fuel Injector", 10))
    done(bench, a.Trust())
    go_to_ready(bench.stand)
    bench.run_for(1200)
    results = {result.sensor: result for result in done(bench, a.Zero(())).results}
    assert {name for name, result in results.items() if not result.done} == {
        "Fuel Tank",
        "LOX Tank",
        "Bottle",
    }
    assert "under pressure" in results["Fuel Tank"].text
    assert "Fuel Mass" not in results
    assert bench.reading("Fuel Injector").value == pytest.approx(0, abs=1.5)
    assert "Ada asked to zero Fuel Injector, LOX Injector, Chamber: done" in bench.log()

    go(bench.stand, "Fire", 100)
    before = bench.store.read()
    for action in (a.Zero(()), a.Undo()):
        assert bench.do(action).reason == "calibration cannot change during a burn"
    assert (bench.store.read(), bench.store.pending()) == (before, None)

    bench.stand.run_until(lambda: bench.status().state == "Vent", 20_000)
    bench.restart()
    done(bench, a.Undo())
    assert not any(entry.shift or entry.points for entry in bench.store.read().entries)
    assert bench.agrees()


def test_a_capture_leaves_a_physics_sensor_as_it_reads_and_says_so(bench):
    (result,) = done(bench, a.Capture(("Fuel Tank",), 20)).results
    assert "STILL reads" in result.text
    assert bench.calibrations() == ()
    done(bench, a.Zero(("Fuel Tank",)))
    zeroed_curves = bench.calibrations()
    points = entry_of(sensor(), (10, 0), (520, 500)).points
    (result,) = done(bench, a.Import("x", (a.Imported("Fuel Tank", "psi", points, None),))).results
    assert "filed and not used" in result.warnings[-1]
    assert bench.calibrations() == zeroed_curves


def zeroed(one, entry, read):
    return edits.zero(one, entry, Capture(one.datasheet.code_at(read), 60, 0), 0)[0]


def test_repeated_zeros_keep_every_point_and_cannot_creep():
    one = sensor()
    entry = entry_of(one, (10, 0), (520, 500), (1030, 1000))
    for read in [*(12, 14) * 150, 25]:
        entry = zeroed(one, entry, read)
    assert len(entry.points) == 3
    values = [fit(one, entry).curve.value_at(one.datasheet.code_at(read)) for read in (25, 535)]
    assert values == pytest.approx([0, 500], abs=1e-6)
    with pytest.raises(CalibrationError, match="without its earlier zeros"):
        zeroed(one, entry, 40)


def test_zero_never_adds_a_point_to_a_load_cell():
    cell = sensor("Fuel Mass", "linear")
    assert zeroed(cell, cell.blank, 0.5).points == ()
    with pytest.raises(CalibrationError, match="tare it instead"):
        zeroed(cell, cell.blank, 20)


def test_a_load_cells_zero_is_limited_by_its_points_and_not_its_datasheet():
    cell = sensor("Thrust", "linear")
    entry = entry_of(cell, (0, 0), (50 / 32, 50))
    assert zeroed(cell, entry, 0.9 / 32).shift
    with pytest.raises(CalibrationError, match="beyond the 1 kg"):
        zeroed(cell, entry, 1.1 / 32)


def test_a_reading_below_zero_is_not_blamed_on_pressure():
    with pytest.raises(CalibrationError, match="its curve is off"):
        zeroed(sensor(), entry_of(sensor(), (10, 0), (510, 500)), -17)


def test_a_pressure_in_any_unit_takes_no_tare_and_is_zeroed_with_the_others():
    desk = Desk(profile_with({"Chamber": {"unit": "bar"}}), simulated=True)

    def plan(action):
        return desk.plan(Book(), action, "Ada", lambda one: Capture(one.datasheet.code_at(1), 60, 0))

    assert "only load cells" in plan(a.Tare(("Chamber",))).outcome.reason
    assert "Chamber" in plan(a.Zero(())).what


def test_bad_input_is_refused_with_its_cause_and_changes_nothing(bench):
    for action, reason in (
        (a.Capture(("Chamber",), math.nan), "finite"),
        (a.Capture(("Chamber",), 1e300), "finite"),
        (a.Capture(("Chamber", "Chambr"), 0), "is it Chamber?"),
        (a.Capture(("Chamber", "Thrust"), 0), "kg and psi"),
        (a.Capture(("Igniter current",), 0), "cannot be calibrated"),
        (a.Capture((), 0), "no sensor is chosen"),
        (a.Tare(("Chamber",)), "only load cells"),
        (a.RemovePoint("Chamber", 1), "no point 1"),
        (a.SetDrive("Fuel Vent", 3, 20), "from 3.8"),
        (a.SetDrive("Fuel Vent", 4, math.nan), "from 3.8"),
        (a.SetDrive("Fuel Vent", 12, 12.5), "1 mA above"),
        (a.CaptureEnd("Chamber", "open"), "not a ball valve"),
        (a.LoadSet("x"), "no set"),
        (a.SaveSet("a\x1b"), "printable"),
        (a.Undo(), "nothing to undo"),
    ):
        outcome = bench.do(action)
        assert (outcome.outcome, reason in outcome.reason) == ("refused", True), outcome
    assert "expired" in bench.do(a.Zero(()), age_ns=2 * SECOND).reason
    assert not bench.store.file.exists()
    assert bench.calibrations() == ()


def test_a_ball_valves_ends_and_currents_reach_the_core(bench):
    go(bench.stand, "Armed", 2500)
    assert "is the valve at that end?" in bench.do(a.CaptureEnd("Fuel Vent", "closed")).reason
    assert "only in the boot state or Debug" in bench.do(a.SetDrive("Fuel Vent", 4, 18)).reason
    bench.stand.ask(SetDebug(True))
    (result,) = done(bench, a.SetDrive("Fuel Vent", 4, 18)).results
    assert "only from 0 % to 88 %" in result.warnings[0]
    bench.run_for(3000)
    assert bench.reading("Fuel Vent position").value == pytest.approx(87.5, abs=1)
    done(bench, a.CaptureEnd("fuel vent", "open"))
    assert bench.reading("Fuel Vent position").value == pytest.approx(100, abs=1)
    done(bench, a.Undo())
    done(bench, a.Undo())
    bench.run_for(3000)
    assert bench.stand.truth().positions["Fuel Vent"] == pytest.approx(1)


def test_sets_swap_the_whole_calibration_and_are_undone(bench):
    done(bench, a.Capture(("Chamber",), 14))
    done(bench, a.SaveSet("May"))
    assert "already" in bench.do(a.SaveSet("may")).reason
    done(bench, a.Clear(("Chamber",)))
    done(bench, a.Zero(("Fuel Tank",)))
    done(bench, a.LoadSet("MAY"))
    assert [entry.role for entry in bench.store.read().entries] == ["Chamber"]
    assert bench.agrees()
    done(bench, a.DeleteSet("May"))
    assert "another change has come since" in bench.do(a.Undo(time_s=1)).reason
    done(bench, a.Undo())
    done(bench, a.Undo())
    book = bench.store.read()
    assert ([entry.role for entry in book.entries], list(book.sets)) == (["Fuel Tank"], ["May"])


@pytest.mark.parametrize("core_took_it", [False, True])
@pytest.mark.parametrize("killed", ["calibrator", "core"])
def test_store_and_core_agree_after_a_kill_in_mid_change(bench, killed, core_took_it):
    ask = bench.ask

    def interrupted(sender, command, issued_ns, operator):
        if not isinstance(command, Calibrate):
            return ask(sender, command, issued_ns, operator)
        if core_took_it:
            ask(sender, command, issued_ns, operator)
        bench.ask = ask
        if killed == "calibrator":
            raise KilledError
        bench.stand.crash_core(200)
        return Answer("", "unknown")

    bench.ask = interrupted
    if killed == "calibrator":
        with pytest.raises(KilledError):
            bench.do(a.Capture(("Chamber",), 14))
        bench.restart()
    else:
        assert bench.do(a.Capture(("Chamber",), 14)).outcome == "unknown"
    assert "in doubt" in bench.do(a.Zero(())).reason
    bench.run_for(1600)
    assert len(bench.entry("Chamber").points) == core_took_it
    assert bench.agrees()
    done(bench, a.Zero(()))


@pytest.mark.parametrize(
    "damage", ["", '{"format": 1, "entries": [{"ro', '{"format": 2}', '{"format": 1, "x": 1}']
)
def test_an_unreadable_store_raises_an_alarm_and_is_left_alone(bench, damage):
    done(bench, a.Capture(("Chamber",), 14))
    sound = bench.store.file.read_bytes()
    bench.store.file.write_text(damage)
    assert "cannot be read" in bench.do(a.Zero(())).reason
    bench.run_for(100)
    assert [alarm.active for alarm in bench.status().alarms if "cannot be read" in alarm.text] == [True]
    assert bench.store.file.read_text() == damage
    bench.store.file.write_bytes(sound)
    bench.run_for(100)
    assert not any(alarm.active for alarm in bench.status().alarms)


def test_a_store_that_vanishes_takes_neither_the_curves_nor_the_last_good_copy_along(bench):
    done(bench, a.Capture(("Chamber",), 14))
    bench.run_for(100)
    store, curves, diablo = bench.store, bench.calibrations(), bench.store.folder / "cubic_calibration.json"
    written = diablo.read_bytes()
    for file, reason in ((store.file, "Copy backup.json"), (store.backup, "has gone")):
        file.rename(store.folder / "moved")
        bench.restart()
        bench.run_for(100)
        assert [alarm.active for alarm in bench.status().alarms if alarm.key == "calibration"] == [True]
        assert reason in bench.do(a.Zero(())).reason
        assert (bench.calibrations(), diablo.read_bytes()) == (curves, written)
    (store.folder / "moved").rename(store.file)
    bench.run_for(100)
    assert not any(alarm.active for alarm in bench.status().alarms)
    assert (len(bench.entry("Chamber").points), bench.agrees()) == (1, True)


def test_points_follow_their_role_but_never_to_other_hardware():
    book = Book(entries=(entry_of(sensor(), (0, 0), (510, 500)),))

    def chamber(stand="example", **fields):
        profile = replace(profile_with({"Chamber": {"model": "cubic", **fields}}), stand=stand)
        return next(view for view in overview(Desk(profile, False), book).sensors if view.name == "Chamber")

    assert chamber(connector=9).calibrated
    assert "check that it is the same sensor" in chamber("other").warnings[0]
    other = chamber(datasheet=Ratiometric(500))
    assert (other.calibrated, other.points) == (False, [])
    assert "other hardware (0 to 1000 psi" in other.warnings[0]


def test_only_a_simulated_stand_may_trust_datasheets(bench):
    assert not bench.reading("Chamber").calibrated
    done(bench, a.Trust())
    assert bench.reading("Chamber").calibrated
    assert Desk(bench.profile, simulated=False).plan(Book(), a.Trust(), "Ada", None).book is None

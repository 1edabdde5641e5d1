"""Calibration as the core takes it: a table, at once, for redlines and boards alike."""

import math

import pytest
from msgspec.structs import replace

from hotfire.calibration.curve import Calibration, Curve
from hotfire.calibration.datasheet import datasheet_curves
from hotfire.journal import records
from hotfire.journal.commands import Calibrate, Restate
from hotfire.telemetry.decoder import Decoder
from hotfire.telemetry.layout import layout_of
from hotfire.wire import packets
from tests.stands.small import code, redline
from tests.stands.streams import derived

# Twice the datasheet's value.
DOUBLE = Curve(
    codes=(code(0), code(1000)),
    values=(0, 2000),
    low_code=code(-50),
    high_code=code(1050),
    zero_is_failure=True,
    calibrated=True,
    fitted=(code(0), code(200)),
)
BACKWARDS = replace(DOUBLE, values=(1000, 0))


def change(curve, channel="Tank", **keys):
    return Calibrate((Calibration(channel=channel, curve=curve, **keys),), "a test")


def test_a_change_reaches_readings_redlines_and_the_boards_at_once_and_survives_a_crash(build):
    rig = build(redline(above=650))
    rig.go("Armed")
    rig.set("Tank", 300)
    rig.run(100)
    rig.do(change(DOUBLE))
    assert (rig.reading("Tank").value, rig.reading("Tank").extrapolated) == (pytest.approx(600), True)
    thresholds = [config.sensors[0].vented_code for _, config in rig.sent(packets.ActuatorConfig, rig.now_ms)]
    assert thresholds == pytest.approx([code(200)] * 2, abs=1)
    rig.crash()
    rig.set("Tank", 330)
    rig.run(100)
    assert rig.status.abort_cause.endswith("Tank read 660.0 psi")


@pytest.mark.parametrize(
    ("psi", "cause"),
    [(500, None), (349, "651.0 psi"), (-70, "past the top of its range"), (901, "99.0 psi"), (1100, None)],
)
def test_a_sensor_that_is_wired_backwards(build, psi, cause):
    rig = build(redline(above=650, below=100, states=["Armed"]))
    rig.do(change(BACKWARDS))
    rig.set("Tank", 500)
    rig.run(100)
    rig.go("Armed")
    rig.set("Tank", psi)
    rig.run(200)
    assert (rig.status.abort_cause and rig.status.abort_cause.split("read ")[1]) == cause


def test_k1_a_tare_follows_the_curve_and_changes_no_value_or_limit(build):
    rig = build(redline(above=650))
    rig.go("Armed")
    rig.set("Tank", 300)
    rig.run(100)
    rig.do(change(DOUBLE, tare_code=code(300)))
    assert (rig.reading("Tank").value, rig.reading("Tank").tare) == pytest.approx((600, 600))
    rig.set("Tank", 330)
    rig.run(100)
    assert rig.state == "Abort Vent"


@pytest.mark.parametrize(
    ("path", "command", "reason"),
    [
        (["Fire"], change(DOUBLE), "during a burn"),
        (["Flow"], change(DOUBLE), "while Flow is running"),
        (["Auto"], change(DOUBLE), "while Auto is running"),
        ([], change(DOUBLE, "Tnak"), "no sensor called Tnak"),
        ([], change(replace(DOUBLE, values=(0, math.nan))), "not a monotone table"),
        ([], change(replace(DOUBLE, codes=(1, 2, 3), values=(0, 2, 1))), "not a monotone table"),
        ([], change(replace(DOUBLE, calibrated=False)), "would blind the redline"),
    ],
)
def test_a_refused_change_changes_nothing(build, path, command, reason):
    rig = build(redline(above=650))
    rig.go("Armed", *path)
    both = Calibrate(change(DOUBLE, "Line").changes + command.changes, "two")
    assert reason in rig.refusal(both)
    assert rig.core.calibrations == ()


def test_a_timed_state_refuses_a_change_but_an_aborts_timer_does_not(rig):
    rig.go("Armed", "Fire")
    rig.run(2400)
    assert "while Purge is running" in rig.refusal(change(DOUBLE))
    rig.go("Abort Vent")
    assert rig.status.timer
    rig.do(change(DOUBLE))


@pytest.mark.parametrize(
    ("expression", "tare"),
    [
        ("TANK + LINE + CHAMBER", 17),
        ("2 * (TANK - LINE) / 4 + 9", 1.5),
        ("TANK * LINE", None),
        ("abs(TANK)", None),
    ],
)
def test_a_sum_is_displayed_net_of_its_inputs_tares(build, expression, tare):
    rig = build(derived("Total", expression), warm_up_ms=0)
    curve = datasheet_curves(rig.profile)["Tank"]
    rig.do(change(curve, tare_code=code(10)))
    rig.do(change(curve, "Line", tare_code=code(7)))
    rig.crash()
    assert rig.reading("Total").tare == (tare and pytest.approx(tare, abs=1e-4))
    rig.do(change(curve))
    rig.do(change(curve, "Line"))
    assert rig.reading("Total").tare is None


def test_the_journal_says_which_curve_applied_when_and_says_it_again_after_a_gap(rig):
    rig.set("Tank", 100)
    rig.run(180)
    rig.go("Armed")
    rig.do(change(DOUBLE))
    rig.do(Restate())
    rig.run(180)
    layout = layout_of(rig.profile, datasheet_curves(rig.profile))
    gap = [r for r in rig.journal if not isinstance(r, records.Calibrated | records.Entered | records.Moved)]
    for journal in (rig.journal, gap):
        found = Decoder(layout).feed(journal)
        assert found["Tank"].value[-36:] == pytest.approx([100] * 18 + [200] * 18)
        assert (found["State"].value[-1], found["Tank Vent command"].value[-1]) == (2, 0)


def test_a_threshold_that_no_code_can_reach_is_left_out(rig):
    rig.do(change(replace(DOUBLE, values=(0, 1e-305))))
    assert rig.sent(packets.ActuatorConfig)[-1][1].sensors == ()

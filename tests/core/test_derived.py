"""Derived channels and smoothing."""

import math

import numpy as np
import pytest
from msgspec.structs import replace

from hotfire.calibration.curve import Calibration
from hotfire.calibration.datasheet import datasheet_curves
from hotfire.core.derived import Derived
from hotfire.journal.commands import Calibrate, Transition
from hotfire.journal.records import MS
from hotfire.sim.faults import Fault
from hotfire.telemetry.samples import merged
from hotfire.wire import packets
from tests.stands.small import PT, code, redline
from tests.stands.streams import board, decoder, derived, simulated

DROP = derived("Drop", "TANK - CHAMBER")
FAR = board("far", "PT", 22, ["Far"], voltage_reference=1) + derived("Gap", "TANK - FAR")
ARRIVAL = '[time_sync]\nmode = "arrival"\n'


def far(rig, *psi_by_age_ms):
    stamps = tuple(rig.now_ms + 900_000 - age_ms for age_ms, _ in psi_by_age_ms)
    return packets.SensorData("i", (1,), stamps, (tuple(code(psi) for _, psi in psi_by_age_ms),))


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("TANK - CHAMBER", 300),
        ("-Tank + 2 * (chamber + 1) / 4", -349.5),
        ("sqrt(abs(CHAMBER - TANK) / 3)", 10),
        ("max(TANK, 500) + min(DROP, 7)", 507),
        ("TANK / (LINE - LINE)", None),
        ("min(sqrt(-TANK), 1)", None),
        ("max(1, sqrt(-TANK))", None),
    ],
)
def test_an_expression_gives_its_value_or_none(build, expression, value):
    rig = build(derived("X", expression) + DROP, warm_up_ms=0)
    rig.codes |= {"Tank": code(400), "Chamber": code(100)}
    rig.run(100)
    assert rig.reading("X").value == (value and pytest.approx(value))


@pytest.mark.parametrize("clock", ["", ARRIVAL])
def test_a_spike_of_one_sample_trips_in_the_step_that_brings_it(build, clock):
    rig = build(DROP + redline("Drop", above=200) + clock)
    rig.go("Armed")
    rig.spikes = [code(psi) for psi in (0, 0, 0, 250, 0, 0, 0, 0, 0)]
    rig.run(50)
    rig.hear(PT, rig.data(PT))
    assert rig.status.abort_cause == "redline Drop above 200 psi: Drop read 250.0 psi"


def test_boards_out_of_step_are_combined_by_sample_time(build):
    rig = build(FAR + redline("Gap", above=50, action="alarm"), warm_up_ms=0)
    rig.hear(22, far(rig, (0, 0)))
    rig.run(452)
    rig.set("Tank", 300)  # from its sample at 462 ms on
    rig.run(348)
    assert rig.alarms == []  # the other board has not got there yet
    rig.hear(22, far(rig, (400, 0), (339, 300), (0, 300)))
    assert rig.alarms == []  # it had risen first
    gap = decoder(rig.profile, ["Gap"]).feed(rig.journal)["Gap"]
    by_ms = dict(zip((gap.time_ns // MS).tolist(), gap.value.round().tolist(), strict=True))
    assert [by_ms[ms] for ms in (400, 452, 461, 462, 722)] == [0, 0, -300, 0, 0]
    assert max(by_ms) == 722


def test_a_spike_in_an_overtaken_packet_still_trips(build):
    rig = build(DROP + redline("Drop", above=200))
    rig.go("Armed")
    rig.run(130)
    rig.spikes = [code(250)] + [code(0)] * 8
    late = rig.data(PT)
    rig.run(500)
    rig.hear(PT, late)
    assert "Drop read 250.0 psi" in rig.status.abort_cause


@pytest.mark.parametrize("raw", [0, code(-100)])
def test_a_bad_input_gives_no_number_and_blinds_the_redline(build, raw):
    rig = build(DROP + redline("Drop", above=200))
    rig.go("Armed")
    rig.codes["Chamber"] = raw
    rig.run(100)
    assert (rig.reading("Drop").value, rig.reading("Drop").problem[:8]) == (None, "Chamber:")
    rig.run(1000)
    assert "is blind: Chamber: stale" in rig.status.abort_cause


@pytest.mark.parametrize("limit", [{"above": 200}, {"below": -200}])
def test_an_input_over_its_range_trips_either_side(build, limit):
    rig = build(DROP + redline("Drop", **limit))
    rig.go("Armed")
    rig.codes["Chamber"] = 2**31 - 1
    rig.run(100)
    assert "past the top of an input's range" in rig.status.abort_cause
    assert rig.reading("Drop").value is None


def test_an_uncalibrated_input_gives_no_number(build):
    rig = build(derived("X", "LINE + 1"), [('Line = "physics"', 'Line = "cubic"')])
    assert (rig.reading("X").value, rig.reading("X").problem) == (None, "Line: not calibrated")
    assert np.isnan(decoder(rig.profile).feed(rig.journal)["X"].value).all()


def test_calibration_cannot_blind_it_or_give_it_a_curve(build):
    rig = build(derived("X", "LINE + 1") + redline("X", above=200))
    rig.go("Armed")
    curve = datasheet_curves(rig.profile)["Line"]
    cleared = Calibration(channel="Line", curve=replace(curve, calibrated=False))
    assert "would blind" in rig.refusal(Calibrate((cleared,), "clear"))
    assert "is derived" in rig.refusal(Calibrate((Calibration(channel="X", curve=curve),), "fit"))


@pytest.mark.parametrize("clock", ["", ARRIVAL])
def test_the_core_and_the_telemetry_agree_sample_for_sample(tmp_path, monkeypatch, clock):
    extra = board("air", "ENVIRONMENTAL", 25) + board("cell", "LC", 41, ["Load"], voltage_reference=1)
    extra += board("tc", "TC", 51, ["Wall"], cold_junction="air temperature")
    stand = simulated(tmp_path, extra + derived("X", "TANK * WALL + LOAD / AIR_HUMIDITY") + clock)
    judged, take = [], Derived.take

    def spy(self, *packet):
        for results in take(self, *packet):
            judged.extend(zip(results.times_ns, results.codes, strict=True))
            yield results

    with monkeypatch.context() as patch:
        patch.setattr(Derived, "take", spy)
        curve = replace(datasheet_curves(stand.profile)["Tank"], values=(50.0, 900.0))
        for fault in (Fault("duplication"), Fault("delay", "cell", 700), Fault("dead_sensor", "Tank")):
            stand.run_for(2500)
            stand.inject(fault)
            stand.run_for(1500)
            stand.clear(fault)
            assert stand.ask(Calibrate((Calibration(channel="Tank", curve=curve),), "fit")).outcome == "done"
    records, only_x = stand.records, decoder(stand.profile, ["X"])
    batches = [only_x.feed(records[at : at + 37]) for at in range(0, len(records), 37)]
    stored = merged(batch["X"] for batch in batches if batch)
    times_ns, values = zip(*sorted(judged, key=lambda row: row[0]), strict=True)
    np.testing.assert_array_equal(stored.time_ns, times_ns)
    np.testing.assert_array_equal(stored.value, values)
    assert min(np.isnan(values).sum(), np.isfinite(values).sum()) > 100


def test_smoothing_lags_the_readout_and_nothing_else(build):
    rig = build("[smoothing_ms]\nTank = 180\n" + redline(above=90, action="alarm") + DROP, warm_up_ms=992)
    rig.set("Tank", 100)
    rig.run(180)
    assert rig.reading("Tank").value == pytest.approx(100 * (1 - math.exp(-1)))
    assert rig.reading("Drop").value == pytest.approx(100)
    assert rig.alarms == ["redline Tank above 90 psi: Tank read 100.0 psi"]
    assert decoder(rig.profile).feed(rig.journal)["Tank"].value[-18:] == pytest.approx(100)


def test_a_silent_input_leaves_no_number_and_no_backlog(tmp_path):
    stand = simulated(tmp_path, FAR + redline("Gap", above=50))
    stand.run_until_ready()
    assert stand.ask(Transition("Armed")).outcome == "done"
    stand.inject(Fault("lost_link", "far"))
    lost_ns = stand.now_ns
    stand.run_for(3000)
    assert "Gap above 50 psi is blind" in stand.status().abort_cause
    gap = decoder(stand.profile).feed(stand.records)["Gap"]
    assert np.isnan(gap.value[gap.time_ns > lost_ns]).all()
    assert gap.time_ns[-1] > stand.now_ns - 1200 * MS

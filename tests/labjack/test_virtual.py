"""The core, the client and a simulated T7, in virtual time."""

import numpy as np
import pytest

from hotfire import open_run
from hotfire.calibration.capture import capture
from hotfire.calibration.datasheet import datasheet_curves
from hotfire.journal.commands import Transition
from hotfire.journal.records import MS, Received, Sent
from hotfire.profile.load import load_profile
from hotfire.services.calibrator.samples import RecentSamples
from hotfire.sim.example import EXAMPLE
from hotfire.sim.faults import Fault
from hotfire.sim.virtual import VirtualStand
from hotfire.telemetry.decoder import Decoder
from hotfire.telemetry.layout import layout_of
from hotfire.wire.batch import decode_batch
from tests.labjack.jack import BOARD, EVERY_KIND, FEED, T7, write_jack
from tests.serving import hotfire
from tests.stands.small import redline, write_copy

PLUMBING = ('"Chamber" = "chamber"\n', '"Chamber" = "chamber"\nFeed = "Fuel Tank"\n')


def ready(folder):
    loaded = load_profile(folder)
    assert loaded.profile, loaded.findings
    stand = VirtualStand(loaded.profile, datasheet_curves(loaded.profile), loaded.plumbing)
    stand.run_until_ready()
    stand.run_for(200)
    return stand


def reading(stand, name):
    return next(reading for reading in stand.status().readings if reading.name == name)


def stored(stand, name):
    layout = layout_of(stand.profile, datasheet_curves(stand.profile))
    return Decoder(layout, [name]).feed(stand.records)[name]


def lost(stand):
    received = [r for r in stand.records if isinstance(r, Received) and r.board == T7]
    return sum(decode_batch(r.data, r.time_ns).lost for r in received)


def test_every_kind_reads_true_and_the_core_agrees_with_the_run(tmp_path):
    stand = ready(write_jack(tmp_path, extra='[derived.Drop]\nexpression = "NOZZLE - LOX"\nunit = "°C"'))
    air_c = stand.sim.rig.gauge("Lox")()
    truths = {"Feed": 0, "Loop": 0, "Thrust": 0, "T71.AIN6": 0, "Drop": 0}
    for name, true in (truths | dict.fromkeys(("Nozzle", "Lox", "T71.CJC"), air_c)).items():
        assert reading(stand, name).value == pytest.approx(true, abs=0.6), name
        assert stored(stand, name).value[-1] == pytest.approx(reading(stand, name).value, abs=1e-6), name
    assert not [r for r in stand.records if isinstance(r, Sent) and r.board == T7]
    assert not stand.status().alarms


@pytest.mark.parametrize(
    ("fault", "within_ms", "words"),
    [
        (Fault("saturated_sensor", "Nozzle"), 60, "Nozzle read past the top of its range"),
        (Fault("saturated_sensor", "T71.CJC"), 1100, "is blind"),
        (Fault("dead_sensor", "Nozzle"), 1100, "broken"),
        (Fault("lost_link", "jack"), 1100, "stale"),
        (Fault("reboot", "jack"), 1100, "stale"),
    ],
)
def test_a_fault_trips_a_redline_and_the_reading_comes_back(tmp_path, fault, within_ms, words):
    stand = ready(write_jack(tmp_path, extra=redline("Nozzle", above=500)))
    assert stand.ask(Transition("Armed")).outcome == "done"
    stand.inject(fault)
    stand.run_until(lambda: stand.status().abort_cause, within_ms)
    assert words in stand.status().abort_cause
    stand.run_for(3000)
    stand.clear(fault)
    stand.run_until(lambda: reading(stand, "Nozzle").value is not None, 3000)


@pytest.mark.parametrize(
    ("rate_hz", "fault"), [(1000, Fault("packet_loss", "jack", 30)), (20_000, Fault("lost_link", "jack"))]
)
def test_every_scan_is_stored_or_counted_and_stays_on_its_grid(tmp_path, rate_hz, fault):
    """At 20 kHz the unit's buffer lasts 0.8 s."""
    stand = ready(write_jack(tmp_path, f"scan_rate_hz = {rate_hz}", FEED))
    stand.inject(fault)
    stand.run_for(1500)
    stand.clear(fault)
    stand.run_for(500)
    samples, missed = stored(stand, "Feed"), lost(stand)
    assert missed > rate_hz / 10
    assert 0 <= stand.sim.samples_sent[T7] - len(samples) - missed <= rate_hz / 20
    assert np.isfinite(samples.value).all()
    assert (np.diff(samples.time_ns) > 0).all()
    span_ms = (samples.time_ns[-1] - samples.time_ns[0]) / MS
    assert span_ms == pytest.approx((len(samples) + missed) * 1000 / rate_hz, abs=6)
    assert any("has missed" in alarm.text for alarm in stand.status().alarms)


def test_a_script_and_the_controller_go_by_a_t7_in_a_rehearsal(tmp_path):
    inputs = EVERY_KIND.replace("Thrust", "Side load")
    edits = [PLUMBING, ("pressure(FUEL_TANK)", "pressure(FEED)")]
    extra = f'{BOARD}{inputs}[thrust_control.sensors]\nfuel_tank = "Feed"\n[pressure_limits.Feed]\nMEOP = 650'
    folder = write_copy(EXAMPLE, tmp_path / "profile", extra, edits)
    result = hotfire("rehearse", folder, folder / "scenarios/nominal.toml", "--data", tmp_path / "data")
    assert result.returncode == 0, result.stdout + result.stderr
    (path,) = (tmp_path / "data/runs").iterdir()
    run = open_run(path)
    feed, tank = (run.read(name) for name in ("T71.AIN0", "Fuel Tank"))
    feed_ns, tank_ns = (table["time"].to_numpy().astype(np.int64) for table in (feed, tank))
    misses = np.interp(tank_ns, feed_ns, feed["value"].to_numpy()) - tank["value"].to_numpy()
    assert np.nanquantile(abs(misses), 0.9) < 2
    assert feed["value"].to_numpy().max() > 490


def test_a_capture_of_a_fast_input_takes_a_bounded_share_up_to_the_newest_sample(tmp_path):
    stand = ready(write_jack(tmp_path, "scan_rate_hz = 100000", FEED))
    stand.run_for(1000)
    recent = RecentSamples(layout_of(stand.profile, datasheet_curves(stand.profile)))
    recent.feed(stand.records)
    samples = recent.of("Feed")
    assert 12_000 < len(samples) <= 24_000
    assert samples[-1].time_ns == stored(stand, "Feed").time_ns[-1]
    assert capture(samples, stand.now_ns).code == pytest.approx(0, abs=50)

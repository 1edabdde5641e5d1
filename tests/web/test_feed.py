"""The live view's curves after it has lost records, and what it measures."""

import pytest
from msgspec.structs import replace

from hotfire.calibration.curve import Calibration
from hotfire.calibration.datasheet import datasheet_curves
from hotfire.journal.records import MS, Calibrated
from hotfire.sim.virtual import VirtualStand
from hotfire.web.feed import Feed
from tests.runs.bench import at, code, fuel, profile
from tests.stands.small import load
from tests.web.links import board, example_with

CURVES = datasheet_curves(profile())
DOUBLED = Calibration(channel="Fuel Tank", curve=replace(CURVES["Fuel Tank"], values=(0.0, 2000.0)))


def plotted(*records):
    feed = Feed(profile(), CURVES)
    feed.assume([DOUBLED], at(1000))
    feed.take(records)
    with feed.outbox() as outbox:
        return next(
            patch.values for patch in outbox.take(None, at(1000)).traces if patch.channel == "Fuel Tank"
        )


def test_a_change_that_the_gap_hid_applies():
    assert plotted(fuel(100, 10)) == pytest.approx([20])


def test_samples_from_before_the_assumed_curve_are_not_plotted_with_it():
    assert plotted(fuel(100, 10), Calibrated(at(200), DOUBLED), fuel(300, 30)) == pytest.approx([60])


def test_a_later_change_leaves_the_history_alone():
    plain = Calibration(channel="Fuel Tank", curve=CURVES["Fuel Tank"])
    assert plotted(fuel(900, 10), Calibrated(at(1100), plain), fuel(1200, 30)) == pytest.approx([20, 30])


def test_a_channels_rate_and_raw_code_last_while_it_is_heard():
    feed = Feed(profile(), CURVES)
    meter = feed.meters["Fuel Tank"]
    feed.take([fuel(0, 1, 2, 3)])
    assert meter.rate_hz(at(0)) is None
    for arrival_ms in range(120, 9000, 120):
        feed.take([fuel(arrival_ms, 1, 2, 30)])
    assert (meter.raw(at(9000)), meter.rate_hz(at(9000))) == (code(30), pytest.approx(3 / 0.120))
    assert (meter.raw(at(10_000)), meter.rate_hz(at(10_000))) == (None, 0)


def test_an_encoder_keeps_all_of_its_48_samples_a_second(tmp_path):
    stand = load(example_with(tmp_path / "profile", board("shafts", "ENCODER", 61, 2)))
    virtual, feed = VirtualStand(stand, datasheet_curves(stand)), Feed(stand, datasheet_curves(stand))
    virtual.run_for(16_000)
    feed.take(virtual.records)
    with feed.outbox() as outbox:
        outbox.pace.room = 10**6
        patch = next(p for p in outbox.take(None, virtual.now_ns).traces if p.channel == "ENC1.CH1")
    last_ms = virtual.now_ns / MS - 500
    assert sum(last_ms - 1000 <= t < last_ms for t in patch.offsets_ms) == pytest.approx(48, abs=1)

"""The live view's curves, after it has lost records."""

import pytest
from msgspec.structs import replace

from hotfire.calibration.curve import Calibration
from hotfire.calibration.datasheet import datasheet_curves
from hotfire.journal.records import Calibrated
from hotfire.web.feed import Feed
from tests.runs.bench import at, fuel, profile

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

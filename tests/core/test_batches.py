"""Samples that reach the core in batches, from a service."""

import struct

import pytest
from msgspec.structs import replace

from hotfire.calibration.datasheet import datasheet_curves
from hotfire.journal.records import MS, Received, Sent
from hotfire.telemetry.decoder import Decoder
from hotfire.telemetry.layout import layout_of
from hotfire.wire.batch import MAX_SAMPLES, encode_batch
from tests.core.rig import Rig
from tests.stands.small import PT, code, load, redline, write_small


@pytest.fixture
def rig(tmp_path):
    """The small stand, with a service speaking for its pressure board."""
    profile = load(write_small(tmp_path, redline(above=650)))
    served = replace(profile.boards[PT], type="ELODIN", batch_ms=50, settle_ms=0)
    rig = Rig(replace(profile, boards=profile.boards | {PT: served}), warm_up_ms=0)
    rig.silence(PT)
    rig.run(1000)
    return rig


def batch(rig, psi, ahead_ms=0, lost=0):
    """Of the Tank, a sample each millisecond up to now."""
    times_ns = [(rig.now_ms + ahead_ms - age_ms) * MS for age_ms in reversed(range(len(psi)))]
    data = encode_batch([1], times_ns, struct.pack(f"<{len(psi)}d", *map(code, psi)), lost)
    rig.feed(Received(rig.now_ms * MS, PT, data))


def test_a_spike_inside_a_batch_aborts_and_is_stored_at_its_time(rig):
    batch(rig, [10, 20])
    assert rig.reading("Tank").value == pytest.approx(20)
    rig.go("Armed")
    rig.run(50)
    batch(rig, [10, 700, 10])
    assert "read 700.0 psi" in rig.status.abort_cause
    tank = Decoder(layout_of(rig.profile, datasheet_curves(rig.profile))).feed(rig.journal)["Tank"]
    assert (tank.time_ns // MS).tolist() == [999, 1000, 1048, 1049, 1050]
    assert tank.value == pytest.approx([10, 20, 10, 700, 10])
    assert not [r for r in rig.journal if isinstance(r, Sent) and r.board == PT]


def test_a_source_that_is_there_but_sends_no_samples_goes_stale(rig):
    batch(rig, [10])
    for _ in range(8):
        rig.run(500)
        batch(rig, [])
    assert next(board.link for board in rig.status.boards if board.id == PT) == "active"
    assert rig.reading("Tank").problem == "stale for 4.0 s"


def test_loss_is_an_alarm(rig):
    batch(rig, [10], lost=7)
    assert rig.alarms == ["board 21 (pt) has missed 7 samples in all"]


@pytest.mark.parametrize("wrong", [{"psi": [10], "ahead_ms": 1}, {"psi": [10] * (MAX_SAMPLES + 1)}])
def test_a_batch_from_the_future_or_too_large_gives_no_reading(rig, wrong):
    batch(rig, **wrong)
    assert rig.reading("Tank").value is None
    assert sum(rig.status.rejects.by_cause.values()) == 1

"""Samples that a board took and the run lacks are counted from its stamps."""

from random import Random

import pytest

from hotfire import open_run
from hotfire.core.board_gaps import Gaps
from hotfire.journal.records import MS
from hotfire.runs import cutter
from hotfire.runs.sealing import Sealer
from hotfire.sim.faults import Fault
from hotfire.wire.codec import encode
from hotfire.wire.packets import SensorData
from tests.runs.bench import append, code, record_run, samples
from tests.runs.cli import hotfire
from tests.sim.stands import example_stand


def pressures(number, uptime_ms=100_000, late_ms=0):
    """A PT board's packet: nine scans at 75 Hz."""
    stamps_ms = [(uptime_ms + (9 * number + scan) * 1000 // 75) % 2**32 for scan in range(9)]
    return samples(120 * (number + 1) + late_ms, stamps_ms, {5: [code(100) + number] * 9})


def current(number, late_ms=0):
    """An actuator board's: one scan, after ten or eleven passes of its loop."""
    ms = 104 * number // 10 * 10
    return samples(ms + late_ms, [100_000 + ms], {3: [0.8]}, board=12)


@pytest.mark.parametrize("uptime_ms", [100_000, 2**32 - 30_000])
def test_stored_and_missing_add_up_however_the_run_is_sealed(tmp_path, monkeypatch, uptime_ms):
    monkeypatch.setattr(cutter, "PIECE_BYTES", 20_000)
    chance, records = Random(1), []
    for number in range(600):
        is_calm = not 8 <= number < 590
        if is_calm or not (chance.random() < 0.2 or 300 <= number < 400):
            for _ in range(chance.choice((1, 1, 2))):
                late_ms = 0 if is_calm else chance.choice((0, 0, 0, 130, 700))
                records += [pressures(number, uptime_ms, late_ms), current(number, late_ms)]
    records.sort(key=lambda record: record.time_ns)
    run = open_run(record_run(tmp_path))
    for start in range(0, len(records), 250):
        append(run.path, records[start : start + 250])
        Sealer(run.path).step()
    assert len(run.contents().pieces) > 3
    assert run.missing["Fuel Tank"] == 600 * 9 - len(run.read("Fuel Tank")) > 1500
    assert run.missing["Fuel Main current"] == 600 - len(run.read("Fuel Main current"))


def test_a_gap_in_the_journal_is_counted_in_samples_and_export_warns(tmp_path):
    run = record_run(tmp_path, map(pressures, range(20)))
    assert open_run(run).missing == {}
    append(run, map(pressures, range(70, 80)), skip=50)
    assert open_run(run).missing["Fuel Tank"] == 450
    result = hotfire("export", run, "--channel", "Fuel Tank", "-o", tmp_path / "out.csv")
    assert "samples are missing, in the whole run, from: Fuel Tank (450)" in result.stderr


def test_a_reboot_is_no_gap(tmp_path):
    after = [pressures(number, uptime_ms=-9000) for number in range(100, 110)]
    assert open_run(record_run(tmp_path, [*map(pressures, range(20)), *after])).missing == {}


def missing_from(scans_ms, pauses_ms, lost=()):
    """A board that stamps one scan before it reads it, and the packet when it sends it."""
    gaps, now_ms = Gaps(), 100_000
    for number, (scan_ms, pause_ms) in enumerate(zip(scans_ms, pauses_ms, strict=False)):
        packet = SensorData("i", (1,), (now_ms,), ((1,),), timestamp_ms=now_ms + scan_ms)
        if number not in lost:
            gaps.take(encode(packet), now_ms, now_ms, 1, now_ms * MS)
        now_ms += scan_ms + pause_ms
    return gaps.missing


@pytest.mark.parametrize(
    ("scans_ms", "pauses_ms"),
    [
        ([400] * 40 + [800] * 200, [10] * 240),  # a load cell board is given a second cell
        ([400, 400, 400, 1200] * 10 + [400] * 200, [10] * 240),  # its converter times out
        ([0] * 240, ([105] * 9 + [165]) * 24),  # an actuator board's loop pauses once a second
    ],
)
def test_a_board_that_scans_unevenly_has_lost_nothing(scans_ms, pauses_ms):
    assert missing_from(scans_ms, pauses_ms) == 0
    assert missing_from(scans_ms, pauses_ms, lost=(203, 214, 215)) == 3


def test_the_core_counts_and_alarms_while_a_link_loses_packets():
    stand = example_stand()
    stand.run_for(3000)
    assert {board.missing for board in stand.status().boards} == {0}
    stand.inject(fault := Fault("packet_loss", amount=30))
    stand.run_until(lambda: any("is losing packets" in alarm.text for alarm in stand.status().alarms), 12_000)
    stand.clear(fault)
    stand.run_until(lambda: not any(alarm.active for alarm in stand.status().alarms), 13_000)
    stand.run_for(7000)
    lines = [record.text for record in stand.records if getattr(record, "kind", None) == "loss"]
    for board in stand.status().boards:
        told = [int(line.split()[-1]) for line in lines if line.startswith(f"board {board.id} ")]
        assert sum(told) == board.missing
    assert lines

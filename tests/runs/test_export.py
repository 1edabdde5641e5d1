import csv
import errno
import os

import psutil
import pyarrow.parquet as pq
import pytest
from msgspec.structs import replace
from typer.testing import CliRunner

from hotfire import open_run
from hotfire.cli.main import build_app
from hotfire.journal.records import Calibrated, Entered, Moved
from hotfire.profile.model import TimeSync
from hotfire.runs.store import hold_live
from tests.runs.bench import append, at, fuel, profile, record_run, samples

HALF, QUARTER = 2**30, 2**29  # 500 and 187.5 psi


@pytest.fixture
def run(tmp_path):
    return record_run(
        tmp_path,
        [
            samples(200, [100, 200], {5: [HALF, 0], 6: [QUARTER, QUARTER + 1024]}),
            Entered(at(250), "Fire", 16, "Idle", "asked"),
            Moved(at(250), "Fuel Main", True, "Fire"),
            samples(300, [300], {5: [QUARTER]}),
        ],
    )


def export(run, *options, name="out.csv"):
    data = run.parents[1]
    arguments = ["export", run.name, "--data", str(data), "-o", str(data / name), *options]
    return CliRunner().invoke(build_app(["export"]), arguments, catch_exceptions=False), data / name


def rows(path):
    return list(csv.reader(path.read_text().splitlines()))


def test_wide_csv(run):
    result, path = export(run)
    assert path.read_bytes() == (
        b"time,PT1_Cal.CH5.pressure_psi,PT1_Cal.CH6.pressure_psi,ACT2_Cal.CH3.current_a,"
        b"ACT_CMD.B2.CH3.actuator_state,SEQUENCER.state.current_state\n"
        b",Fuel Tank,Ox Tank (uncalibrated),Fuel Main current,Fuel Main command,State\n"
        b"1794089002.000000,,,,,1\n"
        b"1794089002.100000,500,187.5,,,1\n"
        b"1794089002.200000,,187.500595,,,1\n"
        b"1794089002.250000,,,,1,16\n"
        b"1794089002.300000,187.5,,,1,16\n"
    )
    assert result.stderr.splitlines() == [
        "warning: uncalibrated, so given by the datasheet alone: Ox Tank",
        "warning: no samples from: Fuel Main current",
    ]


def test_a_range_starts_with_the_state_and_valves_as_they_were(run):
    channels = ["--channel=State", "--channel=Fuel Main", "--channel=PT1.CH5", "--channel=Fuel Tank"]
    _, path = export(run, *channels, "--start=0.3", "--end=2026-11-07T22:03:22.3Z")
    assert rows(path)[2:] == [["1794089002.300000", "16", "1", "187.5"]]


def test_long_csv(run):
    _, path = export(run, "--format=long-csv", "--channel=Fuel Tank", "--channel=Fuel Main")
    assert path.read_bytes() == (
        b"time,component,value\n"
        b"1794089002.100000,PT1_Cal.CH5.pressure_psi,500\n"
        b"1794089002.300000,PT1_Cal.CH5.pressure_psi,187.5\n"
        b"1794089002.250000,ACT_CMD.B2.CH3.actuator_state,1\n"
    )


def test_parquet_holds_what_read_gives(run):
    _, path = export(run, name="out.parquet")
    found = pq.read_table(path).to_pylist()
    for name, channel in open_run(run).channels.items():
        about = {
            "channel": name,
            "entity": channel.entity,
            "unit": channel.unit,
            "calibrated": name != "Ox Tank",
        }
        expected = [row | about for row in open_run(run).read(name).to_pylist()]
        assert [row for row in found if row["channel"] == name] == expected
    assert len(found) == 8


def test_samples_that_share_a_time_each_get_a_row(tmp_path):
    records = [samples(5, [1, 2, 3], {5: [HALF, QUARTER, HALF]}), samples(5, [4], {6: [HALF]})]
    records += [Moved(at(5), "Fuel Main", True, ""), Moved(at(5), "Fuel Main", False, "")]
    run = record_run(tmp_path, records, profile(time_sync=TimeSync(use_board_clock=False)))
    _, path = export(run, "--channel=Fuel Tank", "--channel=Ox Tank", "--channel=Fuel Main")
    assert [row[1:] for row in rows(path)[2:]] == [["500", "500", "1"], ["187.5", "", "0"], ["500", "", "0"]]
    assert {row[0] for row in rows(path)[2:]} == {"1794089002.005000"}


def test_a_long_run_with_a_late_packet_matches_read(tmp_path):
    records = [fuel(40 * n, *[n % 997] * 4) for n in range(1, 9000) if n != 8180]
    records.insert(8228, fuel(40 * 8230, 1, 2, 3, 4, uptime_ms=100_000 + 40 * 8180))
    run = record_run(tmp_path, [Moved(at(10), "Fuel Main", True, ""), *records])
    table = open_run(run).read("Fuel Tank")
    found = rows(export(run, "--channel=Fuel Tank", "--channel=Fuel Main")[1])[2:]
    assert len(found) == 4 * 8999
    assert [row[0] for row in found] == [f"{time.timestamp():.6f}" for time in table["time"].to_pylist()]
    assert [float(row[1]) for row in found] == pytest.approx(table["value"].to_pylist())
    assert {row[2] for row in found} == {"1"}


@pytest.mark.parametrize("format_", ["csv", "long-csv", "parquet"])
def test_a_channel_with_no_samples_gives_only_headings(run, format_):
    result, path = export(run, "--channel=Fuel Main current", f"--format={format_}")
    assert "no samples from" in result.stderr
    count = len(pq.read_table(path)) if format_ == "parquet" else len(rows(path))
    assert count == {"csv": 2, "long-csv": 1, "parquet": 0}[format_]


@pytest.mark.parametrize("name", ["=1+1", "+5 V", "-ve, side", '@"x"', "\t=1"])
def test_names_never_become_formulas(tmp_path, name):
    _, path = export(record_run(tmp_path, stand=profile(pts=(name, "Ox"))))
    assert rows(path)[1][1] == f"'{name}"


def test_a_tare_has_a_column_of_its_own_and_a_raw_code_all_its_digits(run):
    curve = open_run(run).calibrations()[0].calibration
    append(
        run, [Calibrated(at(350), replace(curve, tare_code=QUARTER)), samples(405, [400], {5: [HALF + 1]})]
    )
    header, names, *_, last = rows(export(run)[1])
    assert (header[-1], names[-1], last[1], last[-1]) == (
        "PT1_Cal.CH5.pressure_psi_tared",
        "Fuel Tank tared",
        "500",
        "312.5",
    )
    result, _ = export(run, "--channel=Fuel Tank raw", "--clock=arrival", "--start=0.4", "-o", "-")
    assert result.stdout.splitlines()[2:] == ["1794089002.405000,1073741825"]


def test_an_export_gives_way_only_to_a_live_stand(run, monkeypatch):
    asked = []
    monkeypatch.setattr(os, "nice", asked.append)
    monkeypatch.setattr(psutil.Process, "ionice", lambda _, kind: asked.append(kind))
    export(run)
    holder = hold_live(run)
    export(run)
    os.close(holder)
    assert asked == [19, psutil.IOPRIO_CLASS_IDLE]


def test_gaps_are_warned_of(run):
    append(run, [fuel(900, 1)], skip=3)
    assert "the journal has gaps (1)" in export(run)[0].stderr


@pytest.mark.parametrize(
    ("options", "name", "cause"),
    [
        (["--channel=Feul Tank"], "out.csv", "did you mean 'Fuel Tank'"),
        (["--start=2", "--end=1"], "out.csv", "after the end"),
        (["--start=noon"], "out.csv", "neither seconds"),
        (["--start=1794089002.1"], "out.csv", "outside the run, which began at 2026-11-07T22:03:22"),
        (["--end=2026-11-07T14:03:22"], "out.csv", "outside the run"),
        ([], "missing/out.csv", "there is no folder"),
        ([], "runs", "it is a folder"),
        ([], "runs/20261107-220322-000/journal", "a part of run"),
    ],
)
def test_errors_name_their_cause_and_change_nothing(run, tmp_path, options, name, cause):
    def files():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    before = files()
    result, _ = export(run, *options, name=name)
    assert result.exit_code == 1
    assert cause in result.stderr
    assert files() == before


def test_a_failed_export_leaves_the_old_file(run, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "out.csv").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    result, path = export(run)
    assert (result.exit_code, path.read_text()) == (1, "old")
    assert "No space left" in result.stderr
    assert sorted(entry.name for entry in tmp_path.iterdir()) == ["out.csv", "runs"]

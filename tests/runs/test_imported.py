import csv
import tracemalloc

import numpy as np
import pyarrow.parquet as pq
import pytest
from msgspec.structs import replace

from hotfire import open_run
from hotfire.runs import blocks, imported
from hotfire.runs.channels import RunChannel, Tare
from hotfire.runs.export import Export
from hotfire.runs.imported import ImportedRun, relabel
from hotfire.runs.sealing import verify
from hotfire.runs.store import RunError, Source
from hotfire.telemetry.events import LogLine
from hotfire.telemetry.samples import Samples
from tests.runs.bench import START_UTC_NS, by_the_manual, damage_block
from tests.runs.cli import hotfire

LOAD = RunChannel(
    name="LC1.CH1", entity="LC1.CH1", component="LC1_Cal.CH1.force_kg", kind="sensor", unit="kg"
)
TANK = RunChannel(
    name="Tank", entity="PT1.CH1", component="PT1_Cal.CH1.pressure_psi", kind="sensor", clock="db"
)
MAIN = RunChannel(
    name="Main", entity="ACT_CMD.B2.CH1", component="ACT_CMD.B2.CH1.actuator_state", kind="valve"
)


def batch(times_s, values, raw=None):
    times_ns = START_UTC_NS + np.round(np.array(times_s) * 1e6).astype(np.int64) * 1000
    raw = np.full(len(times_ns), np.nan) if raw is None else np.array(raw, float)
    return Samples(times_ns, raw, np.array(values, float), times_ns + 3_000_000)


def writer(data):
    return ImportedRun(
        data, Source("daq_1", "/old"), started_utc_ns=START_UTC_NS, simulated=False, profile_name="old"
    )


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setattr(imported, "PIECE_SAMPLES", 2)
    with writer(tmp_path) as new:
        new.add_channel(LOAD, [batch([3, 1], [30.1, 10], [-3, -1]), batch([2, 4], [20, np.nan], [-2, 0])])
        new.add_channel(MAIN, [batch([0, 2, 4], [0, 0, 0]), batch([1], [1])])
        new.set_tares("LC1.CH1", [Tare(START_UTC_NS + 2 * 10**9, 5)])
        new.add_events([LogLine(START_UTC_NS + 10**9, "note", "info", "hello")])
    return new.path


def test_batches_in_any_order_read_as_one_channel(run):
    found = open_run(run)
    assert found.read("LC1.CH1").select(["value", "raw"]).to_pydict() == {
        "value": [10, 20, 30.1, None],
        "raw": [-1, -2, -3, 0],
    }
    assert found.read("LC1.CH1 tared")["value"].to_pylist() == [10, 15, 25.1, None]
    assert found.read("Main")["raw"].null_count == 4
    assert found.series(["Main"])[0].value.tolist() == [0, 1, 0]
    assert (found.status, found.duration_s, found.events[0].text) == ("finished", 4, "hello")
    assert verify(run).problems == []


def test_a_failed_import_leaves_nothing(tmp_path):
    def twice():
        with writer(tmp_path) as new:
            new.add_channel(TANK, [batch([1], [1])])
            new.add_channel(TANK, [])

    with pytest.raises(RunError, match="two channels"):
        twice()
    assert list((tmp_path / "runs").iterdir()) == []


def test_renaming_rewrites_no_samples(run):
    def rename(name):
        load, main = open_run(run).channels.stored
        events = [LogLine(START_UTC_NS, "note", "info", name)]
        files, source = {"config.toml": b"x = 1"}, Source("daq_1", "/old")
        relabel(run, [replace(load, name=name), main], states=(), events=events, files=files, source=source)

    before = {path: path.stat().st_ino for path in run.glob("samples/*")}
    rename("Thrust")
    assert [event.text for event in open_run(run).events] == ["Thrust"]
    assert open_run(run).read("Thrust tared")["value"].to_pylist() == [10, 15, 25.1, None]
    assert pq.read_table(run / "channels.parquet")["name"].to_pylist() == ["Thrust", "Main"]
    assert {path: path.stat().st_ino for path in before} == before
    assert (verify(run).problems, open_run(run).profile_files()) == ([], {"config.toml": b"x = 1"})
    with pytest.raises(RunError, match="the same one"):
        rename("Main")


@pytest.mark.parametrize("folder", ["samples", "index"])
def test_a_lost_piece_costs_only_itself_and_is_reported(run, folder):
    min((run / folder).iterdir()).unlink()
    export = Export(open_run(run), "long-csv", ["LC1.CH1"])
    assert b"".join(export).splitlines()[1:] == [b"1794089004.000000,LC1_Cal.CH1.force_kg,20"]
    assert "its samples may be missing" in export.warnings[-1]
    assert len(verify(run).problems) == 1


def test_a_bad_block_is_a_gap_in_a_plot_and_all_that_sql_loses(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "MAX_SAMPLES", 2)
    with writer(tmp_path) as new:
        new.add_channel(TANK, [batch(range(6), range(6))])
        new.add_channel(MAIN, [batch(range(6), [0, 1] * 3)])
        new.add_channel(LOAD, [batch([1, 2, 3], [10, 20, 30])])
        new.set_tares("LC1.CH1", [Tare(START_UTC_NS + 2 * 10**9, 5)])
    for name in ("Tank", "Main"):
        damage_block(new.path, name, 1)
    tank, main, load = open_run(new.path).series(["Tank", "Main", "LC1.CH1"], start=2.5)
    np.testing.assert_equal((tank.before, tank.value, main.value), (None, [4, 5], [np.nan, 0, 1]))
    np.testing.assert_equal(open_run(new.path).series(["Tank"])[0].value, [0, 1, np.nan, 4, 5])
    assert (tank.lost, main.lost, load.lost) == (True, True, False)
    query = "SELECT channel, sum(value) FROM samples JOIN channels USING (run, channel) GROUP BY 1 ORDER BY 1"
    result = hotfire("sql", query, "--run", new.path, "--format=csv")
    assert result.stdout.splitlines()[1:] == ["LC1.CH1,60.0", "LC1.CH1 tared,50.0", "Main,2.0", "Tank,10.0"]
    assert "is damaged" in result.stderr


def test_an_imports_tables_are_verified_and_repaired(run):
    (run / "events.parquet").unlink()
    assert verify(run).problems[0].startswith("events.parquet is missing")
    assert hotfire("runs", "repair", run).exit_code == 0
    assert pq.read_table(run / "events.parquet")["text"].to_pylist() == ["hello"]


def test_the_manuals_lines_read_an_import_too(tmp_path, monkeypatch):
    with writer(tmp_path) as new:
        new.add_channel(replace(TANK, name="Fuel Tank"), [batch([1, 2], [5, 6])])
    monkeypatch.chdir(new.path)
    assert [by_the_manual(library)["tank"]["value"].tolist() for library in ("pandas", "duckdb")] == [
        [5, 6]
    ] * 2


def test_v1_three_hours_of_mixed_rates_and_clocks_export_as_plotted_in_bounded_memory(tmp_path):
    def peak_bytes(export):
        tracemalloc.start()
        progress = [export.progress for _ in export]
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert progress == sorted(progress)
        assert 0 < progress[0] < 0.5 < progress[-1] <= export.progress == 1
        return peak

    with writer(tmp_path) as new:
        hours = [np.arange(hour * 3600, (hour + 1) * 3600, 1 / 256) for hour in range(3)]
        new.add_channel(TANK, (batch(s, np.where((s >= 7000.25) & (s < 7005), 300, 14.5)) for s in hours))
        new.add_channel(LOAD, [batch(s := np.arange(0.013, 10_800, 1 / 7), s % 11)])
        new.add_channel(MAIN, [batch([5, 7000.2, 7004.9], [0, 1, 0])])
    run, names = open_run(new.path), ["Tank", "LC1.CH1", "Main"]
    tank, _, valve = plotted = run.series(names, 6990, 7140, points=50_000)
    assert tank.time_s[tank.value > 100][0] - valve.time_s[1] == pytest.approx(0.05)
    rows = list(csv.reader(b"".join(Export(run, "csv", names, 6990, 7140)).decode().splitlines()))[2:]
    for column, series in enumerate(plotted, 1):
        cells = [(float(row[0]) - START_UTC_NS / 1e9, float(row[column])) for row in rows if row[column]]
        if series.channel.discrete:
            cells = [cell for n, cell in enumerate(cells) if n == 0 or cell[1] != cells[n - 1][1]]
        np.testing.assert_allclose(cells, np.transpose(series[1:3]), rtol=1e-8, atol=1e-6)
    peak_bytes(Export(run, "parquet", names))  # which imports what it needs
    assert peak_bytes(Export(run, "parquet", names)) < 1.1 * peak_bytes(
        Export(run, "parquet", names, end=5400)
    )

"""`hotfire import`: which sources it finds, and what damage, repeats and interruptions leave."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import numpy as np
import pytest

from hotfire.runs import catalog
from hotfire.runs.diablo.importer import import_source
from hotfire.runs.diablo.sources import imported_as, list_sources, read_source
from hotfire.runs.imported import ImportedRun
from hotfire.runs.run import Run
from hotfire.runs.store import new_draft
from tests.diablo.recordings import CONFIG, RUN_ID, START_US, Recording, component_id, hot_fire, tare
from tests.runs.cli import hotfire


@pytest.fixture
def data(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def elodin(tmp_path):
    return tmp_path / "elodin"


@pytest.fixture
def hotfire_import(data):
    def invoke(*arguments, exit_code=0):
        result = hotfire("import", *arguments, "--data", data)
        assert result.exit_code == exit_code, result.output
        return result.output

    return invoke


def only_run(data):
    (summary,) = catalog.catalog(data)
    return Run(data / "runs" / summary.id)


def small(start_s=0, rows=4, **options):
    times_s = start_s + np.arange(rows)
    return Recording(**options).sensor("LC2.CH1", "force_kg", times_s, np.ones(rows), np.ones(rows))


def part(folder, name):
    return folder / str(component_id(name))


def overwrite(path, offset, content):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(content)


def test_sources_are_listed_from_their_headers(elodin, data):
    small(description=" Cold\n flow ").save(elodin)
    small(100, config=None).export(elodin, "daq_sim_20261107_140502")
    (elodin / "recordings").mkdir()
    newer, older = list_sources(elodin)
    assert (newer.id, newer.simulated, newer.config) == ("daq_sim_20261107_140502", True, None)
    assert (older.description, older.simulated, older.config) == (
        "Cold flow",
        False,
        elodin / f"{RUN_ID}.toml",
    )
    assert older.started == datetime(2026, 11, 7, 22, 3, 22, 50_000, UTC)
    assert older.duration_s == newer.duration_s == pytest.approx(3.0003)
    # 8 components, each of 2 headers, 4 write times and 4 values.
    assert older.size_bytes == 8 * (48 + 32) + 4 * (8 + 1 + 4 + 8 + 1 + 4 + 4 + 1)
    run = import_source(older, data)
    assert [imported_as(data, source) for source in (newer, older)] == [None, run.name]
    assert catalog.summarize(run).description == "Cold flow"
    assert list_sources(elodin / "absent") == []


def test_the_source_is_left_as_it_was(elodin, hotfire_import):
    def stamps():
        return {path: (path.stat().st_mtime_ns, path.stat().st_blocks) for path in elodin.rglob("*")}

    folder = small().save(elodin)
    before = stamps()
    hotfire_import(folder)
    assert stamps() == before


def test_one_bad_run_among_many_stops_no_other(elodin, data, hotfire_import):
    small().save(elodin, "daq_live")
    small(60).export(elodin, "exported", lower=True)
    for index in small(120).save(elodin).glob("*/index"):
        overwrite(index, 0, bytes(8))
    output = hotfire_import(elodin, exit_code=1)
    assert f"error: {RUN_ID}: " in output
    assert "the header of its index is blank" in output
    assert "1 of 3 runs could not be imported" in output
    assert len(catalog.catalog(data)) == 2


def test_damage_costs_only_its_component(elodin, data, hotfire_import):
    folder = hot_fire().save(elodin)
    os.truncate(part(folder, "PT1_Cal.CH5.pressure_psi") / "data", 24 + 4 * 999 + 2)
    overwrite(part(folder, "LC2_Cal.CH1.force_kg") / "index", 24 + 8 * 600, bytes(80))
    overwrite(part(folder, "LC2.CH1.raw_adc_counts") / "data", 0, (2**63).to_bytes(8, "little"))
    (part(folder, "PT1_Cal.CH6.raw_adc") / "schema").write_bytes(b"\x63\x00")
    (part(folder, "PT1.CH6.channel_id") / "metadata").write_bytes(b"\xff")
    (part(folder, "PT1.CH5.channel_id") / "data").unlink()
    (folder / "db_state").unlink()
    output = hotfire_import(folder)
    run = only_run(data)
    assert [len(run.samples(name)) for name in ("Fuel Tank", "Thrust", "Chamber")] == [999, 600, 1000]
    assert run.channels["Fuel Tank"].clock == "sensor"
    assert run.samples(str(component_id("PT1.CH6.channel_id"))).value[0] == 6
    for told in (
        "PT1_Cal.CH5.pressure_psi is damaged: it is torn: 999 of its 1000 rows are whole",
        "LC2_Cal.CH1.force_kg is damaged: only 600 of its 1000 rows can be read",
        "LC2.CH1.raw_adc_counts is damaged",
        "PT1_Cal.CH6.raw_adc is left out: its schema has the unknown type 99",
        f"{component_id('PT1.CH6.channel_id')} is damaged: its name cannot be read",
        "PT1.CH5.channel_id is left out: No such file",
    ):
        assert told in output
        assert any(note.startswith(told) for note in run.source.notes)


def test_damage_in_an_export_costs_only_its_file(elodin, data, hotfire_import):
    folder = hot_fire().export(elodin)
    os.truncate(folder / "PT1.CH5.channel_id.parquet", 100)
    overwrite(folder / "PT1_Cal.CH6.pressure_psi.parquet", 4, b"\xff" * 200)
    output = hotfire_import(folder)
    assert "PT1.CH5.channel_id is left out" in output
    assert "PT1_Cal.CH6.pressure_psi is damaged" in output
    assert len(only_run(data).samples("Fuel Tank")) == 1000


def test_one_recording_makes_one_run(elodin, data, hotfire_import):
    hotfire_import(small().save(elodin))
    for again in (
        elodin,
        small().export(elodin / "cache"),
        small().export(elodin / "cache", "out", lower=True),
    ):
        assert f"already imported as {only_run(data).id}\n" in hotfire_import(again)
    catalog.discard(only_run(data).path)
    assert "can be restored" in hotfire_import(elodin / RUN_ID)
    assert catalog.catalog(data) == []


def test_two_databases_may_share_a_hand_given_name(elodin, data, hotfire_import):
    hotfire_import(small().save(elodin / "a", "daq_live"))
    hotfire_import(small(60).save(elodin / "b", "daq_live"))
    assert len(catalog.catalog(data)) == 2


def test_a_source_with_more_replaces_the_run(elodin, data, hotfire_import):
    hotfire_import(small().export(elodin / "cache"))
    catalog.describe(only_run(data).path, "Mine")
    hotfire_import(small(config=None, tares=[tare(1, 1.0)]).save(elodin))
    assert only_run(data).samples("Thrust tared").value.tolist() == [1, 0, 0, 0]
    hotfire_import(small(rows=6).save(elodin))
    assert len(only_run(data).samples("Thrust")) == 6
    assert catalog.summarize(only_run(data).path).description == "Mine"


FORCE = "LC2_Cal.CH1.force_kg"
BAD_COPIES = {
    "cut short": lambda folder: os.truncate(part(folder, FORCE) / "data", 24 + 4),
    "missing": lambda folder: shutil.rmtree(part(folder, FORCE)),
    "zeroed": lambda folder: overwrite(part(folder, FORCE) / "index", 24 + 8, bytes(8)),
    "no schema": lambda folder: (part(folder, FORCE) / "schema").unlink(),
    "no name": lambda folder: (part(folder, FORCE) / "metadata").unlink(),
    "no tares": lambda folder: (folder / "lc_tare.jsonl").unlink(),
}


@pytest.mark.parametrize("kind", BAD_COPIES)
def test_a_bad_copy_gives_way_to_a_good_one_and_never_the_reverse(elodin, data, hotfire_import, kind):
    bad, good = (small(tares=[tare(1, 1.0)]).save(elodin / name) for name in ("bad", "good"))
    BAD_COPIES[kind](bad)
    told = ["already" in hotfire_import(folder) for folder in (bad, bad, good, good, bad)]
    assert told == [False, True, False, True, True]
    assert only_run(data).samples("Thrust tared").value.tolist() == [1, 0, 0, 0]


@pytest.mark.parametrize("name", ["samples/000000000000.parquet", "channels.json", "profile/config.toml"])
@pytest.mark.parametrize("discarded", [False, True])
def test_a_damaged_run_is_imported_afresh(elodin, data, hotfire_import, name, discarded):
    hotfire_import(small().save(elodin))
    overwrite(only_run(data).path / name, 10, b"\xff")
    if discarded:
        catalog.discard(only_run(data).path)
    hotfire_import(elodin)
    assert (only_run(data).samples("Thrust").value.tolist(), only_run(data).damage) == ([1] * 4, [])


def test_imports_at_the_same_time_make_one_run(elodin, data):
    source = read_source(small().save(elodin))
    with ThreadPoolExecutor() as threads:
        assert set(threads.map(import_source, [source] * 3, [data] * 3)) == {only_run(data).path}


def test_what_a_killed_import_left_goes_with_the_next_but_a_starting_servers_draft_stays(elodin, data):
    source = read_source(small().save(elodin))
    ImportedRun(data, None, started_utc_ns=0, simulated=False, profile_name="").__enter__()
    starting = new_draft(data, ".new")
    import_source(source, data)
    assert list(data.glob("runs/.*")) == [starting]


def test_each_channels_clock_is_told(elodin, hotfire_import):
    recording = small().steps("SEQUENCER.state", "current_state", {0: 1}).add("Odd", [START_US], level=[1.0])
    assert [line.strip() for line in hotfire_import(recording.save(elodin)).splitlines()[1:4]] == [
        "Timed by the sensors' stamps: Thrust",
        "Timed by the boot clock: State",
        "Timed by write time: Odd.level",
    ]


def test_an_interrupted_import_leaves_nothing(elodin, data):
    def interrupt(done):
        if done > 0.5:
            raise KeyboardInterrupt

    source = read_source(small().save(elodin))
    with pytest.raises(KeyboardInterrupt):
        import_source(source, data, interrupt)
    assert not list((data / "runs").iterdir())
    progress = []
    assert import_source(source, data, progress.append) == only_run(data).path
    assert progress == sorted(progress)
    assert 0 < progress[0] < progress[-1] == 1


@pytest.mark.parametrize("how", ["beside", "by source", "by run"])
def test_a_later_snapshot_gives_the_run_that_it_would_have(elodin, data, tmp_path, hotfire_import, how):
    expected = Run(import_source(read_source(hot_fire().save(tmp_path / "whole")), tmp_path / "other"))
    folder = hot_fire(config=None).save(elodin)
    assert "No config snapshot" in hotfire_import(folder)
    unnamed = only_run(data)
    assert "Thrust" not in unnamed.channels
    assert unnamed.events[-1].text == "Entered Fire (guess) from Armed (guess)"
    config = elodin / f"{RUN_ID}.toml" if how == "beside" else tmp_path / "found.toml"
    config.write_text(CONFIG)
    if how == "by run":
        shutil.rmtree(folder)
    hotfire_import(
        *{"beside": [folder], "by source": [folder, "--config", config]}.get(
            how, [unnamed.id, "--config", config]
        )
    )
    run = only_run(data)
    assert run.id == unnamed.id
    assert dict(run.channels) == dict(expected.channels)
    assert run.channels.fields == expected.channels.fields
    assert (run.events, run.states, run.source.notes) == (
        expected.events,
        expected.states,
        expected.source.notes,
    )
    assert run.read("Thrust tared") == expected.read("Thrust tared")
    assert run.profile_files() == expected.profile_files()


def test_a_wrong_snapshot_can_be_corrected(elodin, data, tmp_path, hotfire_import):
    folder = hot_fire().save(elodin)
    hotfire_import(folder)
    (tmp_path / "right.toml").write_text(CONFIG.replace('"Fuel Tank" = 5\n"Chamber" = 6', '"Chamber" = 5'))
    hotfire_import(folder, "--config", tmp_path / "right.toml")
    hotfire_import(folder)
    run = only_run(data)
    assert (run.samples("Chamber").value[0], run.channels["PT1.CH6"].name) == (500, "PT1.CH6")


def test_a_broken_snapshot_costs_only_the_names(elodin, data, hotfire_import):
    assert "is not TOML" in hotfire_import(small(config="[boards").save(elodin))
    assert only_run(data).samples("LC2.CH1").time_ns[0] == START_US * 1000


def test_bad_arguments_are_explained(elodin, data, tmp_path, hotfire_import):
    folder = small().save(elodin)
    small(60).save(elodin, "daq_live")
    (tmp_path / "other.toml").write_text("[project]")
    (tmp_path / "empty").mkdir()
    for arguments, told in [
        ([tmp_path / "absent"], "No such file"),
        ([tmp_path / "other.toml"], "Not a directory"),
        ([tmp_path / "empty"], "is not an Elodin database"),
        ([folder, "--config", tmp_path / "absent.toml"], "No such file"),
        ([folder, "--config", tmp_path / "other.toml"], "is not a stand's config"),
        ([elodin, "--config", elodin / "daq_live.toml"], "--config is for one run"),
    ]:
        assert told in hotfire_import(*arguments, exit_code=1)
    assert catalog.catalog(data) == []

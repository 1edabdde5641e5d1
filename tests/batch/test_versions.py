"""Reprocessing, below Dask. Expected values are worked out here, from raw codes and two points."""

import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest
from msgspec.structs import replace

from hotfire import open_run
from hotfire.batch import versions
from hotfire.batch.choosing import chosen_runs
from hotfire.batch.correction import Correction, read_filed
from hotfire.batch.jobs import Reprocess
from hotfire.batch.outcome import BatchError, SkippedError
from hotfire.calibration import actions, edits
from hotfire.calibration.book import Book
from hotfire.campaign.model import Filter
from hotfire.journal.commands import Restate
from hotfire.runs import catalog
from hotfire.runs.channels import RunChannel, Tare
from hotfire.runs.imported import ImportedRun
from hotfire.runs.sealing import repair, verify
from hotfire.runs.store import RunError, Source
from hotfire.telemetry.samples import Samples
from tests.batch.season import (
    CHAMBER,
    CONFIG,
    CORRECTED,
    LOADED,
    SENSORS,
    START_S,
    THRUST,
    Day,
    edited,
    entry,
    files_of,
    line,
    near,
    on_line,
    read_by,
    write_store,
)
from tests.runs.cli import hotfire

ZERO_CODE, TARE_CODE = SENSORS["Chamber"].datasheet.code_at(5), SENSORS["Thrust"].datasheet.code_at(20)


def reprocess(run, store, set_name=None, sensors=(), profile=None, drops_zeros=False, same_stand=()):
    correction = Correction(read_filed(store, set_name, sensors), sensors, profile, same_stand)
    (row,) = Reprocess(correction, drops_zeros, False)(run).rows
    return open_run(run.path.parent / row["version"]), row


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    """A run in which calibration kept changing, its files, when each change came, and its version."""
    folder, day = tmp_path_factory.mktemp("busy"), Day()
    unzeroed = day.entries["Chamber"]
    at_s = {"tare": day.tare("Thrust", TARE_CODE), "zero": day.zero("Chamber", ZERO_CODE)}
    day.stand.ask(Restate())
    day.stand.run_for(300)
    at_s["undo"] = day.change("Chamber", unzeroed, actions.Undo())
    day.change("Chamber", entry("Chamber", line("Chamber", 0.97)), actions.Capture(("Chamber",), 776))
    run = day.save(folder)
    before = files_of(run.path)
    return run, before, at_s, reprocess(run, write_store(folder / "calibration"))[0]


def arrival_s(run, samples):
    return (samples.arrival_ns - run.started_utc_ns) / 1e9


def test_the_corrected_curve_holds_throughout_and_keeps_the_days_zero(busy):
    run, _, at_s, version = busy
    was, now = run.samples("Chamber"), version.samples("Chamber")
    zeroed = (at_s["zero"] < arrival_s(run, was)) & (arrival_s(run, was) <= at_s["undo"])
    assert 0 < zeroed.sum() < len(was)
    assert (now.raw.tolist(), now.time_ns.tolist()) == (was.raw.tolist(), was.time_ns.tolist())
    assert now.value == near(read_by(CHAMBER, was) - zeroed * on_line(CHAMBER, ZERO_CODE))


def test_a_zero_from_before_the_run_is_kept_unless_it_is_dropped(tmp_path):
    run = Day(Chamber=edited(entry("Chamber", line("Chamber")), edits.zero, ZERO_CODE)).save(tmp_path)
    today_code = SENSORS["Chamber"].datasheet.code_at(-4)
    store = write_store(
        tmp_path / "calibration", (edited(entry("Chamber", line("Chamber", 1.04)), edits.zero, today_code),)
    )
    points, was = line("Chamber", 1.04), run.samples("Chamber")
    for drops_zeros, code in ((False, ZERO_CODE), (True, today_code), (False, ZERO_CODE)):
        version, row = reprocess(run, store, drops_zeros=drops_zeros)
        assert version.samples("Chamber").value == near(read_by(points, was) - on_line(points, code))
        assert row["notes"] == (
            "" if drops_zeros else "Chamber keeps the day's zero, which takes away 9.36 psi"
        )
        assert chosen_runs(tmp_path, (), Filter()) == [version.path]
    assert "reproduced exactly" in hotfire("replay", version.path).stdout


def test_a_later_zero_alone_is_no_correction(tmp_path):
    sound = entry("Chamber", line("Chamber"))
    run = Day(Chamber=edited(sound, edits.zero, ZERO_CODE)).save(tmp_path)
    store = write_store(tmp_path / "calibration", (edited(sound, edits.zero, ZERO_CODE - 777_777),))
    with pytest.raises(SkippedError, match=r"changes none.*keeps the day's zero"):
        reprocess(run, store)


def test_a_tare_stays_at_its_code(busy):
    run, _, at_s, version = busy
    was = run.samples("Thrust")
    tared = arrival_s(run, was) > at_s["tare"]
    expected = read_by(THRUST, was) - tared * on_line(THRUST, TARE_CODE)
    assert 0 < tared.sum() < len(was)
    assert version.samples("Thrust tared").value == near(expected)


def test_a_derived_channel_follows_and_the_others_stay(busy):
    run, _, at_s, version = busy
    drop, injector, chamber = (
        each.samples(name, at_s["tare"])
        for each, name in ((version, "Fuel Injector Drop"), (run, "Fuel Injector"), (run, "Chamber"))
    )
    assert len(drop) > 10
    zeroed = (at_s["zero"] < arrival_s(run, chamber)) & (arrival_s(run, chamber) <= at_s["undo"])
    assert drop.value == near(
        injector.value - read_by(CHAMBER, chamber) + zeroed * on_line(CHAMBER, ZERO_CODE)
    )
    for name in set(run.channels) - {"Chamber", "Thrust", "Fuel Injector Drop"}:
        assert version.read(name).equals(run.read(name)), name


def test_the_original_is_untouched_and_the_version_is_a_whole_run(busy, tmp_path):
    run, before, _, version = busy
    assert files_of(run.path) == before
    assert version.events == run.events
    assert verify(version.path).problems == []
    assert "reproduced exactly" in hotfire("replay", version.path).stdout
    alone = shutil.copytree(version.path, tmp_path / "runs" / version.id)
    shutil.rmtree(alone / "samples")
    repair(alone)
    assert files_of(alone) == files_of(version.path)


def test_a_version_says_what_it_is_made_from(busy, tmp_path):
    run, *_, version = busy
    data, words = (
        run.path.parents[1],
        f"A version of run {run.id}, with Chamber, Thrust read by the calibration",
    )
    assert words in hotfire("report", version.path).stdout
    assert words in hotfire("runs", "--data", data).stdout
    assert words in hotfire("export", version.path, "-o", tmp_path / "out.parquet").stderr
    assert pq.read_metadata(tmp_path / "out.parquet").metadata[b"hotfire.version_of"] == run.id.encode()
    labels = hotfire("export", version.path, "--channel", "Chamber", "-o", "-").stdout.splitlines()[1]
    assert labels == f"reprocessed as {version.id},Chamber"


def test_a_version_is_made_once_and_never_in_part(data, ids, monkeypatch):
    run = open_run(ids[0], data)
    with monkeypatch.context() as patch:
        patch.setattr(versions.store, "write_profile", lambda *_: open("/"))  # noqa: PTH123, SIM115
        with pytest.raises(RunError, match="cannot write"):
            reprocess(run, data)
    assert sorted(path.name for path in (data / "runs").iterdir()) == sorted(ids)
    version, first = reprocess(run, data)
    made = files_of(version.path)
    assert (first["outcome"], reprocess(run, data)[1]["outcome"]) == ("made", "there already")
    (holder := data / "runs" / f".version-{version.id}").mkdir()  # as a killed worker leaves it
    (version.path.rename(holder / "run") / "stray").touch()
    assert files_of(reprocess(run, data)[0].path) == made
    assert not holder.exists()
    with pytest.raises(SkippedError, match=f"its original is {run.id}"):
        reprocess(version, data)
    catalog.discard(version.path)
    with pytest.raises(SkippedError, match="discarded"):
        reprocess(run, data)


def test_the_last_version_stands_for_a_run_and_keeps_the_corrections_before_it(data, ids):
    write_store(data / "calibration", Newer=(START_S + 9, CORRECTED[:1]), Older=(START_S, CORRECTED[1:]))
    run = open_run(ids[1], data)
    first, last = (reprocess(run, data, name)[0] for name in ("newer", "older"))
    assert last.version.calibration == 'the calibration set "Newer" and the calibration set "Older"'
    for name, points in (("Chamber", CHAMBER), ("Thrust", THRUST)):
        assert last.samples(name).value == near(read_by(points, run.samples(name)))
    assert reprocess(run, data, "newer")[1] == {
        "version": last.id, "outcome": "there already", "sensors": "Chamber, Thrust", "notes": "",
    }  # fmt: skip
    assert [run.name for run in chosen_runs(data, (), Filter())] == [ids[0], last.id, ids[2]]
    assert [run.name for run in chosen_runs(data, (), Filter(originals=True))] == ids
    catalog.discard(last.path)
    shutil.rmtree(run.path)
    assert [run.name for run in chosen_runs(data, (), Filter(originals=True))] == [ids[0], first.id, ids[2]]


def test_a_renamed_stand_keeps_its_calibration_and_its_runs_can_be_corrected(data, ids):
    run, renamed = open_run(ids[0], data), entry("Chamber", CHAMBER, stand="Pad B")
    assert Book(entries=(renamed,)).entry(SENSORS["Chamber"]) == renamed
    store = write_store(data / "calibration", (renamed,))
    for names in ((), ("Pad B", "another"), (run.stand, "another")):
        with pytest.raises(SkippedError, match="--same-stand"):
            reprocess(run, store, same_stand=names)
    version, _ = reprocess(run, store, same_stand=("pad b", run.stand))
    assert version.samples("Chamber").value == near(read_by(CHAMBER, run.samples("Chamber")))


HARDWARE = SENSORS["Chamber"].blank.hardware


@pytest.mark.parametrize(
    ("stranger", "cause"),
    [
        (entry("Chamber", CHAMBER, stand="other"), "measured on the stand 'other'"),
        (entry("Chamber", CHAMBER, hardware=replace(HARDWARE, span=(0, 5000))), "other hardware"),
        (entry("Chamber", CHAMBER, hardware=replace(HARDWARE, reference=7)), "other hardware"),
        (entry("Chamber", CHAMBER[:1]), "under two references"),
        (entry("Fuel Tank", line("Fuel Tank", 1.04)), "its model is physics"),
    ],
)
def test_an_entry_that_does_not_hold_is_not_applied(data, ids, stranger, cause):
    run = open_run(ids[0], data)
    version, row = reprocess(run, write_store(data / "calibration", (stranger, CORRECTED[1])))
    assert (row["sensors"], cause in row["notes"]) == ("Thrust", True)
    assert version.read(stranger.role).equals(run.read(stranger.role))


def test_a_simulated_store_is_not_for_real_runs(data, ids):
    store = (data / "calibration").rename(data / "calibration-simulated")
    for place in (data, store, store / "calibration.json"):
        with pytest.raises(SkippedError, match="real stand"):
            reprocess(open_run(ids[0], data), place)


def test_what_changes_nothing_or_names_nothing_makes_no_version(data, ids):
    run = open_run(ids[0], data)
    with pytest.raises(SkippedError, match="changes none"):
        reprocess(run, write_store(data / "same", (entry("Chamber", line("Chamber")),)))
    with pytest.raises(BatchError, match="no set 'march'"):
        reprocess(run, data, "march")
    with pytest.raises(BatchError, match="no curve for 'Chambre'; it has: Chamber, Thrust"):
        reprocess(run, data, sensors=("Chambre",))
    with pytest.raises(BatchError, match="no calibration store"):
        reprocess(run, data / "runs")


def test_a_damaged_journal_gives_no_version(data, ids):
    journal = data / "runs" / ids[0] / "journal"
    journal.write_bytes(journal.read_bytes()[:-5000])
    with pytest.raises(RunError, match="journal is damaged"):
        reprocess(open_run(ids[0], data), data)


def imported(data, config=CONFIG):
    """Its Thrust read 7 kg more than half of the datasheet's, and was tared beyond any of its samples."""
    codes = np.array([*np.linspace(line("Thrust")[0][0] + 999, TARE_CODE / 2, 9).round(), 0])
    times_ns = (START_S + np.arange(10)) * 10**9
    values = np.where(codes == 0, np.nan, on_line(line("Thrust", 0.5, 7), codes))
    with ImportedRun(
        data, Source("daq_1", "/old"), started_utc_ns=START_S * 10**9, simulated=False, profile_name="daq_1"
    ) as new:
        for name, unit, raw in (("Thrust", "kg", codes), ("Chamber", "psi", codes * np.nan)):
            channel = RunChannel(name=name, entity=name, component=f"{name}.value", kind="sensor", unit=unit)
            new.add_channel(channel, [Samples(times_ns, raw, values, times_ns)])
        new.set_tares("Thrust", [Tare(int(times_ns[4]), on_line(line("Thrust", 0.5, 7), TARE_CODE))])
        new.files = {"config.toml": config.encode()}
    return open_run(new.path), codes


def test_an_import_is_read_again_from_its_codes(tmp_path):
    (run, codes), store = imported(tmp_path), write_store(tmp_path / "calibration")
    with pytest.raises(SkippedError, match="which stand"):
        reprocess(run, store)
    version, row = reprocess(run, store, profile=LOADED.profile)
    expected = on_line(THRUST, codes[:-1])
    assert version.samples("Thrust").value == near([*expected, np.nan])
    expected[4:] -= on_line(THRUST, TARE_CODE)
    assert version.samples("Thrust tared").value[:-1] == near(expected)
    assert version.read("Chamber").equals(run.read("Chamber"))
    assert row["notes"] == "Chamber is left as it was: the import has no raw codes of it"
    assert verify(version.path).problems == []


def test_an_import_with_other_hardware_is_left(tmp_path):
    run, _ = imported(tmp_path, CONFIG.replace('"Thrust" = 1000', '"Thrust" = 900'))
    with pytest.raises(SkippedError, match="Thrust is left as it was: its entry is for other hardware"):
        reprocess(run, write_store(tmp_path / "calibration"), profile=LOADED.profile)

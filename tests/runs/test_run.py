import math
import shutil
from datetime import timedelta, timezone
from pathlib import Path

import pyarrow as pa
import pytest
from msgspec.structs import replace

from hotfire import open_run
from hotfire.journal.records import Entered, Moved
from hotfire.runs.sealing import verify
from hotfire.runs.store import RunError, journal_path
from tests.runs.bench import START, START_UTC_NS, append, at, code, fuel, profile, record_run, samples


def values(run, name="Fuel Tank", *span):
    return [value and round(value, 3) for value in run.read(name, *span)["value"].to_pylist()]


def milliseconds(run, name="Fuel Tank"):
    return [(time - START) / timedelta(milliseconds=1) for time in run.read(name)["time"].to_pylist()]


@pytest.fixture
def run(tmp_path):
    records = [fuel(100 * n, n) for n in range(1, 6)]
    records += [samples(600, [100_600], {5: [0]}), samples(600, [7], {3: [0.5]}, board=12)]
    records += [Entered(at(700), "Fire", 16, "Idle", "asked"), Moved(at(700), "Fuel Main", True, "Fire")]
    return open_run(str(record_run(tmp_path, records)))


def test_a_table_of_time_value_and_raw(run):
    table = run.read("Fuel Tank")
    assert table.schema == pa.schema(
        {"time": pa.timestamp("ns", "UTC"), "value": pa.float64(), "raw": pa.int64()}
    )
    assert values(run) == [1, 2, 3, 4, 5, None]
    assert table["raw"].to_pylist() == [*map(code, range(1, 6)), 0]
    assert milliseconds(run) == [100, 200, 300, 400, 500, 600]
    assert run.read("Fuel Main current")["raw"].to_pylist() == [0.5]
    assert run.read("Ox Tank") == table.slice(0, 0)


@pytest.mark.parametrize(
    ("start", "end"),
    [
        (0.2, 0.4),
        ("0.2", " 4e-1"),
        (
            START + timedelta(seconds=0.2),
            (START + timedelta(seconds=0.4)).astimezone(timezone(timedelta(hours=2))),
        ),
        ("2026-11-07T22:03:22.2Z", "2026-11-07T14:03:22.4-08:00"),
        ("2026-11-07 22:03:22.2", 0.499999),
    ],
)
def test_both_ends_are_included(run, start, end):
    assert values(run, "Fuel Tank", start, end) == [2, 3, 4]


def test_a_time_from_the_table_finds_its_sample_whatever_the_nanoseconds(tmp_path):
    run = open_run(
        record_run(tmp_path, [replace(fuel(9, 1), time_ns=at(9) + 777)], utc_ns=START_UTC_NS + 555)
    )
    (time,) = run.read("Fuel Tank")["time"].to_pylist()
    assert values(run, "Fuel Tank", time, time) == [1]


@pytest.mark.parametrize(
    ("start", "end", "cause"),
    [
        (2, 1, "after the end"),
        (math.nan, None, "not a finite"),
        (None, "inf", "not a finite"),
        ("1,5", None, "neither seconds"),
        (START.replace(tzinfo=None), None, "no time zone"),
    ],
)
def test_a_bad_range_names_its_cause(run, start, end, cause):
    with pytest.raises(RunError, match=cause):
        run.read("Fuel Tank", start, end)


def test_far_ends_are_only_far(run):
    assert len(values(run, "Fuel Tank", -1e30, "9999-01-01")) == 6


def test_channels(run):
    assert list(run.channels) == ["Fuel Tank", "Ox Tank", "Fuel Main current", "Fuel Main command", "State"]
    assert "PT1.CH5" in run.channels
    assert "Chamber" not in run.channels
    assert [(c.unit, c.calibrated) for c in run.channels.values()][:2] == [("psi", True), ("psi", False)]


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        *((name, "Fuel Tank") for name in ("PT1.CH5", "PT1_Cal.CH5", "PT1_Cal.CH5.pressure_psi")),
        *((name, "Fuel Main command") for name in ("Fuel Main", "ACT_CMD.B2.CH3")),
        ("ACT2_Cal.CH3", "Fuel Main current"),
        ("SEQUENCER.state", "State"),
    ],
)
def test_other_names(run, name, meant, caplog):
    assert run.read(name) == run.read(meant)
    assert len(run.read(name)) > 0
    assert caplog.text == ""


def test_case_and_spaces_are_forgiven_with_a_warning(run, caplog):
    assert run.channels[" fuel  TANK"].name == run.channels["pt1_cal.ch5"].name == "Fuel Tank"
    assert "is taken to mean 'Fuel Tank'" in caplog.text


def test_an_unknown_name_gets_a_suggestion(run):
    with pytest.raises(KeyError, match=r"^this run has no channel 'Feul Tank'; did you mean 'Fuel Tank'"):
        run.read("Feul Tank")


def test_a_sensor_keeps_a_name_that_a_valve_has_too(tmp_path):
    channels = open_run(record_run(tmp_path, stand=profile(pts=("Fuel Main", "FUEL MAIN")))).channels
    assert channels["Fuel Main"].entity == "PT1.CH5"
    with pytest.raises(RunError, match="could mean 'Fuel Main' or 'FUEL MAIN'"):
        channels["fuel main"]


def test_an_open_run_follows_its_journal_and_ignores_a_torn_end(run):
    append(run.path, [fuel(800, 8), fuel(900, 9)])
    assert values(run, "Fuel Tank", 0.8) == [8, 9]
    journal_path(run.path).write_bytes(journal_path(run.path).read_bytes()[:-3])
    assert values(run, "Fuel Tank", 0.8) == [8]


def test_events_show_gaps(run):
    append(run.path, [fuel(2200, 8)], skip=40)
    assert [(event.elapsed_s, event.kind, event.text) for event in run.events] == [
        (0, "core", "The run started"),
        (0.7, "state", "Entered Fire from Idle (asked)"),
        (0.7, "valve", "Fuel Main commanded open (Fire)"),
        (0.7, "gap", "40 records are missing from the next 1.500 s"),
    ]
    assert run.events[0].time == START


def test_i2_late_double_and_rebooted(tmp_path):
    twice, late = fuel(300, 5, 6), fuel(2200, 3, 4, uptime_ms=100_200)
    records = [fuel(100, 1, 2), twice, replace(twice, time_ns=at(301)), fuel(2100, 7), late]
    run = open_run(
        record_run(tmp_path, [*records, fuel(6000, 8, 9, uptime_ms=3200), fuel(6200, 10, uptime_ms=3400)])
    )
    assert milliseconds(run) == [90, 100, 190, 200, 290, 300, 2100, 5990, 6000, 6200]
    assert values(run) == [1, 2, 3, 4, 5, 6, 7, None, None, 10]  # a self-test follows the reboot


def test_i3_the_record_sees_a_spike_inside_a_packet(tmp_path):
    spiked = fuel(217, *[400] * 4, 900, *[400] * 4, uptime_ms=100_190)
    run = open_run(record_run(tmp_path, [fuel(100, *[400] * 9), spiked]))
    assert milliseconds(run) == list(range(20, 200, 10))
    assert values(run) == [400] * 13 + [900] + [400] * 4


def test_s6_an_old_run_keeps_its_states_and_needs_no_profile(run, tmp_path):
    renumbered = open_run(record_run(tmp_path, stand=profile(states=((16, "Standby"), (1, "Burn")))))
    shutil.rmtree(run.path / "profile")
    old = open_run(run.path)
    assert [old.states[id_] for id_ in values(old, "State")] == ["Idle", "Fire"]
    assert [renumbered.states[id_] for id_ in values(renumbered, "State")] == ["Standby"]


@pytest.mark.parametrize("unsealed", [[], ["index", "samples"]])
def test_format_1_still_opens(tmp_path, unsealed):
    """The files in that folder were written once, and are never to be made again."""
    folder = Path(__file__).parent / "format-1"
    run = open_run(shutil.copytree(folder, tmp_path / "run", ignore=shutil.ignore_patterns(*unsealed)))
    pieces, unsealed_bytes, problems = verify(run.path)
    assert (pieces, unsealed_bytes, len(problems)) == ((0, 417, 1) if unsealed else (1, 0, 0))
    assert (run.status, run.started, run.states) == ("finished", START, {1: "Idle", 16: "Fire"})
    assert (milliseconds(run), values(run), values(run, "Fuel Main")) == ([90, 100], [250, 500], [1])
    assert "pad asked to enter Fire: done" in [event.text for event in run.events]

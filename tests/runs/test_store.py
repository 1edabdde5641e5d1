import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from typer.testing import CliRunner

from hotfire import open_run
from hotfire.calibration.datasheet import datasheet_curves
from hotfire.cli.main import build_app
from hotfire.journal import file as journal_file
from hotfire.journal.records import MS, Stopped, Woke
from hotfire.runs import store
from hotfire.runs.finding import find_run, list_runs
from tests.runs.bench import FILES, START_UTC_NS, append, at, fuel, profile, record_run


def listing(data):
    result = CliRunner().invoke(build_app(["runs"]), ["runs", "--data", str(data)], catch_exceptions=False)
    assert result.exit_code == 0
    return result.stdout.splitlines()


def test_a_run_holds_its_profile_and_curves(tmp_path):
    run = record_run(tmp_path)
    assert run == tmp_path / "runs" / "20261107-220322-000"
    assert {name: (run / "profile" / name).read_bytes() for name in FILES} == FILES
    assert {c.name: c.curve for c in store.read_manifest(run).layout.channels} == datasheet_curves(profile())


def test_ids_never_collide_sort_by_time_and_mark_simulations(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        together = set(pool.map(lambda _: record_run(tmp_path), range(4)))
    later = record_run(tmp_path, simulated=True, utc_ns=START_UTC_NS + 20 * MS)
    assert len(together) == 4
    assert later.name == "20261107-220322-020-sim"
    assert list_runs(tmp_path) == [later, *sorted(together, reverse=True)]


def test_a_run_that_cannot_be_made_leaves_nothing(tmp_path):
    with pytest.raises(store.RunError, match="outside the profile"):
        store.create_run(tmp_path, profile(), {"../x": b""}, datasheet_curves(profile()), False, 0, 0)
    assert list((tmp_path / "runs").iterdir()) == []


@pytest.mark.parametrize(
    ("last", "status"),
    [
        (Stopped(at(2500), "asked", True), "finished"),
        (Stopped(at(2500), "the supervisor died", False), "interrupted"),
        (Woke(at(2500)), "interrupted"),
    ],
)
def test_status(tmp_path, last, status):
    run = open_run(record_run(tmp_path, [last]))
    holders = [store.hold_live(run.path), store.hold_live(run.path)]
    for holder in holders:
        assert run.status == "live"
        os.close(holder)
    assert (run.status, run.duration_s) == (status, 2.5)


def test_two_readers_do_not_take_each_other_for_a_server(tmp_path):
    run = open_run(record_run(tmp_path))
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: run.status, range(400))) == {"interrupted"}


def test_a_run_is_found_by_folder_or_id(tmp_path):
    run = record_run(tmp_path)
    assert find_run(tmp_path, run.name) == find_run(tmp_path / "other", str(run)) == run
    for wrong, cause in [
        ("nope", "no run 'nope'"),
        (str(tmp_path), "has no run.json"),
        ("x" * 300, "too long"),
    ]:
        with pytest.raises(store.RunError, match=cause):
            find_run(tmp_path, wrong)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: b'{"format": 2}', "has format 2.*upgrade hotfire"),
        (lambda text: text[:200], "run.json is damaged"),
        (lambda text: b"", "run.json is damaged"),
        (lambda text: text.replace(b"bench", b"\xff"), "run.json is damaged"),
        (lambda text: text.replace(b'"connector"', b'"c"'), "damaged.*connector"),
        (lambda text: text.replace(b'"board": 21', b'"board": 9'), "damaged.*board 9"),
    ],
)
def test_a_newer_or_damaged_run_says_so_and_hides_no_other(tmp_path, change, cause):
    good, bad = record_run(tmp_path, [Stopped(at(61_000), "", True)], simulated=True), record_run(tmp_path)
    (bad / "run.json").write_bytes(change((bad / "run.json").read_bytes()))
    with pytest.raises(store.RunError, match=cause):
        open_run(bad)
    _, first, second = (line.split() for line in listing(tmp_path))
    assert first == [
        good.name,
        "2026-11-07",
        "22:03:22",
        "0:01:01",
        "0.0",
        "MB",
        "finished",
        "bench",
        "(simulated)",
        "bench",
    ]
    assert second[:2] == [bad.name, "unreadable"]


def test_listing_reads_only_the_end_of_a_journal(tmp_path, monkeypatch):
    run = record_run(tmp_path)
    append(run, [fuel(0, *range(50))] * 2000)
    read_at, sizes = journal_file._read_at, []
    monkeypatch.setattr(
        journal_file, "_read_at", lambda f, at, size: sizes.append(size) or read_at(f, at, size)
    )
    assert "interrupted" in listing(tmp_path)[1]
    assert 0 < sum(sizes) < store.journal_path(run).stat().st_size / 20


def test_a_run_opens_by_its_id(tmp_path, monkeypatch):
    run = record_run(tmp_path / "hotfire")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    assert open_run(run.name).path == open_run(run.name, data=tmp_path / "hotfire").path == run


def test_listing_nothing_and_odd_names(tmp_path):
    assert listing(tmp_path) == [f"No runs in {tmp_path / 'runs'}"]
    path = record_run(tmp_path) / "run.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"profile_name": "[red]\x1b[2J"}))
    assert listing(tmp_path)[1].endswith("[red]\\x1b[2J")


def test_the_recorder_and_the_package_load_nothing_heavy():
    script = (
        "import sys, hotfire.services.recorder; print(*{'numpy', 'pyarrow', 'pydantic'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b""

import os

import pytest

from hotfire.runs import catalog, store
from tests.runs.bench import record_run
from tests.runs.cli import hotfire


def test_a_summary(copy):
    (summary,) = catalog.catalog(copy.parents[1])
    assert (summary.id, summary.status, summary.duration_s) == (copy.name, "finished", 721)
    assert summary.size_bytes == sum(path.stat().st_size for path in copy.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("text", "stored"),
    [
        (" first\n\tburn  ", "first burn"),
        ("é" * 200, "é" * 120),
        ("\ud800", "?"),
        (" ", ""),
        ("a\0 \x9b b", "a b"),
    ],
)
def test_a_description_is_one_short_line_and_the_last_wins(tmp_path, text, stored):
    run = record_run(tmp_path)
    assert hotfire("runs", "describe", run, "old\x1b[2J").exit_code == 0
    assert hotfire("runs", "--data", tmp_path).stdout.endswith("old[2J\n")
    assert catalog.describe(run, text) == catalog.summarize(run).description == stored


def test_discarding_can_be_undone_and_spares_a_live_run(tmp_path):
    run, data = record_run(tmp_path), ("--data", tmp_path)
    holder = store.hold_live(run)
    assert "is being recorded" in hotfire("runs", "discard", run.name, *data).stderr
    os.close(holder)
    assert hotfire("runs", "discard", run.name, *data).exit_code == 0
    assert "No runs" in hotfire("runs", *data).stdout
    assert run.name in hotfire("runs", "--discarded", *data).stdout
    assert "has been discarded" in hotfire("runs", "verify", run.name, *data).stderr
    assert hotfire("runs", "restore", run.name, *data).exit_code == 0
    assert hotfire("runs", "verify", *data).exit_code == 0
    assert "no discarded run" in hotfire("runs", "restore", run.name, *data).stderr


def test_an_unreadable_run_can_be_discarded(tmp_path):
    run = record_run(tmp_path)
    (run / "run.json").unlink()
    assert hotfire("runs", "discard", run.name, "--data", tmp_path).exit_code == 0
    assert [summary.status for summary in catalog.catalog(tmp_path, discarded=True)] == ["unreadable"]


def test_an_id_is_never_a_path(tmp_path):
    run = record_run(tmp_path)
    assert catalog.run_by_id(tmp_path, run.name) == run
    for text in (str(run), f"../runs/{run.name}", "", ".", "\0"):
        with pytest.raises(store.RunError, match="there is no run"):
            catalog.run_by_id(tmp_path, text)

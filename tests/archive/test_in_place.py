"""Runs are read where they lie in an archive. The local run's answer is the expected one."""

import multiprocessing
import os
import pickle
import shutil
import socket
import subprocess
import sys
import time
from types import SimpleNamespace

import numpy as np
import pytest

from hotfire import open_run
from hotfire.runs import catalog, store
from hotfire.runs.bucket import _FOR_COPIES, _SETTINGS
from hotfire.runs.diablo.importer import import_source
from hotfire.runs.diablo.sources import read_source
from hotfire.runs.finding import find_run
from hotfire.runs.location import ArchiveError, data_folder
from hotfire.runs.sealing import seal
from hotfire.sim.example import EXAMPLE
from tests.diablo.recordings import Recording
from tests.runs import troubled
from tests.runs.bench import START_UTC_NS, fuel, record_run
from tests.runs.cli import hotfire


def push(data, url, *runs):
    result = hotfire("archive", "push", url, *runs, "--data", data)
    assert result.exit_code == 0, result.output
    return url


@pytest.fixture(scope="module")
def kept(s3, tmp_path_factory):
    folder = tmp_path_factory.mktemp("in-place")
    data = folder / "data"
    seal(long := record_run(data, troubled.records()))
    killed = record_run(data, [fuel(100, 1, 2), fuel(120, 3, 4)], utc_ns=START_UTC_NS + 10**12)
    times_s = np.arange(500) / 100
    recording = Recording().sensor("PT1.CH6", "pressure_psi", times_s, times_s, 1000 + times_s)
    imported = import_source(read_source(recording.save(folder / "elodin")), data)
    burn = hotfire("rehearse", EXAMPLE, "no-ignition", "--data", data).output.split()[-1]
    url = push(data, f"{s3.bucket()}/season one")
    return SimpleNamespace(data=data, url=url, long=long, killed=killed, imported=imported, burn=burn)


def fetched(s3, part=""):
    return sum(request.served for request in s3.requests() if part in request.path)


def key_of(url):
    bucket, _, key = url.removeprefix("s3://").partition("/")
    return {"Bucket": bucket, "Key": key}


def flip(s3, url, offset):
    content = bytearray(s3.client().get_object(**key_of(url))["Body"].read())
    content[offset] ^= 1
    s3.client().put_object(**key_of(url), Body=bytes(content))


@pytest.mark.parametrize("which", ["long", "killed", "imported"])
def test_every_answer_is_the_local_runs(kept, which):
    here = open_run(getattr(kept, which))
    there = open_run(f"{kept.url}/runs/{here.id}")
    for name in ("id", "status", "duration_s", "extent_s", "events", "states", "source"):
        assert getattr(there, name) == getattr(here, name)
    assert (there.profile_files(), there.calibrations()) == (here.profile_files(), here.calibrations())
    names = list(here.channels)
    assert list(there.channels) == names
    assert all(there.read(name).equals(here.read(name)) for name in names)
    for span in ((None, None), (238, 241)):
        np.testing.assert_equal(there.series(names, *span), here.series(names, *span))
        assert there.statistics(names, *span) == here.statistics(names, *span)
    assert there.damage == []


def test_a_plot_fetches_little_and_none_of_the_journal(kept, s3, bucket):
    push(kept.data, bucket, kept.long.name)  # to where nothing has been read yet
    s3.requests()
    run = open_run(kept.long.name, data=bucket)
    (whole,) = run.series(["Fuel Tank"], points=200)
    assert whole.time_s[np.nanargmax(whole.value)] == pytest.approx(troubled.SPIKE_S, abs=0.1)
    assert fetched(s3) < catalog.summarize(kept.long).size_bytes / 25
    assert len(run.read("Ox Tank", 10, 11)) > 90
    assert {request.path.split("/")[-2] for request in s3.requests()} == {"samples"}


@pytest.mark.parametrize(
    "command",
    [
        ["runs"],
        ["runs", "verify"],
        ["report", "RUN", "--json"],
        ["replay", "RUN"],
        ["export", "RUN", "--channel", "Chamber", "--start", "1", "-o", "-"],
        ["sql", "SELECT run, count(*), max(value) FROM samples GROUP BY run ORDER BY run"],
        ["sql", "FROM runs ORDER BY run"],
    ],
    ids=" ".join,
)
def test_commands_print_the_same(kept, command):
    command = [kept.burn.rpartition("/")[2] if word == "RUN" else word for word in command]
    here, there = (hotfire(*command, "--data", data) for data in (kept.data, kept.url))
    assert (here.exit_code, there.exit_code, there.stdout) == (0, 0, here.stdout)


def test_sql_of_one_channel_fetches_only_its_blocks(kept, s3):
    query = "SELECT count(*), sum(raw) FROM samples WHERE channel = 'Chamber'"
    s3.requests()
    there = hotfire("sql", query, "--run", f"{kept.url}/runs/{kept.burn.rpartition('/')[2]}")
    piece = open_run(kept.burn).contents().pieces[0]
    assert 0 < fetched(s3, "/samples/") < piece.path.stat().st_size / 2
    assert (there.exit_code, there.stdout) == (0, hotfire("sql", query, "--run", kept.burn).stdout)


@pytest.mark.parametrize(
    "command",
    [
        ["serve", EXAMPLE, "--sim", "--port", "0"],
        ["rehearse", EXAMPLE, "nominal"],
        ["import", "."],
        ["user", "list"],
        ["runs", "describe", "RUN", "text"],
        ["runs", "discard", "RUN"],
        ["runs", "restore", "RUN"],
        ["runs", "repair", "RUN"],
    ],
    ids=lambda command: " ".join(word for word in command[:2] if isinstance(word, str)),
)
def test_what_writes_refuses_a_url(kept, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    attempts = [[*command, "--data", kept.url]]
    if command[0] == "runs":
        attempts += [["runs", "--data", kept.url, *command[1:]]]
    if command[1] in ("describe", "discard", "repair"):
        attempts += [["runs", command[1], f"{kept.url}/runs/{kept.long.name}", *command[3:], "--data", "."]]
    for attempt in attempts:
        result = hotfire(*attempt)
        assert result.exit_code == 1
        assert "hotfire archive pull" in result.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_run_without_its_entry_is_invisible(kept, s3, bucket):
    push(kept.data, bucket, kept.killed.name, kept.imported.name)
    s3.client().delete_object(**key_of(f"{bucket}/catalog/{kept.killed.name}.json"))
    assert [run.id for run in catalog.catalog(data_folder(bucket))] == [kept.imported.name]
    with pytest.raises(store.RunError, match="no run"):
        open_run(kept.killed.name, data=bucket)


def test_listing_again_takes_one_request_and_sees_changes(kept, s3, bucket, tmp_path):
    run = shutil.copytree(kept.imported, tmp_path / "runs" / kept.imported.name)
    push(tmp_path, bucket)
    assert catalog.catalog(data_folder(bucket))[0].description == ""
    s3.requests()
    catalog.catalog(data_folder(bucket))
    assert len(s3.requests()) == 1
    catalog.describe(run, "cold flow")
    push(tmp_path, bucket)
    s3.client().put_object(**key_of(f"{bucket}/catalog/0.json"), Body=b"{")
    sound, broken = catalog.catalog(data_folder(bucket))
    assert (sound.description, broken.status) == ("cold flow", "unreadable")


def test_damage_is_found_and_the_journal_stands_in(kept, s3, bucket):
    here = open_run(kept.long)
    url = f"{push(kept.data, bucket, here.id)}/runs/{here.id}"
    first, second, *_ = here.contents().pieces
    flip(s3, f"{url}/samples/{first.path.name}", first.blocks("Fuel Tank")[0].rows.offset + 100)
    s3.client().delete_object(**key_of(f"{url}/samples/{second.path.name}"))
    flip(s3, f"{url}/profile/config.toml", 5)
    there = open_run(url)
    assert there.read("Fuel Tank").equals(here.read("Fuel Tank"))
    assert [text.partition("damaged: ")[2] for text in there.damage] == [
        "a checksum does not match",
        "it is missing from the archive, or cut short",
    ]
    with pytest.raises(store.RunError, match=r"config\.toml: it does not match its checksum"):
        there.profile_files()


@pytest.fixture
def nobody(monkeypatch):
    """Gives a function that points S3 at a port of ours where nothing listens."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))

        def cut():
            for name in ("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"):
                monkeypatch.setenv(name, f"http://127.0.0.1:{closed.getsockname()[1]}")

        yield cut


def test_a_lost_network_is_not_damage(kept, nobody):
    run = open_run(kept.long.name, data=kept.url)
    assert run.events
    nobody()
    for read in (lambda: run.read("Fuel Tank"), lambda: run.series(["Ox Tank"], 1, 2)):
        with pytest.raises(ArchiveError, match="Could not connect"):
            read()
    for command in (["runs"], ["runs", "verify"], ["view"], ["sql", "FROM runs"], ["report", run.id]):
        result = hotfire(*command, "--data", kept.url)
        assert (result.exit_code, result.stdout) == (1, "")
        assert "Could not connect" in result.stderr
    assert run.damage == []


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("s3://no-such-bucket/runs", "no such bucket"),
        ("BUCKET/typo", "no run has been pushed there"),
        ("s3://", "such as s3://bucket/prefix"),
        ("ftp://127.0.0.1/runs", "such as s3://bucket/prefix"),
        ("s3://key:secret@bucket", "has no @"),
    ],
)
def test_a_wrong_url_says_why(bucket, url, cause):
    for command in (["runs"], ["export", "1", "-o", "-"]):
        result = hotfire(*command, "--data", url.replace("BUCKET", bucket))
        assert (result.exit_code, cause in result.stderr, "secret" in result.output) == (1, True, False)


def test_missing_credentials_are_named(kept, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    with pytest.raises(ArchiveError, match="credentials are missing or refused"):
        open_run(kept.long.name, data=kept.url)


@pytest.mark.parametrize(("fault", "cause"), [("refused", "missing or refused"), ("stall", "imeout")])
def test_a_server_that_refuses_or_hangs_is_an_error_and_no_damage(
    kept, s3, tmp_path, monkeypatch, fault, cause
):
    run = open_run(kept.long.name, data=kept.url)
    assert run.events
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", f"secret-{fault}")  # so that the settings are read again
    for settings in (_SETTINGS, _FOR_COPIES):
        monkeypatch.setitem(settings, "read_timeout", 0.05 if fault == "stall" else 60)
        monkeypatch.setitem(settings, "retries", {"total_max_attempts": 1})
    s3.fault(fault, "GET")
    try:
        with pytest.raises(ArchiveError, match=cause):
            run.read("Fuel Tank")
        for verb, data in (("push", kept.data), ("pull", tmp_path)):
            result = hotfire("archive", verb, kept.url, "--data", data)
            assert (result.exit_code, cause in result.stderr, "secret-" in result.output) == (1, True, False)
    finally:
        s3.fault()
    assert (run.damage, list(tmp_path.iterdir())) == ([], [])


def test_the_cache_keeps_servers_apart_and_forgets(kept, bucket, nobody, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    old, recent = (tmp_path / "hotfire" / "archives-1" / "other" / name for name in ("old", "recent"))
    old.parent.mkdir(parents=True)
    for path, days in ((old, 31), (recent, 29)):
        path.touch()
        os.utime(path, (0, time.time() - days * 24 * 3600))
    data_folder(bucket).archive._copies.put("run", "stamp", b"entry")
    assert (old.exists(), recent.exists()) == (False, True)
    assert data_folder(bucket).archive._copies.get("run", "stamp") == b"entry"
    assert data_folder(f"{bucket}/more").archive._copies.get("run", "stamp") is None
    nobody()
    assert data_folder(bucket).archive._copies.get("run", "stamp") is None


def test_a_run_goes_to_another_process_even_by_a_fork(kept):
    path = find_run(data_folder(kept.url), kept.killed.name)
    assert pickle.loads(pickle.dumps(path)) == find_run(kept.data, str(path)) == path
    child = multiprocessing.get_context("fork").Process(target=lambda: open_run(str(path)).read("Fuel Tank"))
    child.start()
    child.join()
    assert child.exitcode == 0


def test_the_store_loads_nothing_heavy():
    program = "import sys, hotfire.runs.store; print({'numpy', 'fsspec', 's3fs'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"

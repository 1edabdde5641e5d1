"""push, pull and verify, through the command line, to a folder and to S3."""

import errno
import hashlib
import json
import os
import shutil
from pathlib import Path
from zlib import crc32

import pytest
from msgspec.structs import replace

from hotfire import open_run
from hotfire.archive import archives
from hotfire.journal.records import SECOND
from hotfire.runs import catalog, store
from hotfire.runs.archive_entry import stored_at
from hotfire.runs.finding import list_runs
from hotfire.runs.imported import relabel
from hotfire.runs.sealing import verify
from tests.archive.copies import (
    CLIP,
    ID,
    RECORDING,
    TIMING,
    add_footage,
    archive,
    finished_run,
    flip,
    tree,
)
from tests.runs.bench import START_UTC_NS, damage_block, fuel, record_run
from tests.runs.cli import hotfire
from tests.runs.test_imported import LOAD, batch, writer

PIECE = "samples/000000000000.parquet"


def test_runs_and_their_video_go_there_and_back(kept, a, b):
    run = finished_run(a)
    other = finished_run(a, utc_ns=START_UTC_NS + 3600 * SECOND)
    add_footage(a, padding=300_000)
    (run / "description.txt").touch()
    (run / ".DS_Store").touch()
    assert "2 pushed" in archive("push", kept, a)
    assert {name: content for name, content in kept.tree().items() if "catalog/" not in name} == tree(a)

    entry, clip = kept.entry(), (a / CLIP).read_bytes()
    assert entry.files["journal"].sha256 == hashlib.sha256((run / "journal").read_bytes()).hexdigest()
    crcs = [crc32(clip[: 256 * 1024]), crc32(clip[256 * 1024 :])]
    assert entry.recordings[f"{RECORDING}/pad.mp4"].crcs == b"".join(c.to_bytes(4, "little") for c in crcs)
    assert entry.summary == catalog.summarize(run)
    assert json.loads(bytes(entry.figures))["run"]["id"] == ID
    assert "2 up to date; 0.0 MB" in archive("push", kept, a)
    assert "2 sound" in archive("verify", kept, None)

    assert "1 pulled" in archive("pull", kept, b, other.name)
    assert not (b / "recordings").exists()
    assert "1 up to date, 1 pulled" in archive("pull", kept, b)
    assert tree(b) == tree(a)
    assert "2 up to date" in archive("push", kept, b)


def test_later_changes_travel_and_an_older_copy_undoes_none(usb, a, b):
    run = finished_run(a)
    catalog.describe(run, "first")
    archive("push", usb, a)
    archive("pull", usb, b)
    catalog.describe(b / "runs" / ID, "other")
    add_footage(b)
    assert "1 updated" in archive("push", usb, b)

    assert "the archive has a later description.txt" in archive("push", usb, a)
    assert usb.entry().summary.description == "other"
    assert "1 updated" in archive("pull", usb, a)
    assert tree(a) == tree(b)

    catalog.describe(run, "")
    assert "this copy has a later description.txt" in archive("pull", usb, a)
    archive("push", usb, a)
    archive("pull", usb, b)
    assert usb.entry().summary.description == catalog.summarize(b / "runs" / ID).description == ""


def test_a_different_run_of_the_name_is_never_overwritten(kept, a, b):
    finished_run(a)
    finished_run(b, utc_ns=START_UTC_NS + 1000)
    spare = finished_run(b, utc_ns=START_UTC_NS - SECOND)
    archive("push", kept, a)
    before, own = kept.tree(), tree(b)
    output = archive("push", kept, b, code=1)
    assert "has a different run of this name" in output
    assert f"{spare.name}  pushed" in output
    assert before.items() < kept.tree().items()

    assert "has a different run of this name" in archive("pull", kept, b, code=1)
    assert tree(b) == own
    catalog.discard(b / "runs" / ID)
    assert "among its discarded ones" in archive("pull", kept, b, code=1)
    catalog.discard(a / "runs" / ID)
    assert "skipped: it has been discarded here" in archive("pull", kept, a)
    assert not (a / "runs" / ID).exists()


def test_of_two_pushes_at_once_only_one_gets_the_name(kept, a, b, monkeypatch):
    """The second has found the name free, on a file system without locks, when the first overtakes it."""
    finished_run(a)
    finished_run(b, utc_ns=START_UTC_NS + 1000)
    monkeypatch.setattr("hotfire.archive.folder._locks", lambda _: True)
    step = "_send" if kept.s3 else "_fill"
    kind = type(archives.open_archive(kept.url))
    usual = getattr(kind, step)

    def overtaken(*arguments):
        monkeypatch.setattr(kind, step, usual)
        archive("push", kept, a)
        return usual(*arguments)

    monkeypatch.setattr(kind, step, overtaken)
    assert "is there already" in archive("push", kept, b, code=1)
    assert {name: content for name, content in kept.tree().items() if "catalog/" not in name} == tree(a)
    archive("verify", kept, None)


def test_damage_at_rest_is_found_is_never_pulled_and_is_mended(kept, a, b):
    finished_run(a)
    archive("push", kept, a)
    path = f"runs/{ID}/{PIECE}"
    kept.write(path, flip(kept.tree()[path]))
    assert f"{path} is missing or damaged" in archive("verify", kept, None, code=1)
    assert "does not match its checksum" in archive("pull", kept, b, code=1)
    assert list_runs(b) == []

    archive("push", kept, a, "--check")
    kept.write(f"runs/{ID}/journal", b"cut")
    archive("push", kept, a)
    archive("pull", kept, b)
    assert tree(b) == tree(a)


def test_a_damaged_copy_never_replaces_a_good_one_and_is_mended_by_it(usb, a):
    run = finished_run(a)
    archive("push", usb, a)
    good, before = tree(a), usb.tree()
    damage_block(run, "Fuel Tank")
    (run / "journal").write_bytes(flip(good[f"runs/{ID}/journal"]))
    assert "it is damaged here" in archive("push", usb, a, code=1)
    assert usb.tree() == before
    archive("pull", usb, a, "--check")
    assert tree(a) == good


def test_a_damaged_run_is_better_than_none_and_its_repair_follows(usb, a, b):
    run = finished_run(a)
    shutil.copytree(a, b)
    damage_block(run, "Fuel Tank")
    assert "archived with its damage" in archive("push", usb, a)
    assert "was not taken" in archive("pull", usb, b)
    assert verify(b / "runs" / ID).problems == []
    assert hotfire("runs", "repair", ID, "--data", a).exit_code == 0
    archive("push", usb, a)
    assert usb.entry().problems == ()
    assert verify(Path(usb.url) / "runs" / ID).problems == []


def test_live_interrupted_and_unreadable_runs(usb, a):
    interrupted = record_run(a, [fuel(100, 1, 2, 3)])
    live = finished_run(a, utc_ns=START_UTC_NS + SECOND)
    (finished_run(a, utc_ns=START_UTC_NS + 2 * SECOND) / "run.json").write_text("{")
    held = store.hold_live(live)
    output = archive("push", usb, a, code=1)
    os.close(held)
    assert f"{live.name}  skipped: it is being recorded" in output
    assert "run.json is damaged" in output
    (archived,) = list_runs(Path(usb.url))
    assert (archived.name, usb.entry().summary.status) == (interrupted.name, "interrupted")
    (archived / "journal").unlink()
    assert open_run(archived).read("Fuel Tank")["value"].to_pylist() == pytest.approx([1, 2, 3])


def test_an_import_whose_channels_are_named_afresh_is_the_same_run(usb, a, b):
    with writer(a) as new:
        new.add_channel(LOAD, [batch([1, 2], [10, 20])])
    for verb, data in (("push", a), ("pull", b)):
        archive(verb, usb, data)
    named = [replace(channel, name="Thrust") for channel in open_run(new.path).channels.stored]
    source = open_run(new.path).source
    relabel(new.path, named, states=(), events=(), files={".hidden.toml": b"x = 1"}, source=source)
    for verb, data in (("push", a), ("pull", b)):
        assert "1 updated" in archive(verb, usb, data)
    assert open_run(ID, data=b).read("Thrust")["value"].to_pylist() == [10, 20]
    assert verify(b / "runs" / ID).problems == []


def test_a_copy_taken_while_it_was_live_does_not_cut_the_journal_short(usb, a, b):
    finished_run(a)
    record_run(b, [fuel(100, 1, 2, 3)])
    archive("push", usb, a)
    before = usb.tree()
    assert "a different journal" in archive("push", usb, b, code=1)
    assert usb.tree() == before


def test_a_shared_recording_is_sent_once_and_its_new_timing_reaches_both_runs(kept, a, b):
    finished_run(a)
    finished_run(a, utc_ns=START_UTC_NS + SECOND // 2)
    add_footage(a)
    archive("push", kept, a)
    (a / TIMING).write_text(json.dumps(json.loads((a / TIMING).read_text()) | {"clockOffsetMs": 40}))
    archive("push", kept, a, ID)
    archive("verify", kept, None)
    for entry in archives.entries(archives.open_archive(kept.url)):
        timing = entry.recordings[f"{RECORDING}/pad.json"]
        assert kept.tree()[stored_at(TIMING, timing)] == (a / TIMING).read_bytes()

    kept.write(CLIP, flip((a / CLIP).read_bytes()))
    archive("push", kept, a, finished_run(a, utc_ns=START_UTC_NS + SECOND // 8).name)
    assert kept.tree()[CLIP] == (a / CLIP).read_bytes()

    third = finished_run(b, utc_ns=START_UTC_NS + SECOND // 4)
    add_footage(b, padding=100)
    own = tree(b)
    assert f"a different {RECORDING}/pad.mp4" in archive("push", kept, b, code=1)
    assert kept.entry(third.name).recordings == {}
    assert f"{third.name}  INCOMPLETE" in archive("verify", kept, None, code=1)
    assert f"a different {RECORDING}/pad.mp4" in archive("pull", kept, b, code=1)
    assert own.items() < tree(b).items()
    assert kept.tree()[CLIP] == (a / CLIP).read_bytes()


def test_a_description_given_in_a_folder_archive_is_no_damage(usb, a):
    catalog.describe(finished_run(a), "first")
    archive("push", usb, a)
    catalog.describe(Path(usb.url) / "runs" / ID, "given there")
    for verb in ("push", "pull"):
        archive(verb, usb, a)
    assert catalog.summarize(a / "runs" / ID).description == usb.entry().summary.description == "given there"


@pytest.mark.parametrize("method", ["PUT", "GET"])
def test_what_is_changed_on_its_way_never_counts(s3, bucket, a, b, method):
    finished_run(a)
    verb, data = ("push", a) if method == "PUT" else ("pull", b)
    if verb == "pull":
        archive("push", bucket, a)
    s3.fault("corrupt", method, "journal")
    assert "journal does not match its checksum" in archive(verb, bucket, data, code=1)
    s3.fault()
    assert list_runs(b) == []
    assert verb == "pull" or archives.run_ids(archives.open_archive(bucket)) == []
    archive("push", bucket, a)
    archive("pull", bucket, b)
    assert tree(b) == tree(a)


@pytest.mark.parametrize(
    ("part", "path"),
    [("files", "../../out"), ("files", "/out"), ("recordings", "../out"), ("recordings", "out")],
)
def test_an_entry_cannot_name_a_path_outside_its_folder(usb, a, b, part, path):
    finished_run(a)
    archive("push", usb, a)
    entry = json.loads(usb.tree()[f"catalog/{ID}.json"])
    entry[part][path] = entry["files"]["journal"]
    usb.write(f"catalog/{ID}.json", json.dumps(entry).encode())
    assert "leads out of its folder" in archive("pull", usb, b, code=1)
    assert "no such run" in archive("pull", usb, b, f"../runs/{ID}", code=1)
    assert not b.exists()


def test_places_that_cannot_be_an_archive(s3, a, tmp_path, monkeypatch):
    finished_run(a)
    (mounts := tmp_path / "media" / "usb").mkdir(parents=True)
    (tmp_path / "file").touch()
    monkeypatch.setattr(archives, "_MOUNTS", (mounts.parent,))
    for verb, place, cause in [
        ("push", a / "backup", "is inside"),
        ("pull", a, "is inside"),
        ("push", mounts / "hotfire", "no disk is mounted"),
        ("push", tmp_path / "absent" / "hotfire", "there is no folder"),
        ("push", tmp_path / "file", "Not a directory"),
        ("push", "", "empty"),
        ("pull", tmp_path / "absent", "there is no archive"),
        ("push", "s3://absent/hotfire", "no such bucket"),
        ("pull", "s3://absent/hotfire", "no such bucket"),
        ("push", "s3://key:hunter2@absent/hotfire", "usual AWS settings"),
    ]:
        output = archive(verb, place, a, code=1)
        assert cause in output
        assert "hunter2" not in output
    assert sorted(path.name for path in tmp_path.rglob("*") if a not in path.parents) == [
        "a", "file", "media", "usb",
    ]  # fmt: skip


def test_a_full_disk_leaves_nothing_behind(usb, a, monkeypatch):
    finished_run(a)

    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr("hotfire.archive.folder.os.fsync", full)
    assert "No space left" in archive("push", usb, a, code=1)
    assert list((Path(usb.url) / "runs").iterdir()) == []
    monkeypatch.setattr(shutil, "disk_usage", lambda path: shutil._ntuple_diskusage(10**9, 10**9, 100))
    assert "has 0.0 MB free" in archive("push", usb, a, code=1)


def test_abandoned_copies_are_removed(s3, bucket, usb, a, monkeypatch):
    finished_run(a)
    name = bucket.removeprefix("s3://")
    for key in ("runs/old/journal", "someone else's"):
        s3.client().create_multipart_upload(Bucket=name, Key=key)
    monkeypatch.setattr("hotfire.archive.bucket.ABANDONED_S", -60)
    archive("push", bucket, a)
    assert [u["Key"] for u in s3.client().list_multipart_uploads(Bucket=name)["Uploads"]] == [
        "someone else's"
    ]

    old, recent = (Path(usb.url) / "runs" / f".copying-{name}" for name in ("old", "recent"))
    for draft in (old, recent):
        draft.mkdir(parents=True)
    os.utime(old, (0, 0))
    archive("push", usb, a)
    assert (old.exists(), recent.exists()) == (False, True)

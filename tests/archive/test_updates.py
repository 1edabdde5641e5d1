"""A run that is archived already changes: all of the change counts or none, and nothing is lost."""

import errno
import os
import shutil
from pathlib import Path

from msgspec.structs import replace

from hotfire import open_run
from hotfire.archive import archives
from hotfire.runs import catalog
from hotfire.runs.imported import relabel
from hotfire.runs.sealing import verify
from hotfire.video.folder import buffer_folder
from tests.archive.copies import CLIP, ID, RECORDING, add_footage, archive, finished_run, tree
from tests.runs.bench import damage_block
from tests.runs.cli import hotfire
from tests.runs.test_imported import LOAD, batch, writer


def renamed(run):
    """Changes run.json, channels.json, an index, the tables and the profile."""
    named = [replace(channel, name="Thrust") for channel in open_run(run).channels.stored]
    relabel(run, named, states=(), events=(), files={"x.toml": b"x = 1"}, source=open_run(run).source)


def unplugged(*_, **__):
    raise OSError(errno.EIO, "unplugged")


def test_an_update_that_stops_before_its_entry_changes_nothing(kept, a, b, monkeypatch):
    with writer(a) as new:
        new.add_channel(LOAD, [batch([1, 2], [10, 20])])
    archive("push", kept, a)
    before, reader = tree(a), open_run(ID, data=kept.url)
    renamed(new.path)
    with monkeypatch.context() as patch:
        patch.setattr("hotfire.archive.push.write_entry", unplugged)
        archive("push", kept, a, code=1)
    there = open_run(ID, data=kept.url)
    assert (list(there.channels), verify(there.path).problems) == (list(reader.channels), [])
    archive("pull", kept, b)
    assert tree(b) == before

    assert "1 updated" in archive("push", kept, a)
    there = open_run(ID, data=kept.url)
    assert (there.read("Thrust")["value"].to_pylist(), verify(there.path).problems) == ([10, 20], [])
    assert verify(reader.path).problems == []
    assert "1 up to date" in archive("push", kept, a, "--check")
    archive("pull", kept, b)
    assert tree(b) == tree(a)


def test_an_update_that_stops_after_its_entry_is_whole(usb, a, b, monkeypatch):
    with writer(a) as new:
        new.add_channel(LOAD, [batch([1, 2], [10, 20])])
    archive("push", usb, a)
    renamed(new.path)
    with monkeypatch.context() as patch:
        patch.setattr("hotfire.archive.push.settle", unplugged)
        archive("push", usb, a, code=1)
    archive("verify", usb, None)
    archive("pull", usb, b)
    assert tree(b) == tree(a)
    archive("push", usb, b)
    assert {name: content for name, content in usb.tree().items() if "catalog/" not in name} == tree(a)


def test_a_repair_reaches_a_reader_that_has_seen_the_damage(bucket, a):
    damage_block(finished_run(a), "Fuel Tank")
    archive("push", bucket, a)
    assert verify(open_run(ID, data=bucket).path).problems
    hotfire("runs", "repair", ID, "--data", a)
    archive("push", bucket, a)
    assert verify(open_run(ID, data=bucket).path).problems == []


def test_two_machines_update_a_run_at_once(bucket, a, b, tmp_path, monkeypatch):
    run = finished_run(a)
    archive("push", bucket, a)
    shutil.copytree(a, b)
    catalog.describe(run, "from a")
    (b / "runs" / ID / "notes.txt").write_text("from b")
    usual = archives.Bucket.write

    def overtaken(*arguments):
        monkeypatch.setattr(archives.Bucket, "write", usual)
        archive("push", bucket, a)
        usual(*arguments)

    monkeypatch.setattr(archives.Bucket, "write", overtaken)
    archive("push", bucket, b)
    archive("pull", bucket, tmp_path / "c")
    assert tree(tmp_path / "c") == tree(a) | tree(b)


def test_no_description_is_lost_to_a_wrong_clock(usb, a, b):
    run = finished_run(a)
    shutil.copytree(a, b)
    catalog.describe(run, "hard start")
    catalog.describe(own := b / "runs" / ID, "igniter was wet")
    os.utime(own / "description.txt", (1, 1))
    archive("push", usb, a)
    assert "stays until a push" in archive("pull", usb, b)
    assert catalog.summarize(own).description == "igniter was wet"
    for verb in ("push", "pull"):
        archive(verb, usb, b)
    assert catalog.summarize(own).description == "hard start"
    catalog.describe(own, "good")
    assert "was 'hard start'" in archive("push", usb, b)
    assert usb.entry().other_descriptions == ("igniter was wet", "hard start")


def test_a_clip_that_cannot_be_played_is_kept_and_the_whole_one_follows(kept, a, b):
    finished_run(a)
    add_footage(a)
    whole = (a / CLIP).read_bytes()
    for content in (whole[:20], whole):
        (a / CLIP).write_bytes(content)
        assert ("the viewer skips it" in archive("push", kept, a)) == (content != whole)
        archive("pull", kept, b)
        assert tree(b) == tree(a)


def test_verify_tells_of_footage_that_has_not_arrived(usb, a, b):
    finished_run(a)
    shutil.copytree(a, b)
    buffer_folder(a / "recordings", ID).mkdir(parents=True)
    archive("push", usb, a, code=1)
    archive("push", usb, b)
    assert "lacks its last footage" in archive("verify", usb, None, code=1)
    buffer_folder(a / "recordings", ID).rmdir()
    add_footage(a)
    archive("push", usb, a)
    archive("verify", usb, None)
    assert f"{RECORDING}/pad.mp4" in usb.entry().recordings


def test_a_run_that_has_lost_its_entry_is_an_error(usb, a, b):
    finished_run(a)
    finished_run(a, utc_ns=10**18)
    archive("push", usb, a)
    Path(usb.url, "catalog", f"{ID}.json").unlink()
    for verb, data in (("verify", None), ("pull", b)):
        assert f"{ID}: its files have no entry" in archive(verb, usb, data, code=1)
    archive("push", usb, a)
    archive("verify", usb, None)

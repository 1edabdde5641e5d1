"""Copies by real processes, which are killed part-way or meet a burn."""

import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import psutil
import pytest

from hotfire.archive.parcel import PART_BYTES
from hotfire.journal.commands import Abort
from hotfire.runs.finding import list_runs
from tests.archive.copies import CLIP, ID, Kept, add_footage, archive, finished_run, tree
from tests.fake_boards import FakeBoards
from tests.serve.conftest import LONG_BURN
from tests.serving import HOTFIRE, Server, wait_for
from tests.stands.small import redline

# The command line, blind to other tests' stands. It kills itself once so many bytes have been copied.
_DOOMED = """
import os, sys
from hotfire.cli import archive_progress, main
from hotfire.services import burning

burning.running_beside = lambda _: []
left = float(sys.argv.pop(1))

def advance(self, size, is_sent=True):
    global left
    if (left := left - size) < 0:
        os.kill(os.getpid(), 9)

archive_progress.Shown.advance = advance
main.main()
"""


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """A run whose clip has three parts."""
    folder = tmp_path_factory.mktemp("data")
    finished_run(folder)
    add_footage(folder, padding=2 * PART_BYTES + 1_000_000)
    return folder


@contextmanager
def stalled(s3, command, method, path, skip, **options):
    s3.fault("stall", method, path, skip)
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            wait_for(lambda: s3.stalled() or process.poll() is not None, 120)
            assert process.poll() is None
            yield process
        finally:
            process.kill()
    s3.fault()


def doomed(verb, place, data, after="inf"):
    return [sys.executable, "-c", _DOOMED, str(after), "archive", verb, str(place), "--data", str(data)]


def test_a_push_and_a_pull_of_s3_that_are_killed_go_on_where_they_were(s3, bucket, data, tmp_path):
    size, kept = (data / CLIP).stat().st_size, Kept(bucket, s3)
    for path, skip in (("pad.mp4", 1), ("/index/", 0)):
        with stalled(s3, doomed("push", bucket, data), "PUT", path, skip):
            pass
        assert "there is no archive" in archive("pull", bucket, tmp_path, code=1)
    archive("push", bucket, data)
    sent = [request for request in s3.requests() if request.method == "PUT" and "catalog" not in request.path]
    assert sum(request.received for request in sent) == sum(map(len, tree(data).values()))
    assert "Uploads" not in s3.client().list_multipart_uploads(Bucket=bucket.removeprefix("s3://"))
    assert kept.tree()[CLIP] == (data / CLIP).read_bytes()

    s3.requests()
    with stalled(s3, doomed("pull", bucket, tmp_path), "GET", "pad.mp4", 1):
        pass
    assert tree(tmp_path) == {}
    with stalled(s3, doomed("pull", bucket, tmp_path), "GET", "/index/", 0):
        pass
    assert list_runs(tmp_path) == []
    assert (tmp_path / CLIP).stat().st_size == size
    archive("pull", bucket, tmp_path)
    fetched = [request for request in s3.requests() if f"/{ID}/" in request.path or "/pad." in request.path]
    assert sum(request.served for request in fetched) == sum(map(len, tree(data).values()))
    assert tree(tmp_path) == tree(data)


def test_a_push_to_a_folder_that_is_killed_goes_on_where_it_was(data, tmp_path):
    usb, total = tmp_path / "usb", sum(map(len, tree(data).values()))
    assert subprocess.run(doomed("push", usb, data, PART_BYTES + 1)).returncode == -signal.SIGKILL
    assert tree(usb) == {}
    assert f"pushed, {(total - 2 * PART_BYTES) / 1e6:.1f} MB" in archive("push", usb, data)

    back = tmp_path / "back"
    assert subprocess.run(doomed("pull", usb, back, total - 1)).returncode == -signal.SIGKILL
    assert list_runs(back) == []
    (next(back.glob("runs/.copying-*")) / "journal").write_bytes(b"\0" * 20)  # as a power cut may leave it
    assert "1 pulled; 0.0 MB" in archive("pull", usb, back)
    assert tree(back) == tree(data)
    assert [path.name for path in (back / "runs").iterdir()] == [ID]


def test_a_push_holds_back_inside_a_file_while_another_data_folders_stand_burns(s3, bucket, data, tmp_path):
    log, command = tmp_path / "log", [*HOTFIRE, "archive", "push", bucket, "--data", data]
    with (
        log.open("w") as output,
        FakeBoards(tmp_path / "profile", redline(above=650), LONG_BURN) as boards,
        stalled(s3, command, "PUT", "pad.mp4", 1, stderr=output) as push,
        Server(boards.start().folder, tmp_path / "stand", sim=False) as server,
    ):
        server.wait_until_ready()
        server.go("Armed", "Fire")
        server.wait_for_state("Fire")
        log_before = len(log.read_text())
        s3.fault()
        wait_for(lambda: "is in a burn" in log.read_text()[log_before:], 50)
        assert psutil.Process(push.pid).nice() == 19
        time.sleep(0.5)
        held = [request.query for request in s3.requests() if request.method == "PUT"]
        assert (len(held), push.poll(), server.status().state) == (2, None, "Fire")
        server.ask(Abort())
        server.vent_and_stop()
        assert push.wait(120) == 0
    archive("verify", bucket, None)

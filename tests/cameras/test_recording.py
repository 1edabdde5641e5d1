"""Cameras on loopback, recorded by the real server."""

import itertools
import time

import pytest

import hotfire
from hotfire.journal.commands import Abort
from hotfire.services.camera_link import video_status
from hotfire.video.buffer import segments
from tests.cameras.clips import shown
from tests.fake_boards import FakeBoards
from tests.rtsp import Camera, filmed_s
from tests.serving import Server, wait_for
from tests.web.clients import operator, stranger

PASSWORD = "hunter2/@#"
CAMERAS = """
[cameras]
keep_free_gb = 1
[cameras.pad]
url = "rtsp://admin:${{HOTFIRE_CAMERA_PAD}}@{0}/stream"
[cameras.locked]
url = "rtsp://guest:${{HOTFIRE_CAMERA_PAD}}@{0}/stream"
[cameras.unset]
url = "rtsp://admin:${{HOTFIRE_CAMERA_UNSET}}@{0}/stream"
"""


def wait_for_signal(server, signal):
    wait_for(lambda: (s := video_status(server.runtime)).answering and s.cameras[0].signal == signal, 60)
    return time.time()


def film_a_moment(server):
    """Returns a span in which the camera was being recorded, by a process that was keeping up."""

    def is_keeping_up():
        recent = segments(server.data / "recordings/.buffer" / server.run.name / "pad")[-2:]
        seen = [frame.seen_us / 1e6 for segment in recent for frame in segment.read()[1]]
        steady = "".join(
            "y" if a > since_s and 0.03 < b - a < 0.07 else "n" for a, b in itertools.pairwise(seen)
        )
        return "yyyy" in steady

    since_s = wait_for_signal(server, "live")
    wait_for(is_keeping_up, 60)
    return since_s - 0.05, time.time()


@pytest.fixture(scope="module")
def day(tmp_path_factory):
    """A Record through a cut and a restart, which a kill ends. Then an abort, and an orderly stop."""
    folder, moments = tmp_path_factory.mktemp("day"), []
    with (
        pytest.MonkeyPatch.context() as patch,
        Camera(f"admin:{PASSWORD}") as camera,
        FakeBoards(folder / "profile", CAMERAS.format(camera.address)) as boards,
    ):
        patch.setenv("HOTFIRE_CAMERA_PAD", PASSWORD)
        boards.start()
        with Server(boards.folder, folder / "data", sim=False) as first, operator(first) as api:
            film_a_moment(first)
            assert api.post("/api/cameras/stop").status_code == 409
            assert api.post("/api/cameras/record").json()["outcome"] == "done"
            moments.append(film_a_moment(first))
            camera.plugged = False
            cut_s = wait_for_signal(first, "no signal")
            time.sleep(1.5)
            camera.plugged, mended_s = True, time.time()
            moments.append(film_a_moment(first))
            first.child("cameras").kill()
            first.wait_for_alarm("the cameras process")
            moments.append(film_a_moment(first))
            wait_for(lambda: "password" in video_status(first.runtime).summary)
            status = api.get("/api/cameras").json()
            with stranger(first) as outsider:
                assert outsider.get("/api/cameras").status_code == 401
        with Server(boards.folder, folder / "data", sim=False) as second:
            filmed = film_a_moment(second)
            second.ask(Abort())
            second.vent_and_stop()
    return first, moments, (cut_s, mended_s), filmed, status


def test_a_record_is_true_to_time_through_a_cut_a_restart_and_a_kill(day):
    server, moments, (cut_s, mended_s), _, _ = day
    [clip] = server.data.glob("recordings/*_record/*.mp4")
    frames = [(time_s, filmed_s(number)) for time_s, number in shown(clip)]
    assert max(abs(time_s - true_s) for time_s, true_s in frames) < 0.05  # one frame
    assert all(a < b for a, b in itertools.pairwise(true_s for _, true_s in frames))
    assert all(any(start < time_s < end for time_s, _ in frames) for start, end in moments)
    assert not any(cut_s + 0.2 < time_s < mended_s for time_s, _ in frames)


def test_an_abort_is_saved_though_the_server_stops_at_once(day):
    server, _, _, (start_s, end_s), _ = day
    [clip] = server.data.glob("recordings/*_abort/*.mp4")
    assert any(start_s < filmed_s(number) < end_s for _, number in shown(clip))
    assert list(server.data.glob("recordings/.buffer/*")) == []


def test_each_camera_has_its_own_signal_and_cause(day):
    status = day[-1]
    assert (status["well"], status["recording"]) == (False, True)
    assert [(camera["signal"], camera["cause"]) for camera in status["cameras"]] == [
        ("live", None),
        ("no signal", "it refused the user name or password"),
        ("no signal", "the environment variable HOTFIRE_CAMERA_UNSET is not set"),
    ]


def test_the_timeline_says_who_pressed_record(day):
    assert "operator: pressed Record" in str(hotfire.open_run(day[0].run).events)


def test_the_password_is_in_no_file(day):
    files = [path for path in day[0].data.rglob("*") if path.is_file()]
    assert {".log", ".mp4", ".toml"} <= {path.suffix for path in files}
    assert [path for path in files if b"hunter2" in path.read_bytes()] == []

"""The routes of footage."""

import asyncio
import os
import threading
from pathlib import Path

import httpx
import pytest

from hotfire.runs.diablo.importer import import_source
from hotfire.runs.diablo.sources import read_source
from hotfire.web.base import new_api
from hotfire.web.viewer import service, video
from tests.diablo.recordings import hot_fire
from tests.footage import OUTAGE, RECORDING, evenly, film
from tests.web.clients import operator
from tests.web.viewing import Viewer

BYTES = os.urandom(600_000)
URL = "/api/video/2026-01-01_120000_save/bytes.mp4"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("video")
    saved = folder / "gateway" / "2026-01-01_120000_save"
    saved.mkdir(parents=True)
    for path in (saved / "bytes.mp4", saved / ".hidden.mp4", folder / "outside.mp4"):
        path.write_bytes(BYTES)
    (saved / "link.mp4").symlink_to(folder / "outside.mp4")
    (folder / "gateway" / "2026-01-02_120000_save").symlink_to(folder)
    os.mkfifo(saved / "pipe.mp4")
    return folder


@pytest.fixture(scope="module")
def client(folder):
    with (
        Viewer(folder / "data", WEBVIEWER_VIDEO_DIR=folder / "gateway") as viewer,
        operator(viewer) as client,
    ):
        yield client


def test_footage_that_arrives_later_shows_with_an_imported_run(client, folder):
    run = import_source(read_source(hot_fire().save(folder / "elodin")), folder / "data").name
    assert client.get(f"/api/runs/{run}/video").json() == {"clips": [], "skipped": []}
    (folder / "gateway" / ".buffer" / run).mkdir(parents=True)
    assert "not written yet" in client.get(f"/api/runs/{run}/video").json()["skipped"][0]["reason"]
    film(folder / "gateway" / RECORDING / "pad.mp4", evenly(30), OUTAGE)
    (clip,) = client.get(f"/api/runs/{run}/video").json()["clips"]
    assert [piece["start_s"] for piece in clip["pieces"]] == pytest.approx([-2.9, 49.1])


def test_frames_have_their_own_times_however_uneven(client, folder):
    times_s = [number / 10 + 0.03 * (number % 3) for number in range(150)]
    film(folder / "gateway" / "2026-01-01_120000_save" / "uneven.mp4", times_s)
    frames = client.get("/api/video/2026-01-01_120000_save/uneven/frames?around=7.01").json()
    assert frames == pytest.approx([time_s for time_s in times_s if 4.01 <= time_s <= 10.01])
    assert client.get(URL.replace(".mp4", "/frames")).status_code == 409


@pytest.mark.parametrize(
    ("wanted", "start", "stop"),
    [
        ("0-1", 0, 2),
        ("0-", 0, 262_144),
        ("7-599999", 7, 262_151),
        ("-10", 599_990, 600_000),
        ("599000-700000", 599_000, 600_000),
    ],
)
def test_a_range_is_answered_with_a_bounded_part(client, wanted, start, stop):
    answer = client.get(URL, headers={"range": f"bytes={wanted}"})
    assert (answer.status_code, answer.content) == (206, BYTES[start:stop])
    assert answer.headers["content-range"] == f"bytes {start}-{stop - 1}/600000"
    assert answer.headers["cache-control"].startswith("private")


@pytest.mark.parametrize("wanted", ["bytes=600000-", "bytes=9-3", "bytes=-0", "bytes=0-1,5-6", "frames=1-2"])
def test_a_range_that_the_clip_has_not_is_refused(client, wanted):
    answer = client.get(URL, headers={"range": wanted})
    assert (answer.status_code, answer.headers["content-range"]) == (416, "bytes */600000")


@pytest.mark.parametrize("headers", [{}, {"range": "bytes=5-9", "if-range": '"another file"'}])
def test_a_download_is_whole(client, headers):
    answer = client.get(URL, headers=headers)
    assert (answer.status_code, answer.content) == (200, BYTES)


@pytest.mark.parametrize(
    "way",
    [
        "%2e%2e/outside",
        "2026-01-02_120000_save/outside",
        *(
            f"2026-01-01_120000_save/{name}"
            for name in ("link", "pipe", ".hidden", "..%2f..%2foutside", "%00")
        ),
    ],
)
def test_no_name_or_link_leads_out_of_the_folder(client, way):
    for rest in (".mp4", "/frames"):
        assert client.get(f"/api/video/{way}{rest}", headers={"range": "bytes=0-"}).status_code == 404


def test_on_a_stand_a_disk_that_hangs_keeps_no_connection(monkeypatch):
    api, disk = new_api(), threading.Event()
    api.state.viewer = service.Viewer(Path("data"), on_a_stand=True)
    monkeypatch.setattr(video, "read_part", lambda *_: disk.wait(30))

    async def four_videos():
        async with httpx.AsyncClient(
            transport=httpx.ASGITransport(api), base_url="http://127.0.0.1"
        ) as client:
            return await asyncio.gather(*(client.get(URL, headers={"range": "bytes=0-"}) for _ in range(4)))

    answers = asyncio.run(four_videos())
    disk.set()
    assert [answer.status_code for answer in answers] == [503] * 4

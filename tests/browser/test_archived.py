"""The viewer on an archive, beside the viewer on the data folder that was pushed."""

import numpy as np
import pytest
from msgspec import json, to_builtins
from playwright.sync_api import expect

from hotfire.runs import catalog
from hotfire.runs.archive_entry import CHUNK_BYTES
from hotfire.runs.diablo.importer import import_source
from hotfire.runs.diablo.sources import read_source
from hotfire.web.viewer import footage, profiles, reading, reporting
from hotfire.web.viewer.jobs import Folders
from hotfire.web.viewer.messages import Selection
from tests.browser.console import assert_legible
from tests.diablo.recordings import START_US, Recording
from tests.footage import RECORDING, evenly, film, timed
from tests.rtsp import NUMBER_IN
from tests.runs.cli import hotfire
from tests.web.clients import operator
from tests.web.viewing import Viewer

CLIP = f"/api/video/{RECORDING}/pad.mp4"
PADDING_BYTES = 12 * CHUNK_BYTES


@pytest.fixture(scope="module")
def viewer(s3, tmp_path_factory):
    folder = tmp_path_factory.mktemp("archived")
    data, times_s = folder / "data", np.arange(1001) / 100
    chamber_psi = 300.0 * ((times_s >= 4) & (times_s < 7))
    recording = Recording().sensor("PT1.CH6", "pressure_psi", times_s, chamber_psi, 1000 + chamber_psi)
    recording.steps("SEQUENCER.state", "current_state", {0: 1, 4: 12, 7: 2})
    run = import_source(read_source(recording.save(folder / "elodin")), data)
    catalog.describe(run, "first burn")
    clip = film(data / "recordings" / RECORDING / "pad.mp4", evenly(10), timed(START_US / 1e6, 10))
    padding = np.random.default_rng(1).bytes(PADDING_BYTES)
    clip.write_bytes(clip.read_bytes() + (PADDING_BYTES + 8).to_bytes(4) + b"free" + padding)
    url = f"{s3.bucket()}/season"
    assert hotfire("archive", "push", url, "--data", data).exit_code == 0
    with Viewer(url, XDG_DATA_HOME=folder / "home", ELODIN_DB_DIR=folder) as viewer:
        viewer.run, viewer.local, viewer.clip, viewer.s3 = (
            run.name,
            Folders(data, data),
            clip.read_bytes(),
            s3,
        )
        yield viewer


@pytest.fixture
def client(viewer):
    with operator(viewer) as client:
        yield client


def test_its_answers_are_those_of_the_data_folder(viewer, client):
    def get(rest, **query):
        return client.get(f"/api/runs/{viewer.run}{rest}", params=query).raise_for_status()

    here = viewer.local, viewer.run
    info = to_builtins(reading.info(*here))
    names = info["first_shown"]
    assert get("").json() == info | {"entry": info["entry"] | {"archived": True}}
    assert client.get("/api/runs").json() == [get("").json()["entry"]]
    chosen, exported = Selection(names, 3, 8, "sample"), []
    reading.export(viewer.local, exported.append, viewer.run, chosen, "csv")
    assert get("/export", channel=names, start=3, end=8).content == b"".join(exported)
    assert get("/series", channel=names, start=3, end=8).content == json.encode(
        reading.series(*here, chosen, 4000)
    )
    assert get("/events").content == json.encode(reading.events(*here))
    assert get("/files").content == json.encode(profiles.files(*here))
    assert get("/difference", other=viewer.run).content == json.encode(profiles.difference(*here, viewer.run))
    assert get("/report").content == reporting.page(*here)
    assert get("/video").content == json.encode(footage.of_run(*here))
    frames = client.get(CLIP.replace(".mp4", "/frames"), params={"around": 5}).json()
    assert frames == footage.frames(viewer.local, RECORDING, "pad", 5)


def test_nothing_can_be_changed(viewer, client):
    run = f"/api/runs/{viewer.run}"
    answers = [
        client.put(f"{run}/description", json={"text": "x"}),
        client.put(f"{run}/config", content=b""),
        client.post(f"{run}/discard"),
        client.post(f"{run}/restore"),
        client.post("/api/elodin/elodin/import"),
    ]
    assert {(answer.status_code, answer.json()["detail"]) for answer in answers} == {
        (403, "this is an archive, which is only read")
    }
    assert (client.get("/api/elodin").json(), client.get("/api/runs/other").status_code) == ([], 404)


def test_a_range_of_video_is_fetched_alone_and_checked(viewer, client):
    def part(chunk):
        start = chunk * CHUNK_BYTES - 10
        answer = client.get(CLIP, headers={"range": f"bytes={start}-{start + 99}"})
        return answer, viewer.clip[start : start + 100]

    viewer.s3.requests()
    answer, expected = part(5)
    assert (answer.status_code, answer.content) == (206, expected)
    assert sum(r.served for r in viewer.s3.requests() if r.path.endswith(".mp4")) == 2 * CHUNK_BYTES
    viewer.s3.fault("corrupt", "GET", ".mp4")
    answer, expected = part(9)
    viewer.s3.fault()
    assert (answer.status_code, "checksum" in answer.text) == (500, True)
    assert part(9)[0].content == expected


def test_a_browser_plots_it_and_plays_its_video(viewer, new_page):
    page = new_page()
    page.goto(f"{viewer.link}&page=/runs")
    expect(page.get_by_text(f"Read-only archive {viewer.data}")).to_be_visible()
    expect(page.get_by_text("first burn")).to_be_visible()
    expect(page.get_by_role("button", name="Discard", exact=True)).to_have_count(0)
    expect(page.get_by_label(f"Description of {viewer.run}")).to_have_count(0)
    page.get_by_role("link", name=viewer.run).click()
    expect(page.locator(".curves li .figure").first).to_contain_text("300")
    camera = page.get_by_label("Video of pad")
    expect(camera.locator("figcaption")).to_have_attribute("data-showing", "picture")
    assert_legible(page)
    page.keyboard.press("Space")
    page.wait_for_function(f"() => ({NUMBER_IN})(document.querySelector('video')) > 15")

"""Video beside a run's data. What a picture shows is read from its pixels."""

import os
import re
import shutil
from bisect import bisect_right

import numpy as np
import pytest
from playwright.sync_api import expect

from hotfire.runs.diablo.importer import import_source
from hotfire.runs.diablo.sources import read_source
from tests.browser.console import DESKTOP, PHONE, assert_legible
from tests.diablo.recordings import START_US, Recording
from tests.footage import OUTAGE, RECORDING, evenly, film, timed
from tests.rtsp import NUMBER_IN
from tests.web.viewing import Viewer

pytestmark = pytest.mark.long

UNEVEN_S = [number / 10 + 0.03 * (number % 3) for number in range(120)]  # from 10 s into the run
# The playhead and the first camera's frame, as each is presented.
WATCH = f"""() => {{
  const video = document.querySelector("video");
  window.seen = [];
  const look = () => {{
    const number = ({NUMBER_IN})(video);
    queueMicrotask(() => document.querySelector("[data-showing]").dataset.showing === "picture" &&
      seen.push([Number(document.querySelector(".playhead")?.ariaValueNow), number]));
    video.requestVideoFrameCallback(look);
  }};
  video.requestVideoFrameCallback(look);
}}"""


def pad_frame(time_s):
    """The run starts at 1794089002.0, and by the stand's clock the pieces do at ...8999.1 and ...9051.1."""
    return (time_s + 2.9) * 30 if time_s < 30 else 600 + (time_s - 49.1) * 30


@pytest.fixture(scope="module")
def viewer(tmp_path_factory):
    folder = tmp_path_factory.mktemp("video")
    times_s = np.arange(6001) / 100
    chamber_psi = 300.0 * ((times_s >= 4) & (times_s < 7))
    recording = Recording().sensor("PT1.CH6", "pressure_psi", times_s, chamber_psi, 1000 + chamber_psi)
    recording.steps("SEQUENCER.state", "current_state", {0: 1, 4: 12, 7: 2})
    run = import_source(read_source(recording.save(folder / "elodin")), folder / "data").name
    video = folder / "data" / "recordings"
    pad = film(video / RECORDING / "pad.mp4", evenly(30), OUTAGE)
    film(video / RECORDING / "tanks.mp4", UNEVEN_S, timed(START_US / 1e6 + 10, 12))
    film(video / RECORDING / "roof.mp4", evenly(9), codec="mjpeg")
    for name in ("vent", "wide"):
        shutil.copy(pad, pad.with_stem(name))
    os.truncate(shutil.copy(pad, pad.with_stem("copying")), 30_000)
    with Viewer(folder / "data") as viewer:
        viewer.run = run
        yield viewer


def open_run(page, viewer, query=""):
    page.goto(f"{viewer.link}&page=/runs/{viewer.run}{query.replace('&', '%26')}")
    expect(page.get_by_role("slider", name="Playhead")).to_be_attached()
    return page


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def camera(page, name):
    return page.get_by_label(f"Video of {name}")


def playhead(page):
    return float(page.get_by_role("slider", name="Playhead").get_attribute("aria-valuenow"))


def wait_for_playhead(page, condition):
    page.wait_for_function(f"() => Number(document.querySelector('.playhead')?.ariaValueNow) {condition}")


def frame(page, name):
    expect(camera(page, name).locator("figcaption")).to_have_attribute("data-showing", "picture")
    return camera(page, name).locator("video").evaluate(NUMBER_IN)


def point(page, time_s):
    box = page.locator(".area").bounding_box()
    return box["x"] + box["width"] * time_s / 60, box["y"] + box["height"] * 0.7


def test_frames_line_up_with_the_data_on_both_sides_of_an_outage(viewer, new_page):
    page, fetched = new_page(), set()
    page.on("request", lambda request: ".mp4" in request.url and fetched.add(request.url.rpartition("/")[2]))
    open_run(page, viewer)
    assert 4 < playhead(page) < 7
    for time_s in (1, 16.8, 30, 49.4, 58.8, 17.4, 5):
        page.mouse.click(*point(page, time_s))
        assert playhead(page) == pytest.approx(time_s, abs=0.1)
        if 17.1 < time_s < 49.1:
            expect(camera(page, "pad")).to_contain_text("No video at this time")
        else:
            assert -0.05 < pad_frame(playhead(page)) - frame(page, "pad") < 1
    assert fetched == {"pad.mp4"}
    tooltip = camera(page, "pad").get_by_role("button", name="Timing").get_attribute("title")
    assert re.search(r"2\.500 s \(± 3 ms\) ahead.*outage of 32\.0 s", tooltip, re.DOTALL)


def test_dragging_moves_the_playhead_or_else_zooms_and_a_link_keeps_both(viewer, new_page):
    page = open_run(new_page(), viewer, "?at=5")
    for start_s, end_s in ((5, 55), (50, 58)):
        page.mouse.move(*point(page, start_s))
        page.mouse.down()
        page.mouse.move(*point(page, end_s), steps=4)
        page.mouse.up()
    page.wait_for_function("() => /span=(49|50).*at=5[45]/.test(location.search)")
    page.reload()
    assert playhead(page) == pytest.approx(55, abs=0.1)
    assert -0.05 < pad_frame(playhead(page)) - frame(page, "pad") < 1


def test_a_step_is_one_frame_however_uneven_they_are(viewer, new_page):
    page = open_run(new_page(), viewer, "?cam=tanks&cam=pad&at=12.05")
    assert frame(page, "tanks") == 19
    for key, number in [("ArrowRight", 20), ("ArrowRight", 21), ("ArrowRight", 22), ("ArrowLeft", 21)]:
        page.keyboard.press(key)
        wait_for_playhead(page, f".toFixed(3) === '{10 + UNEVEN_S[number]:.3f}'")
        assert frame(page, "tanks") == number
        assert -0.05 < pad_frame(playhead(page)) - frame(page, "pad") < 1
    button(page, "Previous frame").click()
    wait_for_playhead(page, "< 12.07")
    assert frame(page, "tanks") == 20


@pytest.mark.parametrize(("start_s", "past_s"), [(16, 17.5), (48.6, 50.3)])
def test_play_keeps_step_into_and_out_of_the_outage_and_scrolls(viewer, new_page, start_s, past_s):
    page = open_run(new_page(), viewer, f"?cam=pad&cam=tanks&at={start_s}&span={start_s - 1}_{start_s + 1}")
    page.evaluate(WATCH)
    page.keyboard.press("Space")
    wait_for_playhead(page, f"> {past_s}")
    page.keyboard.press("Space")
    expect(button(page, "Play")).to_be_visible()
    errors = [pad_frame(time_s) - number for time_s, number in page.evaluate("seen") if np.isfinite(time_s)]
    assert np.median(np.abs(errors)) <= 1  # a busy machine reads some pictures late
    if playhead(page) < 21:
        assert frame(page, "tanks") == bisect_right(UNEVEN_S, playhead(page) - 9.999) - 1


def test_play_ends_with_the_run(viewer, new_page):
    page = open_run(new_page(), viewer, "?at=58.6")
    button(page, "Play").click()
    wait_for_playhead(page, "> 59.99")
    expect(button(page, "Play")).to_be_visible()


def test_marks_cameras_and_what_cannot_be_shown(viewer, new_page):
    page = open_run(new_page(), viewer)
    page.get_by_label("Footage of pad").get_by_role("button").last.press("Enter")
    assert (playhead(page), frame(page, "pad")) == (pytest.approx(49.1), 600)
    page.get_by_label("Footage of roof").get_by_role("button", name="approximate").click()
    assert playhead(page) == pytest.approx(4, abs=0.2)
    expect(camera(page, "roof")).to_contain_text("This browser cannot play Motion JPEG")
    for name in ("vent", "wide"):
        button(page, name).click()
    expect(button(page, "tanks")).to_be_disabled()
    camera(page, "vent").get_by_role("button", name="Approximate").click()
    expect(camera(page, "vent")).to_contain_text("it has no timing file")
    page.get_by_text("Video files skipped: 1").click()
    expect(page.get_by_text("copying.mp4: it is cut short")).to_be_visible()
    for viewport in (PHONE, DESKTOP):
        page.set_viewport_size(viewport)
        assert_legible(page)


def test_video_gives_up_its_connections_for_an_abort_and_comes_back(viewer, new_page):
    page = open_run(new_page(), viewer, "?at=5")
    assert frame(page, "pad") == 237
    page.evaluate("""() => new Promise((resolve) => {
      document.querySelector("video").onemptied = resolve;
      new BroadcastChannel("abort").postMessage(null);
    }).then(() => {})""")
    assert frame(page, "pad") == 237


def test_a_read_that_hangs_is_withdrawn_for_an_abort_and_made_again(viewer, new_page):
    page = new_page()
    page.route("**/api/runs/*/video", lambda route: None, times=1)
    with page.expect_request("**/api/runs/*/video"):
        page.goto(f"{viewer.link}&page=/runs/{viewer.run}?at=5")
    with page.expect_event("requestfailed", lambda request: request.url.endswith("/video")):
        page.evaluate('new BroadcastChannel("abort").postMessage(null)')
    assert frame(page, "pad") == 237


def test_a_clip_that_fails_to_load_says_so_and_is_tried_again(viewer, new_page):
    page = new_page()
    page.route("**/*.mp4", lambda route: route.fulfill(status=503))
    open_run(page, viewer, "?at=5")
    expect(camera(page, "pad")).to_contain_text("could not be loaded")
    page.unroute("**/*.mp4")
    assert frame(page, "pad") == 237

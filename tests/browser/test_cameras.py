"""The Cameras page, on two cameras that are served on loopback."""

import time

import pytest
from playwright.sync_api import expect
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.browser.console import DESKTOP, PHONE, Console, assert_legible
from tests.fake_boards import FakeBoards
from tests.rtsp import NUMBER_IN, Camera, filmed_s
from tests.serving import Server, wait_for

pytestmark = pytest.mark.long

CAMERAS = """
[cameras]
keep_free_gb = 1
[cameras.pad]
url = "rtsp://{}/stream"
[cameras.tanks]
url = "rtsp://{}/stream"
"""
SEEK = f"""async (src) => {{
  const video = Object.assign(document.createElement("video"), {{ src }});
  await new Promise((resolve, reject) => {{ video.onloadeddata = resolve; video.onerror = reject; }});
  video.currentTime = video.duration - 0.01;
  await new Promise((resolve) => {{ video.onseeked = resolve; }});
  return [video.duration, ({NUMBER_IN})(video)];
}}"""
HIDE = """() => {
  Object.defineProperty(document, "hidden", { value: true });
  document.dispatchEvent(new Event("visibilitychange"));
}"""


@pytest.fixture(scope="module")
def stand(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stand")
    with (
        Camera() as pad,
        Camera() as tanks,
        FakeBoards(folder / "profile", CAMERAS.format(pad.address, tanks.address)) as boards,
    ):
        boards.start()
        with Server(boards.folder, folder / "data", sim=False) as server:
            yield server, pad


def open_cameras(page, server):
    console = Console(page, server)
    page.goto(f"{server.url}/cameras")
    for name in ("pad", "tanks"):
        expect(signal(console, name)).to_have_text("live")
    return console


def signal(console, name):
    return console.panel(f"Camera {name}").get_by_label("Signal")


def test_a_camera_that_hangs_is_stale_then_lost_then_live_again(stand, new_page):
    server, pad = stand
    console = open_cameras(new_page(), server)
    canvas, since_s = console.panel("Camera pad").locator("canvas"), time.time()
    wait_for(lambda: since_s < filmed_s(canvas.evaluate(NUMBER_IN)) < time.time())
    pad.hung = True
    expect(signal(console, "pad")).not_to_have_text("live")
    expect(console.panel("Camera pad")).to_contain_text("last picture")
    expect(canvas).not_to_have_css("filter", "none")
    expect(signal(console, "tanks")).to_have_text("live")
    expect(console.panel("Camera pad")).to_contain_text("it does not answer, or has stopped sending")
    expect(signal(console, "pad")).to_have_text("no signal")
    for viewport in (PHONE, DESKTOP):
        console.page.set_viewport_size(viewport)
        assert_legible(console.page)
    pad.hung = False
    expect(signal(console, "pad")).to_have_text("live")


def test_a_record_plays_to_its_end_and_shows_with_the_live_run(stand, new_page):
    console = open_cameras(new_page(), stand[0])
    console.button("Record").click()
    expect(console.panel("Recorder")).to_contain_text("recording 0:0")
    stopped_s = time.time()
    console.button("Stop").click()
    link = console.panel("Recordings").get_by_role("link", name="tanks.mp4")
    duration_s, number = console.page.evaluate(SEEK, link.get_attribute("href"))
    assert duration_s > 0.2
    assert stopped_s - 0.1 < filmed_s(number) < time.time()

    page, (run,) = console.page, (stand[0].data / "runs").iterdir()
    page.goto(f"{stand[0].url}/runs/{run.name}")
    expect(page.locator("[data-showing=picture]")).to_be_visible()
    page.route("**/api/abort", lambda route: route.abort())  # the other tests share this stand
    with page.expect_request("**/api/abort"):
        page.get_by_role("button", name="Abort").first.press("Space")  # which the player must not take


def test_focus_enlarges_a_tile_and_a_hidden_page_watches_nothing(stand, new_page):
    page, sockets = new_page(), []
    page.on("websocket", lambda socket: socket.url.endswith("/pictures") and sockets.append(socket))
    console = open_cameras(page, stand[0])
    console.panel("Camera tanks").get_by_role("button", name="Focus").press("Enter")
    expect(page.locator("[data-focused=true]")).to_contain_text("tanks")
    small, large = (console.panel(f"Camera {name}").bounding_box() for name in ("pad", "tanks"))
    assert large["width"] > 3 * small["width"]
    page.evaluate(HIDE)
    wait_for(lambda: page.evaluate("true") and all(socket.is_closed() for socket in sockets))
    assert len(sockets) >= 2


def test_pictures_go_only_to_who_is_signed_in_and_only_when_asked_for(stand):
    server, _ = stand
    url = server.url.replace("http", "ws") + "/api/cameras/{}/pictures"
    options = {"additional_headers": {"authorization": f"Bearer {server.token}"}, "proxy": None}
    with pytest.raises(InvalidStatus, match="403"):
        connect(url.format("pad"), proxy=None)
    with (
        connect(url.format("roof"), **options) as socket,
        pytest.raises(ConnectionClosed, match="no such camera"),
    ):
        socket.recv(30)
    with connect(url.format("tanks"), **options) as socket:
        socket.send("small")
        assert socket.recv(30)[8:10] == b"\xff\xd8"
        with pytest.raises(TimeoutError):
            socket.recv(0.5)

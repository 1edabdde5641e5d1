"""The plots, channel and environmental pages, and their link, on a stand with more channels than le4."""

import json
import re
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from hotfire.journal.commands import Note
from hotfire.services.clock import now_ns
from tests.browser.console import LIVE, PHONE, Console, assert_legible
from tests.serving import Server, wait_for
from tests.stands.example import write_example
from tests.web.clients import live, operator, updates, wait_until_operable
from tests.web.links import Proxy, board, gauges

TABLES = f"""{gauges(2)}{board("air", "ENVIRONMENTAL", 25, 3)}
[gui.groups]
Tanks = ["Fuel Tank", "LOX Tank", "Fuel Mass"]
"""
NOTE_PAINTED = """() => {
    const fillText = CanvasRenderingContext2D.prototype.fillText;
    window.painted = new Set();
    CanvasRenderingContext2D.prototype.fillText = function (text, ...place) {
        painted.add(text);
        fillText.call(this, text, ...place);
    };
}"""
PIXELS = "canvas => canvas.toDataURL()"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plots")
    with Server(write_example(folder / "profile", TABLES), folder / "data") as server:
        wait_until_operable(server)
        yield server


def opened(page, server, path):
    page.request.get(server.link)  # signs in without drawing the Stand page first
    return Console(page, SimpleNamespace(link=server.url + path))


def legend(page):
    return page.locator(".legend .name")


def test_a_group_is_plotted_and_a_bar_hides_its_trace(server, new_page):
    console = opened(page := new_page(), server, "/plots")
    page.get_by_role("link", name="Tanks").click()
    expect(legend(page)).to_have_text(["1 Fuel Tank", "2 LOX Tank", "1 Fuel Mass"])
    console.bar("LOX Tank").click()
    console.bar("Fuel Tank").click()
    expect(page.get_by_label("Chart of psi")).not_to_contain_text("Peak")
    console.bar("LOX Tank").click()
    expect(page.get_by_label("Chart of psi").locator("figcaption")).to_contain_text("LOX Tank")

    page.get_by_role("link", name="Fuel", exact=True).click()
    expect(console.panel("Valves").get_by_role("rowheader")).to_have_text(
        ["Fuel Main", "Fuel Press", "Fuel Supply", "Fuel Pulse", "Fuel Vent"]
    )
    assert_legible(page)
    with page.context.expect_page() as popped:
        console.button("Pop out").click()
    expect(popped.value.get_by_role("heading", name="Fuel", exact=True)).to_be_visible()
    expect(popped.value.get_by_role("button", name="Abort", exact=True)).to_be_in_viewport()


def test_a_pause_holds_still_says_so_and_has_the_notes(server, new_page):
    console = opened(page := new_page(PHONE), server, "/plots?view=Pressures")
    page.evaluate(NOTE_PAINTED)
    server.ask(Note("hiss heard"), "pad")
    wait_for(lambda: page.evaluate("painted.has('pad: hiss heard')"))
    chart = page.get_by_label("Chart of psi").last
    expect(chart).to_contain_text("Peak")

    console.button("Pause").click()
    banner = page.get_by_label("Paused", exact=True)
    expect(banner).to_contain_text(re.compile(r"PAUSED, NOT LIVE.* [1-9]\d*\.\d s ago"))
    picture, text, said = chart.locator("canvas").evaluate(PIXELS), chart.inner_text(), banner.inner_text()
    wait_for(lambda: float(banner.inner_text().split()[-3]) > float(said.split()[-3]) + 0.5)
    assert (chart.locator("canvas").evaluate(PIXELS), chart.inner_text()) == (picture, text)
    assert_legible(page)

    page.get_by_label("Look back").press("Home")  # to before the stand was started
    expect(chart.locator(".value")).to_have_text("no data")
    console.button("Go live").click()
    expect(chart.locator(".value b")).to_be_visible()


def test_a_saved_view_reaches_every_console_and_is_not_overwritten_unknowingly(server, new_page):
    def add(console, channel):
        console.page.get_by_label("New chart", exact=True).select_option(channel)
        console.button("Add new chart").click()

    first = opened(new_page(), server, "/plots?view=Tanks")
    first.button("Arrange").click()
    first.button("Remove LOX Tank").click()
    first.page.get_by_label("Name of the view").fill("<b>Fill & drain</b>")
    first.button("Save").click()

    second = opened(new_page(), server, "/plots")
    second.page.get_by_role("link", name="<b>Fill & drain</b>").click()
    expect(legend(second.page)).to_have_text(["1 Fuel Tank", "1 Fuel Mass"])
    for console, channel in ((first, "Bottle"), (second, "Thrust")):
        console.button("Arrange").click()
        add(console, channel)
    first.button("Save").click()
    expect(first.button("Discard")).to_be_hidden()
    second.button("Save").click()
    expect(second.page.get_by_label("Arrange")).to_contain_text("has changed <b>Fill & drain</b> since")
    assert_legible(second.page)

    def stored():
        return json.loads((server.data / "views.json").read_text())["views"][0]["charts"][-1]

    assert stored() == ["Bottle"]
    second.button("Replace theirs").click()
    wait_for(lambda: stored() == ["Thrust"])


def test_a_view_whose_channel_has_gone_says_so_and_shows_the_rest(server, new_page):
    """C4"""
    opened(page := new_page(), server, "/plots?draft=&chart1=Moon&chart1=Bottle")
    expect(page.get_by_text("Not in this profile: Moon")).to_be_visible()
    expect(legend(page)).to_have_text(["1 Bottle"])


def test_channels_are_found_and_sorted_and_the_air_is_read(server, new_page):
    console = opened(page := new_page(), server, "/channels")
    page.get_by_label("Search").fill("gauges1 ch8")
    cells = page.locator("tbody").get_by_role("cell")
    expect(cells.nth(3)).to_have_text(re.compile(r"7\d\.\d Hz"))  # the profile's 75
    expect(cells.nth(2)).to_have_text(re.compile(r"-?\d+$"))
    page.get_by_label("Search").fill("psi")
    console.button("Value").click()
    console.button("Value ↑").click()
    expect(page.get_by_role("rowheader").first).to_have_text("Bottle")
    assert_legible(page)

    page.goto(f"{server.url}/environmental")
    for quantity, unit in (("temperature", "°C"), ("pressure", "Pa"), ("humidity", "%RH")):
        expect(console.panel(quantity).get_by_label(f"Chart of {unit}")).to_contain_text("Peak")
    expect(console.panel("pressure").locator("p b")).to_have_text(re.compile(r"\d{5,6}"))
    assert_legible(page)


def test_a_capture_compares_two_valves(server, new_page):
    console = opened(
        page := new_page(), server, "/plots?draft=&chart1=Fuel+Vent+position&chart1=LOX+Vent+position"
    )
    expect(page.get_by_label("Chart of %")).to_contain_text("Peak")
    console.button("Start capture").click()
    armed_ns = now_ns()
    wait_for(lambda: server.status().time_ns > armed_ns + 300e6)  # so that it has seen them at rest
    server.go("Vent")
    moves = page.get_by_label("Order of the moves")
    expect(moves).to_contain_text("first")
    expect(moves).not_to_contain_text("no move")
    assert_legible(page)


def test_a_slow_link_says_so_and_a_cut_one_is_refilled(server, new_page):
    """C2"""
    fuel_ms = []  # the times of the points that the page has

    def take(text):
        for patch in json.loads(text)["traces"]:
            if patch["channel"] == "Fuel Tank":
                fuel_ms[:] = [t for t in fuel_ms if t < patch["from_ms"]]
                fuel_ms.extend(patch["from_ms"] + offset for offset in patch["offsets_ms"])

    with Proxy(server) as proxy, live(server) as stopped, operator(server) as client:
        page = new_page()
        page.on("websocket", lambda socket: socket.on("framereceived", take))
        console = opened(page, proxy, "/plots")
        expect(page.get_by_label("Chart of psi").first).to_contain_text("Peak")
        proxy.bytes_per_s = 20_000
        expect(console.link).to_have_text("Link thinned")
        with live(server) as sound:
            assert any(not update["thinned"] for update in updates(sound))

        proxy.bytes_per_s, cut_ms = 0, now_ns() / 1e6
        expect(console.link).to_have_text("Link lost")
        expect(page.locator(".value b")).to_have_count(0)
        wait_for(lambda: now_ns() / 1e6 > cut_ms + 6000)  # long enough for the page to give its socket up
        proxy.bytes_per_s = 10**9
        expect(console.link).to_have_text(LIVE)
        wait_for(lambda: page.evaluate("true") and sum(1000 < t - cut_ms < 5000 for t in fuel_ms) >= 4)

        stopped.recv(30), stopped.recv(30)
        with pytest.raises(TimeoutError):
            stopped.recv(0)
        wait_for(lambda: client.get("/api/debug").json()["consoles"] == 2)

"""What every page has, and what is left of it when a part fails."""

import json
import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from hotfire.journal.commands import Acknowledge, Report
from hotfire.journal.records import SECOND
from hotfire.web.pages import PAGES
from tests.browser.console import DESKTOP, LIVE, PHONE, Console, assert_legible
from tests.serving import wait_for

# Taps what the page sends to the loudspeaker. `loudest()` is its peak over more than one beep and pause.
LISTEN = """{
    const connect = AudioNode.prototype.connect;
    AudioNode.prototype.connect = function (to) {
        if (to instanceof AudioDestinationNode) {
            const ear = new AnalyserNode(this.context, {fftSize: 32768});
            connect.call(this, ear);
            window.loudest = () => {
                const wave = new Float32Array(ear.fftSize);
                ear.getFloatTimeDomainData(wave);
                return Math.max(...wave);
            };
        }
        return connect.call(this, to);
    };
}"""


@pytest.fixture
def server(shared_server):
    return shared_server


def spoiled(page, server, spoil):
    """A console whose every status has been through `spoil`, which may put "1e999" for infinity."""

    def forward(socket, text):
        update = json.loads(text)
        if update["status"]:
            spoil(update["status"])
        socket.send(json.dumps(update).replace('"1e999"', "1e999"))

    page.route_web_socket(
        "**/api/live",
        lambda socket: socket.connect_to_server().on_message(lambda text: forward(socket, text)),
    )
    return Console(page, server)


def assert_abort_works(page, server):
    page.get_by_role("button", name="Abort", exact=True).click()
    expect(page.get_by_label("Last command")).to_have_text("Abort: DONE")
    wait_for(lambda: server.status().abort_cause)


def test_abort_needs_no_websocket(server, new_page):
    page = new_page()
    page.route_web_socket("**/api/live", lambda socket: None)
    page.goto(server.link)
    assert_abort_works(page, server)


def test_a_bad_or_missing_reading_is_a_fault_of_its_own_bar(server, new_page):
    """C4"""

    def spoil(status):
        bad = {"Fuel Tank": "1e999", "LOX Tank": "NaN"}
        status["readings"] = [
            each | {"value": bad.get(each["name"], each["value"])}
            for each in status["readings"]
            if each["name"] != "Chamber"
        ]

    console = spoiled(new_page(), server, spoil)
    for name, fault in (
        ("Fuel Tank", "not a number"),
        ("LOX Tank", "not a number"),
        ("Chamber", "no such channel"),
    ):
        expect(console.bar(name)).to_have_text(name + fault)
    expect(console.bar("Bottle").locator("b")).to_have_text(re.compile(r"\d"))
    assert_abort_works(console.page, server)


def test_widgets_that_throw_leave_the_rest_and_abort(server, new_page):
    """C4"""
    console = spoiled(new_page(), server, lambda status: status.update(valves=[None], redlines=None))
    for name in ("Valves", "Redlines", "The notices"):
        expect(console.page.get_by_text(f"{name} failed to draw")).to_be_visible()
    expect(console.bar("Bottle").locator("b")).to_be_visible()
    expect(console.button("Armed")).to_be_visible()
    assert_abort_works(console.page, server)


def test_a_pulsed_valve_shows_its_duty_and_no_position(server, new_page):
    console = spoiled(new_page(), server, lambda status: status["valves"][0].update(duty=0.35))
    expect(console.valve(server.status().valves[0].name)).to_contain_text(["pulsed", "Duty 35 %"])


def test_an_alarm_sounds_until_acknowledged_and_so_does_a_lost_link(server, new_page):
    def wait_until_it(sounds):
        wait_for(lambda: (page.evaluate("loudest()") > 0.05) == sounds)

    page, sockets = new_page(), []
    page.add_init_script(LISTEN)
    page.route_web_socket("**/api/live", lambda socket: sockets.append(socket.connect_to_server()))
    console = Console(page, server)
    page.get_by_role("link", name="All pages").click()
    expect(console.button("Sound is on")).to_be_visible()
    server.ask(Acknowledge(None))
    server.ask(Report("drill", "This is a <b>drill</b>"))
    expect(console.notices).to_contain_text("This is a <b>drill</b>")
    wait_until_it(sounds=True)
    console.button("Sound is on").click()
    wait_until_it(sounds=False)
    console.button("Sound is muted").click()
    wait_until_it(sounds=True)
    console.button("Acknowledge this alarm").click()
    expect(console.notices).not_to_contain_text("drill")
    wait_until_it(sounds=False)

    page.route("**/api/stand", lambda route: route.abort())
    sockets[-1].close()
    expect(console.link).to_have_text("Link lost")
    wait_until_it(sounds=True)


def test_the_countdown_is_shared(server, new_page):
    console, phone = Console(new_page(timezone_id="UTC"), server), Console(new_page(PHONE), server)
    shown = phone.button("Countdown")
    console.button("Countdown").click()
    console.button("Set 10:00").click()
    expect(shown).to_have_text(re.compile(r"T.(10:00|09:\d\d)"))
    zero_ns = server.status().crew.countdown_ns
    expect(console.button("Countdown")).not_to_contain_text("not set")
    console.button("Add 30 min").click()
    expect(shown).to_have_text(re.compile(r"T.(40:00|39:\d\d)"))
    assert server.status().crew.countdown_ns == pytest.approx(zero_ns + 1800 * SECOND, abs=1000)

    # An hour ago is 23 hours from now.
    console.page.get_by_label("Time of T-0").fill(f"{datetime.now(UTC) - timedelta(hours=1):%H:%M}:01")
    console.button("Zero at this time").click()
    expect(shown).to_have_text(re.compile(r"T.(23:00|22:5\d):\d\d"))
    console.button("Clear").click()
    expect(shown).to_contain_text("not set")


def test_a_note_reaches_the_log_and_one_that_fails_is_not_lost(console):
    page, text = console.page, "Frost on the <i>LOX</i> main"
    note, lines = page.get_by_label("Note", exact=True), console.tab("Events").get_by_role("listitem")
    page.route("**/api/note", lambda route: route.abort(), times=1)
    note.fill(text)
    note.press("Enter")
    expect(console.answer).to_contain_text("Note: UNKNOWN")
    expect(note).to_have_value(text)
    note.press("Enter")
    expect(note).to_have_value("")

    page.get_by_label("Kind of event").select_option("Notes")
    expect(lines).to_contain_text([text])
    page.get_by_label("Filter events").fill("run STARTED")
    expect(lines).to_have_count(0)
    page.get_by_label("Kind of event").select_option("Everything")
    expect(lines).to_have_count(1)


def test_every_page_is_listed_and_one_popped_out_keeps_abort(server, console):
    page = console.page
    page.keyboard.press("Tab")
    expect(console.button("Abort")).to_be_focused()
    page.get_by_role("link", name="All pages").click()
    expect(page).to_have_title("All pages · hotfire")
    paths = page.get_by_role("main").get_by_role("link").evaluate_all("links => links.map(a => a.pathname)")
    assert {*paths, "/pages"} == {"/", "/runs", *(f"/{name}" for name in PAGES)}
    assert_legible(page)

    with page.context.expect_page() as opened:
        console.button("Pop out Broadcast").click()
    window = opened.value
    expect(window.get_by_label("Link", exact=True)).to_have_text(LIVE)
    expect(window.get_by_label("Readings to show")).to_be_visible()
    assert_abort_works(window, server)


def test_the_broadcast_overlay_shows_the_chosen_readings_and_nothing_old(server, new_page):
    page = Console(new_page(PHONE), server).page
    page.goto(f"{server.url}/broadcast?show=Bottle&show=Nonesuch")
    page.get_by_role("checkbox", name="Thrust", exact=True).check()
    assert_legible(page)

    address, sockets = page.get_by_role("link", name="overlay alone").get_attribute("href"), []
    page.set_viewport_size(DESKTOP)
    page.route_web_socket("**/api/live", lambda socket: sockets.append(socket.connect_to_server()))
    page.goto(server.url + address)
    expect(page.get_by_role("listitem")).to_have_text(
        [re.compile(r"Bottle psi\d+"), "Nonesuch no such channel", re.compile(r"Thrust kg-?\d")]
    )
    expect(page.get_by_role("button")).to_have_count(0)
    assert_legible(page)

    page.route("**/api/stand", lambda route: route.abort())
    sockets[-1].close()
    expect(page.get_by_role("listitem")).to_contain_text(["no live data"] * 3)

"""The schematic and the Boards page, on one simulated stand."""

import json
import re
import tomllib
from dataclasses import asdict
from pathlib import Path

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from hotfire.profile.load import load_profile
from hotfire.profile.model import Valve
from hotfire.profile.plumbing import Plumbing
from hotfire.services.sim_link import SimLink
from hotfire.sim.example import EXAMPLE
from hotfire.sim.faults import Fault
from hotfire.web.schematic import draw
from tests.browser.console import DESKTOP, OVERFLOW, PHONE, Console, assert_legible
from tests.serving import Server

HERE = Path(__file__).parent
LAYOUT_MS = 120_000  # on a busy machine
FAULTS_OF = (HERE / "drawing.js").read_text()


@pytest.fixture(scope="module")
def server(plain_example, tmp_path_factory):
    with Server(plain_example, tmp_path_factory.mktemp("data")) as server:
        server.wait_until_ready()
        yield server


@pytest.fixture
def visit(server, new_page):
    def open_(path, plumbing=None, viewport=DESKTOP, edit=None):
        page = new_page(viewport)
        if edit:
            page.route_web_socket("**/api/live", lambda socket: relay(socket, edit))
        if plumbing:
            page.route("**/api/schematic", lambda route: route.fulfill(json=asdict(drawn(plumbing))))
        Console(page, server)
        page.evaluate(
            "path => (history.pushState(null, '', path), dispatchEvent(new Event('popstate')))", path
        )
        return page

    return open_


def relay(socket, edit):
    """Passes the live updates on, changed into what the simulator cannot be made to say."""

    def forward(message):
        update = json.loads(message)
        if update["status"]:
            edit(update)
        socket.send(json.dumps(update))

    socket.connect_to_server().on_message(forward)


def drawn(plumbing):
    profile = load_profile(EXAMPLE).profile
    more = {name: Valve(name=name, entity=name, board=11, channel=1) for name in plumbing.valves}
    return draw(replace(profile, valves=profile.valves | more), plumbing)


def pipework(name):
    return Plumbing.model_validate(tomllib.loads((HERE / "pipework" / f"{name}.toml").read_text()))


def sheet_of(page):
    expect(page.locator(".pipes")).to_be_visible(timeout=LAYOUT_MS)
    return page.locator(".sheet")


def corner(page, place):
    return page.locator(f'[data-part="place {place}"] .symbol').bounding_box()


def tag(page, name):
    return page.get_by_role("main").get_by_role("group", name=name, exact=True)


def line(page, place):
    return page.locator(f'[data-place="{place}"]').first


def test_the_example_is_no_wider_than_a_desktop_and_scrolls_on_a_phone(visit):
    page = visit("/schematic")
    faults = sheet_of(page).evaluate(FAULTS_OF)
    assert (faults["overlaps"], faults["loose_ends"]) == ([], [])
    assert faults["crossings"] <= 2  # the pulse supply, on its way to both tanks
    bottle, fuel, lox, chamber = (corner(page, p) for p in ("Bottle", "Fuel Tank", "LOX Tank", "chamber"))
    assert bottle["x"] < fuel["x"] < chamber["x"]
    assert fuel["y"] < lox["y"]
    assert tag(page, "Fuel Main").bounding_box()["y"] < tag(page, "LOX Vent").bounding_box()["y"]
    expect(page.get_by_role("region", name="Not drawn")).to_contain_text("Every valve and sensor is drawn")
    drawing = page.get_by_role("region", name="Drawing")
    assert drawing.evaluate(OVERFLOW)[0] == 0
    assert_legible(page)

    page.set_viewport_size(PHONE)
    assert_legible(page)
    drawing.press("ArrowRight")
    expect(drawing).not_to_have_js_property("scrollLeft", 0)


@pytest.mark.parametrize(("name", "crossings"), [("cold-flow", 0), ("ground-equipment", 0), ("tangle", 1)])
def test_other_stands_are_drawn_cleanly(visit, name, crossings):
    plumbing = pipework(name)
    page = visit("/schematic", plumbing, PHONE)
    faults = sheet_of(page).evaluate(FAULTS_OF)
    assert (faults["overlaps"], faults["loose_ends"]) == ([], [])
    assert faults["crossings"] <= crossings
    expect(page.get_by_role("region", name="Drawing")).not_to_have_js_property("scrollLeft", 0)
    for part in (*plumbing.valves, *plumbing.orifices, *plumbing.regulators, *plumbing.junctions):
        expect(page.locator(".sheet").get_by_text(part, exact=True)).to_be_visible()
    if plumbing.chamber:
        assert corner(page, "Fuel Tank")["y"] < corner(page, "Ox Tank")["y"]
    expect(page.get_by_role("region", name="Not drawn").get_by_role("group", name="N2 Purge")).to_be_visible()


def test_without_pipework_it_says_how_to_get_a_drawing_and_still_reads(visit):
    page = visit("/schematic", Plumbing(), PHONE)
    expect(page.get_by_role("region", name="No drawing")).to_contain_text("plumbing.toml")
    expect(tag(page, "Bottle")).to_contain_text(re.compile(r"(39|40)\d\d psi"))
    expect(tag(page, "Fuel Main")).to_contain_text("Sns closed")
    assert_legible(page)


def test_a_pulsed_valve_shows_its_duty(visit):
    def pulse(update):
        next(valve for valve in update["status"]["valves"] if valve["name"] == "Fuel Press")["duty"] = 0.45

    expect(tag(visit("/schematic", Plumbing(), edit=pulse), "Fuel Press")).to_contain_text(
        re.compile("Cmd pulsed.*Duty 45 %")
    )


def test_a_failed_self_test_a_log_and_a_stranger_are_shown(visit):
    def trouble(update):
        board = next(board for board in update["status"]["boards"] if board["id"] == 21)
        board.update(self_test_failures=["LOX Tank"], self_test_passed=[1, 3, 4], log=["older", "<b>new</b>"])
        update["status"]["rejects"]["unknown_senders"] = {"127.0.0.99": 7}
        if not logged:
            logged.append({"time_ns": 0, "kind": "log", "level": "info", "text": "board 21 (pt): <b>new</b>"})
            update["events"] += logged

    logged = []
    page = visit("/boards", edit=trouble)
    card = page.get_by_role("article", name="Board 21")
    expect(card.get_by_role("row").locator("td:last-child")).to_have_text(
        ["PASS", "FAIL", "PASS", "PASS", "UNKNOWN"]
    )
    expect(card.get_by_role("log")).to_have_text(re.compile(r"^\d\d:\d\d:\d\d <b>new</b>\solder$"))
    expect(page.get_by_role("region", name="Roll call")).to_contain_text("127.0.0.99 (packets: 7)")


def test_a_board_has_its_facts_and_a_lost_one_is_named(visit, server):
    page = visit("/boards")
    card = page.get_by_role("article", name="Board 22")
    expect(card).to_contain_text("127.0.0.22:5005")
    expect(card).to_contain_text(re.compile(r"Heartbeats(0\.9|1\.[01]) /s"))
    expect(card).to_contain_text(re.compile(r"Firmware[0-9a-f]{64}.*passed at \d\d:\d\d:\d\d"))
    expect(card.get_by_role("row")).to_have_text(["1BottlePASS"])
    schematic = visit("/schematic")
    sheet_of(schematic)
    expect(line(schematic, "Bottle")).to_have_class("pipe high")

    SimLink(server.runtime).inject(Fault("lost_link", "high_pressure"))
    expect(page.get_by_role("region", name="Roll call")).to_contain_text(
        "Lost: 22 high_pressure (127.0.0.22)"
    )
    expect(card).to_contain_text("Stateunknown, was active")
    expect(card).to_contain_text("Packets0.0 /s")
    expect(tag(schematic, "Bottle")).to_have_text("UnknownOffline")
    expect(line(schematic, "Bottle")).to_have_class("pipe unmeasured")
    page.set_viewport_size(PHONE)
    assert_legible(page)
    assert_legible(schematic)


def test_a_stuck_valve_shows_its_command_apart_from_its_position(visit, server):
    page = visit("/schematic")
    sheet_of(page)
    expect(tag(page, "Fuel Vent")).to_contain_text("Cmd unknownSns closed")
    SimLink(server.runtime).inject(Fault("stuck_valve", "Fuel Vent"))
    server.go("Vent")
    expect(tag(page, "Fuel Vent")).to_contain_text("Cmd openSns closedMismatch")
    expect(tag(page, "LOX Vent")).to_have_text("LOX VentCmd openSns open")
    assert_legible(page)

    server.kill()  # so this test comes last
    expect(tag(page, "LOX Vent")).to_have_text("LOX VentCmd unknownSns unknown")
    expect(line(page, "Fuel Tank")).to_have_class("pipe unmeasured")
    expect(page.locator(".sheet")).not_to_contain_text(re.compile(r"\d kg|% full"))

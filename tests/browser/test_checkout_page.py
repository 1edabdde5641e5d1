"""The Checkout page on a real server. What each check finds is tested in virtual time, in tests/checkout."""

import socket

import pytest
from playwright.sync_api import expect

from hotfire import open_run
from tests.browser.console import PHONE, Console, assert_legible
from tests.checkout.bench import edited
from tests.serving import Server, is_running, wait_for
from tests.web.clients import operator, wait_until_operable

LIST = """\
# A list
- [ ] Look <img src=x>
- [ ] Vented `check: Chamber < 5`
- [ ] Full `check: Fuel Mass > 40`
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkout")
    profile = edited(folder, old="[checkout]\n", new="[checkout]\napproach_ms = 2000\ndisk_gb = 0.01\n")
    (profile / "checklists" / "a.md").write_text(LIST)
    with Server(profile, folder / "data") as server:
        wait_until_operable(server)
        yield server


@pytest.fixture
def console(server, new_page):
    console = Console(new_page(), server)
    console.page.goto(f"{server.url}/checkout")
    return console


def timeline(server):
    return [event.text for event in open_run(server.run).events if event.kind == "checkout"]


def test_the_pad_and_the_poll(server, console):
    expect(console.page.get_by_role("link", name="Safe to approach")).to_be_visible()
    console.button("Pad is clear").click()
    console.button("Pad is occupied").click()
    assert server.status().crew.pad_locked_by == "operator"
    console.button("Mark the pad clear").click()
    expect(console.button("Pad is clear")).to_be_visible()
    console.button("Operations: GO").click()
    expect(console.panel("Poll")).to_contain_text("1 of 3 go")
    console.button("Pad: NO-GO").click()
    expect(console.panel("Poll")).to_contain_text("NO-GO by operator")
    console.button("New poll").click()
    expect(console.panel("Poll")).to_contain_text("0 of 3 go")


def test_ticks_and_results_are_kept_over_a_restart(server, console):
    panel = console.tab("Checklists")
    expect(panel).to_contain_text("It waits for its turn")
    panel.get_by_role("checkbox", name="Look <img src=x>").click()
    expect(panel.get_by_role("checkbox", name="Vented")).to_be_checked()
    panel.get_by_role("checkbox", name="Full").click()
    console.button("Waive").click()
    expect(panel).to_contain_text("waived by operator")

    panel = console.tab("Leak")
    panel.get_by_role("checkbox", name="Bottle").check()
    panel.get_by_label("Over the last, s").fill("3000")
    console.button("Judge the leak rate").click()
    expect(panel.get_by_role("row", name="Bottle VOID")).to_contain_text("the run is not that old")
    panel = console.tab("Flow")
    panel.get_by_label("Upstream tap").select_option("Fuel Tank")
    panel.get_by_label("Caught mass, kg").fill("2.5")
    console.button("Work out the area").click()
    expect(panel).to_contain_text("No result: no flow has run yet")

    wait_for(lambda: len(timeline(server)) == 4)
    assert timeline(server)[0] == 'operator: A list: ticked "Look <img src=x>"'
    web = server.child("web")
    web.kill()
    wait_for(lambda: not is_running(web))
    with operator(server) as client:
        wait_for(lambda: client.get("/api/checkout").is_success)
    expect(console.tab("Results")).to_contain_text("Leak check over 3000 s by operator")
    expect(console.tab("Checklists")).to_contain_text("Complete")


def test_the_sheet_names_a_frozen_sensor_and_a_stranger_and_is_legible(server, console):
    fault = {"kind": "frozen_sensor", "target": "Chamber"}
    with operator(server) as client, socket.socket(type=socket.SOCK_DGRAM) as stranger:
        client.post("/api/sim/inject", json=fault).raise_for_status()
        server.wait_for_alarm("Chamber is frozen")
        expect(console.page.get_by_role("link", name="Approach unknown")).to_be_visible()
        expect(console.page.get_by_role("row", name="Frozen FAIL Chamber")).to_be_visible()
        stranger.sendto(b"hello", ("127.0.0.1", server.runtime.launch().server_port))
        expect(console.page.get_by_role("row", name="Present FAIL 127.0.0.1")).to_be_visible()
        console.button("Keep this sheet").click()
        wait_for(lambda: any("operator: Checkout sheet: FAIL" in text for text in timeline(server)))
        client.post("/api/sim/clear", json=fault).raise_for_status()
    wait_for(lambda: not any(alarm.active and "frozen" in alarm.text for alarm in server.status().alarms))
    console.page.set_viewport_size(PHONE)
    console.tab("Trends")
    wait_for(lambda: not any(r.problem for r in server.status().readings if r.name == "Fuel Mass"))
    console.button("Tare Fuel Mass").click()
    expect(console.button("Untare Fuel Mass")).to_be_visible()
    for tab, words in (
        ("Sheet", "Saturated"),
        ("Checklists", "Vented"),
        ("Trends", "LOX Mass"),
        ("Flow", "Fluid"),
    ):
        expect(console.tab(tab)).to_contain_text(words)
        assert_legible(console.page)

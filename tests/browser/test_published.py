"""Channels that a program publishes while a console is open."""

from types import SimpleNamespace

from playwright.sync_api import expect

from tests.browser.console import Console, assert_legible
from tests.elodin.client import Elodin, port_of, row, table
from tests.serving import Server, wait_for
from tests.stands.small import write_small

NAME, BAY = "<b>bay</b>.temp", b"\x70\x01"


def test_a_channel_that_arrives_during_the_run_can_be_plotted_and_its_name_stays_text(tmp_path, new_page):
    with (
        Server(write_small(tmp_path / "profile"), tmp_path / "data") as server,
        Elodin(port_of(server)) as client,
    ):
        page = new_page()
        page.request.get(server.link)
        console = Console(page, SimpleNamespace(link=f"{server.url}/plots"))
        console.button("Arrange").click()
        client.ask(table(BAY, (NAME, "f", 0)) + row(BAY, "f", 21.5))
        page.get_by_label("New chart", exact=True).select_option(NAME)
        console.button("Add new chart").click()
        entry = page.locator(".legend li").last
        expect(entry.locator(".name")).to_have_text(f"1 {NAME}")
        wait_for(lambda: not client.ask(row(BAY, "f", 21.5)) and "21.5" in entry.inner_text())
        assert_legible(page)

"""The profile editor, in a browser."""

import shutil

import pytest
from playwright.sync_api import expect

from hotfire.sim.example import EXAMPLE
from tests.browser.console import PHONE, Console, assert_legible
from tests.editor.editing import edit
from tests.serving import Server
from tests.web.clients import operator


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("editor")
    with Server(shutil.copytree(EXAMPLE, folder / "stand"), folder / "data") as server:
        server.folder = folder / "stand"
        yield server


class Editor(Console):
    def __init__(self, page, server):
        super().__init__(page, server)
        self.complaints = []
        page.on("console", lambda line: "Content Security" in line.text and self.complaints.append(line.text))
        page.goto(f"{server.url}/profile")
        self.tabs = page.get_by_role("navigation", name="Profile").get_by_role("link")
        self.summary = page.get_by_role("status", name="Draft")
        expect(self.summary).to_be_visible(timeout=60_000)

    def open(self, tab):
        self.tabs.filter(has_text=tab).click()

    def field(self, name):
        return self.page.get_by_label(name, exact=True)

    def fill(self, name, text):
        self.field(name).fill(text)
        self.field(name).press("Enter")
        self.settle()

    def settle(self):
        expect(self.summary).not_to_contain_text("Saving")


@pytest.fixture
def editor(server, new_page):
    with operator(server) as client:
        client.timeout = 60
        edit(client, "discard")
    editor = Editor(new_page(), server)
    yield editor
    assert editor.complaints == []


def test_every_tab_is_legible_on_a_desktop_and_a_phone(editor):
    for viewport in (editor.page.viewport_size, PHONE):
        editor.page.set_viewport_size(viewport)
        for tab in editor.tabs.all():
            tab.click()
            assert_legible(editor.page)


def test_a_script_is_completed_and_checked_and_nobody_elses_text_is_lost(editor, server):
    editor.open("Scripts")
    text = editor.page.get_by_role("textbox", name="scripts/press.script")
    text.click()
    text.press("Control+End")
    text.press_sequentially("close_valve(LOX_B")
    editor.page.get_by_role("option", name="LOX_BLEED").click()
    expect(editor.summary).to_contain_text("1 state newly locked")
    expect(editor.page.locator(".cm-lintRange-error")).to_have_count(1)
    text.press(")")
    expect(editor.summary).not_to_contain_text("locked")
    editor.settle()

    editor.page.route("**/api/profile/revision", lambda route: route.abort())  # so it has not seen it yet
    with operator(server) as client:
        seen = edit(client, "rename", path=["actuator_roles", "LOX Bleed"], name="Bleed")
    assert any(file["text"].endswith("close_valve(BLEED)") for file in seen["files"])
    text.press_sequentially(" # mine")
    expect(editor.page.get_by_text("Someone else has changed this file.")).to_be_visible()
    expect(text).to_contain_text("close_valve(LOX_BLEED) # mine")
    editor.button("Drop mine").click()
    expect(text).to_contain_text("close_valve(BLEED)")


def test_forms_make_a_draft_that_is_reviewed_and_applied(editor, server):
    page, before = editor.page, (server.folder / "config.toml").read_text()
    editor.open("Limits")
    editor.fill("Redline 1: Above", "6OO")
    expect(page.get_by_role("listitem", name="Redline 1", exact=True)).to_contain_text('cannot be "6OO"')
    expect(editor.field("Redline 1: Above")).to_have_attribute("aria-invalid", "true")
    editor.open("Review")
    expect(editor.button("Apply")).to_be_disabled()
    editor.open("Limits")
    editor.fill("Redline 1: Above", "590")

    editor.open("States")
    editor.button("Add a state").click()
    page.get_by_role("form").get_by_label("Name").fill("Hold")
    editor.button("Add").click()
    editor.fill("Hold: Name", "Long Hold")
    editor.open("Transitions")
    editor.field("Idle to Long Hold").check()
    editor.field("Long Hold to Idle").check()
    editor.open("Positions")
    editor.field("N2 Purge in Armed").select_option("OPEN")
    editor.settle()

    page.reload()
    editor.open("Review")
    expect(page.get_by_role("listitem", name="config.toml")).to_contain_text("+ above = 590")
    expect(page.get_by_text("N2 Purge, under Armed: was CLOSE, is OPEN")).to_be_visible()
    assert (server.folder / "config.toml").read_text() == before
    editor.button("Apply").click()
    editor.button("Begin a new run").click()
    expect(editor.summary).to_contain_text("No changes", timeout=90_000)
    assert "above = 590" in (server.folder / "config.toml").read_text()
    page.goto(server.url)
    expect(editor.button("Long Hold")).to_be_visible()

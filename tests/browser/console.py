"""The console, as an operator works it."""

import re
from pathlib import Path

from playwright.sync_api import expect

DESKTOP = {"width": 1440, "height": 900}
PHONE = {"width": 375, "height": 740}
LIVE = re.compile("Link (live|thinned)")  # a busy machine thins it
LEGIBILITY = Path(__file__).parent / "legibility.js"
OVERFLOW = "e => [e.scrollWidth - e.clientWidth, e.scrollHeight - e.clientHeight]"


def assert_legible(page):
    """No text is under 13 px or 7:1 contrast, and the page needs no scrolling sideways."""
    assert page.evaluate("illegible()") == []
    assert page.locator("html").evaluate(OVERFLOW)[0] == 0


class Console:
    def __init__(self, page, server):
        self.page = page
        self.state, self.link, self.answer, self.notices = (
            page.get_by_label(name, exact=True) for name in ("State", "Link", "Last command", "Notices")
        )
        page.goto(server.link)
        expect(self.link).to_have_text(LIVE)

    def panel(self, name):
        return self.page.get_by_role("region", name=name, exact=True)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()
        return self.page.get_by_role("tabpanel")

    def bar(self, label):
        return self.panel("Pressures").get_by_label(label, exact=True)

    def valve(self, name):
        """Its cells: commanded, sensed and notes."""
        return self.panel("Valves").get_by_role("row", name=name).get_by_role("cell")

    def enter(self, name):
        self.button(name).click()
        expect(self.state).to_have_text(name)

    def debug(self):
        self.button("Debug is off").click()
        expect(self.notices).to_contain_text("DEBUG")

    def inject(self, fault, target):
        simulator = self.tab("Simulator")
        simulator.get_by_label("Fault", exact=True).select_option(label=fault)
        simulator.get_by_label("Target").select_option(target)
        self.button("Inject").click()

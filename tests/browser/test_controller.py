"""The thrust controller's page."""

from itertools import pairwise

from playwright.sync_api import expect

from tests.browser.console import PHONE, Console, assert_legible
from tests.serving import Server
from tests.stands.example import write_example
from tests.web.clients import wait_until_operable

# A burn straight from Armed, with empty tanks, that no hiccup of a busy machine ends.
DRY_BURN = [
    ("\nArmed,1,0,1,1,1,0,0,0", "\nArmed,1,0,1,1,1,0,0,1"),
    ("below = 150", 'below = 150\naction = "alarm"'),
    ("duration_ms = 5000\nextended_ms = 6000", "duration_ms = 60000\nextended_ms = 60000"),
    ("[thrust_control]", '[thrust_control]\non_fault = "blowdown"'),
]


def test_it_shows_a_burn_and_a_controller_that_has_died(new_page, tmp_path):
    with Server(write_example(tmp_path / "profile", edits=DRY_BURN), tmp_path / "data") as server:
        wait_until_operable(server)
        console = Console(page := new_page(), server)
        page.goto(f"{server.url}/controller")
        activity = page.get_by_label("Activity")
        expect(activity).to_have_text("Waiting")
        expect(console.panel("Settings")).to_contain_text("6550 N at a mixture ratio of 1.37")
        expect(page.get_by_label("Chart of thrust")).to_contain_text("no data")

        server.go("Armed", "Fire")
        expect(page.get_by_label("Chart of thrust")).to_contain_text("Peak 6550, Thrust wanted")
        assert_legible(page)
        server.child("controller").kill()
        expect(activity).to_have_text("Blowdown")

        page.set_viewport_size(PHONE)
        assert_legible(page)
        charts = page.get_by_role("figure").all()
        assert len(charts) == 5
        for above, below in pairwise(charts):
            legend = above.get_by_role("list").bounding_box()
            assert legend["height"] > 0
            assert legend["y"] + legend["height"] <= below.bounding_box()["y"]

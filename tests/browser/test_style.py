import pytest
from playwright.sync_api import expect

from hotfire.sim.example import EXAMPLE
from tests.browser.console import DESKTOP, OVERFLOW, PHONE, Console, assert_legible
from tests.serving import Server, wait_for
from tests.stands.small import write_copy
from tests.web.clients import wait_until_operable

pytestmark = pytest.mark.long


def assert_every_tab_legible(console):
    wait_for(lambda: console.page.evaluate("paintedStyles()") > 1)
    for tab, text in (("Findings", "i"), ("Server", "KiB"), ("Simulator", "Inject"), ("Events", "started")):
        expect(console.tab(tab)).to_contain_text(text)
        assert_legible(console.page)


def test_all_text_is_legible_even_in_a_profiles_dark_colours(tmp_path, new_page):
    profile = write_copy(EXAMPLE, tmp_path / "profile", edits=[("#5cc8ff", "#000080")])
    with Server(profile, tmp_path / "data") as server:
        wait_until_operable(server)
        consoles = []
        for page in map(new_page, (DESKTOP, PHONE)):
            page.goto(f"{server.url}/signin?token=wrong")
            assert_legible(page)
            consoles.append(console := Console(page, server))
            assert_every_tab_legible(console)
            assert page.locator(".chart").first.evaluate(OVERFLOW)[1] == 0

        console.enter("Armed")
        console.debug()
        for console in consoles:
            expect(console.notices).to_contain_text("DEBUG")
            for opener in ("Countdown", "Fire", "Flow Test", "Bypass LOX Tank above 600 psi"):
                console.button(opener).click()
                assert_legible(console.page)
        console.button("Confirm bypass").click()
        console.page.keyboard.press("Escape")
        console.inject("Lost link", "pt")
        for console in consoles:
            expect(console.notices).to_contain_text("ABORTED")
            assert_legible(console.page)
            simulated = console.page.get_by_text("Simulated", exact=True)
            for essential in (console.state, console.link, console.button("Abort"), simulated):
                expect(essential).to_be_in_viewport(ratio=1)

        server.kill()
        for console in consoles:
            expect(console.link).to_have_text("Link lost")
            assert_legible(console.page)


def test_the_measure_notices_small_and_dim_text(shared_server, new_page):
    console = Console(new_page(DESKTOP), shared_server)
    console.page.locator("h1").evaluate("e => e.style.fontSize = '12px'")
    console.state.evaluate("e => e.style.color = '#949494'")
    assert [found["text"] for found in console.page.evaluate("illegible()")] == ["hotfire", "Idle"]


def test_the_essentials_need_no_scrolling_and_nothing_from_outside(shared_server, new_page):
    shared_server.wait_until_ready()
    page, urls = new_page(), []
    page.on("request", lambda request: urls.append(request.url))
    console = Console(page, shared_server)
    assert page.locator("html").evaluate(OVERFLOW) == [0, 0]
    for name in ("States", "Valves", "Pressures", "Charts", "Redlines", "Boards"):
        assert console.panel(name).locator(".body").evaluate(OVERFLOW) == [0, 0], name
    assert any(url.endswith(".woff2") for url in urls)
    assert all(url.startswith(shared_server.url) for url in urls)


def test_a_real_profile_is_legible_and_shows_its_locks(shared, tmp_path, new_page):
    with Server(shared / "profiles" / "le4", tmp_path) as server:
        console = Console(new_page(DESKTOP), server)
        expect(console.button("Armed")).to_be_disabled()
        expect(console.page.get_by_label("Pages").get_by_role("link")).to_have_text(
            ["Stand", "Boards", "Profile", "Calibration", "Checkout", "Runs", "Cameras", "Plots", "All pages"]
        )
        expect(console.panel("Valves").get_by_role("row").last).to_be_in_viewport(ratio=1)
        expect(console.tab("Findings")).to_contain_text("lock")
        expect(console.panel("Pressures")).to_contain_text("uncal")
        assert_every_tab_legible(console)


def test_a_short_window_scrolls_the_page_and_hides_no_valve(shared_server, new_page):
    console = Console(new_page({"width": 1280, "height": 640}), shared_server)
    valves = console.page.locator(".valves")
    expect(valves).to_contain_text("LOX Vent")
    assert valves.locator(".body").evaluate(OVERFLOW)[1] == 0
    expect(console.button("Watch a whole test")).to_be_in_viewport(ratio=1)
    valves.get_by_text("LOX Vent").hover()  # which fails if anything covers it
    expect(console.button("Abort")).to_be_in_viewport()


MATCHING_RULES = """skip => {
    const selectors = rule => rule.selectorText ?? [...(rule.cssRules ?? [])].flatMap(selectors);
    return [...document.styleSheets].slice(skip).flatMap(selectors).filter(s => document.querySelector(s));
}"""


def test_the_styles_that_other_pages_bring_leave_the_stand_page_alone(shared_server, new_page):
    console = Console(new_page(DESKTOP), shared_server)
    page = console.page
    own = page.evaluate("document.styleSheets.length")
    for name in ("Runs", "Plots", "Channels", "Boards", "Checkout", "Calibration", "Profile", "Stand"):
        page.get_by_role("link", name="All pages").click()
        page.get_by_role("main").get_by_role("link", name=name, exact=True).click()
        expect(page.locator("main:not(.all-pages)")).to_be_visible()
    console.button("Armed").hover()
    expect(page.get_by_label("Preview")).to_be_visible()
    travelling = "document.querySelector('.valves td').insertAdjacentHTML('beforeend', '<b class=between>')"
    page.evaluate(travelling)
    assert page.evaluate("document.styleSheets.length") > own
    assert page.evaluate(MATCHING_RULES, own) == []

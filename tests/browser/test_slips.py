"""Nothing that a hand or a layout does by accident commands the stand, or keeps Abort from it."""

import pytest
from playwright.sync_api import expect

from hotfire.journal.commands import Acknowledge, Report
from hotfire.web.pages import PAGES
from tests.browser.console import DESKTOP, PHONE, Console
from tests.serving import wait_for

IS_ON_TOP = """button => {
    const {left, right, top, bottom} = button.getBoundingClientRect();
    const isAt = (x, y) => button.contains(document.elementFromPoint(x, y));
    return [left + 1, right - 1].every((x) => isAt(x, top + 1) && isAt(x, bottom - 1));
}"""
VISIT = "path => { history.pushState(null, '', path); dispatchEvent(new PopStateEvent('popstate')) }"
# One task, so that a busy machine cannot stretch the time between the two taps.
TAP_ONE_SPOT_TWICE = """async state => {
    const tap = (on) => on.dispatchEvent(
        new PointerEvent("click", {bubbles: true, detail: 1, clientX: 100, clientY: 500}));
    tap(state);
    await null;
    tap(document.querySelector(".under-states .confirm .danger.filled"));
}"""


@pytest.fixture
def server(shared_server):
    return shared_server


def test_a_change_of_control_moves_nothing_on_a_phone(server, new_page):
    console = Console(new_page(PHONE), server)
    expect(console.button("Watch a whole test")).to_be_visible()
    control = console.page.get_by_label("Control", exact=True)
    before = console.button("Armed").bounding_box()
    control.evaluate("e => e.textContent = 'Control wanted by operator-1, operator-2'")
    assert console.button("Armed").bounding_box() == before


def test_a_second_tap_on_one_spot_confirms_nothing(server, new_page):
    """The page scrolls a second step into view, and so may put its button under the finger."""
    console = Console(new_page(PHONE), server)
    expect(console.button("Armed")).to_be_enabled()
    console.button("Armed").evaluate(TAP_ONE_SPOT_TWICE)
    expect(console.answer).to_be_empty()
    console.button("Confirm Armed").click()
    expect(console.state).to_have_text("Armed")


def test_a_held_key_acknowledges_one_alarm(server, console):
    server.ask(Acknowledge(None))
    for name in ("first", "second"):
        server.ask(Report(name, f"the {name} drill"))
    expect(console.notices).to_contain_text("the first drill")
    sent = []
    console.page.on("request", lambda request: request.method == "POST" and sent.append(request.url))
    console.button("Acknowledge this alarm").focus()
    console.page.keyboard.down("Enter")
    expect(console.notices).to_contain_text("the second drill")
    console.page.keyboard.down("Enter")
    console.page.keyboard.up("Enter")
    console.button("Abort").click()
    expect(console.answer).to_have_text("Abort: DONE")
    assert [url.rsplit("/", 1)[1] for url in sent] == ["acknowledge", "abort"]


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_no_page_scrolls_abort_away(server, new_page, viewport):
    console = Console(page := new_page(viewport), server)
    for name in ("", "runs", *PAGES):
        page.evaluate(VISIT, f"/{name}")
        expect(page.locator("#root > :not(.frame, .loading):visible").first).to_be_visible()
        page.evaluate("scrollTo(1e5, 1e5)")
        assert console.button("Abort").evaluate(IS_ON_TOP), name


def test_a_question_scrolls_under_abort(server, new_page):
    Console(page := new_page(PHONE), server)
    page.locator(".pad-state").click()
    page.locator(".pad-state.filled").press("Enter")
    assert page.get_by_role("group", name="Is everyone off the pad?").evaluate(
        f"""box => {{
            scrollBy(0, box.getBoundingClientRect().top + 10);
            return ({IS_ON_TOP})(document.querySelector(".abort"));
        }}"""
    )


def test_abort_frees_the_connections_of_other_windows(server, console):
    other = Console(console.page.context.new_page(), server).page
    # With no timers, nothing ends a request for being late.
    other.add_init_script("AbortSignal.timeout = () => undefined; setTimeout = () => 0")
    other.route("**/api/session", lambda route: None)
    with other.expect_request("**/api/session"):
        other.reload()
    with other.expect_event("requestfailed", lambda request: request.url.endswith("/api/session")):
        console.button("Abort").click()
    wait_for(lambda: server.status().abort_cause)


def test_a_page_that_failed_to_load_leaves_abort_and_can_be_retried(console):
    page = console.page
    page.route("**/PlotsPage*.js", lambda route: route.abort())
    page.get_by_role("link", name="Plots").click()
    expect(page.get_by_text("The page failed to draw")).to_be_visible()
    assert console.button("Abort").evaluate(IS_ON_TOP)
    page.unroute_all()
    console.button("Retry").click()
    expect(console.button("Pause")).to_be_visible()


def test_a_page_that_is_kept_from_reloading_shows_nothing_of_a_new_run(server, new_page):
    page, sockets = new_page(), []
    page.route_web_socket("**/api/live", lambda socket: sockets.append(socket.connect_to_server()))
    page.on("dialog", lambda dialog: dialog.dismiss())
    console = Console(page, server)
    page.evaluate("addEventListener('beforeunload', (event) => event.preventDefault())")
    console.tab("Findings")  # a browser asks only once its user has touched the page
    described = page.request.get(f"{server.url}/api/stand").json()
    page.route("**/api/stand", lambda route: route.fulfill(json=described | {"run": "another"}))
    sockets[-1].close()
    expect(console.notices).to_contain_text("A new run has begun")
    expect(console.state).to_have_text("Unknown")

import pytest
from playwright.sync_api import expect, sync_playwright

from hotfire.sim.example import EXAMPLE
from hotfire.web.pages import STATIC
from tests.browser.chromium import launch
from tests.browser.console import DESKTOP, LEGIBILITY, Console
from tests.serving import Server
from tests.web.clients import wait_until_operable

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    assert (STATIC / "index.html").exists(), "the console is not built: run `npm run build` in console/"
    with sync_playwright() as playwright:
        browser = launch(playwright)
        yield browser
        browser.close()


@pytest.fixture
def new_page(browser):
    """Makes pages that share no cookies. An uncaught error in one of them fails the test."""
    contexts, errors = [], []

    def make(viewport=DESKTOP, **options):
        contexts.append(browser.new_context(viewport=viewport, **options))
        contexts[-1].add_init_script(path=LEGIBILITY)
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(error))
        return page

    yield make
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture
def server(unstarted):
    return unstarted


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    """For tests that can start from whatever the others of their file leave."""
    with Server(EXAMPLE, tmp_path_factory.mktemp("shared") / "data") as server:
        wait_until_operable(server)
        yield server


@pytest.fixture
def console(server, new_page):
    return Console(new_page(), server)

"""Signing in, and control and its hand-over, in a browser."""

import pytest
from playwright.sync_api import expect

from hotfire.accounts.store import Store
from tests.browser.console import DESKTOP, PHONE, assert_legible
from tests.browser.people import Person
from tests.serving import Server, password_of


@pytest.fixture(scope="module")
def server(plain_example, tmp_path_factory):
    accounts = {"operator-1": "operator", "operator-2": "operator", "guest": "viewer"}
    with Server(plain_example, tmp_path_factory.mktemp("data"), accounts=accounts) as server:
        yield server


def test_a_viewer_signs_in_by_keyboard_can_change_nothing_and_signs_out(server, new_page):
    page = new_page(PHONE)
    page.goto(f"{server.url}/calibration")
    expect(page.get_by_label("Name")).to_be_focused()
    page.keyboard.type("guest")
    page.keyboard.press("Tab")
    page.keyboard.type("wrong\n")
    expect(page.get_by_role("alert")).to_have_text("Not signed in: wrong name or password.")
    assert_legible(page)
    page.keyboard.type(f"{password_of('guest')}\n")

    expect(page.get_by_text("Read only: you are signed in as a viewer.")).to_be_visible()
    page.get_by_label("Tick Fuel Tank", exact=True).check()
    for name in ("Zero all pressures", "Clear", "Import a file"):
        expect(page.get_by_role("button", name=name, exact=True)).to_be_disabled()

    page.get_by_label("Control", exact=True).click()
    page.get_by_role("link", name="Your account").click()
    expect(page.get_by_role("region", name="Connected")).to_contain_text("guestviewer127.0.0.1")
    assert_legible(page)
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Password")).to_be_visible()


def test_two_operators_pass_control_between_them(server, new_page):
    first, second = (
        Person(new_page(DESKTOP), server, "operator-1"),
        Person(new_page(PHONE), server, "operator-2"),
    )
    first.about_control("Take control")
    expect(second.control).to_have_text("Control held by operator-1")
    second.about_control("Ask for control")
    expect(first.control).to_have_text("Control wanted by operator-2")
    first.about_control("Hand over to operator-2")
    expect(second.control).to_have_text("You hold control")
    expect(first.control).to_have_text("Control held by operator-2")

    first.control.click()
    first.button("Take over").click()
    assert_legible(first.page)
    assert server.status().crew.holder == "operator-2"
    first.button("Take it now").click()
    expect(second.control).to_have_text("Control lost to operator-1")

    second.control.click()
    assert_legible(second.page)
    second.button("Abort").click()  # in one click, with the panel open and no control
    expect(first.notices).to_contain_text("called by operator-2")

    with Store(server.data).changing() as book:
        book.accounts.remove(book.get("operator-1"))
    expect(second.control).to_have_text("Control is free")
    first.button("Signed out: sign in").click()
    expect(first.page.get_by_label("Password")).to_be_visible()

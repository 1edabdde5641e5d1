import json
import re

import psutil
import pytest
from playwright.sync_api import expect

from hotfire.journal.file import read_journal
from hotfire.journal.records import MS, Moved
from hotfire.runs.store import journal_path
from tests.browser.console import LIVE, PHONE, Console, assert_legible
from tests.browser.people import Person
from tests.serving import Server, freeze
from tests.web.clients import wait_until_operable


def test_no_identity_no_page(server, new_page):
    page = new_page()
    assert page.goto(server.url).status == 401
    expect(page.get_by_role("button")).to_have_text(["Sign in"])
    page.get_by_label("Token").fill("wrong")
    page.get_by_role("button").click()
    expect(page.get_by_role("alert")).to_contain_text("not this server's")

    page.get_by_label("Token").fill(server.token)
    page.get_by_role("button").click()
    expect(page.get_by_label("Link", exact=True)).to_have_text(LIVE)
    assert server.token not in page.url


def test_the_link_works_when_followed_from_another_site(server, new_page):
    page = new_page()
    page.goto(f"data:text/html,<a href='{server.link}'>stand</a>")
    page.get_by_role("link").click()
    expect(page.get_by_label("Link", exact=True)).to_have_text(LIVE)


def test_a_lost_link_shows_no_number_and_queues_nothing(server, console):
    expect(console.bar("Fuel Tank").locator("b")).to_be_visible()
    freeze(server.child("web"))
    expect(console.link).to_have_text("Link lost")
    assert console.page.locator(".value b").count() == 0
    console.button("Armed").click(force=True)
    expect(console.answer).to_contain_text("Armed: NOT SENT")

    expect(console.link).to_have_text(LIVE)  # the supervisor has replaced the process
    expect(console.tab("Events").get_by_text("The run started")).to_have_count(1)
    assert not server.status().started


def test_a_frozen_core_alarms_every_console(server, console, new_page):
    """S3"""
    consoles = [console, Console(new_page(), server)]
    supervisor = psutil.Process(server.process.pid)
    freeze(supervisor)  # so that the core stays frozen for as long as the pages are looked at
    freeze(server.child("core"))
    for each in consoles:
        expect(each.notices).to_contain_text("CORE STOPPED")
        expect(each.state).to_have_text("Unknown")
        expect(each.page.locator(".value b")).to_have_count(0)
    supervisor.resume()
    for each in consoles:
        expect(each.panel("Alarms")).to_contain_text("the core restarted")


def test_an_unavailable_state_says_why_and_only_confirmed_state_is_shown(server, console):
    """C3"""
    expect(console.button("Fire")).to_be_disabled()
    expect(console.button("Fire")).to_have_accessible_description("not allowed from Idle")
    expect(console.panel("States").get_by_text("not allowed from Idle")).to_be_visible()

    def hold_up(route):
        body = route.request.post_data_json
        route.continue_(post_data=json.dumps(body | {"issued_ns": body["issued_ns"] - 2000 * MS}))

    console.page.route("**/api/transition", hold_up)
    console.button("Armed").click()
    expect(console.answer).to_contain_text("Armed: REFUSED, expired")
    expect(console.state).to_have_text("Idle")

    held = []
    console.page.route("**/api/abort", lambda route: held.append(route))
    console.button("Abort").click()
    expect(console.answer).to_contain_text("Abort: UNKNOWN, no answer")
    expect(console.state).to_have_text("Idle")
    held[0].continue_()
    expect(console.state).to_contain_text("Abort")


def test_mouse_keyboard_and_touch_each_see_a_states_moves_before_it_is_entered(server, console, new_page):
    def moves(of, state):
        return of.page.get_by_label(f"Moves of {state}").get_by_role("listitem")

    console.enter("Armed")
    console.button("Fire").hover()
    expect(console.panel("Preview")).to_contain_text("Not now: not allowed from Armed")
    expect(moves(console, "Fire")).to_contain_text(
        ["Igniter", "+0.35 s open LOX Main", "+0.5 s open Fuel Main"]
    )
    console.page.mouse.move(0, 0)

    keys = console.page.keyboard
    keys.press("Tab")
    expect(moves(console, "Fuel Fill")).to_have_text(["at once open Fuel Supply"])
    for key in ("Enter", "Enter", "Space"):
        keys.press(key)
    expect(console.button("Confirm Fuel Fill")).to_be_visible()
    keys.press("Escape")
    expect(console.button("Fuel Fill")).to_be_focused()
    assert server.status().state == "Armed"
    for key in ("Enter", "Tab", "Enter"):
        keys.press(key)
    expect(console.state).to_have_text("Fuel Fill")

    phone = Console(new_page(PHONE, has_touch=True), server)
    phone.button("Armed").tap()
    expect(moves(phone, "Armed")).to_have_text(["at once close Fuel Supply"])
    expect(phone.button("Confirm Armed")).to_be_in_viewport(ratio=1)
    assert server.status().state == "Fuel Fill"
    phone.button("Confirm Armed").tap()
    expect(phone.state).to_have_text("Armed")
    phone.button("Abort Vent").tap()
    expect(phone.notices).to_contain_text("ABORTED")


def test_an_abort_finishes_though_its_tab_is_closed(server, console):
    """C1"""
    console.enter("Armed")
    console.button("Abort").click()
    console.page.close()
    server.wait_for_state("Engine Abort")
    assert server.status().abort_cause == "called by operator"


def test_a_flow_keeps_its_time_and_plan_though_its_tab_is_closed(server, console):
    """C1"""
    console.enter("Armed")
    console.debug()
    console.button("Flow Test").click()
    console.page.get_by_label("Duration").fill("4")
    expect(console.button("Start flow")).to_be_disabled()
    console.page.get_by_label("Duration").fill("1,2")
    console.page.get_by_label("Delay of Fuel Main").fill("0.3")
    console.page.get_by_label("Keep LOX Main shut").check()
    console.button("Start flow").dblclick()
    console.page.close()
    server.wait_for_state("Vent")
    server.stop()

    moves = [record for _, record in read_journal(journal_path(server.run)) if isinstance(record, Moved)]
    opened = {move.valve: move.time_ns for move in moves if move.open}
    closed = {move.valve: move.time_ns for move in moves if not move.open}
    assert "LOX Main" not in opened
    assert opened["Fuel Main"] - opened["Fuel Press"] >= 300 * MS
    # Nearer to what was asked for than to the profile's 2 s; how near is for the benchmarks.
    assert closed["Fuel Main"] - opened["Fuel Main"] == pytest.approx(1200 * MS, abs=350 * MS)


def test_a_dead_sensor_is_named_alarmed_acknowledged_and_bypassed(server, console, new_page):
    other, redline = Console(new_page(), server), "Fuel Tank above 600 psi"
    console.enter("Armed")
    console.inject("Dead sensor", "Fuel Tank")
    expect(console.notices).to_contain_text(re.compile("ABORTED: .*Fuel Tank"))
    expect(console.bar("Fuel Tank")).to_contain_text(re.compile(r"stale for \d"))
    expect(console.bar("Fuel Tank").locator("b")).to_have_count(0)
    expect(console.panel("Boards")).to_contain_text(re.compile(r"Fuel Tank: stale for \d"))
    expect(console.panel("Redlines").get_by_label(redline, exact=True)).to_contain_text("BLIND")

    expect(other.notices).to_contain_text("ALARM")
    console.button("Acknowledge all").click()
    expect(other.notices).not_to_contain_text("ALARM")
    expect(other.panel("Alarms")).to_contain_text("acknowledged")

    console.button(f"Bypass {redline}").click()
    expect(console.button("Confirm bypass")).to_be_visible()
    assert not any(line.bypassed_by for line in server.status().redlines)
    console.button("Confirm bypass").click()
    expect(other.notices).to_contain_text(f"REDLINE BYPASSED: {redline}")
    other.button(f"Restore {redline}").click()
    expect(console.notices).not_to_contain_text("BYPASSED")

    console.button("Clear Dead sensor, Fuel Tank").click()
    expect(other.bar("Fuel Tank").locator("b")).to_be_visible()


def test_a_stuck_valve_shows_command_and_position_apart(console):
    """C3"""
    console.enter("Armed")
    expect(console.button("Close Fuel Vent")).to_have_count(0)
    expect(console.valve("Fuel Vent")).to_have_text(["open", "open", ""])
    console.inject("Stuck valve", "Fuel Vent")
    expect(console.page.get_by_text("Injected: Stuck valve")).to_be_visible()
    console.debug()
    console.button("Close Fuel Vent").click()
    expect(console.valve("Fuel Vent")).to_contain_text(["closed", "open", "Mismatch"])
    expect(console.panel("Alarms")).to_contain_text("Fuel Vent")


def test_controls_say_why_they_are_not_yours_and_every_operator_can_abort(plain_example, tmp_path, new_page):
    accounts = {"control": "operator", "pad": "operator", "guest": "viewer"}
    with Server(plain_example, tmp_path, accounts=accounts) as server:
        wait_until_operable(server)
        control = Person(new_page(), server, "control")
        control.enter("Armed")
        control.debug()
        control.page.close()
        pad, guest = Person(new_page(), server, "pad"), Person(new_page(), server, "guest")
        for person, reason in ((pad, "control holds control"), (guest, "you are signed in as a viewer")):
            expect(person.notices).to_contain_text("DEBUG")
            for name in ("Idle", "Open Fuel Main", "Bypass Fuel Tank above 600 psi", "Debug is on"):
                expect(person.button(name)).to_be_disabled()
            person.button("Idle").click(force=True)
            expect(person.answer).to_have_text(f"Enter Idle: NOT SENT, {reason}")

        expect(guest.button("Abort")).to_have_accessible_description("a viewer cannot")
        assert_legible(guest.page)
        guest.button("Abort").click()
        expect(guest.answer).to_contain_text("Abort: REFUSED")
        assert server.status().state == "Armed"
        pad.button("Abort").click()
        expect(guest.notices).to_contain_text("ABORTED: called by pad")

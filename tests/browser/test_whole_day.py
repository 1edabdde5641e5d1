"""A test day on the example stand, from set-up to review, by two operators and a viewer."""

import re

import pytest
from playwright.sync_api import expect

from hotfire import open_run
from hotfire.runs.checkout.kept import read_kept
from tests.browser.console import PHONE
from tests.browser.people import Person
from tests.serving import Server, hotfire, wait_for
from tests.stands.example import write_example

pytestmark = pytest.mark.long

CONTROL, PAD, GUEST = "operator-1", "operator-2", "guest"
SMALL = {"width": 800, "height": 600}
NOTE = "Called off for a drill; frost on the LOX main"
LIST = """\
# The day
- [ ] The relief valves are fitted
- [ ] The tanks are vented `check: safe to approach`
- [ ] Both are loaded `check: Fuel Mass > 6.8 kg and LOX Mass > 9.8 kg`
- [ ] Both hold steady `check: state is Ready and Fuel Tank is stable and LOX Tank is stable`
- [ ] They have vented again `check: state is Engine Abort and safe to approach`
"""
CHANGES = {
    "required_for = []": 'required_for = ["Fire"]',
    "[checkout]\n": "[checkout]\napproach_ms = 2000\nstable_ms = 3000\ndisk_gb = 0.01\n",
    "hold_ms = 5000": "hold_ms = 1000",
}


@pytest.fixture
def server(tmp_path):
    profile = write_example(tmp_path / "profile")
    text = (profile / "config.toml").read_text()
    # A busy machine holds the simulated boards up, which must not pass for a lost sensor.
    text = re.sub(r"(?m)^board_id = .*$", r"\g<0>\nstale_ms = 3000", text)
    for old, new in CHANGES.items():
        assert old in text
        text = text.replace(old, new)
    (profile / "config.toml").write_text(text)
    (profile / "checklists" / "hot-fire.md").write_text(LIST)
    accounts = {CONTROL: "operator", PAD: "operator", GUEST: "viewer"}
    with Server(profile, tmp_path / "data", accounts=accounts) as server:
        yield server


def link(person, name):
    return person.page.get_by_role("link", name=name, exact=True)


def arrive(page, server, name):
    """At the Checkout page, which has no charts to draw."""
    person = Person(page, server, name)
    link(person, "Checkout").click()
    return person


def item(person, words):
    return person.page.get_by_role("checkbox", name=words)


def assert_cannot(person, button, reason):
    expect(person.button(button)).to_be_disabled()
    person.button(button).click(force=True)
    expect(person.answer).to_contain_text(re.compile(f"NOT SENT, .*{reason}"))


def set_up(control, pad, guest, server):
    expect(guest.state).to_have_text("Idle")
    control.about_control("Take control")
    expect(guest.control).to_have_text(f"Control held by {CONTROL}")
    assert_cannot(guest, "Pad is clear", "viewer")
    pad.button("Pad is clear").click()
    expect(guest.button("Pad is occupied")).to_be_visible()

    server.wait_until_ready()
    link(control, "Calibration").click()
    control.button("Zero all pressures").click()
    expect(control.panel("Result")).to_contain_text(re.compile("Bottle.*under pressure"))
    link(control, "Checkout").click()
    assert not server.status().started


def check_out(control, pad, guest, server):
    expect(control.page.get_by_role("tabpanel")).to_contain_text(server.runtime.launch().profile.digest[:12])
    expect(control.page.get_by_label("Verdict")).to_contain_text("PASS10 of 10 pass", timeout=90_000)
    control.button("Keep this sheet").click()
    expect(guest.page.get_by_role("tabpanel")).to_contain_text(f"{CONTROL} last kept a sheet")
    assert_cannot(guest, "Keep this sheet", "viewer")

    for person in (pad, guest):
        person.tab("Checklists")
    item(guest, "relief valves").click()
    expect(guest.answer).to_contain_text("Tick: NOT SENT")
    item(pad, "relief valves").click()
    expect(guest.page.get_by_role("tabpanel")).to_contain_text(f"ticked by {PAD}")
    expect(item(guest, "tanks are vented")).to_be_checked()
    expect(item(guest, "loaded")).not_to_be_checked()


def fill(control, pad, server):
    link(control, "Stand").click()
    control.enter("Armed")
    control.enter("Fuel Fill")
    fuel = pad.page.get_by_role("listitem").filter(has_text="Both are loaded")
    expect(fuel).to_contain_text(re.compile(r"Fuel Mass (6\.9|7\.0) kg"))
    control.enter("LOX Fill")
    expect(item(pad, "loaded")).to_be_checked()
    control.enter("Armed")

    assert_cannot(control, "Standby", f"the pad is occupied .marked by {PAD}")
    # The core refuses it too, whatever a page does.
    body = {"state": "Standby", "issued_ns": server.status().time_ns}
    answer = control.page.request.post(f"{server.url}/api/transition", data=body).json()
    assert (answer["outcome"], server.status().state) == ("refused", "Armed")


def hand_over(control, pad, guest):
    assert_cannot(pad, "Pad is occupied", f"{CONTROL} holds control")
    pad.about_control("Ask for control")
    control.about_control(f"Hand over to {PAD}")
    expect(guest.control).to_have_text(f"Control held by {PAD}")
    assert_cannot(control, "Idle", f"{PAD} holds control")
    link(control, "Checkout").click()
    pad.button("Pad is occupied").click()
    pad.button("Mark the pad clear").click()


def pressurise(holder, guest):
    link(holder, "Stand").click()
    holder.enter("Standby")
    expect(link(guest, "Do not approach")).to_be_visible()
    holder.button("Press").click()
    expect(guest.state).to_have_text("Ready")
    expect(item(guest, "hold steady")).to_be_checked()


def poll(holder, other, guest):
    assert_cannot(holder, "Fire", "the poll lacks a GO from Operations, Pad, Telemetry")
    assert_cannot(guest, "Pad: GO", "viewer")
    for answer in ("Operations: GO", "Pad: GO", "Telemetry: NO-GO"):
        other.button(answer).click()
    expect(holder.button("Fire")).to_have_accessible_description("NO-GO from Telemetry")
    other.button("Telemetry: GO").click()
    expect(guest.panel("Poll")).to_contain_text("All go")

    other.button("Countdown").click()
    other.button("Set 10:00").click()
    other.page.keyboard.press("Escape")
    expect(guest.button("Countdown")).to_have_text(re.compile(r"T.(10:00|09:\d\d)"))
    guest.button("Abort").click()
    expect(guest.answer).to_contain_text("Abort: REFUSED")


def fire_and_abort(holder, other, guest, server):
    holder.button("Fire").click()
    second_step = holder.page.get_by_role("group", name="Enter Fire?")
    expect(second_step.get_by_role("definition")).to_contain_text(["Telemetry GO", "recording"])
    assert (server.status().state, server.status().alarms) == ("Ready", [])
    other.button("Abort").hover()  # a hand on it, as the burn is short
    holder.button("Confirm Fire").click()
    wait_for(lambda: any(r.name == "Chamber" and (r.value or 0) > 250 for r in server.status().readings))
    other.page.mouse.down()
    other.page.mouse.up()
    for person in (holder, other, guest):
        expect(person.notices).to_contain_text(f"ABORTED: called by {CONTROL}")

    assert_cannot(guest, "Acknowledge this alarm", "viewer")
    other.button("Acknowledge this alarm").click()
    expect(guest.notices).not_to_contain_text("ALARM")


def make_safe(holder, guest):
    expect(link(guest, "Safe to approach")).to_be_visible(timeout=60_000)
    expect(guest.page.get_by_role("tabpanel")).to_contain_text("Complete")
    holder.enter("Idle")
    holder.button("Pad is clear").click()
    note = holder.page.get_by_label("Note", exact=True)
    note.fill(NOTE)
    note.press("Enter")
    expect(note).to_have_value("")


def read_the_report(guest, server):
    link(guest, "Runs").click()
    link(guest, server.run.name).click()
    link(guest, "Report").click()
    report = guest.page.frame_locator("iframe").locator("body")
    expect(report).to_contain_text(f"Checkout sheet: PASS, by {CONTROL}", timeout=90_000)
    for words in ("Checklist The day: 5 of 5 items ticked", f"called by {CONTROL}", NOTE):
        expect(report).to_contain_text(words)


@pytest.mark.timeout(420)
def test_a_whole_day(server, new_page):
    control, pad = (arrive(new_page(SMALL), server, name) for name in (CONTROL, PAD))
    guest = arrive(new_page(PHONE), server, GUEST)
    set_up(control, pad, guest, server)
    check_out(control, pad, guest, server)
    fill(control, pad, server)
    hand_over(control, pad, guest)
    pressurise(pad, guest)
    poll(pad, control, guest)
    fire_and_abort(pad, control, guest, server)
    make_safe(pad, guest)
    read_the_report(guest, server)

    server.stop()
    assert hotfire("runs", "verify", server.run, "--data", server.data).returncode == 0
    timeline = [event.text for event in open_run(server.run).events]
    unread = iter(timeline)
    for words in (
        f"{CONTROL} took control",
        f"{PAD} asked to mark the pad as occupied: done",
        f"{CONTROL} asked to zero",
        f"{CONTROL}: Checkout sheet: PASS",
        f'{PAD}: The day: ticked "The relief valves are fitted"',
        f"{CONTROL} asked to enter LOX Fill: done",
        f"{CONTROL} asked to enter Standby: refused (the pad is occupied",
        f"{CONTROL} handed control to {PAD}",
        f"{PAD} asked to mark the pad as clear: done",
        f"{PAD} asked to enter Press: done",
        f"{CONTROL} asked to give a NO-GO for Telemetry: done",
        f"{CONTROL} asked to give a GO for Telemetry: done",
        f"{CONTROL} asked to set the countdown",
        f"{PAD} asked to enter Fire: done",
        f"{CONTROL} asked to abort: done",
        "Entered Abort Vent from Fire",
        f"{CONTROL} asked to acknowledge",
        f"{PAD} asked to enter Idle: done",
        f"{PAD}: {NOTE}",
    ):
        assert any(words in text for text in unread), f"{words!r} is missing, or out of turn"
    assert [text for text in timeline if GUEST in text] == [
        f"{GUEST}: signed in as viewer from 127.0.0.1",
        f"{GUEST}: was refused POST /api/abort from 127.0.0.1 (a viewer may not change anything)",
    ]
    entries, problems, _ = read_kept(server.run)
    assert [(e.by, e.result.verdict) for e in entries if e.result] == [(CONTROL, "pass")]
    assert ([e.mark.action for e in entries if e.mark], problems) == (["ticked", *["met"] * 4], [])

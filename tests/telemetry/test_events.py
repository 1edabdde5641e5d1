import pytest

from hotfire.journal import commands as c
from hotfire.journal import records as r
from hotfire.telemetry.events import EventLog, LogLine


def asked(command):
    return r.Requested(1, c.Request("a", "pad", 0, command))


def texts(lines):
    return [line.text for line in lines]


DONE = r.Answered(1, c.Answer("a", "done"))


@pytest.mark.parametrize(
    ("command", "wish"),
    [
        (c.Abort(), "abort"),
        (c.Transition("Flow", 500, (("A", 0), ("B", None))), "enter Flow for 500 ms with A at 0 ms, B shut"),
        (c.SetValve("Vent", False), "close Vent"),
        (c.SetDebug(True), "turn Debug on"),
        (c.ExtendBurn(), "extend the burn"),
        (c.Acknowledge(), "acknowledge all alarms"),
        (c.Bypass("Tank above 650 psi", True), "bypass the redline Tank above 650 psi"),
        (c.Shutdown("Ctrl-C"), "stop the stand (Ctrl-C)"),
    ],
)
def test_a_request_names_its_sender_and_answer(command, wish):
    assert EventLog().feed([asked(command), DONE]) == [
        LogLine(1, "command", "info", f"pad asked to {wish}: done")
    ]


def test_a_request_stands_before_what_it_did():
    effects = [
        r.Entered(1, "Fire", 16, "Ready", "asked"),
        r.Moved(1, "Main", True, "Fire"),
        r.Sent(1, 12, b""),
    ]
    assert texts(EventLog().feed([r.LinkChanged(0, None), asked(c.Transition("Fire")), *effects, DONE])) == [
        "The link to the boards is up",
        "pad asked to enter Fire: done",
        "Entered Fire from Ready (asked)",
        "Main commanded open (Fire)",
    ]


def test_a_refusal_in_a_later_batch_gives_its_reason():
    log = EventLog()
    assert log.feed([asked(c.Transition("Fire"))]) == []
    assert log.feed([r.Answered(1, c.Answer("a", "refused", "not armed"))]) == [
        LogLine(1, "command", "warning", "pad asked to enter Fire: refused (not armed)")
    ]


def test_a_request_that_the_core_died_on_is_not_lost():
    log, unanswered = EventLog(), "pad asked to abort: no answer was recorded"
    lines = log.feed([asked(c.Abort()), r.Started(2, b"", True), asked(c.Abort())])
    assert texts(lines + log.finish()) == [unanswered, "The core restarted", unanswered]


@pytest.mark.parametrize("command", [c.Note("ice"), c.Report("disk", "ice")])
def test_notes_and_reports_appear_once(command):
    lines = EventLog().feed([asked(command), r.Event(1, "note", "info", "ice"), DONE, r.Woke(2)])
    assert lines == [LogLine(1, "note", "info", "ice")]


def test_trouble_is_an_alarm():
    lines = EventLog().feed(
        [r.LinkChanged(1, "no cable"), r.Stopped(2, "lost", False), r.Stopped(3, "", True)]
    )
    assert [line.level for line in lines] == ["alarm", "alarm", "info"]
    assert "no cable" in lines[0].text

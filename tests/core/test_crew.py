"""Rule 12's control, the pad lock, the poll, and handing over to a new run."""

import pytest

from hotfire.journal.commands import (
    Abort,
    Acknowledge,
    AskControl,
    Bypass,
    Calibrate,
    ExtendBurn,
    NewPoll,
    ReleaseControl,
    Retire,
    SetCountdown,
    SetDebug,
    SetPad,
    SetValve,
    TakeControl,
    Transition,
    TryCurrent,
    Vote,
)
from hotfire.journal.records import MS
from hotfire.profile.load import load_profile
from tests.core.rig import Rig
from tests.stands.small import load, write_small

RULES = """
[poll]
stations = ["Pad", "Video"]
required_for = ["Fire"]
valid_ms = 10000

[pad_occupied]
allow_states = ["Armed", "Auto"]
allow_valves = ["Dump"]
"""


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    return load(write_small(tmp_path_factory.mktemp("crew"), RULES))


@pytest.fixture
def rig(profile):
    return Rig(profile)


def by(rig, name, command, age_ms=0):
    """The refusal, or "" if it was done."""
    return rig.ask(command, age_ms, sender=name, operator=name).reason


def all_go(rig):
    assert [by(rig, "b", Vote(station, True)) for station in ("pad", "Video")] == ["", ""]


def test_the_first_command_that_is_done_takes_free_control(rig):
    assert by(rig, "a", Transition("Fire")) == "not allowed from Idle"
    assert rig.status.crew.holder is None
    assert by(rig, "a", Transition("Armed")) == ""
    assert (rig.status.crew.holder, rig.events("control")) == ("a", ["a took control"])


@pytest.mark.parametrize(
    "command",
    [
        *(Transition("Armed"), Transition("Vent"), SetValve("Dump", True), SetDebug(True), ExtendBurn()),
        *(Bypass("x", True), Calibrate((), "x"), TryCurrent("Dump", 4000), SetPad(False), NewPoll()),
        *(Retire("x"), TakeControl()),
    ],
)
def test_others_yield_to_the_holder(rig, command):
    by(rig, "a", TakeControl())
    assert by(rig, "b", command) == "a holds control"
    # A peer cannot pass for the holder by having the same name.
    assert rig.ask(command, sender="a").refusal == "no control"
    assert rig.status.crew.holder == "a"


@pytest.mark.parametrize(
    "command",
    [Abort(), Transition("GSE Abort"), Acknowledge(), SetPad(True), Vote("Pad", True), SetCountdown(5)],
)
def test_what_any_operator_may_do_leaves_control_where_it_is(rig, command):
    by(rig, "a", TakeControl())
    assert by(rig, "b", command) == ""
    assert rig.status.crew.holder == "a"


def test_control_is_handed_only_to_one_who_asked(rig):
    by(rig, "a", TakeControl())
    assert by(rig, "a", ReleaseControl("b")) == "b has not asked for control"
    by(rig, "b", AskControl())
    assert rig.status.crew.asking == ["b"]
    assert by(rig, "b", ReleaseControl("b")) == "b does not hold control"
    assert by(rig, "a", ReleaseControl("b")) == ""
    assert (rig.status.crew.holder, rig.status.crew.asking) == ("b", [])
    by(rig, "b", ReleaseControl())
    rig.go("Armed")  # a peer again
    assert rig.events("control") == ["a took control", "a handed control to b", "b gave up control"]


def test_taking_over_names_the_holder_and_is_logged(rig):
    by(rig, "a", TakeControl())
    assert by(rig, "b", TakeControl(over="c")) == "a holds control"
    assert by(rig, "b", TakeControl(over="a")) == ""
    assert rig.events("control")[-1] == "b took control over from a"


def test_an_occupied_pad_refuses_states_and_hand_moves_in_debug_too(rig):
    by(rig, "b", SetPad(True), age_ms=60_000)
    rig.go("Armed")
    rig.do(SetDebug(True))
    occupied = "the pad is occupied (marked by b)"
    assert {rig.refusal(each) for each in ("Press", "Fire", "Flow", SetValve("Press", True))} == {occupied}
    rig.do(SetValve("Dump", True))
    rig.go("Vent", "Idle", "Abort Vent")
    assert rig.open <= {"Tank Vent", "Dump"}


def test_people_at_the_pad_in_a_state_that_rules_them_out_is_an_alarm(rig):
    rig.go("Armed", "Press")
    rig.do(SetPad(True))
    assert rig.alarms == ["the stand is in Press, and the pad is occupied (marked by operator)"]
    rig.go("Vent")
    assert not rig.status.alarms[0].active


def test_a_word_of_caution_is_not_undone_by_one_who_has_not_seen_it(rig):
    by(rig, "b", SetPad(True))
    by(rig, "b", Vote("Pad", False))
    assert by(rig, "a", SetPad(False), age_ms=50) == "b has just marked the pad as occupied"
    assert by(rig, "a", Vote("Pad", True), age_ms=50) == "b has just given a NO-GO for Pad"
    by(rig, "a", NewPoll(), age_ms=50)
    assert not rig.status.crew.poll["Pad"].go
    assert (by(rig, "a", SetPad(False)), by(rig, "a", NewPoll())) == ("", "")
    assert (rig.status.crew.pad_locked_by, rig.status.crew.poll["Pad"]) == (None, None)


def test_a_required_poll_needs_every_go_and_is_good_for_one_entry(rig):
    rig.go("Armed")
    rig.do(SetDebug(True))
    assert rig.refusal("Fire") == "the poll lacks a GO from Pad, Video"
    all_go(rig)
    by(rig, "b", Vote("Video", False), age_ms=60_000)
    assert rig.refusal("Fire") == "NO-GO from Video"
    all_go(rig)
    rig.go("Fire", "Armed")
    assert rig.refusal("Fire") == "the poll lacks a GO from Pad, Video"


def test_a_go_lapses_and_does_not_outlast_an_abort(rig):
    all_go(rig)
    rig.run(10_000)
    assert rig.status.crew.poll["Pad"].by == "b"
    rig.run(1)
    assert rig.status.crew.poll == {"Pad": None, "Video": None}
    all_go(rig)
    rig.do(Abort())
    assert rig.status.crew.poll == {"Pad": None, "Video": None}


def test_the_crew_survives_a_crash_and_the_pad_lock_a_cold_start(rig, profile):
    for command in (TakeControl(), SetPad(True), SetCountdown(99 * MS), Vote("Pad", True)):
        by(rig, "a", command)
    before = rig.status.crew
    rig.crash()
    assert rig.status.crew == before
    later = Rig(profile, rig.core.checkpoint(), start_ms=600_000).status.crew
    assert (later.pad_locked_by, later.holder) == ("a", None)


def test_a_run_makes_way_only_in_the_boot_state_and_hands_on_its_crew(rig, profile):
    by(rig, "a", Transition("Armed"))
    assert by(rig, "a", Retire("apply")) == "the stand must be at rest in Idle"
    by(rig, "a", Transition("Idle"))
    assert by(rig, "a", Retire("apply")) == "the stand must be at rest in Idle"
    rig.run(100)
    assert by(rig, "a", Retire("apply")) == ""
    assert rig.core.stopped
    heir = Rig(profile, rig.core.checkpoint(), start_ms=rig.now_ms + 500)
    assert (heir.status.crew.holder, heir.alarms, heir.status.started) == ("a", [], False)


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ('[poll]\nrequired_for = ["Fire"]', "nobody to give a GO"),
        ('[poll]\nstations = ["a"]\nrequired_for = ["Frie"]', "no state"),
        ('[poll]\nstations = ["a"]\nrequired_for = ["Vent"]', "no poll may hold it up"),
        ('[poll]\nstations = ["a"]\nrequiredfor = ["Fire"]', "not a key"),
        ('[poll]\nstations = ["a", "A"]', "is taken"),
        ('[pad_occupied]\nallow_states = ["Fire"]', "burn state"),
        ('[pad_occupied]\nallow_valves = ["Dmup"]', "no valve"),
    ],
)
def test_a_rule_that_would_not_hold_is_an_error(tmp_path, lines, words):
    loaded = load_profile(write_small(tmp_path, lines))
    assert loaded.profile is None
    assert words in loaded.findings[0].message

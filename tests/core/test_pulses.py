"""Rule 8's PWM clauses, and what the core does when the thrust controller fails."""

import pytest
from msgspec.structs import replace

from hotfire.journal import records
from hotfire.journal.commands import Abort, ControllerReady, Propose, SetDebug, SetValve, Shutdown
from hotfire.journal.control import Step
from hotfire.journal.records import MS
from hotfire.profile.model import Move, PressFeed, Pulsing
from hotfire.wire.packets import ActuatorCommand, PwmCommand
from tests.core.rig import Rig
from tests.stands.small import PT, SMALL, SOLENOIDS, load

PERIOD_MS = 200
PRESS, SECOND_PRESS = 3, 2  # their channels


def pulsed_stand(on_fault="abort", then=None):
    """The small stand, with Ox Main standing in for a second press valve, and a long burn."""
    profile = load(SMALL)
    feeds = (
        PressFeed(valve="Press", tank="Tank", meop_psi=300),
        PressFeed(valve="Ox Main", tank="Line", meop_psi=300),
    )
    fire, vent = profile.states["Fire"], profile.states["Vent"]
    states = {
        "Fire": replace(fire, hold=replace(fire.hold, duration_ms=9000, max_ms=9000)),
        "Vent": vent if then is None else replace(vent, moves=then),
    }
    pulsing = Pulsing(feeds=feeds, period_ms=PERIOD_MS, inputs=("Tank", "Line"), on_fault=on_fault)
    return replace(profile, pulsing=pulsing, states=profile.states | states, redlines=())


def burning(**options):
    rig = Rig(pulsed_stand(**options))
    rig.do(ControllerReady())
    rig.set("Chamber", 300)
    rig.fired_ms = rig.go("Armed", "Fire")
    return rig


def next_ns(rig):
    return next(r for r in reversed(rig.journal) if isinstance(r, records.Pulsed)).next_ns


def period(rig, *on_ms):
    """Propose, and run to the start of that period."""
    rig.do(Propose(next_ns(rig), Step(on_ms)))
    rig.run(next_ns(rig) // MS - rig.now_ms)


def pulses(rig):
    """(ms since Fire, the time on in ms by channel) for each PWM datagram."""
    return [
        (ms, {channel: round(duty * 1000 / hertz + 0.01) for channel, _, duty, hertz in packet.pulses})
        for ms, packet in rig.sent(PwmCommand, rig.fired_ms)
    ]


def plain(rig, since_ms, channel=PRESS):
    """The levels that each plain command gives a channel."""
    commands = rig.sent(ActuatorCommand, since_ms, SOLENOIDS)
    return [[level for each, level in packet.levels if each == channel] for _, packet in commands]


def test_one_command_goes_out_at_each_start_of_a_period_and_lasts_only_for_it():
    rig = burning()
    assert rig.open.isdisjoint({"Press", "Ox Main"})
    rig.do(Propose(next_ns(rig), Step((100, 100))))
    for on_ms in (20, 30, 0):
        period(rig, on_ms, 50)
    assert pulses(rig) == [(ms, {PRESS: on, SECOND_PRESS: 50}) for ms, on in ((200, 20), (400, 30), (600, 0))]
    assert {p[1] for _, packet in rig.sent(PwmCommand) for p in packet.pulses} == {PERIOD_MS}
    assert {v.name: v.duty for v in rig.status.valves if v.duty is not None} == {"Press": 0, "Ox Main": 0.25}


def test_resends_leave_a_pulsed_channel_alone_and_its_current_raises_no_alarm():
    rig = burning()
    rig.stuck["Press"] = 1
    for _ in range(15):
        period(rig, 100, 100)
    resends = plain(rig, rig.fired_ms + PERIOD_MS + 1)
    assert resends
    assert not any(resends)
    assert not [text for text in rig.alarms if text.startswith("Press")]


def test_the_core_clamps_and_gives_nothing_to_a_tank_at_its_meop():
    rig = burning()
    period(rig, 5000, -20)
    rig.set("Tank", 301)
    period(rig, 100, 100)
    assert [on for _, on in pulses(rig)] == [{PRESS: 200, SECOND_PRESS: 0}, {PRESS: 0, SECOND_PRESS: 100}]


def test_a_proposal_counts_only_for_the_next_period_of_a_burn():
    rig = burning()
    old_ns = next_ns(rig)
    period(rig, 20, 20)
    assert "not the next" in rig.refusal(Propose(old_ns, Step((90, 90))))
    coming_ns = next_ns(rig)
    rig.do(Propose(coming_ns, Step((90, 90))))
    rig.go("Vent")
    assert "not the next" in rig.refusal(Propose(coming_ns, Step((90, 90))))
    rig.run(1000)
    assert len(pulses(rig)) == 1


@pytest.mark.parametrize(
    "end", [lambda rig: rig.do(Abort()), lambda rig: rig.do(Shutdown("x")), lambda rig: rig.crash(10)]
)
def test_an_abort_a_stop_and_a_crash_each_end_the_pulse_at_once(end):
    rig = burning()
    period(rig, 150, 150)
    rig.run(20)
    end(rig)
    ended_ms = rig.now_ms
    assert plain(rig, ended_ms)[0] == [0]
    rig.run(1000)
    assert (rig.state, len(pulses(rig)), next_ns(rig)) == ("Engine Abort", 1, None)


@pytest.mark.parametrize(
    ("cell", "levels"), [((Move("Press", True),), [0, 1]), ((), [0]), ((Move("Press", True, 5000),), [0])]
)
def test_after_pwm_every_copy_starts_with_a_zero_whatever_the_next_column_says(cell, levels):
    rig = burning(then=(Move("Fuel Main", False), *cell))
    period(rig, 20, 20)
    rig.run(50)
    left_ms = rig.go("Vent")
    rig.run(1500)
    assert plain(rig, left_ms) == [levels] * 5
    rig.run(2000)
    assert plain(rig, left_ms)[-1] == levels[1:]


def test_one_missed_period_is_shut_and_two_abort():
    rig = burning()
    period(rig, 20, 20)
    rig.run(PERIOD_MS)
    period(rig, 20, 20)
    assert ([on[PRESS] for _, on in pulses(rig)], rig.state) == ([20, 0, 20], "Fire")
    rig.run(2 * PERIOD_MS)
    assert rig.alarms == ["abort: the thrust controller has missed two periods"]


def test_under_blowdown_the_valves_stay_shut_and_the_burn_goes_on():
    rig = burning(on_fault="blowdown")
    period(rig, 20, 20)
    coming_ns = next_ns(rig) + PERIOD_MS * MS
    rig.run(2 * PERIOD_MS)
    assert rig.alarms[0].endswith("the press valves are shut, and the burn blows down")
    assert plain(rig, rig.now_ms)[0] == [0]
    assert rig.refusal(Propose(coming_ns + PERIOD_MS * MS, Step((90, 90))))
    rig.do(SetDebug(True))
    assert rig.refusal(SetValve("Press", True)) == "during a burn, only the thrust controller moves Press"
    rig.run(2000)
    assert (rig.state, len(pulses(rig))) == ("Fire", 2)


def test_a_stale_input_aborts_however_promptly_the_controller_answers():
    rig = burning()
    rig.no_data.add(PT)
    while rig.state == "Fire":
        period(rig, 20, 20)
    assert rig.status.abort_cause.startswith("the thrust controller cannot read Tank: stale")
    assert rig.now_ms - rig.fired_ms <= 1000 + PERIOD_MS


def test_the_controllers_own_word_of_trouble_aborts():
    rig = burning()
    rig.do(Propose(next_ns(rig), Step((20, 20))))
    rig.do(ControllerReady("Tank is old"))
    rig.run(PERIOD_MS)
    assert (rig.status.abort_cause, pulses(rig)) == ("the thrust controller is not ready: Tank is old", [])


def test_no_burn_starts_without_the_controller():
    rig = Rig(pulsed_stand())
    rig.go("Armed")
    assert rig.refusal("Fire") == "the thrust controller is not running"
    rig.do(ControllerReady())
    rig.run(3001)
    assert rig.refusal("Fire") == "the thrust controller is not running"

"""Faults and scenarios against a running `hotfire serve --sim`."""

import threading

import pytest

from hotfire.journal.commands import Abort, Transition
from hotfire.journal.file import read_journal
from hotfire.journal.records import Event
from hotfire.runs.store import journal_path
from hotfire.services.sim_link import SimLink
from hotfire.services.simulator.player import play
from hotfire.sim.faults import Fault, FaultError
from hotfire.sim.scenario import load_scenario
from tests.serving import Server, wait_for
from tests.sim.stands import example

DEAD = '{ inject = "dead_sensor", target = "Bottle" }'
IDLE = '{ expect = { state = "Idle" } }'


@pytest.fixture(scope="module")
def running(plain_example, tmp_path_factory):
    with Server(plain_example, tmp_path_factory.mktemp("data")) as server:
        server.wait_until_ready()
        yield server


@pytest.fixture
def server(running):
    """In Vent."""
    if running.status().state == "Abort Vent":
        running.ask(Transition("Engine Abort"))
    if running.status().state != "Vent":
        assert running.ask(Transition("Vent")).outcome == "done"
    running.wait_for_state("Vent")
    return running


@pytest.fixture
def perform(server, tmp_path):
    def perform(*steps, on_line=lambda line, stop: None):
        path, lines, stop = tmp_path / "live.toml", [], threading.Event()
        path.write_text(f"steps = [{', '.join(steps)}]")
        scenario = load_scenario(path, example().profile, example().plumbing)
        passed = play(
            scenario, server.runtime, "Ann", stop, lambda line: (lines.append(line), on_line(line, stop))
        )
        assert SimLink(server.runtime).active() == []
        return passed, "\n".join(lines)

    return perform


def bottle(server):
    return next(reading.value for reading in server.status().readings if reading.name == "Bottle")


def test_a_scenario_plays_from_a_safing_state_and_its_faults_are_journalled(server, perform):
    passed, lines = perform(
        IDLE,
        '{ go = "Armed" }, { go = "Fuel Fill" }, { expect = { state = "Fuel Fill" } }',
        DEAD,
        '{ until = { no_reading = ["Bottle"], open = ["Fuel Supply"], peak_above = { "Fuel Mass" = 1 } } }',
        '{ abort = true }, { until = { closed = ["Fuel Supply"], abort_cause = "Ann" } }',
    )
    assert passed, lines

    def notes():
        records = (record for _, record in read_journal(journal_path(server.run)))
        return [r.text for r in records if isinstance(r, Event) and "dead sensor (Bottle)" in r.text]

    wait_for(lambda: len(notes()) >= 2)
    assert "Ann (scenario live): fault injected" in notes()[0]


def test_it_is_refused_on_a_stand_in_use(server, perform):
    server.ask(Transition("Armed"))
    server.wait_for_state("Armed")
    assert perform(IDLE) == (False, "refused: the stand is in Armed; take it to Idle first")


def test_it_ends_when_told_to_stop(perform):
    passed, lines = perform(
        DEAD, "{ wait_ms = 600000 }", IDLE, on_line=lambda line, stop: "600" in line and stop.set()
    )
    assert (passed, "at step 2 of 3: it was told to stop" in lines) == (False, True)


def test_it_ends_when_the_operator_aborts(server, perform):
    def abort(line, _):
        if "600" in line:
            server.ask(Abort(), "Ann")

    passed, lines = perform(DEAD, "{ wait_ms = 600000 }", IDLE, on_line=abort)
    assert (passed, "at step 2 of 3: an abort was called by Ann" in lines) == (False, True)


def test_faults_are_shared_between_links_and_outlive_the_simulator(server):
    one, other = SimLink(server.runtime), SimLink(server.runtime)
    with pytest.raises(FaultError):
        one.inject(Fault("dead_sensor", "Nothing"))
    one.inject(Fault("reboot", "thrust"))
    other.inject(Fault("dead_sensor", "bottle"))
    one.inject(Fault("delay", "pt", 10))
    other.clear(Fault("delay", "pt"))
    assert one.active() == [Fault("dead_sensor", "Bottle")]
    wait_for(lambda: any("(thrust) rebooted" in alarm.text for alarm in server.status().alarms))

    server.child("simulator").kill()
    wait_for(lambda: any("(high_pressure) rebooted" in alarm.text for alarm in server.status().alarms))
    wait_for(lambda: all(board.link == "active" for board in server.status().boards))
    assert bottle(server) is None
    one.clear(Fault("dead_sensor", "Bottle"))
    assert 3500 < wait_for(lambda: bottle(server)) < 4005  # less what the abort's purge took

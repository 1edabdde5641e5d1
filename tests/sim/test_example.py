"""The example stand, run by the real core."""

from random import Random

import pytest

from hotfire.journal.commands import Abort, Shutdown, Transition
from hotfire.journal.records import MS, Input, Started, Stopped
from hotfire.sim.example import EXAMPLE
from hotfire.sim.faults import Fault, available_faults
from hotfire.sim.player import Player
from hotfire.sim.scenario import load_scenario
from tests.sim.stands import example, example_stand, go

SCENARIOS = sorted((EXAMPLE / "scenarios").glob("*.toml"))


def load(path):
    return load_scenario(path, example().profile, example().plumbing)


def test_it_has_no_findings():
    assert example().findings == ()


@pytest.mark.parametrize("firmware", ["stock", "all-transitions"])
@pytest.mark.parametrize("path", SCENARIOS, ids=lambda path: path.stem)
def test_every_scenario_passes(path, firmware):
    stand, lines = example_stand(firmware=firmware), []
    assert Player(load(path), stand, "a test", lines.append).play(), lines
    assert stand.sim.active() == []


def test_there_is_a_drill_for_every_fault():
    drilled = {step.inject for path in SCENARIOS for step in load(path).steps}
    assert drilled - {None} == {
        choice.kind for choice in available_faults(example().profile, example().plumbing)
    }


def test_empty_tanks_cannot_be_pressurised():
    stand = example_stand()
    go(stand, "Armed")
    go(stand, "Standby")
    assert "Fuel Mass" in stand.ask(Transition("Press")).reason


@pytest.mark.parametrize("seed", range(3))
def test_nothing_that_the_table_allows_raises_an_alarm(seed):
    stand, chance, entered = example_stand(seed), Random(seed), set()
    order = list(stand.profile.states)
    for _ in range(60):
        status = stand.status()
        allowed = [
            s.name for s in status.states if not s.refusal and not stand.profile.states[s.name].is_abort
        ]
        onward = [name for name in allowed if order.index(name) > order.index(status.state)]
        if status.state != "Press" or chance.random() < 0.2:
            go(stand, onward[0] if onward and chance.random() < 0.8 else chance.choice(allowed))
        entered.add(stand.status().state)
        stand.run_for(chance.choice((300, 1000, 4000, 4000)))
        assert stand.status().alarms == []
    assert "Fire" in entered


def test_the_same_seed_gives_the_same_journal_however_time_is_sliced():
    def journal(seed, slices):
        stand = example_stand(seed)
        stand.inject(Fault("packet_loss"))
        go(stand, "Armed")
        go(stand, "Fuel Fill")
        for _ in range(slices):
            stand.run_for(2100 / slices)
        return stand.records

    assert journal(1, 1) == journal(1, 300) != journal(2, 1)


def test_the_virtual_stand_reports_each_step_survives_a_crash_and_stops():
    seen = []
    stand = example_stand(on_step=lambda record, outputs: seen.extend([record, *outputs]))
    go(stand, "Armed", 1000)
    first, crashed_ns = stand.core, stand.now_ns
    stand.crash_core(500)
    stand.run_for(1000)
    assert (stand.core is first, stand.status().state) == (False, "Armed")
    restart = [record for record in stand.records if isinstance(record, Started)][-1]
    assert (restart.time_ns, restart.same_run) == (crashed_ns + 500 * MS, True)
    with pytest.raises(TimeoutError, match="Armed"):
        stand.run_until(lambda: stand.stopped, 100)

    stand.ask(Shutdown("done"))
    stand.run_until(lambda: stand.stopped)
    stand.run_for(1000)
    assert isinstance(stand.records[-1], Stopped)
    assert stand.ask(Abort()).outcome == "refused"
    assert seen == stand.records
    times_ns = [record.time_ns for record in seen if isinstance(record, Input)]
    assert times_ns == sorted(times_ns)

from types import SimpleNamespace

import pytest

from hotfire.journal.commands import Abort, Bypass, ExtendBurn
from hotfire.runs.report.analyse import analyse
from hotfire.sim.faults import Fault
from tests.report.drawn import maker
from tests.report.simulated import Day


@pytest.fixture
def make(tmp_path):
    return maker(tmp_path)


@pytest.fixture(scope="session")
def day(tmp_path_factory):
    """One run: a nominal, an extended and an aborted burn, a flow test, and a failed ignition."""
    day = Day()
    day.fire()
    day.stand.ask(Bypass("LOX Tank above 600 psi", True), "the pad")
    day.fire(at_ms=2000, act=lambda stand: stand.ask(ExtendBurn()))
    day.stand.ask(Bypass("LOX Tank above 600 psi", False))
    day.fire(at_ms=3215, act=lambda stand: stand.ask(Abort(), "<b>range</b> \x1b[2J"))
    day.fire("Flow Test")
    day.fire(at_ms=0, act=lambda stand: stand.inject(Fault("no_ignition")))
    run = day.save(tmp_path_factory.mktemp("day"))
    return SimpleNamespace(run=run, truths=day.truths, report=analyse(run))

"""A few names to write scripts against, and a driver that runs them in virtual time."""

from itertools import islice

import pytest

from hotfire.script.compiler import Names, compile_script
from hotfire.script.faults import ScriptError
from hotfire.script.machine import Machine, Pause, SetValve, Wait

NAMES = Names(
    valves=["fuel vent", "Fuel Upstream", "Ox Main", "Fuel Main"],
    sensors=["Fuel Upstream", "GN2 High", "COPV-PT-R"],
    states=["Idle", "Press Standby", "Vent", "Ready", "Pulse"],
    exits=["Press Standby"],
)


def faults(text, names=NAMES):
    with pytest.raises(ScriptError) as refusal:
        compile_script(text, names)
    return refusal.value.faults


def places(text, names=NAMES):
    return [(fault.code, fault.line, fault.column) for fault in faults(text, names)]


def effects(text, pressure=lambda sensor: 10.0, names=NAMES, limit=100):
    """The first effects of a script, without its pauses. Time passes only in delays."""

    def run():
        machine, elapsed_s = Machine(compile_script(text, names)), 0.0
        while True:
            effect = machine.run(elapsed_s, pressure)
            if not isinstance(effect, Pause):
                yield effect
            if isinstance(effect, Wait):
                elapsed_s += effect.seconds
            elif not isinstance(effect, Pause | SetValve):
                return

    return list(islice(run(), limit))

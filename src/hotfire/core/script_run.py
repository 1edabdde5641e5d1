"""One run of a state's script, on the core's clock."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from hotfire.core.outbox import Outbox
from hotfire.core.sensor import Sensor
from hotfire.core.valves import Valves
from hotfire.journal.records import MS, SECOND
from hotfire.profile.model import Script
from hotfire.script import machine

_EFFECTS_PER_WAKE = 8  # with the machine's own bound, this keeps a script from holding up an abort


class Ending(NamedTuple):
    next_state: str
    how: str
    is_fault: bool = False


def blind_sensor(
    script: Script, sensors: Mapping[str, Sensor], now_ns: int, patient: bool = False
) -> str | None:
    """Why a script cannot start."""
    for name in script.program.sensors:
        if blind := sensors[name].blind(now_ns, patient):
            return f"its script cannot read {name}: {blind}"
    return None


class ScriptRun:
    def __init__(self, state: str, script: Script, sensors: Mapping[str, Sensor], out: Outbox) -> None:
        self._cause = f"the script of {state}"
        self._script = script
        self._sensors = sensors
        self._out = out
        self._machine = machine.Machine(script.program)
        self._started_ns = self.deadline_ns = out.now_ns

    @property
    def line(self) -> int:
        return self._machine.line

    def lost_sensor(self) -> Ending | None:
        for name in self._script.program.sensors:
            if blind := self._sensors[name].gone_blind(self._out.now_ns):
                return self._fault(self.line, f"{name}: {blind}")
        return None

    def tick(self, valves: Valves) -> Ending | None:
        now_ns = self._out.now_ns
        self.deadline_ns = now_ns + MS
        for _ in range(_EFFECTS_PER_WAKE):
            match self._machine.run((now_ns - self._started_ns) / SECOND, self._pressure):
                case machine.SetValve(valve, open_):
                    valves.set(valve, open_, self._cause)
                case machine.Wait(seconds):
                    self.deadline_ns = now_ns + math.ceil(seconds * SECOND)
                    break
                case machine.Pause():
                    break
                case machine.GoTo(state):
                    return Ending(state, f"asked for {state} at line {self.line}")
                case machine.Finished():
                    return Ending(self._script.on_return, "finished")
                case machine.Failed(reason, line):
                    return self._fault(line, reason)
        return None

    def _fault(self, line: int, reason: str) -> Ending:
        return Ending(self._script.on_timeout, f"failed at line {line}: {reason}", is_fault=True)

    def _pressure(self, name: str) -> float | str:
        sensor = self._sensors[name]
        return sensor.blind(self._out.now_ns, patient=True) or sensor.smoothed

"""What stands in the way of entering a state, whoever asks. The transition table is not among these.

An operator who is refused can ask again, but a timer that is refused aborts the stand. So timers are
`patient`: they ride out what a running redline would, a failed read or a limit that has not held for long.
"""

from collections.abc import Mapping

from hotfire.core.board import BoardWatch
from hotfire.core.crew import Crew
from hotfire.core.flashing import Flashing
from hotfire.core.outbox import Outbox
from hotfire.core.pulser import Pulser
from hotfire.core.redlines import Redlines
from hotfire.core.script_run import blind_sensor
from hotfire.core.sensor import Sensor
from hotfire.profile.model import Profile, State


class Interlocks:
    def __init__(
        self,
        profile: Profile,
        boards: Mapping[int, BoardWatch],
        sensors: Mapping[str, Sensor],
        redlines: Redlines,
        crew: Crew,
        pulser: Pulser | None,
        flashing: Flashing,
        out: Outbox,
    ) -> None:
        self._boot_state = profile.boot_state
        self._valve_boards = [watch for watch in boards.values() if watch.board.has_valves]
        self._sensors = sensors
        self._redlines = redlines
        self._crew = crew
        self._pulser = pulser
        self._flashing = flashing
        self._out = out

    def entered(self, state: State) -> None:
        """Tell those that have a say in an entry of the one that was made."""
        self._crew.entered(state)
        self._flashing.cancel(f"cancelled, since the stand entered {state.name}")
        if self._pulser:
            self._pulser.stop()
            if state.is_burn:
                self._pulser.start()

    def unfit(self, state: State, now_ns: int, patient: bool = False) -> str | None:
        """Why the state itself cannot do its job."""
        if state.lock:
            return f"{state.name} is locked: {state.lock}"
        if state.is_burn and self._pulser:
            return self._pulser.unfit(now_ns, patient)
        return blind_sensor(state.script, self._sensors, now_ns, patient) if state.script else None

    def unsafe(self, state: State, now_ns: int, patient: bool = False) -> str | None:
        """Why the stand is not fit for the state."""
        if state.is_safing or state.is_abort:
            return None
        if flashing := self._flashing.objection:
            return flashing
        if state.name != self._boot_state:
            if self._out.link_problem and self._valve_boards:
                return self._out.link_problem
            for watch in self._valve_boards:
                if trouble := watch.trouble(now_ns):
                    return trouble
        return self._redlines.refusal(state, now_ns, patient) or self._crew.objection(state, now_ns)

"""Playing a scenario in real time, against the stand of a running `serve --sim`."""

import threading
import time
from collections.abc import Callable

from hotfire.core.status import Status
from hotfire.journal.commands import Answer, Command, Note, Transition
from hotfire.journal.records import CALLED_BY, MS, SECOND
from hotfire.profile.findings import printable
from hotfire.profile.model import Profile
from hotfire.services.clock import now_ns
from hotfire.services.core_link import CoreLink
from hotfire.services.runtime import Runtime
from hotfire.services.sim_link import SimLink
from hotfire.sim.faults import Fault
from hotfire.sim.player import EndedError, Player
from hotfire.sim.scenario import Scenario
from hotfire.sim.stand import Truth

_CORE_SILENT_NS = 3 * SECOND  # longer than it takes to restart
_FAULT_TAKES_S = 0.05  # to reach the simulator's process


def play(
    scenario: Scenario, runtime: Runtime, sender: str, stop: threading.Event, on_line: Callable[[str], None]
) -> bool:
    """Blocks, and returns whether its expectations were met. The stand stays in the state it reached."""
    launch = runtime.launch()
    if not launch.simulated:
        on_line("refused: scenarios play only on a simulated stand")
        return False
    # A name of its own tells the scenario's aborts from those of the operator who started it.
    name = f"{sender} (scenario {scenario.name})"
    with CoreLink(runtime) as core:
        stage = _LiveStage(launch.profile, runtime, core, name, sender, stop)
        try:
            stage.go_to_start()
        except EndedError as error:
            on_line(printable(f"refused: {error}"))
            return False
        return Player(scenario, stage, name, on_line).play()


class _LiveStage:
    def __init__(
        self,
        profile: Profile,
        runtime: Runtime,
        core: CoreLink,
        name: str,
        operator: str,
        stop: threading.Event,
    ) -> None:
        self.profile, self._runtime, self._core, self._name, self._stop = profile, runtime, core, name, stop
        self._operator = operator
        self._sim = SimLink(runtime)

    def go_to_start(self) -> None:
        """A scenario starts in the boot state, and may be taken there from a safing state."""
        status, boot = self._latest(), self.profile.boot_state
        if status.state != boot and not self.profile.states[status.state].is_safing:
            raise EndedError(f"the stand is in {status.state}; take it to {boot} first")
        if status.debug:
            raise EndedError("turn Debug off first")
        if status.state != boot and (answer := self.ask(Transition(boot), self._name)).outcome != "done":
            raise EndedError(f"cannot go from {status.state} to {boot}: {answer.reason}")

    @property
    def now_ns(self) -> int:
        return now_ns()

    def run_for(self, ms: float) -> None:
        self._stop.wait(ms * MS / SECOND)
        self.status()

    def _latest(self) -> Status:
        status = self._runtime.status()
        if status is None or now_ns() - status.time_ns > _CORE_SILENT_NS:
            raise EndedError("the core is not running")
        return status

    def status(self) -> Status:
        if self._stop.is_set():
            raise EndedError("it was told to stop")
        status = self._latest()
        cause = status.abort_cause or ""
        if cause.startswith(CALLED_BY) and cause != CALLED_BY + self._name:
            raise EndedError(f"an abort was {cause}")
        if status.stopping:
            raise EndedError("the server is stopping")
        return status

    def truth(self) -> Truth:
        truth = self._sim.truth()
        if truth is None:
            raise EndedError("the simulator is not running")
        return truth

    def ask(self, command: Command, sender: str) -> Answer:
        if isinstance(command, Note):  # which must go through even after the end
            return self._core.ask(sender, command)
        # Dated by the status that allowed it, so that the core refuses it after an abort not yet seen here.
        answer = self._core.ask(sender, command, self.status().time_ns, self._operator)
        answered_ns = now_ns()
        while self.status().time_ns < answered_ns:  # the next step must see what this one did
            self.run_for(10)
        return answer

    def inject(self, fault: Fault) -> None:
        self._sim.inject(fault)
        time.sleep(_FAULT_TAKES_S)

    def clear(self, fault: Fault) -> None:
        self._sim.clear(fault)
        time.sleep(_FAULT_TAKES_S)

"""The stacklight. It starts dark and holds its last command for ever, so it is told again every second."""

from hotfire.core.outbox import NEVER, Outbox
from hotfire.core.sequencer import Sequencer
from hotfire.journal.records import SECOND
from hotfire.profile.model import Light, Profile
from hotfire.wire.packets import EngineState, StacklightCommand

_ORDER: tuple[Light, ...] = ("red", "yellow", "green", "buzzer")


class Stacklight:
    def __init__(self, profile: Profile, sequencer: Sequencer, out: Outbox) -> None:
        self._boards = [id_ for id_, board in profile.boards.items() if board.type == "STACKLIGHT"]
        self._sequencer = sequencer
        self._out = out
        self._shown: tuple[Light, ...] | None = None
        self.left_in: str | None = None  # where an earlier server left the stand, with valves now unknown
        self.deadline_ns = 0 if self._boards else NEVER

    def follow(self) -> None:
        if self._boards and self._lights() != self._shown:
            self.tick()

    def tick(self) -> None:
        self._shown = lights = self._lights()
        levels = [int(light in lights) for light in _ORDER]
        for board in self._boards:
            self._out.send(board, StacklightCommand(*levels, timestamp_ms=self._out.stamp_ms))
        self.deadline_ns = self._out.now_ns + SECOND

    def _lights(self) -> tuple[Light, ...]:
        sequencer = self._sequencer
        if self.left_in and not sequencer.started:
            return "red", "yellow"
        if sequencer.burning_gate and not sequencer.state.is_burn:
            return "red", "buzzer"
        lights = self._usual() if sequencer.state.lights is None else sequencer.state.lights
        # In Debug, any valve may be anywhere.
        return tuple("yellow" if light == "green" and sequencer.debug else light for light in lights)

    def _usual(self) -> tuple[Light, ...]:
        state = self._sequencer.state
        if state.is_abort or state.is_burn or state.engine_state == EngineState.FIRING:
            return "red", "buzzer"
        if self._sequencer.in_boot_state:
            return ("green",)
        if state.is_safing:
            return ("yellow",)
        return ("red", "yellow") if state.engine_state == EngineState.SAFE else ("red",)

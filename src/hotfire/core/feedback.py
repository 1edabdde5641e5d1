"""Sensed positions, and the alarm for a valve that is not where it was told to be."""

from collections.abc import Mapping
from typing import Literal

from hotfire.calibration.curve import CLOSED_PERCENT, OPEN_PERCENT
from hotfire.core.alarms import Alarms
from hotfire.core.board import BoardWatch
from hotfire.core.outbox import NEVER
from hotfire.core.sensor import Sensor
from hotfire.core.status import Position
from hotfire.core.valves import Valves
from hotfire.journal.records import MS
from hotfire.profile.model import Profile, Valve

_LEAST_PERCENT, _MOST_PERCENT = -10, 110  # a real valve that was closed has read -7


def position(open_: bool) -> Position:
    return "open" if open_ else "closed"


class Feedback:
    def __init__(self, profile: Profile, sensors: Mapping[str, Sensor], valves: Valves, alarms: Alarms):
        self._valves = valves
        self._alarms = alarms
        self._sensors = {v.name: sensors[v.feedback] for v in profile.valves.values() if v.feedback}
        self._by_board: dict[int, list[Valve]] = {}
        for name in self._sensors:
            self._by_board.setdefault(profile.valves[name].board, []).append(profile.valves[name])
        self.mismatched: dict[str, bool] = {}

    def sensed(self, valve: Valve, now_ns: int) -> Position | Literal["between"] | None:
        sensor = self._sensors.get(valve.name)
        if sensor is None or sensor.problem(now_ns):
            return None
        if not valve.is_ball:
            return position(int(sensor.value > valve.energised_amps) == valve.level(True))
        if not _LEAST_PERCENT <= sensor.value <= _MOST_PERCENT:
            return None
        if CLOSED_PERCENT < sensor.value < OPEN_PERCENT:
            return "between"
        return position(sensor.value >= OPEN_PERCENT)

    def check(self, board: BoardWatch, now_ns: int) -> int:
        """Compare one board's valves with their commands. Returns when the next travel time ends."""
        next_ns, silent = NEVER, board.link(now_ns) in ("missing", "lost")
        for valve in self._by_board.get(board.board.id, ()):
            if valve.name not in self._valves.commanded:
                continue
            due_ns = self._valves.commanded_ns[valve.name] + valve.travel_ms * MS
            if due_ns > now_ns:
                next_ns = min(next_ns, due_ns)
            # A silent board has an alarm of its own.
            excused = silent or due_ns > now_ns or valve.name in self._valves.duties
            text = None if excused else self._disagreement(valve, now_ns)
            self.mismatched[valve.name] = text is not None
            self._alarms.hold(f"valve {valve.name}", text)
        return next_ns

    def _disagreement(self, valve: Valve, now_ns: int) -> str | None:
        sensor, commanded = self._sensors[valve.name], position(self._valves.commanded[valve.name])
        told = f"{valve.name} is commanded {commanded}, but"
        if now_ns >= sensor.stale_ns:
            return f"{told} has no feedback: {sensor.problem(now_ns)}"
        if sensor.problem(now_ns) or (sensor.sampled_ns or 0) <= self._valves.commanded_ns[valve.name]:
            return None
        if self.sensed(valve, now_ns) == commanded:
            return None
        return f"{told} {sensor.name} reads {sensor.value:.2f} {sensor.unit}"

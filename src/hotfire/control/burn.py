"""One burn's clock: when its propellants flow, and what was in the tanks at its start."""

import numpy as np

from hotfire.control.history import History
from hotfire.journal.records import MS, SECOND
from hotfire.profile.controller_engine import Main
from hotfire.profile.controller_settings import Control, Feed

_IGNITION_NS = 150 * MS  # after the mains open, for which the model says little


class Burn:
    def __init__(self, control: Control, history: History, entered_ns: int) -> None:
        self._control, self._history = control, history
        self.entered_ns = entered_ns
        self.gate_ns = entered_ns + control.gate_ms * MS
        self._open_ns = [
            max(map(self._opening_ns, s.mains), default=entered_ns) for s in control.engine.sides
        ]
        self.settled_ns = max(self._open_ns) + _IGNITION_NS
        # Before the engine shakes the scales.
        self.weighed_kg = [self._weigh(feed) for feed in control.feeds]

    def flowing_s(self, start_ns: int, end_ns: int) -> list[float]:
        """For how much of an interval each propellant flows. A main that has been shut by hand stays so."""
        return [
            0.0
            if any(self._was_shut(main, start_ns) for main in side.mains)
            else max(end_ns - max(start_ns, open_ns), 0) / SECOND
            for side, open_ns in zip(self._control.engine.sides, self._open_ns, strict=True)
        ]

    def _opening_ns(self, main: Main) -> int:
        was_open = self._history.is_open(main.valve, self.entered_ns)
        return self.entered_ns + (0 if was_open else round(main.open_ms * MS))

    def _was_shut(self, main: Main, time_ns: int) -> bool:
        moves = [
            is_open
            for at_ns, is_open in self._history.moves[main.valve]
            if self.entered_ns <= at_ns < time_ns
        ]
        return True in moves and not moves[-1]

    def _weigh(self, feed: Feed) -> float | None:
        if feed.scale is None:
            return None
        _, readings = self._history.traces[feed.scale].between(self.entered_ns - SECOND, self.entered_ns)
        return float(np.median(readings)) - feed.empty_kg if len(readings) else None

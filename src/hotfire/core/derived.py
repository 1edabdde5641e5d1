"""Derived channels, sample by sample. The core and the telemetry both run this, so they agree.

Boards send in batches and out of step. A result is made for the time of every sample of every input, from
each input's last value at that time, as soon as every input has reached it.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

from hotfire.core.board_clock import TICK_NS
from hotfire.core.sensor import Junction, Sensor
from hotfire.journal.records import MS, SECOND
from hotfire.profile.datasheets import ColdJunction
from hotfire.script.formula import Formula, evaluate

_KEPT_NS = 10 * SECOND  # a packet that was overtaken by more than this gives no results
_LONG_AGO_NS = -(2**62)


class Described(Protocol):
    """A channel of a profile or of a run's layout."""

    @property
    def name(self) -> str: ...
    @property
    def formula(self) -> Formula | None: ...
    @property
    def junction(self) -> ColdJunction | None: ...


class Results(NamedTuple):
    sensor: Sensor
    times_ns: list[int]
    codes: list[float]  # the values: NaN where there is none, and infinity where an input was over its range
    overtaken: bool


class _Track:
    """One input's recent samples."""

    def __init__(self, hold_ms: int) -> None:
        self.hold_ns = hold_ms * MS
        self.times_ns = [_LONG_AGO_NS]
        self._values = [math.nan]

    def add(self, times_ns: Sequence[int], values: Sequence[float]) -> None:
        for time_ns, value in zip(times_ns, values, strict=True):
            at = bisect_right(self.times_ns, time_ns)
            self.times_ns.insert(at, time_ns)
            self._values.insert(at, value)

    def between(self, after_ns: int, until_ns: int) -> list[int]:
        return self.times_ns[bisect_right(self.times_ns, after_ns) : bisect_right(self.times_ns, until_ns)]

    def value_at(self, time_ns: int) -> float:
        at = bisect_right(self.times_ns, time_ns) - 1
        known = time_ns <= self.times_ns[-1] and time_ns - self.times_ns[at] <= self.hold_ns
        return self._values[at] if known else math.nan

    def forget(self, before_ns: int) -> None:
        old = slice(1, max(1, bisect_left(self.times_ns, before_ns) - 1))
        del self.times_ns[old], self._values[old]


class _Derivation:
    def __init__(self, sensor: Sensor, formula: Formula) -> None:
        self._sensor, self._formula = sensor, formula
        self._tracks = {source.channel: _Track(source.hold_ms) for source in formula.inputs}
        self._done_ns = _LONG_AGO_NS

    def follow_tares(self) -> None:
        """A sum is displayed as that of its inputs' net values. Other formulas have no one tare."""
        tares = [source.tare for source in self._sensor.sources]
        self._sensor.tare = None
        if any(tare is not None for tare in tares) and _is_linear(self._formula):
            empty, tared = evaluate(self._formula, [(0, tare or 0) for tare in tares])
            self._sensor.tare = tared - empty if math.isfinite(tared - empty) else None

    def take(self, times_ns: Sequence[int], columns: Mapping[str, Sequence[float]]) -> Iterator[Results]:
        names = self._tracks.keys() & columns.keys()
        if not names:
            return
        for name in names:
            self._tracks[name].add(times_ns, columns[name])
        tracks, done_ns = self._tracks.values(), self._done_ns
        if late_ns := [time_ns for time_ns in times_ns if done_ns - _KEPT_NS < time_ns <= done_ns]:
            yield Results(self._sensor, late_ns, self._codes(late_ns), True)
        # An input is waited for only until it is stale. From there on, results have no value.
        newest_ns = max(track.times_ns[-1] for track in tracks)
        reached_ns = min(max(track.times_ns[-1], newest_ns - track.hold_ns) for track in tracks)
        if due_ns := sorted({time_ns for track in tracks for time_ns in track.between(done_ns, reached_ns)}):
            self._done_ns = due_ns[-1]
            yield Results(self._sensor, due_ns, self._codes(due_ns), False)
        for track in tracks:
            track.forget(self._done_ns - _KEPT_NS)

    def _codes(self, times_ns: list[int]) -> list[float]:
        columns = [list(map(track.value_at, times_ns)) for track in self._tracks.values()]
        curve = self._sensor.curve
        return [
            math.inf
            if math.inf in row
            else result
            if curve.low_code <= result <= curve.high_code
            else math.nan
            for result, *row in zip(evaluate(self._formula, columns), *columns, strict=True)
        ]


def _is_linear(formula: Formula) -> bool:
    """Whether its inputs are only added, subtracted and scaled."""
    varies: list[bool] = []  # for each value on the stack
    for step in formula.steps:
        if step.op in ("input", "number"):
            varies.append(step.op == "input")
        elif step.op in ("+", "-", "*", "/"):
            right, left = varies.pop(), varies.pop()
            if right and (step.op == "/" or (step.op == "*" and left)):
                return False
            varies.append(left or right)
        elif step.op != "negate":
            return False
    return True


class Derived:
    def __init__(self, channels: Iterable[Described], sensors: Mapping[str, Sensor]) -> None:
        """Also tells each sensor what it is worked out from."""
        self._derivations: list[_Derivation] = []
        self.inputs: set[str] = set()
        self.fresh_for_ns: dict[str, int] = {}  # by derived channel
        for channel in channels:
            sensor = sensors[channel.name]
            if junction := channel.junction:
                sensor.sources = (sensors[junction.channel],) if junction.channel else ()
                sensor.junction = Junction(junction, next(iter(sensor.sources), None))
            elif formula := channel.formula:
                sensor.is_derived = True
                sensor.sources = tuple(sensors[source.channel] for source in formula.inputs)
                self.inputs.update(source.channel for source in formula.inputs)
                self.fresh_for_ns[sensor.name] = max(source.hold_ms for source in formula.inputs) * MS
                self._derivations.append(_Derivation(sensor, formula))

    def follow_tares(self) -> None:
        for derivation in self._derivations:
            derivation.follow_tares()

    def take(self, times_ns: Sequence[int], inputs: Mapping[Sensor, Sequence[float]]) -> Iterator[Results]:
        """Take the codes that one packet has for these inputs."""
        if times_ns[0] == times_ns[-1]:  # stamped on arrival, yet each chunk must give a result of its own
            times_ns = range(times_ns[0] - (len(times_ns) - 1) * TICK_NS, times_ns[0] + 1, TICK_NS)
        columns = {sensor.name: sensor.trusted_values(codes) for sensor, codes in inputs.items()}
        for derivation in self._derivations:
            yield from derivation.take(times_ns, columns)

"""Judging a scenario's conditions."""

from collections.abc import Callable, Iterator
from operator import gt, lt
from typing import NamedTuple

from hotfire.core.status import Alarm, Reading, Status
from hotfire.profile.model import Profile
from hotfire.profile.names import fold
from hotfire.sim.scenario import Condition

_Compare = Callable[[float, float], bool]


class Check(NamedTuple):
    met: bool
    wanted: str
    found: str

    def __str__(self) -> str:
        return self.wanted if self.met and not self.found else f"{self.wanted} ({self.found})"


class Scene(NamedTuple):
    """All that a condition can ask about."""

    profile: Profile
    status: Status
    alarms: list[Alarm]  # those that belong to this scenario
    positions: dict[str, float]
    peaks: dict[str, float]


def judge(condition: Condition, scene: Scene) -> list[Check]:
    return [*_reported(condition, scene), *_measured(condition, scene), *_valves(condition, scene)]


def mentions(text: str, words: str) -> bool:
    return fold(words) in fold(text)


def _reported(condition: Condition, scene: Scene) -> Iterator[Check]:
    state, cause = scene.status.state, scene.status.abort_cause
    texts = [alarm.text for alarm in scene.alarms]
    if condition.state:
        found = f"it is {state}, because of: {cause}" if cause else f"it is {state}"
        yield Check(
            state == condition.state, f"state {condition.state}", "" if state == condition.state else found
        )
    if condition.abort_cause:
        met = cause is not None and mentions(cause, condition.abort_cause)
        yield Check(met, f'an abort for "{condition.abort_cause}"', cause or "there is no abort")
    if condition.alarm:
        matching = [text for text in texts if mentions(text, condition.alarm)]
        found = "; ".join(matching[:1] or texts) or "there is no alarm"
        yield Check(bool(matching), f'an alarm about "{condition.alarm}"', found)
    if condition.no_alarms:
        yield Check(not texts, "no alarms", "; ".join(texts))


def _measured(condition: Condition, scene: Scene) -> Iterator[Check]:
    readings = {reading.name: reading for reading in scene.status.readings}
    peaks = {name: Reading(name, peak, None, True, None) for name, peak in scene.peaks.items()}
    bounds: list[tuple[dict[str, float], str, _Compare, dict[str, Reading]]] = [
        (condition.above, "above", gt, readings),
        (condition.below, "below", lt, readings),
        (condition.peak_above, "peak above", gt, peaks),
        (condition.peak_below, "peak below", lt, peaks),
    ]
    for limits, words, compare, source in bounds:
        for name, limit in limits.items():
            value, unit = source[name].value, scene.profile.channels[name].unit
            met = value is not None and compare(value, limit)
            yield Check(met, f"{name} {words} {limit:g} {unit}", _describe(source[name]))
    for name in condition.no_reading:
        yield Check(readings[name].value is None, f"no reading from {name}", _describe(readings[name]))


def _describe(reading: Reading) -> str:
    return reading.problem or "no reading" if reading.value is None else f"{reading.value:.1f}"


def _valves(condition: Condition, scene: Scene) -> Iterator[Check]:
    for names, word, wanted in ((condition.open, "open", 1), (condition.closed, "closed", 0)):
        for name in names:
            met = scene.positions[name] == wanted
            yield Check(met, f"{name} {word}", "" if met else f"it is {scene.positions[name]:.0%} open")

"""Checklists' conditions against the stand, and the items whose turn it is to tick themselves."""

import operator
from collections.abc import Container, Iterator
from dataclasses import dataclass

from hotfire.checkout.results import Mark
from hotfire.checkout.watch import Watch
from hotfire.core.status import Status
from hotfire.profile import conditions as c
from hotfire.profile.checklists import Block, Checklist
from hotfire.profile.model import Profile

_SIGNS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@dataclass(frozen=True, slots=True)
class Judgement:
    holds: bool | None  # None while that cannot be known
    readings: str


class Conditions:
    """For one status, once the watch has judged it."""

    def __init__(self, profile: Profile, watch: Watch, status: Status) -> None:
        self._profile, self._watch, self._status = profile, watch, status
        self._readings = {reading.name: reading for reading in status.readings}
        self._valves = {valve.name: valve for valve in status.valves}

    def of(self, item: Block) -> Judgement:
        if not item.clauses:
            return Judgement(None, "its condition is faulty; see the profile's findings")
        outcomes = [self._clause(clause) for clause in item.clauses]
        found = {outcome.holds for outcome in outcomes}
        readings = "; ".join(dict.fromkeys(outcome.readings for outcome in outcomes))
        return Judgement(False if False in found else None if None in found else True, readings)

    def _clause(self, clause: c.Clause) -> Judgement:
        match clause:
            case c.Compare(name, sign, limit):
                reading = self._readings[name]
                if (doubt := self._watch.doubt(reading)) or reading.value is None:
                    return Judgement(None, f"{name}: {doubt}")
                unit = self._profile.channels[name].unit
                return Judgement(_SIGNS[sign](reading.value, limit), f"{name} {reading.value:z.1f} {unit}")
            case c.IsStable(name):
                trend = self._watch.trends[name]
                return Judgement(
                    trend.word and trend.word == "stable", f"{name}: {trend.word or trend.problem}"
                )
            case c.ValveIs(name, position):
                sensed = self._valves[name].sensed
                how = "" if self._profile.valves[name].is_ball else ", by its coil current"
                return Judgement(
                    sensed and sensed == position, f"{name}: {sensed + how if sensed else 'no feedback'}"
                )
            case c.StateIs(name):
                return Judgement(self._status.state == name, f"in {self._status.state}")
            case c.IsSafe():
                approach = self._watch.approach
                return Judgement(
                    None if approach.verdict == "unknown" else approach.verdict == "safe", approach.reason
                )


def due(checklist: Checklist, ticked: Container[int], outcomes: dict[int, Judgement]) -> Iterator[Mark]:
    """An item waits for all above it: "the tanks are vented" is true before a test too."""
    items = checklist.items
    for item in (item for item in items if item.line not in ticked):
        outcome = outcomes.get(item.line)
        if not outcome or not outcome.holds:
            return
        yield Mark(checklist.file, checklist.title, "met", len(items), item.line, item.text, outcome.readings)

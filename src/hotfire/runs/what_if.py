"""What a profile's redlines would have said of a run.

The stand is taken through the states that it really went through. Its readings after a trip are not those
that a trip would have led to, so each one is judged as if none before it had acted.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from hotfire.calibration.curve import Curve
from hotfire.calibration.datasheet import datasheet_curves
from hotfire.core import calibrations
from hotfire.core.parts import Parts
from hotfire.core.redlines import RedlineWatch
from hotfire.journal import records
from hotfire.journal.records import Record
from hotfire.profile.model import Profile
from hotfire.profile.names import fold
from hotfire.telemetry.layout import Layout


class WouldTrip(NamedTuple):
    time_ns: int
    state: str
    outcome: str
    cause: str


def curves_for(profile: Profile, recorded: Layout) -> dict[str, Curve]:
    """The readings stay as they were recorded, where they were calibrated."""
    stored = {channel.name: channel.curve for channel in recorded.channels if channel.curve.calibrated}
    return {name: stored.get(name, curve) for name, curve in datasheet_curves(profile).items()}


def would_trip(journal: Iterable[Record], profile: Profile, curves: Mapping[str, Curve]) -> list[WouldTrip]:
    shadow = _Shadow(profile, curves)
    return [trip for record in journal for trip in shadow.follow(record)]


class _Shadow:
    """The core's own monitor and redlines, beside a sequencer that is never started and so never acts."""

    def __init__(self, profile: Profile, curves: Mapping[str, Curve]) -> None:
        self._parts = Parts(profile, curves)
        self._state = profile.states[profile.boot_state]
        self._parts.redlines.enter(self._state, 0)
        self._started = False
        self._told: set[str] = set()  # alarm keys, in this state

    def follow(self, record: Record) -> Iterator[WouldTrip]:
        parts = self._parts
        if isinstance(record, records.Started):
            parts.out.now_ns = record.time_ns
            parts.monitor.start()
        while parts.monitor.deadline_ns <= record.time_ns:
            parts.out.now_ns = max(parts.out.now_ns, parts.monitor.deadline_ns)
            parts.monitor.tick()
            yield from self._news()
        parts.out.now_ns = record.time_ns
        if isinstance(record, records.Received) and record.board in parts.boards:
            parts.monitor.receive(record.board, record.data)
            yield from self._news()
        elif isinstance(record, records.Calibrated) and record.calibration.channel in parts.sensors:
            calibrations.apply(parts, [record.calibration])
        elif isinstance(record, records.Entered):
            yield from self._enter(record)

    def _enter(self, record: records.Entered) -> Iterator[WouldTrip]:
        parts, states = self._parts, self._parts.profile.states.values()
        # A state that was renamed still has its id, and one that was renumbered its name.
        found = [state for state in states if fold(state.name) == fold(record.state)]
        found += [state for state in states if state.id == record.state_id]
        if not found:
            raise LookupError(f"the run entered {record.state}, a state that this profile does not have")
        if found[0] is not self._state and (refusal := parts.redlines.refusal(found[0], record.time_ns)):
            yield WouldTrip(record.time_ns, self._state.name, f"refuse {found[0].name}", refusal)
        self._state, self._started, self._told = found[0], True, set()
        parts.redlines.enter(self._state, record.time_ns)
        parts.monitor.look_again()

    def _news(self) -> Iterator[WouldTrip]:
        parts = self._parts
        parts.out.records.clear()
        if not parts.alarms.latched:
            return
        for watch in parts.redlines.watches:
            for key in (watch.over_key, watch.blind_key):
                if key in parts.alarms.latched and key not in self._told:
                    self._told.add(key)
                    cause = parts.alarms.latched[key].text
                    yield WouldTrip(parts.out.now_ns, self._state.name, self._outcome(watch), cause)
        parts.alarms.latched.clear()

    def _outcome(self, watch: RedlineWatch) -> str:
        if not (self._started and watch.can_stop(self._state)):
            return "alarm"
        return f"go to {watch.redline.target}" if watch.redline.target else "abort"

"""An action, to the book that it would leave and the answer for its sender. Nothing here is saved or sent."""

import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

from msgspec.structs import replace

from hotfire.calibration import actions, edits
from hotfire.calibration.actions import Action, Outcome, Result, wish
from hotfire.calibration.book import Book, Change, NamedSet, entry_among
from hotfire.calibration.capture import Capture
from hotfire.calibration.edits import Edited
from hotfire.calibration.entry import CalibrationError, Entry, Sensor
from hotfire.calibration.fit import fit_or_datasheet
from hotfire.profile.findings import show
from hotfire.profile.lookup import closest
from hotfire.profile.model import Channel, Profile
from hotfire.profile.names import fold

_MAX_SETS, _MAX_NAME = 100, 60


class Plan(NamedTuple):
    book: Book | None  # None where it is refused
    what: str
    outcome: Outcome


class Desk:
    def __init__(self, profile: Profile, simulated: bool) -> None:
        self.profile, self.simulated = profile, simulated
        self.sensors = Sensor.all_of(profile)

    def find(self, written: str) -> Sensor:
        """By role, entity or valve."""
        valves = {sensor.name: sensor.valve for sensor in self.sensors.values()}
        for name, channel in self.profile.channels.items():
            if fold(written) in map(fold, (name, channel.entity, valves.get(name) or name)):
                if name not in self.sensors:
                    raise CalibrationError(f"{name} cannot be calibrated: {_why_not(channel)}")
                return self.sensors[name]
        guess = closest(written, self.sensors)
        raise CalibrationError(f"there is no sensor {show(written)}" + (f"; is it {guess}?" if guess else ""))

    def plan(self, book: Book, action: Action, sender: str, measure: Callable[[Sensor], Capture]) -> Plan:
        draft = _Draft(self, book, measure)
        try:
            if isinstance(action, actions.Undo):
                return self._undo(book, action)
            draft.carry_out(action)
        except CalibrationError as error:
            return Plan(None, wish(action), Outcome("refused", str(error)))
        refused = [result for result in draft.results if not result.done]
        if not (draft.entries or draft.sets):
            reason = f"{refused[0].sensor}: {refused[0].text}" if len(refused) == 1 else "no sensor took it"
            return Plan(None, wish(action), Outcome("refused", reason, draft.results))
        if isinstance(action, actions.Capture | actions.Zero | actions.Tare | actions.Clear):
            action = replace(action, sensors=tuple(result.sensor for result in draft.results if result.done))
        change = Change(wish(action), sender, draft.now_s, tuple(draft.entries), draft.sets)
        reason = f"but not for {', '.join(result.sensor for result in refused)}" if refused else ""
        return Plan(book.after(change), change.what, Outcome("done", reason, draft.results))

    def _undo(self, book: Book, action: actions.Undo) -> Plan:
        new, last = book.undone(), book.history[-1]
        if action.time_s not in (None, last.time_s):
            raise CalibrationError(f"another change has come since: {last.what}, by {last.sender}")
        touched = [sensor for sensor in self.sensors.values() if book.entry(sensor) != new.entry(sensor)]
        results = [edits.described(sensor, new.entry(sensor), "as it was") for sensor in touched]
        return Plan(new, f"undo: {last.what}", Outcome("done", f"undid: {last.what}", results))


def _why_not(channel: Channel) -> str:
    if channel.formula:
        return f"it is derived; calibrate or tare {', '.join(channel.sources)}"
    return "it has no role to file it under" if channel.can_be_fitted else "its kind takes no points"


class _Draft:
    def __init__(self, desk: Desk, book: Book, measure: Callable[[Sensor], Capture]) -> None:
        self._desk, self._book, self._measure = desk, book, measure
        self.now_s = time.time()
        self.entries: list[Entry] = []
        self.sets: dict[str, NamedSet | None] = {}
        self.results: list[Result] = []

    def carry_out(self, action: Action) -> None:  # noqa: C901
        measure, now_s = self._measure, self.now_s
        match action:
            case actions.Capture(names, reference):
                edits.check_reference(reference)
                sensors = self._named(names)
                if len(units := sorted({sensor.unit for sensor in sensors})) > 1:
                    raise CalibrationError(f"one reference cannot be in {' and '.join(units)}")
                self._edit(sensors, lambda s, e: edits.add_point(s, e, measure(s), reference, now_s))
            case actions.Zero(names):
                pressures = [name for name, sensor in self._desk.sensors.items() if sensor.is_pressure]
                self._edit(self._named(names or pressures), lambda s, e: edits.zero(s, e, measure(s), now_s))
            case actions.Tare(names, on=True):
                self._edit(self._named(names), lambda s, e: edits.tare(s, e, measure(s), now_s))
            case actions.Tare(names):
                self._edit(self._named(names), edits.untare)
            case actions.Clear(names):
                self._edit(self._named(names), edits.clear)
            case actions.RemovePoint(name, number, time_s):
                self._edit(self._named([name]), lambda s, e: edits.remove_point(s, e, number, time_s))
            case actions.Trust():
                self._edit(self._uncalibrated_in_simulation(), edits.trust)
            case actions.CaptureEnd(name, end):
                self._edit(self._valve(name), lambda s, e: edits.set_end(s, e, measure(s), end == "open"))
            case actions.SetDrive(name, closed_ma, open_ma):
                self._edit(self._valve(name), lambda s, e: edits.set_drive(s, e, closed_ma, open_ma))
            case actions.SaveSet(name):
                self._save_set(" ".join(name.split()))
            case actions.LoadSet(name):
                self._load_set(self._set_name(name))
            case actions.DeleteSet(name):
                self.sets[self._set_name(name)] = None
            case actions.Import(_, items):
                by_name = {self._desk.find(item.sensor).name: item for item in items}
                if len(by_name) < len(items):
                    raise CalibrationError("two calibrations are mapped to one sensor")
                self._edit(self._named(by_name), lambda s, e: edits.take_import(s, e, by_name[s.name]))

    def _edit(self, sensors: Iterable[Sensor], edit: Callable[[Sensor, Entry], Edited]) -> None:
        for sensor in sensors:
            try:
                entry, result = edit(sensor, self._book.entry(sensor))
            except CalibrationError as error:
                self.results.append(Result(sensor.name, False, str(error)))
            else:
                self.entries.append(entry)
                self.results.append(result)

    def _named(self, names: Iterable[str]) -> list[Sensor]:
        sensors = list(dict.fromkeys(map(self._desk.find, names)))
        if not sensors:
            raise CalibrationError("no sensor is chosen")
        return sensors

    def _valve(self, name: str) -> list[Sensor]:
        sensor = self._desk.find(name)
        if not sensor.is_ball_valve:
            raise CalibrationError(f"{sensor.name} is not a ball valve")
        return [sensor]

    def _uncalibrated_in_simulation(self) -> list[Sensor]:
        if not self._desk.simulated:
            raise CalibrationError('only a simulated stand may; on a real one, set the model to "physics"')
        sensors = self._desk.sensors.values()
        found = [s for s in sensors if not fit_or_datasheet(s, self._book.entry(s)).curve.calibrated]
        if not found:
            raise CalibrationError("every sensor is calibrated already")
        return found

    def _set_name(self, written: str) -> str:
        name = next((name for name in self._book.sets if fold(name) == fold(written)), None)
        if name is None:
            known = ", ".join(self._book.sets) or "none"
            raise CalibrationError(f"there is no set {show(written)}; there are: {known}")
        return name

    def _save_set(self, name: str) -> None:
        if not (0 < len(name) <= _MAX_NAME and name.isprintable()):
            raise CalibrationError(f"a set's name is 1 to {_MAX_NAME} printable characters")
        if fold(name) in map(fold, self._book.sets):
            raise CalibrationError(f"there is a set {show(name)} already; delete it, or choose another name")
        if len(self._book.sets) >= _MAX_SETS:
            raise CalibrationError(f"there are {_MAX_SETS} sets, which is the most; delete one")
        entries = (replace(self._book.entry(s), tare=None) for s in self._desk.sensors.values())
        self.sets[name] = NamedSet(self.now_s, tuple(entry for entry in entries if not entry.is_blank))

    def _load_set(self, name: str) -> None:
        """A sensor that the set lacks is cleared. Tares belong to the day, and stay."""
        saved, sensors = self._book.sets[name].entries, self._desk.sensors.values()
        keys = {sensor.blank.key for sensor in sensors}
        strangers = [entry for entry in saved if entry.key not in keys]
        if saved and len(strangers) == len(saved):
            raise CalibrationError(f"the set {show(name)} is for none of this stand's sensors")
        for sensor in sensors:
            old = self._book.entry(sensor)
            new = replace(entry_among(saved, sensor.blank), tare=old.tare).in_place_of(old)
            if replace(new, stand=old.stand) != old:
                self.entries.append(new)
                self.results.append(edits.described(sensor, new, "cleared" if new.is_blank else "loaded"))
        if not self.entries:
            raise CalibrationError(f"the set {show(name)} is in use already")
        for entry in strangers:
            self.results.append(
                Result(entry.role, False, f"this stand has no such sensor of {entry.hardware}")
            )

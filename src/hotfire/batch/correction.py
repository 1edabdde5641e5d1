"""A corrected calibration, and which of a run's sensors it holds for."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from hotfire.batch.outcome import BatchError, SkippedError
from hotfire.calibration.book import Book
from hotfire.calibration.curve import Curve
from hotfire.calibration.entry import CalibrationError, Entry, Sensor
from hotfire.calibration.fit import fit
from hotfire.calibration.store import Store
from hotfire.profile.config import CONFIG
from hotfire.profile.findings import Finding
from hotfire.profile.load import load_sensors
from hotfire.profile.model import Profile
from hotfire.profile.names import fold
from hotfire.runs.run import Run
from hotfire.runs.store import RunError


class Filed(NamedTuple):
    """The entries of a store or of a set, each with the time of its last change."""

    entries: list[tuple[Entry, float]]
    words: str


class Corrected(NamedTuple):
    curves: dict[str, tuple[Curve, str]]  # each with its unit
    calibration: str
    calibrated_s: float
    notes: list[str]  # why a sensor that has an entry is left as it was


@dataclass(frozen=True)
class Correction:
    filed: dict[bool, Filed]  # by whether it is for simulated runs
    sensors: tuple[str, ...] = ()  # none means all
    profile: Profile | None = None  # its models, in place of each run's own
    same_stand: tuple[str, ...] = ()  # names that one stand has had

    def for_run(self, run: Run) -> Corrected:
        if run.simulated not in self.filed:
            raise SkippedError(f"there is no such calibration for a {_kind(run.simulated)} stand")
        filed, curves, times_s, notes = self.filed[run.simulated], {}, [0.0], []
        stand, sensors = self._stand(run), list(self._sensors_of(run))
        found = {fold(sensor.name) for sensor in sensors}
        notes += [f"it has no sensor {name!r}" for name in self.sensors if fold(name) not in found]
        for sensor in sensors:
            mine = [each for each in filed.entries if fold(each[0].role) == fold(sensor.name)]
            try:
                if mine or self.sensors:
                    entry, time_s = _entry_for(sensor, mine)
                    self._check_stand(entry, stand)
                    curves[sensor.name] = self._curve(sensor, entry), sensor.unit
                    times_s.append(time_s)
            except CalibrationError as error:
                notes.append(f"{sensor.name} is left as it was: {error}")
        return Corrected(curves, filed.words, max(times_s), notes)

    def _stand(self, run: Run) -> str:
        if not run.source:
            return run.stand
        if self.profile is None:
            raise SkippedError("an import does not say which stand it is from; name that by --with-profile")
        return self.profile.stand or self.profile.name

    def _check_stand(self, entry: Entry, stand: str) -> None:
        names = {fold(entry.stand), fold(stand)}
        if len(names) > 1 and not names <= set(map(fold, self.same_stand)):
            raise CalibrationError(
                f"its entry was measured on the stand {entry.stand!r}, not {stand!r}; "
                "if those are one stand, give each name as --same-stand"
            )

    def _sensors_of(self, run: Run) -> Iterator[Sensor]:
        if (config := run.profile_files().get(CONFIG)) is None:
            raise SkippedError("it has no config snapshot, so its sensors' hardware is not known")
        if isinstance(own := load_sensors(config), Finding):
            raise RunError(f"its sensors' hardware is not known: {own.file}:{own.line}: {own.message}")
        wanted = set(map(fold, self.sensors))
        return (each for name, each in Sensor.all_of(own).items() if not wanted or fold(name) in wanted)

    def _curve(self, sensor: Sensor, entry: Entry) -> Curve:
        if self.profile:
            alike = (each for each in Sensor.all_of(self.profile).values() if each.blank.key == entry.key)
            if (given := next(alike, None)) is None:
                raise CalibrationError(f"the profile {self.profile.name} has no such sensor and hardware")
            sensor = given
        if sensor.model == "physics" and (entry.points or entry.formula):
            raise CalibrationError("its model is physics, which uses no points; see --with-profile")
        curve = fit(sensor, entry).curve
        if not curve.calibrated:
            raise CalibrationError("its entry has under two references")
        return curve


def _entry_for(sensor: Sensor, of_role: list[tuple[Entry, float]]) -> tuple[Entry, float]:
    if not of_role:
        raise CalibrationError("this calibration has no curve for it")
    for entry, time_s in of_role:
        if entry.key == sensor.blank.key:
            return entry, time_s
    raise CalibrationError(
        f"its entry is for other hardware ({of_role[0][0].hardware}): its range, signal or reference differs"
    )


def read_filed(place: Path, set_name: str | None, sensors: tuple[str, ...]) -> dict[bool, Filed]:
    """`place` is a data folder, a store's folder, or a store's file under any name."""
    try:
        books = _books(place)
    except CalibrationError as error:
        raise BatchError(str(error)) from None
    if not books:
        raise BatchError(f"there is no calibration store at {place}; name one with --calibration")
    filed = {kind: found for kind, book in books.items() if (found := _filed(book, set_name))}
    if not filed:
        known = ", ".join(sorted({name for book in books.values() for name in book.sets})) or "none"
        raise BatchError(f"there is no set {set_name!r} at {place}; there are: {known}")
    roles = {fold(entry.role): entry.role for each in filed.values() for entry, _ in each.entries}
    if unknown := [name for name in sensors if fold(name) not in roles]:
        known = ", ".join(sorted(roles.values())) or "none"
        raise BatchError(f"that calibration has no curve for {unknown[0]!r}; it has: {known}")
    return filed


def _books(place: Path) -> dict[bool, Book]:
    store = Store(place.resolve())
    if place.is_file():
        store = Store(store.folder.parent)
        store.file = place
    if not store.file.exists():
        stores = {simulated: Store.of(place, simulated) for simulated in (False, True)}
        return {simulated: each.read() for simulated, each in stores.items() if each.file.exists()}
    book = store.read()
    is_simulated = store.folder.name == Store.of(place, True).folder.name
    # A copy of a simulated store is known only by the datasheets that it trusts.
    if is_simulated or any(entry.trusted for entry in book.entries):
        return {True: book}
    return {False: book, True: book}


def _filed(book: Book, set_name: str | None) -> Filed | None:
    if set_name is None:
        changed_s = {entry.key: change.time_s for change in book.history for entry in change.entries}
        entries = [(entry, changed_s.get(entry.key, _measured_s(entry))) for entry in book.entries]
        return Filed([each for each in entries if _has_curve(each[0])], "the calibration store")
    for name, saved in book.sets.items():
        if fold(name) == fold(set_name):
            entries = [(entry, saved.time_s) for entry in saved.entries if _has_curve(entry)]
            return Filed(entries, f'the calibration set "{name}"')
    return None


def _has_curve(entry: Entry) -> bool:
    """A tare or drive currents alone correct nothing."""
    parts = (entry.points, entry.formula, entry.shift, entry.trusted, entry.closed_code, entry.open_code)
    return any(parts)


def _measured_s(entry: Entry) -> float:
    return max((point.time_s for point in entry.points), default=0)


def _kind(simulated: bool) -> str:
    return "simulated" if simulated else "real"

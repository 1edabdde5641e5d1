"""All that is filed: the sensors' entries, the named sets, and the changes that can be undone."""

from collections.abc import Iterable, Mapping

from msgspec import Struct
from msgspec.structs import replace

from hotfire.calibration.curve import Calibration
from hotfire.calibration.entry import CalibrationError, Entry, Sensor, UnixTime
from hotfire.calibration.fit import calibration_of

FORMAT = 1
UNDO_STEPS = 50


class NamedSet(Struct, frozen=True):
    time_s: UnixTime
    entries: tuple[Entry, ...]


class Change(Struct, frozen=True, omit_defaults=True):
    what: str
    sender: str
    time_s: UnixTime
    entries: tuple[Entry, ...] = ()  # as they were before it
    sets: dict[str, NamedSet | None] = {}  # likewise


class Book(Struct, frozen=True, forbid_unknown_fields=True):
    format: int = FORMAT
    entries: tuple[Entry, ...] = ()
    sets: dict[str, NamedSet] = {}
    history: tuple[Change, ...] = ()  # oldest first

    def entry(self, sensor: Sensor) -> Entry:
        return entry_among(self.entries, sensor.blank)

    def calibrations(self, sensors: Mapping[str, Sensor]) -> dict[str, Calibration]:
        return {name: calibration_of(sensor, self.entry(sensor)) for name, sensor in sensors.items()}

    def after(self, change: Change) -> "Book":
        """`change` holds the new entries and sets. The history gets the old ones."""
        before = replace(
            change,
            entries=tuple(entry_among(self.entries, entry) for entry in change.entries),
            sets={name: self.sets.get(name) for name in change.sets},
        )
        return replace(self._holding(change), history=(*self.history, before)[-UNDO_STEPS:])

    def undone(self) -> "Book":
        if not self.history:
            raise CalibrationError("there is nothing to undo")
        return replace(self._holding(self.history[-1]), history=self.history[:-1])

    def _holding(self, change: Change) -> "Book":
        new = (entry.in_place_of(entry_among(self.entries, entry)) for entry in change.entries)
        entries = {entry.key: entry for entry in (*self.entries, *new)}
        return replace(
            self,
            entries=tuple(entry for entry in entries.values() if not entry.is_blank),
            sets={name: saved for name, saved in {**self.sets, **change.sets}.items() if saved},
        )


def entry_among(entries: Iterable[Entry], like: Entry) -> Entry:
    """The one for the same role and hardware, or a blank."""
    blank = Entry(role=like.role, hardware=like.hardware, stand=like.stand)
    return next((entry for entry in entries if entry.key == like.key), blank)

"""What can be asked of calibration, and how it answers."""

from dataclasses import dataclass, field
from typing import Literal

from msgspec import Struct

from hotfire.calibration.entry import Inherited, Point


class _Action(Struct, frozen=True, tag=True):
    pass


class Capture(_Action, frozen=True):
    sensors: tuple[str, ...]
    reference: float


class Zero(_Action, frozen=True):
    sensors: tuple[str, ...]  # none means every pressure sensor


class Tare(_Action, frozen=True):
    sensors: tuple[str, ...]
    on: bool = True


class Clear(_Action, frozen=True):
    sensors: tuple[str, ...]


class RemovePoint(_Action, frozen=True):
    sensor: str
    number: int  # from 1
    time_s: float | None = None  # the point's, so that a list that has changed meanwhile loses no other


class Trust(_Action, frozen=True):
    """On a simulated stand, let every datasheet count as a calibration."""


class CaptureEnd(_Action, frozen=True):
    valve: str
    end: Literal["closed", "open"]


class SetDrive(_Action, frozen=True):
    valve: str
    closed_ma: float
    open_ma: float


class SaveSet(_Action, frozen=True):
    name: str


class LoadSet(_Action, frozen=True):
    name: str


class DeleteSet(_Action, frozen=True):
    name: str


class Imported(Struct, frozen=True):
    sensor: str
    unit: str
    points: tuple[Point, ...]
    formula: Inherited | None


class Import(_Action, frozen=True):
    file: str
    items: tuple[Imported, ...]


class Undo(_Action, frozen=True):
    time_s: float | None = None  # of the change that the sender means, lest it undo someone else's


Action = (
    Capture
    | Zero
    | Tare
    | Clear
    | RemovePoint
    | Trust
    | CaptureEnd
    | SetDrive
    | SaveSet
    | LoadSet
    | DeleteSet
    | Import
    | Undo
)


@dataclass(slots=True)
class Result:
    """For one sensor."""

    sensor: str
    done: bool
    text: str
    settled: bool | None = None  # where something was measured
    warnings: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        unsettled = ["It had NOT SETTLED."] if self.settled is False else []
        head = f"{self.sensor}: {'' if self.done else 'refused: '}{self.text}."
        return " ".join([head, *unsettled, *self.warnings])


@dataclass(slots=True)
class Outcome:
    """Done means done for at least one sensor. Refused means that nothing has changed, or will."""

    outcome: Literal["done", "refused", "unknown"]
    reason: str = ""
    results: list[Result] = field(default_factory=list)


def wish(action: Action) -> str:  # noqa: C901
    """For the event log and the history."""
    match action:
        case Capture(sensors, reference):
            return f"capture {reference:g} on {', '.join(sensors)}"
        case Zero(sensors):
            return f"zero {', '.join(sensors) or 'every pressure sensor'}"
        case Tare(sensors, on):
            return f"{'tare' if on else 'remove the tare of'} {', '.join(sensors)}"
        case Clear(sensors):
            return f"clear {', '.join(sensors)}"
        case RemovePoint(sensor, number):
            return f"remove point {number} of {sensor}"
        case Trust():
            return "trust the simulated sensors' datasheets"
        case CaptureEnd(valve, end):
            return f"capture the {end} end of {valve}"
        case SetDrive(valve, closed_ma, open_ma):
            return f"drive {valve} with {closed_ma:g} mA closed and {open_ma:g} mA open"
        case SaveSet(name):
            return f"save the calibration set {name}"
        case LoadSet(name):
            return f"load the calibration set {name}"
        case DeleteSet(name):
            return f"delete the calibration set {name}"
        case Import(file):
            return f"import {file}"
        case Undo():
            return "undo the last change of calibration"

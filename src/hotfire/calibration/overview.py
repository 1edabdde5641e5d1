"""The book as people see it. These are dataclasses so that the web API's schema can take them as they are."""

from dataclasses import dataclass

from hotfire.calibration.book import Book
from hotfire.calibration.curve import IDEAL_DRIVE_UA
from hotfire.calibration.desk import Desk
from hotfire.calibration.entry import Sensor
from hotfire.calibration.fit import fit_or_datasheet
from hotfire.profile.model import Model


@dataclass(slots=True)
class PointView:
    code: float  # moved by any later zero
    datasheet: float  # what that code means by the datasheet
    reference: float
    residual: float  # the reference, less the curve
    time_s: float
    settled: bool
    outlier: bool


@dataclass(slots=True)
class BallValveView:
    name: str
    closed_code: float | None
    open_code: float | None
    closed_ma: float
    open_ma: float


@dataclass(slots=True)
class SensorView:
    name: str
    entity: str
    unit: str
    span: tuple[float, float]
    model: Model
    calibrated: bool
    basis: str
    uncertainty: float | None  # at 95 %, within its points
    warnings: list[str]
    points: list[PointView]
    curve: list[tuple[float, float]]  # the datasheet's value, and the curve's
    fitted: tuple[float, float] | None  # the datasheet's values between which it is not extrapolated
    tare: float | None
    can_be_zeroed: bool
    can_be_tared: bool
    valve: BallValveView | None


@dataclass(slots=True)
class SetView:
    name: str
    time_s: float
    sensors: list[str]


@dataclass(slots=True)
class ChangeView:
    what: str
    sender: str
    time_s: float


@dataclass(slots=True)
class Overview:
    problem: str | None  # why the store cannot be read
    sensors: list[SensorView]
    sets: list[SetView]
    history: list[ChangeView]  # what undo would take back, next first


def overview(desk: Desk, book: Book) -> Overview:
    return Overview(
        None,
        [_view(sensor, book) for sensor in desk.sensors.values()],
        [SetView(name, s.time_s, [entry.role for entry in s.entries]) for name, s in book.sets.items()],
        [ChangeView(change.what, change.sender, change.time_s) for change in reversed(book.history)],
    )


def _view(sensor: Sensor, book: Book) -> SensorView:
    entry, by_sheet = book.entry(sensor), sensor.datasheet.value_at
    found = fit_or_datasheet(sensor, entry)
    curve, codes = found.curve, [entry.code_of(point) for point in entry.points]
    closed_ua, open_ua = entry.drive_ua or IDEAL_DRIVE_UA
    ends = entry.closed_code, entry.open_code
    return SensorView(
        name=sensor.name,
        entity=sensor.channel.entity,
        unit=sensor.unit,
        span=sensor.channel.span,
        model=sensor.model,
        calibrated=curve.calibrated,
        basis=found.basis + (" (trusted in simulation)" if entry.trusted and not curve.fitted else ""),
        uncertainty=found.uncertainty,
        warnings=found.warnings + _doubts(sensor, book),
        points=[
            PointView(code, by_sheet(code), p.reference, residual, p.time_s, p.settled, outlier)
            for p, code, residual, outlier in zip(
                entry.points, codes, found.residuals, found.outliers, strict=True
            )
        ],
        curve=list(zip(map(by_sheet, curve.codes), curve.values, strict=True)),
        fitted=curve.fitted and (by_sheet(curve.fitted[0]), by_sheet(curve.fitted[1])),
        tare=curve.value_at(entry.tare.code) if entry.tare else None,
        can_be_zeroed=sensor.can_be_zeroed,
        can_be_tared=sensor.can_be_tared,
        valve=BallValveView(sensor.valve, *ends, closed_ua / 1000, open_ua / 1000) if sensor.valve else None,
    )


def _doubts(sensor: Sensor, book: Book) -> list[str]:
    entry, doubts = book.entry(sensor), []
    if entry.is_blank:
        for other in book.entries:
            if other.key[0] == entry.key[0]:
                doubts.append(
                    f"What is filed for this role is for other hardware ({other.hardware}, on the stand "
                    f"{other.stand}), and is not used."
                )
    elif entry.stand != sensor.blank.stand and not entry.trusted:
        doubts.append(f"It was calibrated on the stand {entry.stand}; check that it is the same sensor.")
    if sensor.model == "physics" and (entry.points or entry.formula):
        doubts.append("Its model is physics, so its points or imported polynomial are not used.")
    return doubts

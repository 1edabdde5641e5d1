"""What each action does to one sensor's entry. Each returns the new entry and says what happened."""

import math
from statistics import fmean

from msgspec.structs import replace

from hotfire.calibration.actions import Imported, Result
from hotfire.calibration.capture import Capture
from hotfire.calibration.curve import drive_problem
from hotfire.calibration.entry import LARGEST, MAX_POINTS, CalibrationError, Entry, Point, Sensor
from hotfire.calibration.fit import Fit, fit, fit_or_datasheet, uses_formula
from hotfire.calibration.points import pairs_of, span_of

Edited = tuple[Entry, Result]

# Sound transducers read up to 3 % of full scale by their datasheets when vented.
ZERO_SHARE, _FITTED_ZERO_SHARE, ZERO_MOST_PSI = 0.04, 0.02, 50
_FAR_SHARE = 0.1  # of full scale


def check_reference(reference: float) -> None:
    if not (math.isfinite(reference) and abs(reference) <= LARGEST):
        raise CalibrationError(f"the reference must be a finite number up to {LARGEST:g}, not {reference:g}")


def add_point(sensor: Sensor, entry: Entry, got: Capture, reference: float, now_s: float) -> Edited:
    if sensor.is_ball_valve:
        raise CalibrationError("a ball valve takes no points; capture its closed and open ends")
    if len(entry.points) >= MAX_POINTS:
        raise CalibrationError(f"it has {MAX_POINTS} points, which is the most; remove some, or clear it")
    reference += 0.0  # never -0
    point = Point(got.code, reference, now_s, got.settled, entry.shift)
    new = replace(entry, points=(*entry.points, point), stand=sensor.blank.stand)
    if reference == 0 and sensor.model != "physics":
        new = replace(new, zero_code=None)
    found = fit(sensor, new)
    before, after = (each.curve.value_at(got.code) for each in (fit_or_datasheet(sensor, entry), found))
    head = f"point {len(new.points)} is {reference:g} {sensor.unit}, from {got.samples} samples"
    if sensor.model == "physics":
        text = f"{head}. It STILL reads {sensor.show(after)}: its model is physics, which uses no points"
    else:
        change = f"It read {sensor.show(before)} and now reads {sensor.show(after)}"
        text = f"{head}. {change}: {summary(sensor, found)}"
    warnings = list(found.warnings)
    if abs(before - reference) > _FAR_SHARE * sensor.full_scale:
        warnings.append("That is far from what it read: undo it unless the sensor was at this reference.")
    if uses_formula(sensor, entry) and not uses_formula(sensor, new):
        warnings.append("Its points take the place of its imported polynomial.")
    return new, Result(sensor.name, True, text, got.settled, warnings)


def summary(sensor: Sensor, found: Fit) -> str:
    if not found.curve.calibrated:
        return f"{found.basis}; uncalibrated until it has two references"
    return found.basis if found.uncertainty is None else f"{found.basis}, ±{sensor.show(found.uncertainty)}"


def zero(sensor: Sensor, entry: Entry, got: Capture, now_s: float) -> Edited:
    """A fitted pressure sensor's first zero is a point. Any other moves the curve, points and all."""
    if not sensor.can_be_zeroed:
        raise CalibrationError("it has no zero to set; capture a reference instead")
    old = fit_or_datasheet(sensor, entry)
    before = old.curve.value_at(got.code)
    shift = entry.shift + got.code - old.curve.code_at(0)
    # Earlier zeros count too, or a series of small ones could hide any pressure.
    since = fmean(point.shift for point in entry.points) if entry.points and sensor.model != "physics" else 0
    unzeroed = old.curve.value_at(got.code + entry.shift - since)
    limit = _zero_limit(sensor, entry, old)
    if abs(worst := max(before, unzeroed, key=abs)) > limit:
        if worst < 0:
            cause = "its curve is off, or it is another sensor; check it, then clear and calibrate it"
        elif sensor.is_pressure:
            cause = "it seems to be under pressure; vent it"
        else:
            cause = "it seems to be loaded; tare it instead"
        earlier = f" ({sensor.show(unzeroed)} without its earlier zeros)" if abs(before) <= limit else ""
        raise CalibrationError(
            f"it reads {sensor.show(before)}{earlier}, beyond the {limit:g} {sensor.unit} that a zero may "
            f"take away, so {cause}"
        )
    has_zero = entry.formula is not None or any(point.reference == 0 for point in entry.points)
    if sensor.is_pressure and sensor.model != "physics" and not has_zero:
        return add_point(sensor, entry, got, 0, now_s)
    new = replace(entry, shift=shift, zero_code=got.code, stand=sensor.blank.stand)
    after = fit(sensor, new).curve.value_at(got.code)
    text = f"it read {sensor.show(before)} and now reads {sensor.show(after)}: its whole curve has moved"
    return new, Result(sensor.name, True, text, got.settled)


def _zero_limit(sensor: Sensor, entry: Entry, found: Fit) -> float:
    """A load cell's datasheet may be far from the truth, so its points say what a small load is."""
    scale = sensor.full_scale
    if sensor.can_be_tared and found.curve.fitted and not uses_formula(sensor, entry):
        scale = min(scale, span_of(pairs_of(sensor, entry)))
    limit = (_FITTED_ZERO_SHARE if found.curve.fitted else ZERO_SHARE) * scale
    return min(limit, ZERO_MOST_PSI) if sensor.unit == "psi" else limit


def tare(sensor: Sensor, entry: Entry, got: Capture, now_s: float) -> Edited:
    if not sensor.can_be_tared:
        raise CalibrationError("only load cells and the like take a tare")
    gross = fit_or_datasheet(sensor, entry).curve.value_at(got.code)
    text = f"{sensor.show(gross)} is now displayed as 0; limits and the record keep the gross value"
    return replace(entry, tare=Point(got.code, 0, now_s, got.settled)), Result(
        sensor.name, True, text, got.settled
    )


def untare(sensor: Sensor, entry: Entry) -> Edited:
    if entry.tare is None:
        raise CalibrationError("it has no tare")
    return replace(entry, tare=None), Result(sensor.name, True, "its gross value is displayed")


def clear(sensor: Sensor, entry: Entry) -> Edited:
    """A tare and drive currents are not part of the curve, and stay."""
    new = replace(sensor.blank, tare=entry.tare, drive_ua=entry.drive_ua, stand=entry.stand)
    if replace(new, role=entry.role) == entry:
        raise CalibrationError("it has nothing to clear")
    return new, described(sensor, new, "cleared")


def remove_point(sensor: Sensor, entry: Entry, number: int, time_s: float | None) -> Edited:
    if not 1 <= number <= len(entry.points):
        raise CalibrationError(f"it has no point {number}; it has {len(entry.points)}")
    point = entry.points[number - 1]
    if time_s not in (None, point.time_s):
        raise CalibrationError("its points have changed meanwhile; look again")
    new = replace(entry, points=entry.points[: number - 1] + entry.points[number:])
    return new, described(sensor, new, f"the point at {point.reference:g} {sensor.unit} is removed")


def trust(sensor: Sensor, entry: Entry) -> Edited:
    return replace(entry, trusted=True), Result(sensor.name, True, "its datasheet counts as a calibration")


def set_end(sensor: Sensor, entry: Entry, got: Capture, is_open: bool) -> Edited:
    new = replace(entry, open_code=got.code) if is_open else replace(entry, closed_code=got.code)
    before, after = (fit(sensor, each).curve.value_at(got.code) for each in (entry, new))
    text = f"it read {before:.1f} % and now reads {after:.0f} %"
    return new, Result(sensor.name, True, text, got.settled)


def set_drive(sensor: Sensor, entry: Entry, closed_ma: float, open_ma: float) -> Edited:
    closed_ua, open_ua = round(closed_ma * 1000, 0), round(open_ma * 1000, 0)  # floats, as one may be NaN
    if problem := drive_problem(closed_ua, open_ua):
        raise CalibrationError(problem)
    new = replace(entry, drive_ua=(int(closed_ua), int(open_ua)))
    text = f"it is driven with {closed_ma:g} mA to close and {open_ma:g} mA to open"
    return new, Result(sensor.name, True, text, None, fit_or_datasheet(sensor, new).warnings)


def take_import(sensor: Sensor, entry: Entry, item: Imported) -> Edited:
    if item.unit != sensor.unit or not (sensor.is_straight or item.points):
        raise CalibrationError(f"it measures {sensor.unit}, and that calibration is for {item.unit}")
    if len(item.points) > MAX_POINTS:
        raise CalibrationError(f"that is {len(item.points)} points, and a sensor may have {MAX_POINTS}")
    sheet = sensor.datasheet
    if not all(sheet.low_code <= point.code <= sheet.high_code for point in item.points):
        raise CalibrationError("those points have codes that this sensor cannot give")
    shift = entry.shift if sensor.model == "physics" else 0  # whose value must stay as it is
    points = tuple(replace(point, shift=shift) for point in item.points)
    new = replace(sensor.blank, points=points, formula=item.formula, shift=shift, tare=entry.tare)
    if shift:
        new = replace(new, zero_code=entry.zero_code)
    # Checked as a fit even under physics, since the model may change.
    fit(sensor.fitted() if sensor.model == "physics" else sensor, new)
    result = described(sensor, new, f"{contents(item.points, item.formula is not None)} imported")
    if entry.points or entry.formula or entry.shift != new.shift:
        result.warnings.append("This takes the place of the calibration that it had.")
    if sensor.model == "physics":
        result.warnings.append("Its model is physics, so this is filed and not used.")
    return new, result


def contents(points: tuple[Point, ...], has_polynomial: bool) -> str:
    counted = [f"{len(points)} point{'s' * (len(points) > 1)}"] if points else []
    return " and ".join(["a polynomial"] * has_polynomial + counted) or "nothing"


def described(sensor: Sensor, entry: Entry, what: str) -> Result:
    found = fit_or_datasheet(sensor, entry)
    return Result(sensor.name, True, f"{what}; now {summary(sensor, found)}", None, found.warnings)

"""A sensor's entry and model to a strictly monotone curve, with its residuals and uncertainty.

The polynomial maps the datasheet's value to the true one. For a straight datasheet that is the same as
fitting the codes, and a curved one, such as an RTD's, keeps its shape.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean, median

from msgspec.structs import replace

from hotfire.calibration import regression
from hotfire.calibration.curve import Calibration, Curve
from hotfire.calibration.entry import CalibrationError, Entry, Point, Polynomial, Sensor

DEGREE_NAMES = ("constant", "line", "parabola", "cubic")

_STEPS, _OUTER_STEPS = 64, 32  # within the points, and on each side of them: 129 knots at most
_SAME_REFERENCE = 0.02  # references within this share of their span count as one
# So do any within this share of full scale, whose slope would be noise. Weights come smaller than pressures.
_LEAST_PRESSURE_SPAN, _LEAST_SPAN = 0.005, 0.001
_NARROW = 0.1  # of full scale
_LEAST_SLOPE = 0.2  # of the mean slope, anywhere on a curve
_MOST_GAIN = 100  # against the datasheet, either way
_DRIFT = 0.005  # of the references' span
_SITTING_S = 3600
_HALF_LIFE_S = 30 * 86400
_ROBUST_SHARE = 0.75  # of a blend
_LEAST_TRAVEL = 10  # of a ball valve, in percent of the ideal


@dataclass(slots=True)
class Fit:
    curve: Curve
    basis: str  # what the curve is made from, in words
    polynomial: Polynomial | None = None  # from the datasheet's value to the true one
    residuals: list[float] = field(default_factory=list)  # each point's reference, less the curve there
    outliers: list[bool] = field(default_factory=list)
    uncertainty: float | None = None  # at 95 %, within the points
    warnings: list[str] = field(default_factory=list)


def fit(sensor: Sensor, entry: Entry) -> Fit:
    """Raises CalibrationError where the entry can give no curve."""
    if sensor.is_ball_valve:
        return _travel(sensor, entry)
    groups = same_references(sensor, entry.points)
    if sensor.model != "physics" and len(groups) > 1:
        found = _through_points(sensor, entry, groups)
    elif sensor.model != "physics" and entry.formula:
        found = _from_formula(sensor, entry)
    else:
        found = _from_datasheet(sensor, entry)
    found.residuals = [point.reference - found.curve.value_at(entry.code_of(point)) for point in entry.points]
    found.outliers = found.outliers or [False] * len(entry.points)
    if found.polynomial and len(groups) > 1:
        kept = [residual for residual, out in zip(found.residuals, found.outliers, strict=True) if not out]
        found.uncertainty = regression.prediction_interval(kept, len(found.polynomial.coefficients))
        span = max(p.reference for p in entry.points) - min(p.reference for p in entry.points)
        if span < _NARROW * sensor.full_scale:
            found.warnings.append(
                f"Its points span only {span / sensor.full_scale * 100:.1f} % of full scale."
            )
        if abs(drift := _drift(sensor, entry, groups, found.residuals)) > _DRIFT * span:
            moved = f"{sensor.show(abs(drift))} {'higher' if drift > 0 else 'lower'}"
            found.warnings.append(f"Drift: it now reads up to {moved} than at its earlier points.")
    return found


def fit_or_datasheet(sensor: Sensor, entry: Entry) -> Fit:
    """For stored points, which a change of model can leave without a curve."""
    try:
        return fit(sensor, entry)
    except CalibrationError as error:
        count = len(entry.points)
        misses = [p.reference - sensor.datasheet.value_at(entry.code_of(p)) for p in entry.points]
        warning = f"What is filed is not used: {error}"
        return Fit(sensor.datasheet, "datasheet", None, misses, [False] * count, None, [warning])


def calibration_of(sensor: Sensor, entry: Entry) -> Calibration:
    curve = fit_or_datasheet(sensor, entry).curve
    tare_code = entry.tare.code if entry.tare else None
    return Calibration(channel=sensor.name, curve=curve, tare_code=tare_code, drive_ua=entry.drive_ua)


def same_references(sensor: Sensor, points: Sequence[Point]) -> list[list[int]]:
    """The points' indices, oldest first, in one group for each distinct reference."""
    references = [point.reference for point in points]
    span = max(references, default=0) - min(references, default=0)
    least = _LEAST_PRESSURE_SPAN if sensor.is_pressure else _LEAST_SPAN
    near = max(_SAME_REFERENCE * span, least * sensor.full_scale)
    groups: list[list[int]] = []
    for index in sorted(range(len(points)), key=references.__getitem__):
        if groups and references[index] - references[groups[-1][0]] <= near:
            groups[-1].append(index)
        else:
            groups.append([index])
    return [sorted(group) for group in groups]


def _from_datasheet(sensor: Sensor, entry: Entry) -> Fit:
    """One reference says nothing about the slope, so it moves the curve and does not make it calibrated."""
    sheet, shift, basis = sensor.datasheet, entry.shift, "datasheet, zeroed" if entry.shift else "datasheet"
    if entry.points and sensor.model != "physics":
        shift = fmean(entry.code_of(point) - sheet.code_at(point.reference) for point in entry.points)
        basis = "datasheet, moved to one reference"
    codes = tuple(code + shift for code in sheet.codes)
    return Fit(replace(sheet, codes=codes, calibrated=sheet.calibrated or entry.trusted), basis)


def _from_formula(sensor: Sensor, entry: Entry) -> Fit:
    assert entry.formula
    sheet, given = sensor.datasheet, entry.formula.polynomial
    centre = sheet.value_at(given.centre + entry.shift)
    scale = sheet.value_at(given.centre + entry.shift + given.scale) - centre
    low, high = entry.formula.low_code + entry.shift, entry.formula.high_code + entry.shift
    polynomial = Polynomial(given.coefficients, centre, scale)
    curve = _table(sensor, polynomial, low, high) if scale and low < high else None
    if curve is None:
        raise CalibrationError("its polynomial folds back or flattens within the sensor's range")
    return Fit(curve, "imported polynomial", polynomial)


def _through_points(sensor: Sensor, entry: Entry, groups: list[list[int]]) -> Fit:
    codes = [entry.code_of(point) for point in entry.points]
    xs, ys = [sensor.datasheet.value_at(code) for code in codes], [p.reference for p in entry.points]
    _check_gain(sensor, xs, ys)
    distinct = min(len(groups), len(set(xs)))
    wanted = min(1 if sensor.model == "linear" else 3, distinct - 1)
    # To tell an outlier from a bend, a robust fit needs references to spare.
    spared = max(1, min(3, (distinct - 1) // 2))
    wanted = spared if sensor.model == "robust" else wanted
    for degree in range(wanted, 0, -1):
        polynomial, outliers = regression.least_squares(xs, ys, degree), list[bool]()
        if sensor.model in ("robust", "blend"):
            resistant, outliers = regression.robust(xs, ys, min(degree, spared), _recency(entry, groups))
            share = _ROBUST_SHARE if sensor.model == "blend" else 1
            polynomial = regression.mixed(resistant, polynomial, share)
        if curve := _table(sensor, polynomial, min(codes), max(codes)):
            lowered = f"A {DEGREE_NAMES[wanted]} would fold back or flatten, so check the points."
            basis = f"{DEGREE_NAMES[degree]} through {len(groups)} references"
            found = Fit(curve, basis, polynomial, outliers=outliers)
            found.warnings += [lowered] if degree < wanted else []
            _check_direction(sensor, curve)
            return found
    raise CalibrationError("its signal neither rises nor falls with the references")


def _check_gain(sensor: Sensor, xs: Sequence[float], ys: Sequence[float]) -> None:
    moved, asked = max(xs) - min(xs), max(ys) - min(ys)
    if not asked / _MOST_GAIN < moved < asked * _MOST_GAIN:
        raise CalibrationError(
            f"its references differ by {asked:g} {sensor.unit}, "
            f"but by its datasheet its signal moved {sensor.show(moved)}"
        )


def _check_direction(sensor: Sensor, curve: Curve) -> None:
    """A bridge can be wired backwards. Other sensors cannot."""
    if curve.rises != sensor.datasheet.rises and not sensor.can_be_tared:
        raise CalibrationError("its points would make it read less as the true value rises")


def _recency(entry: Entry, groups: list[list[int]]) -> list[float]:
    """A point's weight halves with each newer one at its reference, and with each month of its age."""
    newest_s = max(point.time_s for point in entry.points)
    newer = {index: len(group) - 1 - rank for group in groups for rank, index in enumerate(group)}
    months = [(newest_s - point.time_s) / _HALF_LIFE_S for point in entry.points]
    return [0.5 ** min(10, newer[index] + age) for index, age in enumerate(months)]


def _table(sensor: Sensor, polynomial: Polynomial, low: float, high: float) -> Curve | None:
    """None unless it is monotone. Beyond `low` and `high` it goes on at its mean slope."""
    sheet = sensor.datasheet
    steps = 1 if sensor.is_straight and len(polynomial.coefficients) == 2 else _STEPS
    codes = _spaced(low, high, steps)
    xs = [sheet.value_at(code) for code in codes]
    values = [polynomial.at(x) for x in xs]
    slope = (values[-1] - values[0]) / (xs[-1] - xs[0])
    slopes = ((v2 - v1) / (x2 - x1) for (x1, v1), (x2, v2) in pairwise(zip(xs, values, strict=True)))
    if not slope or not all(each / slope >= _LEAST_SLOPE for each in slopes):
        return None
    outer, reach = 1 if sensor.is_straight else _OUTER_STEPS, (high - low) / 10
    below = _spaced(min(sheet.codes[0], low - reach), low, outer)[:-1]
    above = _spaced(high, max(sheet.codes[-1], high + reach), outer)[1:]
    return replace(
        sheet,
        codes=(*below, *codes, *above),
        values=(
            *(values[0] + slope * (sheet.value_at(code) - xs[0]) for code in below),
            *values,
            *(values[-1] + slope * (sheet.value_at(code) - xs[-1]) for code in above),
        ),
        calibrated=True,
        fitted=(low, high),
    )


def _spaced(start: float, end: float, steps: int) -> list[float]:
    return [start + (end - start) * step / steps for step in range(steps + 1)]


def _drift(sensor: Sensor, entry: Entry, groups: list[list[int]], residuals: list[float]) -> float:
    """The most that new points differ from old: at the same reference, or from one sitting to the next."""
    points = entry.points
    moves = [median(residuals[i] for i in old) - residuals[new] for *old, new in groups if old]
    since_s = max(point.time_s for point in points) - _SITTING_S
    earlier = replace(entry, points=tuple(p for p in points if p.time_s < since_s))
    if (line := _plain_curve(sensor, earlier)) and line.fitted:
        recent = [(entry.code_of(p), p.reference) for p in points if p.time_s >= since_s]
        low, high = line.fitted
        moves += [line.value_at(code) - reference for code, reference in recent if low <= code <= high]
    return max(moves, key=abs, default=0)


def _plain_curve(sensor: Sensor, entry: Entry) -> Curve | None:
    groups = same_references(sensor, entry.points)
    try:
        return _through_points(sensor, entry, groups).curve if len(groups) > 1 else None
    except CalibrationError:
        return None


def _travel(sensor: Sensor, entry: Entry) -> Fit:
    sheet = sensor.datasheet
    closed = sheet.codes[0] if entry.closed_code is None else entry.closed_code
    opened = sheet.codes[-1] if entry.open_code is None else entry.open_code
    travel = sheet.value_at(opened) - sheet.value_at(closed)
    if travel < _LEAST_TRAVEL:
        raise CalibrationError(
            f"its open end would be {travel:.0f} % of the ideal travel above its closed end, "
            f"and must be at least {_LEAST_TRAVEL} %; is the valve at that end?"
        )
    ends = [end for end, code in (("closed", entry.closed_code), ("open", entry.open_code)) if code]
    basis = f"{' and '.join(ends)} captured" if ends else "datasheet"
    return Fit(replace(sheet, codes=(closed, opened)), basis)

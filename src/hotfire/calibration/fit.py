"""A sensor's entry and model to a strictly monotone curve, with its residuals and uncertainty.

The polynomial maps the datasheet's value to the true one. For a straight datasheet that is the same as
fitting the codes, and a curved one, such as an RTD's, keeps its shape.
"""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean, median

from msgspec.structs import replace

from hotfire.calibration import points, regression
from hotfire.calibration.curve import CLOSED_PERCENT, IDEAL_DRIVE_UA, OPEN_PERCENT, Calibration, Curve
from hotfire.calibration.entry import CalibrationError, Entry, Polynomial, Sensor
from hotfire.calibration.plausible import check_curve, check_offset, check_signal
from hotfire.calibration.points import Pair

DEGREE_NAMES = ("constant", "line", "parabola", "cubic")

_STEPS, _OUTER_STEPS = 64, 32  # within the points, and on each side of them: 129 knots at most
_NARROW = 0.1  # of full scale
_LEAST_SLOPE = 0.2  # of the mean slope, anywhere on a curve
_DRIFT = 0.005  # of the references' span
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
    pairs = points.pairs_of(sensor, entry)
    if uses_formula(sensor, entry):
        found = _from_formula(sensor, entry)
    elif sensor.model != "physics" and len(points.same_references(sensor, pairs)) > 1:
        found = _through_points(sensor, pairs)
        found.warnings += _drift(sensor, pairs, found.curve)
    else:
        found = _from_datasheet(sensor, entry, pairs)
    found.curve = replace(found.curve, zero_code=entry.zero_code)
    found.residuals = [pair.reference - found.curve.value_at(pair.code) for pair in pairs]
    found.outliers = found.outliers or [False] * len(pairs)
    return found


def uses_formula(sensor: Sensor, entry: Entry) -> bool:
    """An imported polynomial serves until points span enough to do better."""
    is_narrow = points.span_of(points.pairs_of(sensor, entry)) < _NARROW * sensor.full_scale
    return sensor.model != "physics" and entry.formula is not None and is_narrow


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


def _from_datasheet(sensor: Sensor, entry: Entry, pairs: Sequence[Pair]) -> Fit:
    """One reference says nothing about the slope, so it moves the curve and does not make it calibrated."""
    sheet, shift, basis = sensor.datasheet, entry.shift, "datasheet, zeroed" if entry.shift else "datasheet"
    if pairs and sensor.model != "physics":
        shift = fmean(pair.code - sheet.code_at(pair.reference) for pair in pairs)
        basis = "datasheet, moved to one reference"
    codes = tuple(code + shift for code in sheet.codes)
    curve = replace(sheet, codes=codes, calibrated=sheet.calibrated or entry.trusted)
    return Fit(curve, basis, warnings=check_offset(sensor, curve))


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
    warnings = check_curve(sensor, curve, None)
    if entry.points:
        enough = sensor.show(_NARROW * sensor.full_scale)
        warnings.append(f"Its points are not used until they span {enough}; its imported polynomial is.")
    return Fit(curve, "imported polynomial", polynomial, warnings=warnings)


def _through_points(sensor: Sensor, pairs: Sequence[Pair]) -> Fit:
    """An outlier has no part in the curve, its degree or its span."""
    kept = points.without_outliers(sensor, pairs) if sensor.model in ("robust", "blend") else pairs
    check_signal(sensor, kept)
    bent = points.check_straight(sensor, kept)
    found = _best_curve(sensor, kept)
    assert found.polynomial
    found.warnings += check_curve(sensor, found.curve, points.distinct(sensor, kept)) + bent
    residuals = [pair.reference - found.curve.value_at(pair.code) for pair in kept]
    found.uncertainty = regression.prediction_interval(residuals, len(found.polynomial.coefficients))
    if (share := points.span_of(kept) / sensor.full_scale) < _NARROW:
        found.warnings.append(f"Its points span only {share * 100:.1f} % of full scale.")
    found.outliers = [pair not in kept for pair in pairs]
    if found.outliers[-1]:
        found.warnings.append(
            "Its NEWEST point is ignored as an outlier. Remove it if it is wrong; "
            "if the sensor has changed, capture three references or more."
        )
    elif any(found.outliers):
        found.warnings.append(f"Outliers, which are ignored: {sum(found.outliers)} of its earlier points.")
    return found


def _best_curve(sensor: Sensor, pairs: Sequence[Pair]) -> Fit:
    """Of the highest degree that its model wants and that keeps to its points."""
    distinct, codes = points.distinct(sensor, pairs), [pair.code for pair in pairs]
    spared = max(1, min(3, (distinct - 1) // 2))  # a robust fit keeps references to spare
    wanted = {"linear": 1, "robust": spared}.get(sensor.model, min(3, distinct - 1))
    for degree in range(wanted, 0, -1):
        polynomial = points.polynomial_through(pairs, degree)
        if sensor.model in ("robust", "blend"):
            recent = points.polynomial_through(pairs, min(degree, spared), points.recency(sensor, pairs))
            polynomial = regression.mixed(recent, polynomial, _ROBUST_SHARE if sensor.model == "blend" else 1)
        curve = _table(sensor, polynomial, min(codes), max(codes))
        if curve and (degree == 1 or not _swings(sensor, pairs, polynomial)):
            lowered = f"A {DEGREE_NAMES[wanted]} would fold back or swing between the points, so check them."
            basis = f"{DEGREE_NAMES[degree]} through {distinct} references"
            return Fit(curve, basis, polynomial, warnings=[lowered] if degree < wanted else [])
    raise CalibrationError("its signal neither rises nor falls with the references")


def _swings(sensor: Sensor, pairs: Sequence[Pair], polynomial: Polynomial) -> bool:
    """Whether it bends more than its points do, as it may in a wide gap between them."""
    line, reads = points.polynomial_through(pairs, 1), [pair.read for pair in pairs]
    most = points.bend(pairs) + points.scatter(sensor, pairs)
    return any(abs(polynomial.at(x) - line.at(x)) > most for x in _spaced(min(reads), max(reads), _STEPS))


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


def _drift(sensor: Sensor, pairs: Sequence[Pair], curve: Curve) -> list[str]:
    """Warns where new points differ from old: at the same reference, or from one sitting to the next."""
    misses = {pair: pair.reference - curve.value_at(pair.code) for pair in pairs}
    groups = points.same_references(sensor, pairs)
    moves = [median(misses[pair] for pair in old) - misses[new] for *old, new in groups if old]
    since_s = max(pair.time_s for pair in pairs) - points.SITTING_S
    earlier = [pair for pair in pairs if pair.time_s < since_s]
    with contextlib.suppress(CalibrationError):
        then = _through_points(sensor, earlier).curve if points.distinct(sensor, earlier) > 1 else None
        if then and then.fitted:
            low, high = then.fitted
            recent = [pair for pair in pairs if pair.time_s >= since_s and low <= pair.code <= high]
            moves += [then.value_at(pair.code) - pair.reference for pair in recent]
    drift = max(moves, key=abs, default=0)
    if abs(drift) <= _DRIFT * points.span_of(pairs):
        return []
    moved = f"{sensor.show(abs(drift))} {'higher' if drift > 0 else 'lower'}"
    return [f"Drift: it now reads up to {moved} than at its earlier points."]


def _travel(sensor: Sensor, entry: Entry) -> Fit:
    sheet = sensor.datasheet
    closed = sheet.codes[0] if entry.closed_code is None else entry.closed_code
    opened = sheet.codes[-1] if entry.open_code is None else entry.open_code
    travel = sheet.value_at(opened) - sheet.value_at(closed)
    if travel < _LEAST_TRAVEL:
        raise CalibrationError(
            f"its open end would be {round(travel)} % of the ideal travel above its closed end, "
            f"and must be at least {_LEAST_TRAVEL} %; is the valve at that end?"
        )
    ends = [end for end, code in (("closed", entry.closed_code), ("open", entry.open_code)) if code]
    basis = f"{' and '.join(ends)} captured" if ends else "datasheet"
    found = Fit(replace(sheet, codes=(closed, opened)), basis)
    least_ua, most_ua = IDEAL_DRIVE_UA
    low, high = (
        round(100 * (ua - least_ua) / (most_ua - least_ua)) for ua in entry.drive_ua or IDEAL_DRIVE_UA
    )
    if low > CLOSED_PERCENT or high < OPEN_PERCENT:
        found.warnings.append(
            f"Its currents drive it only from {low} % to {high} % of the ideal travel, in an abort too. "
            "Check that it shuts and opens fully."
        )
    return found

"""Which of a sensor's points can be believed.

Against its datasheet, a sound sensor is nearly a straight line. A cubic can bend through a mistyped reference
and leave no residual, so points are judged against a line, whatever the model.
"""

from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from hotfire.calibration import regression
from hotfire.calibration.entry import CalibrationError, Entry, Polynomial, Sensor

SITTING_S = 3600

_SAME_REFERENCE = 0.02  # references within this share of their span count as one
# So do any within this share of full scale, whose slope would be noise. Weights come smaller than pressures.
_LEAST_PRESSURE_SPAN, _LEAST_SPAN = 0.005, 0.001
_SCATTER = 0.0075  # of the references' span: points this near to one line agree
_MOST_BEND = 4  # times that
_OUTLIER = 7  # times the median miss, which is about 4.7 standard deviations
_MAJORITY = 3  # references, since a line goes through any two
_HALF_LIFE_S = 30 * 86400


class Pair(NamedTuple):
    """A point, as a fit sees it."""

    number: int  # from 1
    code: float
    read: float  # by the datasheet
    reference: float
    time_s: float


def pairs_of(sensor: Sensor, entry: Entry) -> list[Pair]:
    codes = map(entry.code_of, entry.points)
    return [
        Pair(number, code, sensor.datasheet.value_at(code), point.reference, point.time_s)
        for number, (point, code) in enumerate(zip(entry.points, codes, strict=True), 1)
    ]


def span_of(pairs: Sequence[Pair]) -> float:
    references = [pair.reference for pair in pairs]
    return max(references, default=0) - min(references, default=0)


def same_references(sensor: Sensor, pairs: Sequence[Pair]) -> list[list[Pair]]:
    """One group for each distinct reference, oldest point first."""
    near = max(_SAME_REFERENCE * span_of(pairs), _least_span(sensor))
    groups: list[list[Pair]] = []
    for pair in sorted(pairs, key=lambda pair: pair.reference):
        if groups and pair.reference - groups[-1][0].reference <= near:
            groups[-1].append(pair)
        else:
            groups.append([pair])
    return [sorted(group) for group in groups]


def distinct(sensor: Sensor, pairs: Sequence[Pair]) -> int:
    return min(len(same_references(sensor, pairs)), len({pair.read for pair in pairs}))


def recency(sensor: Sensor, pairs: Sequence[Pair]) -> list[float]:
    """A point's weight halves with each newer one at its reference, and with each month of its age."""
    newest_s = max(pair.time_s for pair in pairs)
    newer = {pair: n for group in same_references(sensor, pairs) for n, pair in enumerate(reversed(group))}
    return [0.5 ** min(10, newer[pair] + (newest_s - pair.time_s) / _HALF_LIFE_S) for pair in pairs]


def polynomial_through(pairs: Sequence[Pair], degree: int, weights: Sequence[float] = ()) -> Polynomial:
    return regression.least_squares([p.read for p in pairs], [p.reference for p in pairs], degree, weights)


def scatter(sensor: Sensor, pairs: Sequence[Pair]) -> float:
    """How far from their line sound points may lie."""
    return max(_SCATTER * span_of(pairs), _least_span(sensor) / 2)


def bend(pairs: Sequence[Pair]) -> float:
    """How far from their line these do."""
    line = polynomial_through(pairs, 1)
    return max(abs(pair.reference - line.at(pair.read)) for pair in pairs)


def check_straight(sensor: Sensor, pairs: Sequence[Pair]) -> list[str]:
    """Refuses points that cannot all be right, and returns a warning for those that may not be."""
    miss, usual = bend(pairs), scatter(sensor, pairs)
    off = f"points lie up to {sensor.show(miss)} off a straight line"
    if miss > _MOST_BEND * usual:
        raise CalibrationError(
            f"its {off}, and {sensor.show(_MOST_BEND * usual)} is the most. A reference is mistyped, or the "
            "sensor was not at it: remove any wrong point, or clear the sensor if it has changed"
        )
    return [f"Its {off}; check their references."] if miss > usual else []


def without_outliers(sensor: Sensor, pairs: Sequence[Pair]) -> list[Pair]:
    """The newest sitting has the last word where it agrees with itself, however many older points differ."""
    kept = _majority(sensor, pairs)
    since_s = max(pair.time_s for pair in pairs) - SITTING_S
    sitting = [pair for pair in pairs if pair.time_s >= since_s]
    fresh = _majority(sensor, [group[-1] for group in same_references(sensor, sitting)])
    if distinct(sensor, fresh) >= _MAJORITY and _agree(sensor, fresh):
        both = sorted({*kept, *fresh})
        return both if _agree(sensor, both) else _joined(sensor, fresh, pairs)
    return kept


def _majority(sensor: Sensor, pairs: Sequence[Pair]) -> list[Pair]:
    """All of them, unless enough agree to show the others wrong."""
    if distinct(sensor, pairs) < _MAJORITY:
        return list(pairs)
    line = regression.median_line([pair.read for pair in pairs], [pair.reference for pair in pairs])
    misses = {pair: abs(pair.reference - line.at(pair.read)) for pair in pairs}
    limit = max(_OUTLIER * median(misses.values()), _least_span(sensor) / 2)
    near = [pair for pair in pairs if misses[pair] <= limit]
    return _joined(sensor, near, pairs) if distinct(sensor, near) >= _MAJORITY else list(pairs)


def _joined(sensor: Sensor, kept: list[Pair], others: Sequence[Pair]) -> list[Pair]:
    """With each of the others that agrees with them, the newest first."""
    for pair in sorted({*others} - {*kept}, reverse=True):
        if _agree(sensor, [*kept, pair]):
            kept = [*kept, pair]
    return sorted(kept)


def _agree(sensor: Sensor, pairs: Sequence[Pair]) -> bool:
    return bend(pairs) <= scatter(sensor, pairs)


def _least_span(sensor: Sensor) -> float:
    return (_LEAST_PRESSURE_SPAN if sensor.is_pressure else _LEAST_SPAN) * sensor.full_scale

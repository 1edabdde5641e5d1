"""Polynomials through points.

This is plain Python because the supervisor fits the stored points as it starts, and must not load numpy,
whose threads would take its signals.
"""

from collections.abc import Sequence
from itertools import zip_longest
from math import fsum
from statistics import fmean, median

from hotfire.calibration.entry import Polynomial

_STUDENT = (12.706, 4.303, 3.182, 2.776)


def least_squares(
    xs: Sequence[float], ys: Sequence[float], degree: int, weights: Sequence[float] = ()
) -> Polynomial:
    """By projection on orthogonal polynomials. There must be more distinct `xs` than the degree."""
    ws = weights or [1.0] * len(xs)
    centre, scale = fmean(xs), max(xs) - min(xs)
    us = [(x - centre) / scale for x in xs]

    def dot(a: Sequence[float], b: Sequence[float]) -> float:
        return fsum(w * p * q for w, p, q in zip(ws, a, b, strict=True))

    basis: list[tuple[list[float], list[float]]] = []  # each one's coefficients, and its values at `us`
    fitted: list[float] = []
    for power in range(degree + 1):
        terms, values = [0.0] * power + [1.0], [u**power for u in us]
        for other_terms, other in basis:
            share = dot(values, other) / dot(other, other)
            terms, values = _add(terms, -share, other_terms), _add(values, -share, other)
        basis.append((terms, values))
        fitted = _add(fitted, dot(ys, values) / dot(values, values), terms)
    return Polynomial(tuple(fitted), centre, scale)


def median_line(xs: Sequence[float], ys: Sequence[float]) -> Polynomial:
    """By repeated medians, so that up to half of the points may be anywhere."""
    points = list(zip(xs, ys, strict=True))
    slope = median(median((y2 - y) / (x2 - x) for x2, y2 in points if x2 != x) for x, y in points)
    return Polynomial((median(y - slope * x for x, y in points), slope))


def mixed(first: Polynomial, second: Polynomial, share: float) -> Polynomial:
    """Of two fits to the same points; `share` is the first's."""
    terms = _add([share * term for term in first.coefficients], 1 - share, second.coefficients)
    return Polynomial(tuple(terms), first.centre, first.scale)


def prediction_interval(residuals: Sequence[float], terms: int) -> float | None:
    """Half the width of the band that holds 95 % of new points; None where no point is spare."""
    spare = len(residuals) - terms
    if spare < 1:
        return None
    variance = fsum(residual**2 for residual in residuals) / spare
    return float(student_95(spare) * (variance * (1 + terms / len(residuals))) ** 0.5)


def student_95(freedom: int) -> float:
    """Two-sided; beyond the table, by the Cornish-Fisher series."""
    if freedom <= len(_STUDENT):
        return _STUDENT[freedom - 1]
    return Polynomial((1.95996, 2.37227, 2.82250, 2.55585, 1.58953)).at(1 / freedom)


def _add(a: Sequence[float], times: float, b: Sequence[float]) -> list[float]:
    return [p + times * q for p, q in zip_longest(a, b, fillvalue=0.0)]

"""A calibration as the core and a stored run know it: a monotone table from code to value."""

from bisect import bisect_right
from collections.abc import Sequence

from msgspec import Struct


class Curve(Struct, frozen=True, kw_only=True):
    """Straight between its points, and straight on beyond the two ends."""

    codes: tuple[float, ...]  # at least two, rising
    values: tuple[float, ...]  # rising too
    low_code: float  # a lower code means a broken sensor, and has no value
    high_code: float  # a higher code has no value either, but is above any limit
    zero_is_failure: bool  # an ADC sends exactly 0 for a failed read
    calibrated: bool  # if not, its values are shown, marked, and are never acted on

    def value_at(self, code: float) -> float:
        return _interpolate(code, self.codes, self.values)

    def code_at(self, value: float) -> float:
        return _interpolate(value, self.values, self.codes)


def _interpolate(x: float, xs: Sequence[float], ys: Sequence[float]) -> float:
    i = bisect_right(xs, x, 1, len(xs) - 1)
    return ys[i - 1] + (x - xs[i - 1]) * (ys[i] - ys[i - 1]) / (xs[i] - xs[i - 1])

"""A curve, for whole columns."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from hotfire.calibration.curve import Curve


def convert(curve: Curve, raw: NDArray[np.float64]) -> NDArray[np.float64]:
    """The value of each code, and NaN for a code that has none."""
    codes, values = _table(curve)
    if len(codes) == 2:
        result = _line(raw, codes, values)
    else:
        result = np.interp(raw, codes, values)
        for beyond, end in ((raw < codes[0], slice(2)), (raw > codes[-1], slice(-2, None))):
            if beyond.any():
                result[beyond] = _line(raw[beyond], codes[end], values[end])
    invalid = (raw < curve.low_code) | (raw > curve.high_code)
    if curve.zero_is_failure:
        invalid |= raw == 0
    result[invalid] = np.nan
    return result


def compensate(
    curve: Curve, raw: NDArray[np.float64], junction_c: NDArray[np.float64]
) -> NDArray[np.float64]:
    """A thermocouple's codes as they would have been against 0 °C. See `core.sensor.Junction`."""
    codes, values = _table(curve)
    order = 1 if curve.rises else -1
    failed = (raw == 0) & curve.zero_is_failure
    return np.where(failed, np.nan, raw + np.interp(junction_c, values[::order], codes[::order]))


@lru_cache(maxsize=1024)
def _table(curve: Curve) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    return np.array(curve.codes, np.float64), np.array(curve.values, np.float64)


def _line(
    raw: NDArray[np.float64], codes: NDArray[np.float64], values: NDArray[np.float64]
) -> NDArray[np.float64]:
    result: NDArray[np.float64] = raw - codes[0]
    result *= (values[1] - values[0]) / (codes[1] - codes[0])
    result += values[0]
    return result

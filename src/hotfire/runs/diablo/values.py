"""What the numbers in a recording mean."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from hotfire.wire.elodin.diablo import STATUS_CALIBRATED, STATUS_NO_SIGNAL

Column = NDArray[np.float64]
Converted = tuple[Column, Column]  # a channel's values, NaN where there is none, and its raw codes
# From a component's numbers, and the codes and statuses beside them, NaN where there are none.
Convert = Callable[[Column, Column, Column], Converted]
_FULL_COUNT, _FULL_VOLTS = 4095, 3.3  # of a valve board's converter


def plain(numbers: Column, codes: Column, status: Column) -> Converted:
    return np.where(np.isfinite(numbers), numbers, np.nan), codes


def level(numbers: Column, codes: Column, status: Column) -> Converted:
    return numbers, numbers


def unconverted(numbers: Column, codes: Column, status: Column) -> Converted:
    return np.full_like(numbers, np.nan), numbers


def reading(numbers: Column, codes: Column, status: Column, floor: float) -> Converted:
    """The Diablo stack writes 0 for what it does not know. A code under `floor` is from a broken loop."""
    unknown = (status == STATUS_NO_SIGNAL) | ((numbers == 0) & (status != STATUS_CALIBRATED))
    unknown |= ~np.isfinite(numbers) | (codes < floor)
    return np.where(unknown, np.nan, numbers), codes


def board_reading(numbers: Column, codes: Column, status: Column, floor: float) -> Converted:
    """A board sends the code 0 for a failed read, which the Diablo stack converts like any other."""
    return reading(np.where(codes == 0, np.nan, numbers), codes, status, floor)


def angle(numbers: Column, codes: Column, status: Column) -> Converted:
    return np.where(numbers == 0, np.nan, numbers % 4096 * 360 / 4096), numbers


def coil(numbers: Column, codes: Column, status: Column) -> Converted:
    """The firmware sends the bits of a float32 in volts, at 1 A per volt. Only a count can be under 4096."""
    with np.errstate(invalid="ignore"):
        bits = numbers.astype(np.int64).astype(np.uint32)
        volts = np.where(bits <= _FULL_COUNT, bits / _FULL_COUNT * _FULL_VOLTS, bits.view(np.float32))
    return np.where((volts >= 0) & (volts <= _FULL_VOLTS), volts, np.nan), volts

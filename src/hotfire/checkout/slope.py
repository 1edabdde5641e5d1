"""How fast a reading changes, and how well its noise lets that be known."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# Real noise wanders, so neighbouring samples are no independent witnesses. The line is fitted to the means
# of a few blocks, and their scatter gives the margin. That also widens it where the trace is not straight.
_BLOCKS = 10
_STUDENT_99 = {2: 9.925, 3: 5.841, 4: 4.604, 5: 4.032, 6: 3.707, 7: 3.499, 8: 3.355}  # by degrees of freedom
LEAST_SAMPLES = 4


class Slope(NamedTuple):
    per_min: float
    margin: float  # the truth lies within this of it, 99 times in 100

    def is_within(self, limit: float) -> bool | None:
        """Either way. None if the noise leaves it open."""
        if abs(self.per_min) + self.margin <= limit:
            return True
        return False if abs(self.per_min) - self.margin > limit else None


def slope_of(time_s: NDArray[np.float64], value: NDArray[np.float64]) -> Slope | None:
    """None for too few samples."""
    if len(time_s) < LEAST_SAMPLES or time_s[0] == time_s[-1]:
        return None
    blocks = min(_BLOCKS, len(time_s))
    edges = np.arange(blocks + 1) * len(time_s) // blocks
    x, y = (np.add.reduceat(column, edges[:-1]) / (edges[1:] - edges[:-1]) for column in (time_s, value))
    x, y = x - x.sum() / blocks, y - y.sum() / blocks
    per_s = float(x @ y / (x @ x))
    error = math.sqrt(float(np.square(y - per_s * x).sum() / (blocks - 2) / (x @ x)))
    return Slope(60 * per_s, 60 * _STUDENT_99[blocks - 2] * error)

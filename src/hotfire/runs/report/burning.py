"""When the engine burned, by its chamber pressure or its thrust."""

import numpy as np

from hotfire.runs.report.trace import Interval, Trace

GRAVITY_M_S2 = 9.80665
# The least rise that counts as burning. A nozzle chokes at about one atmosphere over ambient, and a cold
# flow stays far below that.
LEAST_RISE = {"psi": 15.0, "kg": 5.0}
_LEAST_NOISES = 10


def half_level(rise: Trace, unit: str) -> float | None:
    """Half of the level at which a trace, less its baseline, stayed while it was up. None if it never was."""
    least = max(LEAST_RISE[unit], _LEAST_NOISES * rise.noise)
    up = rise.value > least
    if not (up[1:] & up[:-1]).any():  # one sample alone is a glitch
        return None
    # The top is taken from pairs of samples, so that no glitch sets it.
    top = float(np.minimum(rise.value[1:], rise.value[:-1]).max())
    return float(np.median(rise.value[rise.value > max(least, top / 10)])) / 2


def time_above(trace: Trace, level: float) -> Interval | None:
    """From its first rise through a level to its last fall. None if it is above at either end."""
    above = trace.value > level
    rows = np.flatnonzero(above[1:] & above[:-1])
    if not len(rows) or rows[0] == 0 or rows[-1] + 2 == len(trace):
        return None
    return Interval(trace.crossing(rows[0], level), trace.crossing(rows[-1] + 2, level))

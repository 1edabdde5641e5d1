"""From duties to the on-times that the valves and the firmware can give."""

from collections.abc import Sequence

import numpy as np

from hotfire.control.history import Floats
from hotfire.profile.controller_settings import STEP_MS, Control


def possible_ms(control: Control) -> list[int]:
    """A valve that opens or shuts stays so for the dwell."""
    period_ms, dwell_ms = control.period_ms, control.dwell_ms
    return [
        0,
        *(ms for ms in range(0, period_ms, STEP_MS) if dwell_ms <= ms <= period_ms - dwell_ms),
        period_ms,
    ]


def best_on_ms(
    control: Control, duties: Floats, gradient: Floats, hessian: Floats, longest_ms: Sequence[float]
) -> tuple[int, int]:
    """The pair that costs least, so that one valve makes up for the other's rounding."""
    possible = np.array(possible_ms(control))
    # The cost's shape is known only near the duties, so neither is raised by more than rounding it up.
    rounded_up = possible[np.searchsorted(possible, duties * control.period_ms - 1e-9)]
    fuel_ms, ox_ms = (possible[possible <= most_ms] for most_ms in np.minimum(rounded_up, longest_ms))
    x, y = fuel_ms[:, None] / control.period_ms - duties[0], ox_ms / control.period_ms - duties[1]
    (a, b), (_, c) = hessian
    costs = gradient[0] * x + gradient[1] * y + (a * x * x + c * y * y) / 2 + b * x * y
    row, column = np.unravel_index(np.argmin(costs), costs.shape)
    return int(fuel_ms[row]), int(ox_ms[column])

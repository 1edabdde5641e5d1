import math

import numpy as np
import pytest

from hotfire.calibration.curve import Curve
from hotfire.telemetry.conversion import convert


@pytest.mark.parametrize("sign", [1, -1])
def test_a_column_goes_straight_on_past_its_table_and_has_no_value_outside_its_range(sign):
    values = tuple(sign * value for value in (1, 2, 6))
    curve = Curve(
        codes=(10, 20, 30), values=values, low_code=-10, high_code=40, zero_is_failure=True, calibrated=True
    )
    found = convert(curve, np.array([-11, -10, 0, 15, 25, 40, 41, math.nan, math.inf]))
    np.testing.assert_allclose(
        sign * found, [math.nan, -1, math.nan, 1.5, 4, 10, math.nan, math.nan, math.nan]
    )

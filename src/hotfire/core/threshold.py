"""A limit on one sensor, applied to every sample as a comparison of codes."""

import math
from collections.abc import Sequence

from hotfire.core.sensor import Sensor
from hotfire.journal.records import MS


class Threshold:
    def __init__(self, sensor: Sensor, above: float | None, below: float | None, for_ms: int = 0) -> None:
        curve = sensor.curve
        self._sensor = sensor
        self._above, self._below = above, below
        self._above_code = math.inf if above is None else min(curve.code_at(above), curve.high_code)
        self._below_code = -math.inf if below is None else min(curve.code_at(below), curve.high_code)
        self._for_ns = for_ms * MS
        self._since_ns: int | None = None
        self.holding = False  # the newest sample is over, and has been for long enough

    def reset(self) -> None:
        self._since_ns, self.holding = None, False

    def is_over(self, value: float) -> bool:
        return (self._above is not None and value > self._above) or (
            self._below is not None and value < self._below
        )

    def scan(self, times_ns: Sequence[int], codes: Sequence[float], overtaken: bool) -> float | None:
        """The first code at which the limit has been passed for long enough, if there is one."""
        low_code, failed_code = self._sensor.curve.low_code, self._sensor.failed_code
        # A packet that was overtaken is judged alone, and leaves the run of newer samples as it is.
        since_ns, holding = (None, False) if overtaken else (self._since_ns, self.holding)
        found = None
        for time_ns, code in zip(times_ns, codes, strict=True):
            if not code >= low_code or code == failed_code:  # written so as to skip NaN too
                continue
            if self._below_code <= code <= self._above_code:
                since_ns, holding = None, False
                continue
            if since_ns is None:
                since_ns = time_ns
            holding = time_ns - since_ns >= self._for_ns
            if holding and found is None:
                found = code
        if not overtaken:
            self._since_ns, self.holding = since_ns, holding
        return found

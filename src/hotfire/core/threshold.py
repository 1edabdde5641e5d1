"""A limit on one sensor, applied to every sample as a comparison of codes."""

import math
from collections.abc import Sequence

from hotfire.core.sensor import Sensor
from hotfire.journal.records import MS


class Threshold:
    def __init__(self, sensor: Sensor, above: float | None, below: float | None, for_ms: int = 0) -> None:
        self._sensor = sensor
        self._above, self._below = above, below
        self.recalibrate()
        self._for_ns = for_ms * MS
        self._since_ns: int | None = None
        self.holding = False  # the newest sample is over, and has been for long enough

    def recalibrate(self) -> None:
        """Find the codes between which the limit is kept."""
        curve = self._sensor.curve
        if curve.rises:
            self.least = (
                -math.inf if self._below is None else min(curve.code_at(self._below), curve.high_code)
            )
            self.most = math.inf if self._above is None else min(curve.code_at(self._above), curve.high_code)
        else:
            self.least = -math.inf if self._above is None else max(curve.code_at(self._above), curve.low_code)
            self.most = math.inf if self._below is None else max(curve.code_at(self._below), curve.low_code)
        if self._sensor.is_derived:  # an input that is over its range may have taken it either way
            self.most = min(self.most, curve.high_code)

    def reset(self) -> None:
        self._since_ns, self.holding = None, False

    @property
    def is_passed(self) -> bool:
        """By the newest sample, for however short a time."""
        return self._since_ns is not None

    def is_over(self, value: float) -> bool:
        if self._sensor.is_derived and value == math.inf:
            return True
        return (self._above is not None and value > self._above) or (
            self._below is not None and value < self._below
        )

    def scan(self, times_ns: Sequence[int], codes: Sequence[float], overtaken: bool) -> float | None:
        """The first code at which the limit has been passed for long enough, if there is one."""
        (least, most), failed_code = self._sensor.sound_codes, self._sensor.failed_code
        # A packet that was overtaken is judged alone, and leaves the run of newer samples as it is.
        since_ns, holding = (None, False) if overtaken else (self._since_ns, self.holding)
        found, low, high = None, self.least, self.most
        for time_ns, code in zip(times_ns, codes, strict=True):
            if not least <= code <= most or code == failed_code:  # written so as to skip NaN too
                continue
            if low <= code <= high:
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

"""One channel's latest reading, or the reason that it has none."""

import math
from collections.abc import Sequence

from hotfire.calibration.curve import Calibration, Curve
from hotfire.journal.records import SECOND
from hotfire.profile.model import Channel


class Sensor:
    def __init__(self, channel: Channel, curve: Curve) -> None:
        self.name = channel.name
        self.unit = channel.unit
        self.calibrate(Calibration(channel=channel.name, curve=curve))
        self.sampled_ns: int | None = None  # the time of its last valid sample
        self.stale_ns = 0  # when that sample gets too old
        self.was_stale = False  # as last announced
        self._code = 0.0
        self._fault: str | None = None  # what was wrong with the last packet, if it had no valid sample

    def calibrate(self, calibration: Calibration) -> None:
        self.curve = curve = calibration.curve
        self.tare = None if calibration.tare_code is None else curve.value_at(calibration.tare_code)
        self.failed_code = 0 if curve.zero_is_failure else None
        # Codes outside these are broken. Those past the top of the range are not.
        self.sound_codes = (curve.low_code, math.inf) if curve.rises else (-math.inf, curve.high_code)

    def take(self, times_ns: Sequence[int], codes: Sequence[float], fresh_for_ns: int) -> None:
        least, most = self.sound_codes
        for chunk in range(len(codes) - 1, -1, -1):
            code = codes[chunk]
            if least <= code <= most and code != self.failed_code:  # false for NaN too
                self._code, self._fault, self.sampled_ns = code, None, times_ns[chunk]
                self.stale_ns = times_ns[chunk] + fresh_for_ns
                return
        broken = codes[-1] != self.failed_code and not math.isnan(codes[-1])
        self._fault = "broken: below its range" if broken else "failed read"

    def settling(self) -> None:
        self._fault = "settling after a self-test"

    @property
    def value(self) -> float:
        """Of the last valid sample. Ask `problem` or `blind` first."""
        return self.value_of(self._code)

    @property
    def is_extrapolated(self) -> bool:
        return (
            self.curve.fitted is not None and not self.curve.fitted[0] <= self._code <= self.curve.fitted[1]
        )

    def value_of(self, code: float) -> float:
        return self.curve.value_at(code) if self.curve.low_code <= code <= self.curve.high_code else math.inf

    def describe(self, code: float) -> str:
        value = self.value_of(code)
        return "past the top of its range" if value == math.inf else f"{value:.1f} {self.unit}"

    def problem(self, now_ns: int) -> str | None:
        """Why it has no reading."""
        if self.sampled_ns is None:
            return self._fault or "no data"
        if now_ns < self.stale_ns:
            return self._fault
        stale = f"stale for {(now_ns - self.sampled_ns) / SECOND:.1f} s"
        return f"{stale} ({self._fault})" if self._fault else stale

    def blind(self, now_ns: int) -> str | None:
        """Why its reading cannot be acted on at this moment."""
        return self.problem(now_ns) if self.curve.calibrated else "not calibrated"

    def gone_blind(self, now_ns: int) -> str | None:
        """The same, but riding out bad samples until the last good one is stale."""
        return self.blind(now_ns) if now_ns >= self.stale_ns or not self.curve.calibrated else None

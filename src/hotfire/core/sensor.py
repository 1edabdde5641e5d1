"""One channel's latest reading, or the reason that it has none."""

import math
from collections.abc import Iterable, Sequence

from hotfire.calibration.curve import Calibration, Curve
from hotfire.journal.records import MS, SECOND
from hotfire.profile.datasheets import ColdJunction

_FAILED, _NO_RESULT, _SETTLING = "failed read", "no result", "settling after a self-test"
_JUNCTION_RANGE_C = (-200, 850)

Columns = Iterable[tuple[int, Sequence[float]]]  # one packet's codes, by connector


class Sensor:
    def __init__(self, name: str, unit: str, curve: Curve, smoothing_ms: int = 0) -> None:
        self.name = name
        self.unit = unit
        self.calibrate(Calibration(channel=name, curve=curve))
        self.sources: tuple[Sensor, ...] = ()  # while one of these is blind, so is it
        self.junction: Junction | None = None
        self.is_derived = False
        self.sampled_ns: int | None = None  # the time of its last valid sample
        self.stale_ns = 0  # when that sample gets too old
        self.was_stale = False  # as last announced
        self.fault: str | None = None  # what was wrong with the last packet, if it had no valid sample
        self.code = 0.0  # of its last valid sample
        self.smoothing_ns = smoothing_ms * MS
        self._smooth: tuple[int, float] | None = None  # a time and a code, so that it outlasts a new curve

    def calibrate(self, calibration: Calibration) -> None:
        self.curve = curve = calibration.curve
        self.tare = None if calibration.tare_code is None else curve.value_at(calibration.tare_code)
        self.failed_code = 0 if curve.zero_is_failure else None
        # Codes outside these are broken. Those past the top of the range are not.
        self.sound_codes = (curve.low_code, math.inf) if curve.rises else (-math.inf, curve.high_code)

    def take(self, times_ns: Sequence[int], codes: Sequence[float], fresh_for_ns: int) -> None:
        least, most = self.sound_codes
        if self.smoothing_ns:
            self._smooth_over(times_ns, codes)
        for chunk in range(len(codes) - 1, -1, -1):
            code = codes[chunk]
            if least <= code <= most and code != self.failed_code:  # false for NaN too
                self.code, self.fault, self.sampled_ns = code, None, times_ns[chunk]
                self.stale_ns = times_ns[chunk] + fresh_for_ns
                return
        broken = codes[-1] != self.failed_code and not math.isnan(codes[-1])
        self.fault = "broken: below its range" if broken else _NO_RESULT if self.is_derived else _FAILED

    def _smooth_over(self, times_ns: Sequence[int], codes: Sequence[float]) -> None:
        for time_ns, code in zip(times_ns, codes, strict=True):
            if self.curve.low_code <= code <= self.curve.high_code and code != self.failed_code:
                # After a silence that made it stale, what came before says nothing.
                then_ns, old = self._smooth if self._smooth and time_ns < self.stale_ns else (time_ns, code)
                kept = math.exp(min(0, then_ns - time_ns) / self.smoothing_ns)
                self._smooth = time_ns, code + (old - code) * kept

    def settling(self) -> None:
        self.fault = _SETTLING

    @property
    def is_starting(self) -> bool:
        return self.sampled_ns is None and self.fault == _SETTLING

    @property
    def value(self) -> float:
        """Of the last valid sample. Ask `problem` or `blind` first."""
        return self.value_of(self.code)

    @property
    def smoothed(self) -> float:
        """The same for readouts and scripts. Smoothing never hides that it is past the top of its range."""
        value = self.value
        return self.value_of(self._smooth[1]) if self._smooth and value != math.inf else value

    @property
    def is_extrapolated(self) -> bool:
        if fitted := self.curve.fitted:
            return not fitted[0] <= self.code <= fitted[1]
        return any(source.is_extrapolated for source in self.sources)

    def value_of(self, code: float) -> float:
        return self.curve.value_at(code) if self.curve.low_code <= code <= self.curve.high_code else math.inf

    def trusted_values(self, codes: Sequence[float]) -> list[float]:
        """NaN where there is none to act on, and infinity past the top of the range."""
        least, most = self.sound_codes
        return [
            self.value_of(code)
            if self.curve.calibrated and least <= code <= most and code != self.failed_code
            else math.nan
            for code in codes
        ]

    def depends_on(self, name: str) -> bool:
        return name == self.name or any(source.depends_on(name) for source in self.sources)

    def describe(self, code: float) -> str:
        value = self.value_of(code)
        return self.over_range if value == math.inf else f"{value:.1f} {self.unit}"

    @property
    def over_range(self) -> str:
        return "past the top of an input's range" if self.is_derived else "past the top of its range"

    def problem(self, now_ns: int) -> str | None:
        """Why it has no reading."""
        for source in self.sources:
            if blind := source.blind(now_ns):
                return f"{source.name}: {blind}"
        if self.sampled_ns is None:
            return self.fault or "no data"
        if now_ns < self.stale_ns:
            return self.fault
        stale = f"stale for {(now_ns - self.sampled_ns) / SECOND:.1f} s"
        return f"{stale} ({self.fault})" if self.fault else stale

    def blind(self, now_ns: int, patient: bool = False) -> str | None:
        """Why its reading cannot be acted on at this moment. If `patient`, failed reads are skipped."""
        if not self.curve.calibrated:
            return "not calibrated"
        return None if patient and self._is_usable(now_ns) else self.problem(now_ns)

    def _is_usable(self, now_ns: int) -> bool:
        is_fresh = self.sampled_ns is not None and now_ns < self.stale_ns
        is_sound = self.curve.calibrated and self.fault in (None, _FAILED, _NO_RESULT)
        return is_fresh and is_sound and all(source._is_usable(now_ns) for source in self.sources)

    def gone_blind(self, now_ns: int) -> str | None:
        """The same, but riding out bad samples until the last good one is stale."""
        gone = now_ns >= self.stale_ns or not self.curve.calibrated
        return self.blind(now_ns) if gone or any(s.gone_blind(now_ns) for s in self.sources) else None


class Junction:
    """A thermocouple board's cold junction. It changes slowly, so one reading serves a whole packet."""

    def __init__(self, junction: ColdJunction, sensor: Sensor | None) -> None:
        self._fixed_c = math.nan if junction.celsius is None else junction.celsius
        self.hold_ns = junction.hold_ms * MS
        self._sensor = sensor

    def celsius(self, now_ns: int) -> float:
        """NaN while it is not known."""
        sensor = self._sensor
        if sensor is None:
            return self._fixed_c
        fresh = sensor.sampled_ns is not None and now_ns - sensor.sampled_ns < self.hold_ns
        known = fresh and sensor.curve.calibrated and not sensor.fault
        return (
            sensor.value
            if known and _JUNCTION_RANGE_C[0] <= sensor.value <= _JUNCTION_RANGE_C[1]
            else math.nan
        )

    def compensate(self, codes: Sequence[float], curve: Curve, now_ns: int) -> tuple[float, ...]:
        """The codes that the thermocouple would have given against 0 °C, to which its curve is referred."""
        offset = curve.code_at(self.celsius(now_ns))
        return tuple([math.nan if curve.zero_is_failure and not code else code + offset for code in codes])

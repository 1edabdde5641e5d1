"""A sensor's recent codes to one averaged reading, and whether it had settled."""

from collections.abc import Sequence
from itertools import pairwise
from math import fsum, isnan, sqrt
from statistics import fmean, median
from typing import NamedTuple

from hotfire.calibration.entry import CalibrationError

_SECOND = 1_000_000_000
OLDEST_NS = 4 * _SECOND  # before the newest sample; only a slow board's window reaches back so far
_WINDOW_NS = _SECOND
_STALE_NS = 3 * _SECOND // 2
_GAP_NS = _SECOND // 2
_LEAST_SAMPLES = 3
_SETTLED_Z = 6


class Sample(NamedTuple):
    time_ns: int
    code: float
    is_valid: bool


class Capture(NamedTuple):
    code: float
    samples: int
    drift_z: float  # between the window's two halves, in standard errors

    @property
    def settled(self) -> bool:
        return self.drift_z <= _SETTLED_Z


def capture(samples: Sequence[Sample], now_ns: int) -> Capture:
    """`samples` are in order of time. A failed read is skipped; another fault or a gap ends the window."""
    if not samples:
        raise CalibrationError("it has sent no samples")
    spacings = [later.time_ns - earlier.time_ns for earlier, later in pairwise(samples)]
    period_ns = median([spacing for spacing in spacings if spacing] or [0])
    sound = [s for s in samples if s.is_valid or not (s.code == 0 or isnan(s.code))]
    if not sound or not sound[-1].is_valid:
        raise CalibrationError("its signal is outside its range, or has not settled after a self-test")
    newest_ns = sound[-1].time_ns
    if now_ns - newest_ns > max(_STALE_NS, 2 * period_ns):
        raise CalibrationError(f"it is stale: its last sample is {(now_ns - newest_ns) / _SECOND:.1f} s old")
    window = [sound[-1]]
    for sample in reversed(sound[:-1]):
        reach_ns = _WINDOW_NS if len(window) >= _LEAST_SAMPLES else OLDEST_NS
        is_gap = window[-1].time_ns - sample.time_ns > max(_GAP_NS, 2.5 * period_ns)
        if is_gap or not sample.is_valid or newest_ns - sample.time_ns > reach_ns:
            break
        window.append(sample)
    if len(window) < _LEAST_SAMPLES:
        raise CalibrationError(
            f"it has too few fresh samples: {len(window)}, and {_LEAST_SAMPLES} are needed"
        )
    return average([sample.code for sample in reversed(window)])


def average(codes: Sequence[float]) -> Capture:
    halves = codes[: len(codes) // 2], codes[len(codes) // 2 :]
    means = [fmean(half) for half in halves]
    squares = fsum((code - mean) ** 2 for half, mean in zip(halves, means, strict=True) for code in half)
    error = sqrt(squares / (len(codes) - 2) * sum(1 / len(half) for half in halves))
    return Capture(fmean(codes), len(codes), abs(means[1] - means[0]) / max(error, 1))

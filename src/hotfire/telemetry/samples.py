"""One channel's samples, as columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, slots=True)
class Samples:
    """One channel's columns, sorted by time. A later batch may hold late samples from before these."""

    time_ns: NDArray[np.int64]
    raw: NDArray[np.float64]  # which holds every 32-bit code exactly
    value: NDArray[np.float64]  # NaN where there is none
    arrival_ns: NDArray[np.int64]  # of the packet that brought it

    def __len__(self) -> int:
        return len(self.time_ns)

    def take(self, rows: NDArray[np.bool_] | NDArray[np.intp] | slice) -> "Samples":
        return Samples(self.time_ns[rows], self.raw[rows], self.value[rows], self.arrival_ns[rows])


@dataclass(frozen=True, slots=True)
class Measured(Samples):
    """As they came from one board, under one curve."""

    is_calibrated: bool
    stamp_ms: NDArray[np.uint32] | None = None  # on the board's own clock


NO_SAMPLES = Samples(np.empty(0, np.int64), np.empty(0), np.empty(0), np.empty(0, np.int64))


def _rises(times_ns: NDArray[np.int64]) -> bool:
    return not np.count_nonzero(times_ns[:-1] > times_ns[1:])  # `any` is slower, for a few


def in_order(parts: Sequence[Samples]) -> Samples:
    """As `merged`, but it may share its columns with a part."""
    if len(parts) == 1 and _rises(parts[0].time_ns):
        return parts[0]
    return merged(parts)


def merged(parts: Iterable[Samples]) -> Samples:
    """All of them, sorted by time. Samples that share a time keep their order."""
    parts = [NO_SAMPLES, *parts]
    whole = Samples(
        np.concatenate([part.time_ns for part in parts]),
        np.concatenate([part.raw for part in parts]),
        np.concatenate([part.value for part in parts]),
        np.concatenate([part.arrival_ns for part in parts]),
    )
    if _rises(whole.time_ns):
        return whole
    return whole.take(np.argsort(whole.time_ns, kind="stable"))

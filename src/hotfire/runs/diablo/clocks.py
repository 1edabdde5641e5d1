"""Placing a component's rows in time.

A row's write time is when it reached the database, where a whole packet lands at once. Its true time is in
the same row of its entity's `timestamp_ns`: UTC for sensors, and time since the host booted for the rest. No
row is written before it is stamped, so the least (write time - stamp) is the offset between the two clocks.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, repeat
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from hotfire.runs.diablo.component import Block, Component

_SAME_CLOCK_US = 60_000_000
# A stamp further than this before its write is from another clock, such as that of an earlier boot.
_MAX_LAG_US = {"sensor": 3_600_000_000, "monotonic": 60_000_000}


@dataclass(frozen=True, slots=True)
class Clock:
    kind: Literal["sensor", "monotonic", "db"] = "db"
    stamps: Component | None = None
    offset_us: int = 0
    first_us: int | None = None  # the earliest time that it gives
    strays: int = 0  # rows that keep their write time, since their stamp cannot be right

    def times_us(self, component: Component) -> Iterator[tuple[Block, NDArray[np.int64]]]:
        """Each block of a component that pairs with the stamps, and the times of its rows."""
        for block, stamped in zip(component.blocks(), beside(self.stamps), strict=False):
            times_us = block.written_us.copy()
            if stamped is not None:
                placed_us = self._place(stamped)[0][: len(times_us)]
                times_us[: len(placed_us)] = placed_us
            yield block, times_us

    def _place(self, stamped: Block) -> tuple[NDArray[np.int64], int]:
        times_us = _stamps_us(stamped.values) + self.offset_us
        stray = stamped.written_us - times_us > _MAX_LAG_US[self.kind]
        return np.where(stray, stamped.written_us, times_us), int(stray.sum())


def clock_of(stamps: Component | None) -> Clock:
    if stamps is None:
        return Clock()
    lags_us = [
        int((block.written_us - stamps_us)[stamps_us > 0].min())
        for block in stamps.blocks()
        if ((stamps_us := _stamps_us(block.values)) > 0).any()
    ]
    if not lags_us:
        return Clock()
    lag_us = min(lags_us)
    clock = Clock("sensor", stamps) if abs(lag_us) <= _SAME_CLOCK_US else Clock("monotonic", stamps, lag_us)
    placed = [(int(times_us.min()), strays) for times_us, strays in map(clock._place, stamps.blocks())]
    return Clock(clock.kind, stamps, clock.offset_us, min(placed)[0], sum(strays for _, strays in placed))


def pairs(one: Component, other: Component) -> bool:
    """Whether row n of one is row n of the other. A server that was killed may have left its last row half
    written. Any other difference in length means that they were not written together.
    """
    if abs(one.rows - other.rows) == 1:
        return first_write_us(one) == first_write_us(other)
    return one.rows == other.rows


def first_write_us(component: Component) -> int | None:
    return next((int(block.written_us[0]) for block in component.blocks()), None)


def beside(component: Component | None) -> Iterator[Block | None]:
    """The blocks of a component that is read beside another, and may end before it."""
    return chain(component.blocks() if component else (), repeat(None))


def _stamps_us(values: NDArray[Any]) -> NDArray[np.int64]:
    with np.errstate(invalid="ignore"):  # a foreign component of this name may hold anything
        return values[:, 0].astype(np.int64) // 1000

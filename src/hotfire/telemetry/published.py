"""A publisher's rows to columns."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hotfire.journal.published import WIDE_KINDS, Rows


def columns_in(rows: Rows) -> Iterator[tuple[str, NDArray[np.float64]]]:
    """By channel key. What is not a finite number is NaN."""
    if not (count := len(rows.times_ns) // 8):
        return
    for component, offset in zip(rows.components, rows.offsets, strict=True):
        kind = np.dtype(f"<{component.kind}")
        shape, strides = (len(component.elements), count), (kind.itemsize, len(rows.data) // count)
        elements: NDArray[Any] = np.ndarray(shape, kind, rows.data, offset, strides)
        with np.errstate(invalid="ignore"):  # a float can carry any bits
            columns = elements.astype(np.float64, order="C")
        columns[np.isinf(columns)] = np.nan
        if component.kind in WIDE_KINDS:
            columns = np.stack([columns, _rest(elements, columns)], axis=1).reshape(-1, count)
        yield from zip((key for key, _ in component.channels()), columns, strict=True)


def _rest(whole: NDArray[Any], nearest: NDArray[np.float64]) -> NDArray[np.float64]:
    """By halves, each of which a float holds exactly."""
    rest: NDArray[np.float64] = ((whole >> 32) * 2.0**32 - nearest) + (whole & 0xFFFFFFFF)
    return rest

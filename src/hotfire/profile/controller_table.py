"""A lookup table, its multilinear reading, and the Diablo stack's `.bin` form of it."""

import struct
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import isfinite, nan, prod
from typing import Any

MAX_TABLE_BYTES = 8 << 20
MAX_AXES = 8
MAX_OUTPUTS = 32
POLICY_AXES = ("P_u_fuel", "P_u_ox", "thrust_desired", "MR_ref", "P_ch")
_DUTY_OUTPUTS = (("u_safe_F", "u_safe_O"), ("duty_F", "duty_O"))  # the first pair that a table has is used
_MAGIC = b"LUTC"
_VERSION = 1


class TableError(ValueError):
    pass


@dataclass(frozen=True)
class LookupTable:
    axes: dict[str, Sequence[float]]
    outputs: dict[str, Sequence[float]]  # the last axis varies fastest; a node that failed is NaN

    def __post_init__(self) -> None:
        if not (0 < len(self.axes) <= MAX_AXES and 0 < len(self.outputs) <= MAX_OUTPUTS):
            raise TableError(f"a table has 1 to {MAX_AXES} axes and 1 to {MAX_OUTPUTS} outputs")
        for name in (*self.axes, *self.outputs):
            if not (name.isprintable() and 0 < len(name.encode()) < 256):
                raise TableError("a name in it is not 1 to 255 bytes of plain text")
        for name, grid in self.axes.items():
            if not grid or not all(map(isfinite, grid)) or any(a >= b for a, b in pairwise(grid)):
                raise TableError(f"its axis {name} is not a list of rising numbers")

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.axes.values()))

    @property
    def duty_outputs(self) -> tuple[str, str] | None:
        return next((pair for pair in _DUTY_OUTPUTS if set(pair) <= set(self.outputs)), None)

    def failed_nodes(self, output: str) -> int:
        return sum(not isfinite(value) for value in self.outputs[output])

    def read(self, output: str, point: Mapping[str, float]) -> float:
        """The point is held to the grid. Failed nodes are left out; NaN if they have most of the weight."""
        corners = [(0, 1.0)]
        for name, grid in self.axes.items():
            ends = _between(grid, point[name])
            corners = [
                (node * len(grid) + i, weight * share) for node, weight in corners for i, share in ends
            ]
        values = self.outputs[output]
        sound = [(values[node], weight) for node, weight in corners if isfinite(values[node])]
        total = sum(weight for _, weight in sound)
        return sum(value * weight for value, weight in sound) / total if total >= 0.5 else nan


def _between(grid: Sequence[float], value: float) -> list[tuple[int, float]]:
    above = bisect_right(grid, value)
    if above in (0, len(grid)):
        return [(max(above - 1, 0), 1.0)]
    share = (value - grid[above - 1]) / (grid[above] - grid[above - 1])
    return [(above - 1, 1 - share), (above, share)]


def to_bin(table: LookupTable) -> bytes:
    def entry(name: str, counts: Sequence[int], values: Sequence[float]) -> bytes:
        text = name.encode()
        return struct.pack(f"<B{len(text)}s{len(counts)}I{len(values)}d", len(text), text, *counts, *values)

    parts = [_MAGIC, bytes([_VERSION, len(table.axes), len(table.outputs), 0])]
    parts += [entry(name, [len(grid)], grid) for name, grid in table.axes.items()]
    parts += [entry(name, table.shape, values) for name, values in table.outputs.items()]
    return b"".join(parts)


def from_bin(data: bytes) -> LookupTable:
    if not data.startswith(_MAGIC):
        raise TableError("it does not start with LUTC, as a .bin table does")
    cursor = _Cursor(data, len(_MAGIC))
    version, axis_count, output_count, _ = cursor.take(4, "B")
    if version != _VERSION:
        raise TableError(f"its version is {version}, and only {_VERSION} can be read")
    axes: dict[str, Sequence[float]] = {}
    outputs: dict[str, Sequence[float]] = {}
    for _ in range(axis_count):
        name = cursor.name(axes)
        axes[name] = cursor.take(cursor.take(1, "I")[0], "d")
    shape = tuple(map(len, axes.values()))
    for _ in range(output_count):
        name = cursor.name(outputs)
        if cursor.take(axis_count, "I") != shape:
            raise TableError("an output does not have the shape of its axes")
        outputs[name] = cursor.take(prod(shape), "d")
    if cursor.offset != len(data):
        raise TableError("it goes on after its last output")
    return LookupTable(axes, outputs)


@dataclass
class _Cursor:
    data: bytes
    offset: int

    def take(self, count: int, code: str) -> tuple[Any, ...]:
        start = self.offset
        self.offset += count * struct.calcsize(f"<{code}")
        if self.offset > len(self.data):
            raise TableError("it is cut short")
        return struct.unpack_from(f"<{count}{code}", self.data, start)

    def name(self, taken: Mapping[str, object]) -> str:
        name = bytes(self.take(self.take(1, "B")[0], "B")).decode(errors="surrogateescape")
        if name in taken:
            raise TableError("it uses one name twice")
        return name

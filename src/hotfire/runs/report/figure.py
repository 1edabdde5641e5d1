"""A figure is a number with whatever casts doubt on it, or else the reason that there is no number."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec import Struct

from hotfire.runs.report.trace import Interval, Trace

MOST_MISSING = 0.25  # of a span, for a figure to be given at all


class Figure(Struct):
    label: str
    unit: str
    value: float | None
    plus_minus: float | None = None  # what the sample rate and the gaps leave open; not the sensor's error
    notes: Sequence[str] = ()
    missing: str | None = None


class UnknownError(Exception):
    """Says what is missing and, where that can be done, how to supply it."""


class Measured(NamedTuple):
    value: float
    plus_minus: float = 0
    notes: tuple[str, ...] = ()

    def times(self, factor: float) -> "Measured":
        return Measured(self.value * factor, self.plus_minus * abs(factor), self.notes)

    def noting(self, *notes: str) -> "Measured":
        return self._replace(notes=(*self.notes, *notes))

    def over(self, other: "Measured") -> "Measured":
        value = self.value / other.value
        plus_minus = (self.plus_minus + abs(value) * other.plus_minus) / abs(other.value)
        return Measured(value, plus_minus, self.notes + other.notes)


def total(parts: Sequence[Measured]) -> Measured:
    notes = tuple(note for part in parts for note in part.notes)
    return Measured(sum(part.value for part in parts), sum(part.plus_minus for part in parts), notes)


def figure(label: str, unit: str, measure: Callable[[], Measured]) -> Figure:
    try:
        value, plus_minus, notes = measure()
    except UnknownError as error:
        return Figure(label, unit, None, missing=str(error))
    return Figure(label, unit, value, plus_minus or None, list(dict.fromkeys(notes)))


def bridged(trace: Trace, span: Interval) -> tuple[str, ...]:
    """The note for a figure that draws straight lines over a trace's gaps. Too much gap makes it unknown."""
    missing_s = sum(gap.length_s for gap in trace.gaps(span))
    if not missing_s:
        return ()
    text = f"{trace} has no value for {missing_s:.2f} s of {span.length_s:.2f} s"
    if missing_s > MOST_MISSING * span.length_s:
        raise UnknownError(f"{text}, which is too much to bridge")
    return (f"{text}; straight lines stand in",)

"""Plots as inline SVG, against time from T-0.

They stretch to the page's width, while text and strokes keep their size. So x is in per cent, y in pixels.
"""

import math
from collections.abc import Iterator, Sequence
from html import escape
from itertools import pairwise

import numpy as np

from hotfire.runs.report.trace import Column, Interval, Trace

GUTTER = 112  # pixels to the left of a plot, for its labels
_PIXELS = 700  # across a plot, at most
_TOP, _HEIGHT, _AXIS, _LANE = 22, 150, 24, 20
_LANE_CHARS = 13
_FEW_SAMPLES = 40  # a trace with no more has each of them marked
# Each has 7:1 contrast on white, and a dash of its own for a grey printer.
_STROKES = (("#000000", ""), ("#0b4fa8", "8 3"), ("#9a2a00", "2 3"), ("#00601f", "9 3 2 3"))


class Plots:
    """Plots that share one time axis, and the instants that are marked on each."""

    def __init__(self, span: Interval, t0_s: float, marks: Sequence[tuple[float, str]]) -> None:
        self._span, self._t0_s, self._marks = span, t0_s, marks

    def lines(self, title: str, traces: Sequence[Trace]) -> str:
        shown = [trace.within(*self._span) for trace in traces]
        values = np.concatenate([trace.value for trace in shown])
        if not len(values):
            return f"<p>{escape(title)}: no readings to plot.</p>"
        low, high = min(float(values.min()), 0), max(float(values.max()), 0)
        pad = 0.05 * ((high - low) or 1)
        low, high = low - pad, high + pad

        def y_of(value: Column) -> Column:
            return _TOP + _HEIGHT * (high - value) / (high - low)

        paths, labels = self._frame(_HEIGHT)
        ticks = _ticks(low, high, 6)
        for tick, y in zip(ticks, y_of(ticks), strict=True):
            paths.insert(0, f'<path class="grid" d="M0 {y:.1f}H100"/>')
            labels.append(f'<text x="-6" y="{y + 4:.1f}" text-anchor="end">{tick + 0.0:g}</text>')
        keys = []
        for index, trace in enumerate(shown):
            colour, dash = _STROKES[index % len(_STROKES)]
            stroke = f'class="trace" stroke="{colour}" stroke-dasharray="{dash or "none"}"'
            for piece in _pieces(trace, self._span):
                points = list(zip(self._x(piece.time_s), y_of(piece.value), strict=True))
                paths.append(f'<path {stroke} d="M{"L".join(f"{x:.2f} {y:.1f}" for x, y in points)}"/>')
                if len(trace) <= _FEW_SAMPLES or len(piece) == 1:
                    labels += [
                        f'<circle cx="{x:.2f}%" cy="{y:.1f}" r="2.5" fill="{colour}"/>' for x, y in points
                    ]
            swatch = f'<svg width="32" height="10" aria-hidden="true"><path {stroke} d="M0 5H32"/></svg>'
            keys.append(f"<span>{swatch} {escape(trace.name)}</span>")
        return _figure(title, keys, _HEIGHT, paths, labels)

    def lanes(self, title: str, lanes: Sequence[tuple[str, Sequence[Interval]]]) -> str:
        height = _LANE * len(lanes)
        paths, labels = self._frame(height)
        for index, (name, spans) in enumerate(lanes):
            y = _TOP + index * _LANE
            short = name if len(name) <= _LANE_CHARS else f"{name[: _LANE_CHARS - 1]}…"
            labels.append(f'<text x="-6" y="{y + 14}" text-anchor="end">{escape(short)}</text>')
            for span in spans:
                left, right = self._x(np.clip(span, *self._span))
                if right > left:
                    paths.append(f'<path class="bar" d="M{left:.2f} {y + 10}H{right:.2f}"/>')
        return _figure(title, [], height, paths, labels)

    def _x(self, time_s: Column) -> Column:
        return 100 * (time_s - self._span.start_s) / self._span.length_s

    def _frame(self, height: int) -> tuple[list[str], list[str]]:
        """Its paths and its labels."""
        paths, axis_y = [], _TOP + height + 17
        labels = [f'<text x="-{GUTTER}" y="{axis_y}">s from T-0</text>']
        ticks = _ticks(self._span.start_s - self._t0_s, self._span.end_s - self._t0_s, 12)
        for tick, x in zip(ticks, self._x(ticks + self._t0_s), strict=True):
            kind = "minor" if round(tick / (ticks[1] - ticks[0])) % 2 else ""  # a phone has no room for all
            paths.append(f'<path class="grid" d="M{x:.2f} {_TOP}v{height}"/>')
            labels.append(
                f'<text class="{kind}" x="{x:.2f}%" y="{axis_y}" text-anchor="middle">{tick + 0.0:g}</text>'
            )
        paths.append(f'<path class="frame" d="M0 {_TOP}H100v{height}H0z"/>')
        for index, (time_s, label) in enumerate(self._marks):
            (x,) = self._x(np.array([time_s]))
            # The first label reads to the left and the last to the right if it has room, so they never meet.
            anchor, offset = ("start", 3) if index and x < 75 else ("end", -3)
            paths.append(f'<path class="mark" d="M{x:.2f} 4V{_TOP + height}"/>')
            labels.append(
                f'<text x="{x:.2f}%" dx="{offset}" y="15" text-anchor="{anchor}">{escape(label)}</text>'
            )
        return paths, labels


def _figure(title: str, keys: Sequence[str], height: int, paths: Sequence[str], labels: Sequence[str]) -> str:
    height += _TOP + _AXIS
    return (
        f"<figure><figcaption><b>{escape(title)}</b>{''.join(keys)}</figcaption>"
        f'<svg height="{height}" role="img" aria-label="{escape(title)}">'
        f'<svg viewBox="0 0 100 {height}" preserveAspectRatio="none">{"".join(paths)}</svg>'
        f"{''.join(labels)}</svg></figure>"
    )


def _ticks(low: float, high: float, most: int) -> Column:
    power = 10.0 ** math.floor(math.log10((high - low) / most))
    step = next(power * factor for factor in (1, 2, 5, 10) if (high - low) / (power * factor) <= most)
    return np.arange(math.ceil(low / step), math.floor(high / step) + 1, dtype=np.float64) * step


def _pieces(trace: Trace, span: Interval) -> Iterator[Trace]:
    """The stretches between gaps, each cut down to the lowest and highest sample of every pixel."""
    ends_s = [-math.inf, *((gap.start_s + gap.end_s) / 2 for gap in trace.gaps(span)), math.inf]
    for start_s, end_s in pairwise(ends_s):
        piece = trace.within(start_s, end_s)
        if len(piece):
            pixel = ((piece.time_s - span.start_s) / span.length_s * _PIXELS).astype(np.int64)
            order = np.lexsort((piece.value, pixel))
            firsts = np.flatnonzero(np.diff(pixel[order], prepend=-1))
            rows = np.unique(order[np.concatenate([firsts, firsts - 1])])
            yield Trace(piece.name, piece.time_s[rows], piece.value[rows], piece.period_s)

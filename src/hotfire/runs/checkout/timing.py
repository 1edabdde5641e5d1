"""A dry run: how long each valve's feedback took to follow its commands."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from hotfire.checkout.results import Cell, CheckResult, Table, summary_of, verdict_cell, worst
from hotfire.profile.model import Profile, Valve
from hotfire.runs.report.tables import range_ms
from hotfire.runs.report.trace import Column, Interval, Trace, read_steps, read_trace
from hotfire.runs.report.valves import is_there, lag_until
from hotfire.runs.report.window import Command
from hotfire.runs.run import Run

_BEFORE_S = 1.0
_NOTE = (
    "Each response came between two samples, so a time is a range; the worst of each direction is shown. "
    "Coil current shows that a solenoid was driven, not that it moved."
)


def valve_timing(run: Run, profile: Profile, span: Interval) -> CheckResult:
    rows = [_row(run, valve, span) for valve in profile.valves.values()]
    verdicts = {row[0].text: worst([row[1].verdict]) for row in rows}
    table = Table(("Valve", "Verdict", "Opening", "Closing", "Limit", "Moves", "Sensed by"), rows)
    notes = [f"From {max(span.start_s, 0):.1f} s to {span.end_s:.1f} s of the run.", _NOTE]
    return CheckResult(
        "valves", "Valve timing", worst(verdicts.values()), summary_of(verdicts), [table], notes
    )


def _row(run: Run, valve: Valve, span: Interval) -> list[Cell]:
    moves = list(_timed_moves(run, valve, valve.feedback, span)) if valve.feedback else []
    untimed = Cell("not moved" if valve.feedback else "no feedback", "unknown")
    ways = []
    for open_ in (True, False):
        cells = [cell for move, cell in moves if move.open == open_]
        verdict = worst(cell.verdict for cell in cells)
        ways.append(max((c for c in cells if c.verdict == verdict), key=_slowness, default=untimed))
    return [
        Cell(valve.name),
        verdict_cell(worst(cell.verdict for cell in ways)),
        *ways,
        Cell(f"{valve.travel_ms} ms", value=valve.travel_ms),
        Cell(str(len(moves)), value=len(moves)),
        Cell(("position" if valve.is_ball else "coil current") if valve.feedback else "-"),
    ]


def _slowness(cell: Cell) -> float:
    return math.inf if cell.value is None else cell.value


def _timed_moves(run: Run, valve: Valve, feedback: str, span: Interval) -> Iterator[tuple[Command, Cell]]:
    steps = [Command(time_s, bool(level)) for time_s, level in read_steps(run, valve.entity, span)]
    trace = read_trace(run, feedback, Interval(span.start_s - _BEFORE_S, span.end_s))
    for move, following in pairwise([*steps, Command(span.end_s, False)]):
        if move.time_s > span.start_s and (cell := _timed(valve, trace, move, following.time_s)):
            yield move, cell


def shows(valve: Valve, values: Column, open_: bool) -> NDArray[np.bool_]:
    if valve.is_ball:
        return is_there(values, open_)
    agrees: NDArray[np.bool_] = (values > valve.energised_amps) == bool(valve.level(open_))
    return agrees


def _timed(valve: Valve, trace: Trace, move: Command, until_s: float) -> Cell | None:
    """None for a command that shows nothing: the valve was there already, or was called back on its way."""
    before = trace.within(move.time_s - _BEFORE_S, move.time_s)
    after = trace.within(move.time_s + 1e-6, until_s)
    due_s = move.time_s + valve.travel_ms / 1000
    arrived = shows(valve, after.value, move.open)
    if shows(valve, before.value[-1:], move.open).any():
        return None
    if not arrived.any() and until_s <= due_s + 2 * trace.period_s:
        return None
    if not len(before) or not (arrived.any() or (after.time_s > due_s).any()):
        return Cell("no reading then", "unknown")
    lag = lag_until(arrived, after, move)
    if lag.least_ms is None or lag.most_ms is None:
        return Cell(lag.problem or "", "fail")
    text = range_ms(lag.least_ms, lag.most_ms)
    if lag.most_ms <= valve.travel_ms:
        return Cell(text, "pass", lag.most_ms)
    return Cell(text, "fail" if lag.least_ms >= valve.travel_ms else "unknown", lag.most_ms)

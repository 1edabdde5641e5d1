"""How long each valve took to answer its commands."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hotfire.calibration.curve import CLOSED_PERCENT, OPEN_PERCENT
from hotfire.runs.report.feeds import FeedFlow
from hotfire.runs.report.model import Lag, ValveMove
from hotfire.runs.report.setup import valve_name
from hotfire.runs.report.trace import Column, Trace
from hotfire.runs.report.window import Command, Window

_LEAST_CHANGE_A = 0.05
_AFTERMATH_S = 1.0  # moves this soon after the flow has stopped are part of the firing


def valve_moves(window: Window, flows: Sequence[FeedFlow]) -> list[ValveMove]:
    until_s = max([window.firing.end_s, *(flow.stop_s for flow in flows)]) + _AFTERMATH_S
    pressures = {flow.feed.valve.value: flow.pressure_lag() for flow in flows if flow.feed.valve}
    found = []
    for valve in window.run.channels.values():
        moves = window.moves(valve.name) if valve.kind == "valve" else []
        next_s = [*(move.time_s for move in moves[1:]), window.span.end_s]
        for move, end_s in zip(moves, next_s, strict=False):
            if move.time_s <= until_s:
                feedback = _lag(window, valve.entity, move, end_s)
                pressure = pressures.get(valve.name) if move.open else None
                after_t0_s = move.time_s - window.firing.t0_s
                found.append(ValveMove(valve_name(valve.name), move.open, after_t0_s, feedback, pressure))
    return sorted(found, key=lambda move: move.after_t0_s)


def _lag(window: Window, entity: str, move: Command, end_s: float) -> Lag:
    sensed_by = entity.replace("_CMD.B", "")  # ACT_CMD.B2.CH3 is sensed by ACT2.CH3
    if sensed_by == entity or sensed_by not in window.run.channels:
        return Lag(problem="it has no feedback channel")
    channel = window.run.channels[sensed_by]
    trace, from_s = window.trace(channel.name), move.time_s - window.skew_s
    before, after = trace.within(from_s - 1, from_s), trace.within(from_s + 1e-6, end_s)
    if not len(before) or not len(after):
        return Lag(channel.name, problem=f"{trace} has no reading then")
    if channel.unit == "%":
        arrived = is_there(after.value, move.open)
    else:
        # A change either way, since a coil may be energised to open or to close.
        change = np.abs(after.value - before.value[-1])
        arrived = change > max(change.max() / 2, _LEAST_CHANGE_A)
    return lag_until(arrived, after, move)


def is_there(percent: Column, open_: bool) -> NDArray[np.bool_]:
    """For a ball valve."""
    return percent >= OPEN_PERCENT if open_ else percent <= CLOSED_PERCENT


def lag_until(arrived: NDArray[np.bool_], after: Trace, move: Command) -> Lag:
    """`arrived` says of each sample after a command whether it shows the response."""
    if not arrived.any():
        return Lag(after.name, problem=f"no response within {after.time_s[-1] - move.time_s:.2f} s")
    row = int(np.argmax(arrived))
    least_s = after.time_s[row - 1] if row else move.time_s
    least_ms, most_ms = (max(float(at_s - move.time_s), 0) * 1000 for at_s in (least_s, after.time_s[row]))
    return Lag(after.name, least_ms, most_ms)

"""The event log of an imported run. A recording has none, so it is made from what changed."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from hotfire.runs.channels import RunChannel, Tare
from hotfire.runs.diablo.snapshot import Snapshot
from hotfire.telemetry.events import LogLine
from hotfire.telemetry.samples import Samples

MAX_PER_CHANNEL = 5000  # a valve under PWM moves twenty times a second


def step_events(channel: RunChannel, batches: Iterable[Samples], snapshot: Snapshot) -> list[LogLine]:
    changes = list(islice(_changes(batches), MAX_PER_CHANNEL + 1))
    lines = _state_lines(changes, snapshot) if channel.kind == "state" else _valve_lines(changes, channel)
    if len(lines) > MAX_PER_CHANNEL:
        text = f"{channel.name} changes too often to list from here on; its channel has every change"
        lines[-1] = LogLine(lines[-1].time_ns, channel.kind, "warning", text)
    return lines


def tare_events(channel: RunChannel, tares: Iterable[Tare]) -> Iterator[LogLine]:
    for tare in tares:
        what = f"tared by {tare.offset:g} {channel.unit}" if tare.offset else "tare cleared"
        yield LogLine(tare.from_utc_ns, "calibration", "info", f"{channel.name} {what}")


def _changes(batches: Iterable[Samples]) -> Iterator[tuple[int, int]]:
    level = np.nan
    for batch in batches:
        if len(known := batch.take(np.isfinite(batch.value))):
            changed = known.take(np.diff(known.value, prepend=level) != 0)
            yield from zip(changed.time_ns.tolist(), map(int, changed.value), strict=True)
            level = known.value[-1]


def _state_lines(changes: list[tuple[int, int]], snapshot: Snapshot) -> list[LogLine]:
    states = {state.id: state for state in snapshot.states}
    lines, previous = [], ""
    for time_ns, number in changes:
        state = states.get(number)
        name = state.name if state else f"state {number}"
        is_abort = state and state.is_abort
        lines.append(LogLine(time_ns, "state", "alarm" if is_abort else "info", f"Entered {name}{previous}"))
        previous = f" from {name}"
    return lines


def _valve_lines(changes: list[tuple[int, int]], channel: RunChannel) -> list[LogLine]:
    valve = channel.role or channel.name
    return [
        LogLine(time_ns, "valve", "info", f"{valve} commanded {'open' if level else 'closed'}")
        for time_ns, level in changes
    ]

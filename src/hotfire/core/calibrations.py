"""Changes of calibration during a run. The core takes them as plain tables, and knows nothing of fits."""

import math
from collections.abc import Iterable
from itertools import pairwise

from hotfire.calibration.curve import Calibration, Curve
from hotfire.core.parts import Parts
from hotfire.core.refusal import RefusedError
from hotfire.core.sensor import Sensor
from hotfire.core.sequencer import Sequencer
from hotfire.journal.records import Calibrated, Restated

MAX_POINTS = 10_000  # of all changed curves together, so that they fit one record


def calibrate(parts: Parts, changes: tuple[Calibration, ...]) -> None:
    """Apply all of the changes, or none."""
    _check_no_test(parts.sequencer)
    for change in changes:
        if change.channel not in parts.sensors:
            raise RefusedError(f"there is no sensor called {change.channel}")
        if not _is_sound(change.curve) or not math.isfinite(change.tare_code or 0):
            raise RefusedError(f"the curve for {change.channel} is not a monotone table of numbers")
        if problem := parts.drive.problem(change) or _misfit(parts.sensors[change.channel], change):
            raise RefusedError(problem)
        _check_redlines(parts, change)
    after = parts.calibrations | {change.channel: change for change in changes}
    if sum(len(change.curve.codes) for change in after.values()) > MAX_POINTS:
        raise RefusedError(f"the curves changed in one run may have {MAX_POINTS} points in all")
    apply(parts, changes)


def apply(parts: Parts, changes: Iterable[Calibration]) -> None:
    for change in changes:
        parts.calibrations[change.channel] = change
        parts.sensors[change.channel].calibrate(change)
        parts.redlines.recalibrate(change.channel)
        parts.drive.store(change)
        parts.out.records.append(Calibrated(parts.out.now_ns, change))
    parts.monitor.derived.follow_tares()
    parts.beacon.recalibrate({name: sensor.curve for name, sensor in parts.sensors.items()})


def restate(parts: Parts) -> None:
    state_id, positions = parts.sequencer.state.id, dict(parts.valves.commanded)
    parts.out.records.append(
        Restated(parts.out.now_ns, state_id, positions, tuple(parts.calibrations.values()))
    )


def _check_no_test(sequencer: Sequencer) -> None:
    """The timer of an abort or a safing state is no test: it leads to rest, whatever is read."""
    state, timer = sequencer.state, sequencer.timer
    if state.is_burn or sequencer.burning_gate:
        raise RefusedError("calibration cannot change during a burn")
    if timer and not (timer.kind == "plain" and (state.is_abort or state.is_safing)):
        raise RefusedError(f"calibration cannot change while {state.name} is running")


def _is_sound(curve: Curve) -> bool:
    steps = [later - earlier for earlier, later in pairwise(curve.values)]
    return (
        2 <= len(curve.codes) == len(curve.values)
        and all(map(math.isfinite, (*curve.codes, *curve.values)))
        and all(earlier < later for earlier, later in pairwise(curve.codes))
        and (min(steps) > 0 or max(steps) < 0)
        and curve.low_code < curve.high_code
    )


def _misfit(sensor: Sensor, change: Calibration) -> str | None:
    if sensor.is_derived and change.curve != sensor.curve:
        return f"{sensor.name} is derived, so only its inputs can be calibrated"
    if sensor.junction and change.tare_code is not None:
        return f"{sensor.name} takes no tare, since its code moves with its cold junction"
    return None


def _check_redlines(parts: Parts, change: Calibration) -> None:
    """Clearing a calibration must not abort the stand."""
    state = parts.sequencer.state
    if change.curve.calibrated or parts.sequencer.in_boot_state:
        return
    for watch in parts.redlines.watches:
        if watch.sensor.depends_on(change.channel) and watch.can_stop(state):
            raise RefusedError(
                f"that would blind the redline {watch.redline.name}, which holds in {state.name}"
            )

"""Which version a correction makes of a run. Nothing is written here."""

import hashlib
from collections.abc import Iterator
from math import isclose
from typing import NamedTuple

import msgspec

from hotfire.batch.choosing import latest_version
from hotfire.batch.correction import Corrected, Correction
from hotfire.batch.outcome import SkippedError
from hotfire.batch.rewrite_imported import problem_with
from hotfire.calibration.curve import Curve
from hotfire.runs import store
from hotfire.runs.run import Run
from hotfire.runs.version import Version


class Plan(NamedTuple):
    id: str
    version: Version
    is_new: bool
    notes: list[str]


def plan_version(run: Run, correction: Correction, drops_zeros: bool) -> Plan:
    """It builds on the version that stands for the run, or mending one sensor would undo the last."""
    if run.version:
        raise SkippedError(f"it is a version itself; its original is {run.version.of}")
    if run.status == "live":
        raise SkippedError("it is still being recorded")
    if changed := store.changed_files(run.path, run.manifest):
        raise store.RunError(changed[0])
    corrected = _usable(run, correction.for_run(run))
    path, before = latest_version(run.path.parent.parent, run.id) or (None, None)
    had = _curves_of(run)
    wanted = _version(run, corrected, drops_zeros, None)
    if changes := [name for name in wanted.curves if _changes(name, had.get(name, []), wanted, before)]:
        corrected = corrected._replace(curves={name: corrected.curves[name] for name in changes})
        version = _version(run, corrected, drops_zeros, before)
        kept = [name for name in version.curves if name not in changes]
        notes = [f"{', '.join(kept)}: as corrected in {path.name}"] if path and kept else []
        return Plan(_id(version), version, True, [*corrected.notes, *notes, *_zeros(run, had, version)])
    if path and before and before.curves.keys() & wanted.curves.keys():
        return Plan(path.name, before, False, [*corrected.notes, *_zeros(run, had, before)])
    notes = [*corrected.notes, *_zeros(run, had, wanted)]
    raise SkippedError("; ".join(["this calibration changes none of its sensors", *notes]))


def _usable(run: Run, corrected: Corrected) -> Corrected:
    for name, (_, unit) in list(corrected.curves.items()):
        if run.source and (problem := problem_with(run, name, unit)):
            corrected.notes.append(f"{name} is left as it was: {problem}")
            del corrected.curves[name]
    return corrected


def _curves_of(run: Run) -> dict[str, list[Curve]]:
    """All that the stand had. An import has none."""
    had: dict[str, list[Curve]] = {}
    for _, calibration in run.calibrations():
        had.setdefault(calibration.channel, []).append(calibration.curve)
    return had


def _version(run: Run, corrected: Corrected, drops_zeros: bool, before: Version | None) -> Version:
    curves = {name: curve for name, (curve, _) in corrected.curves.items()}
    dropped = set(curves) if drops_zeros else set()
    words, calibrated_s = corrected.calibration, corrected.calibrated_s
    if before:
        kept = {name: curve for name, curve in before.curves.items() if name not in curves}
        curves, dropped = kept | curves, dropped | (kept.keys() & before.dropped_zeros)
        calibrated_s = max(calibrated_s, before.calibrated_s + 1)
        if kept:
            words = before.calibration if words in before.calibration else f"{before.calibration} and {words}"
    return Version(
        of=run.id,
        calibration=words,
        calibrated_s=calibrated_s,
        curves=curves,
        dropped_zeros=tuple(sorted(dropped)),
        replaced={c.name: c.curve for c in run.manifest.layout.channels if c.name in curves},
    )


def _changes(name: str, had: list[Curve], wanted: Version, before: Version | None) -> bool:
    if not had:
        return not (before and name in before.curves and _is_same(before.curves[name], wanted.curves[name]))
    return not all(
        _is_same(wanted.in_place_of(name, curve), before.in_place_of(name, curve) if before else curve)
        for curve in had
    )


def _is_same(one: Curve, other: Curve) -> bool:
    """But for rounding, which moving a curve there and back leaves."""
    near = 1e-9 * abs(one.values[-1] - one.values[0])
    return one.calibrated == other.calibrated and all(
        isclose(one.value_at(code), other.value_at(code), abs_tol=near) for code in (*one.codes, *other.codes)
    )


def _zeros(run: Run, had: dict[str, list[Curve]], version: Version) -> Iterator[str]:
    """A zero under pressure looks like any other, so the user is shown what each takes away."""
    for name, curve in version.curves.items():
        taken = [curve.value_at(each.zero_code) for each in had.get(name, []) if each.zero_code is not None]
        most = round(max(taken, key=abs, default=0), 2)
        if most and name not in version.dropped_zeros:
            yield f"{name} keeps the day's zero, which takes away {most:g} {run.channels[name].unit}"


def _id(version: Version) -> str:
    """By all of it, so that two runs of one name are the same run."""
    content = msgspec.json.encode(version, order="sorted")
    return f"{version.of}-v{hashlib.sha256(content).hexdigest()[:8]}"

"""In a worker: a run's profile, and how two runs differ in profile and calibration."""

from collections.abc import Iterator

from hotfire.calibration.curve import Calibration
from hotfire.profile.difference import diff, text_of
from hotfire.runs.report.firings import find_firings
from hotfire.runs.run import Run
from hotfire.web.viewer.jobs import Folders, JobError
from hotfire.web.viewer.messages import CalibrationDifference, Difference, ProfileFile
from hotfire.web.viewer.reading import open_run


def files(folders: Folders, run_id: str) -> list[ProfileFile]:
    found = open_run(folders, run_id).profile_files()
    names = sorted(found, key=lambda name: (name != "config.toml", "/" in name, name))
    return [ProfileFile(name, text_of(found[name])) for name in names]


def file(folders: Folders, run_id: str, name: str) -> bytes:
    found = open_run(folders, run_id).profile_files()  # looked up by name, and never opened by it
    if name not in found:
        raise JobError(404, f"this run's profile has no file {name!r}")
    return found[name]


def difference(folders: Folders, old_id: str, new_id: str) -> Difference:
    runs = open_run(folders, old_id), open_run(folders, new_id)
    old, new = (run.profile_files() for run in runs)
    diffs = [
        ProfileFile(name, "\n".join(diff(name, text_of(old.get(name, b"")), text_of(new.get(name, b"")))))
        for name in sorted(old | new)
    ]
    return Difference([found for found in diffs if found.text], _calibration_differences(*runs))


def _in_force(run: Run) -> dict[str, Calibration]:
    """At the first T-0, or else at the end."""
    at_s = next((firing.t0_s for firing in find_firings(run)), float("inf"))
    return {c.calibration.channel: c.calibration for c in run.calibrations() if c.elapsed_s <= at_s}


def _calibration_differences(old_run: Run, new_run: Run) -> list[CalibrationDifference] | None:
    old, new = _in_force(old_run), _in_force(new_run)
    if not (old and new):
        return None
    found = [CalibrationDifference(name, "is gone") for name in old if name not in new]
    for name in new:
        unit = new_run.channels[name].unit
        changes = changes_between(old[name], new[name], unit) if name in old else ["is new"]
        found += [CalibrationDifference(name, text) for text in changes]
    return found


def changes_between(old: Calibration, new: Calibration, unit: str) -> Iterator[str]:
    a, b = old.curve, new.curve
    low, high = max(a.low_code, b.low_code), min(a.high_code, b.high_code)
    # Both are straight between their points, so they are furthest apart at a point.
    codes = [code for code in (*a.codes, *b.codes) if low <= code <= high] or [*a.codes]
    furthest = max(codes, key=lambda code: abs(b.value_at(code) - a.value_at(code)))
    was, now = a.value_at(furthest), b.value_at(furthest)
    if was != now:
        yield f"differs by up to {now - was:+.4g} {unit}: what read {was:.6g} reads {now:.6g}"
    if (a.low_code, a.high_code) != (b.low_code, b.high_code):
        yield f"has another valid range: codes {b.low_code:.0f} to {b.high_code:.0f}"
    if a.calibrated != b.calibrated:
        yield "is now calibrated" if b.calibrated else "is no longer calibrated"
    if old.tare_code != new.tare_code:
        yield f"tare: was {_tare(old, unit)}, is {_tare(new, unit)}"
    if old.drive_ua != new.drive_ua:
        yield f"drive µA, closed and open: was {old.drive_ua or 'unset'}, is {new.drive_ua or 'unset'}"


def _tare(calibration: Calibration, unit: str) -> str:
    code = calibration.tare_code
    return "none" if code is None else f"{calibration.curve.value_at(code):.6g} {unit}"

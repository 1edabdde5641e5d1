"""What one run tells of its sensors' zeros and calibrations.

Everything is measured against the datasheet, which never changes. So zeroing a sensor does not hide its
drift, and no run's numbers depend on another run.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import numpy as np

from hotfire.calibration.curve import Curve
from hotfire.calibration.datasheet import datasheet_curve
from hotfire.calibration.edits import ZERO_MOST_PSI, ZERO_SHARE
from hotfire.campaign.model import PLACES, Fit, Observation, Rest, Sensor
from hotfire.checkout.sheet import SHEET_MS
from hotfire.profile.load import load_profile
from hotfire.profile.model import Channel, Profile
from hotfire.runs.report.firings import stays_of
from hotfire.runs.report.model import SAME_STEP_S, Report
from hotfire.runs.run import CalibrationChange, Run
from hotfire.runs.store import RunError, changed_files

_START_S, _SHEET_S, _CAPTURE_S = 5.0, SHEET_MS / 1000, 1.0
_LEAST_SAMPLES = 3
_NEAR_SHARE = 0.05  # of full scale, by which a calibration may be read past its points without remark
_Measure = Literal["zero", "tare", "rest"]
_ORDERS: dict[_Measure, str] = {"zero": "zeroed", "tare": "tared"}


def observe(run: Run, report: Report) -> list[tuple[Sensor, list[Observation]]]:
    """Raises RunError if the run's profile does not give the datasheets."""
    if run.source or run.version:  # the one has no curves, and the other's were never in use
        return []
    changes: dict[str, list[CalibrationChange]] = {}
    for change in run.calibrations():
        changes.setdefault(change.calibration.channel, []).append(change)
    orders = [
        (event.elapsed_s, measure)
        for event in run.events
        for measure in _ORDERS
        if event.kind == "command" and re.fullmatch(f".* asked to {measure} .*: done.*", event.text)
    ]
    rests = list(_rests(run, report))
    uses_s = [0.0, *(firing.firing.t0_s for firing in report.firings), np.inf]
    found = []
    for name, channel in _profile_of(run).channels.items():
        if channel.can_be_fitted and channel.role and name in changes:
            watch = _Watch(run, channel, changes[name])
            seen = [*watch.at_rest(rests), *watch.when_set(orders), *watch.calibrations(uses_s)]
            if seen:
                found.append((watch.sensor, sorted(seen, key=lambda each: each.elapsed_s)))
    return found


_profiles: dict[str, Profile] = {}  # by digest, since a season's runs share a few


def _profile_of(run: Run) -> Profile:
    digest = run.manifest.profile_digest
    if problems := changed_files(run.path, run.manifest):
        raise RunError(problems[0])
    if digest not in _profiles:
        with TemporaryDirectory() as empty:
            profile = load_profile(Path(empty), run.profile_files()).profile
        if profile is None:
            raise RunError("its profile cannot be loaded, so the datasheets are not known")
        _profiles[digest] = profile
    return _profiles[digest]


def _rests(run: Run, report: Report) -> Iterator[tuple[str, float, float]]:
    """The spans in which the stand is likely to be vented."""
    stays = stays_of(run)
    if stays and stays[0].state == run.states[run.manifest.layout.boot_state_id]:
        yield "start of run", 0, min(stays[0].end_s, _START_S)
    for kept in report.checkout:
        if kept.entry.result and kept.entry.result.kind == "sheet":
            yield "checkout sheet", kept.time_s - _SHEET_S, kept.time_s


class _Watch:
    def __init__(self, run: Run, channel: Channel, changes: Sequence[CalibrationChange]) -> None:
        self._run, self._changes, self._sheet = run, changes, datasheet_curve(channel)
        low, top = channel.span
        bottom = 0.0 if low < 0 < top and channel.unit != "°C" else low
        signal = self._sheet.code_at(bottom), self._sheet.code_at(top)
        self.sensor = Sensor(channel.name, channel.unit, top - bottom, signal)
        nominals = (bottom + share * self.sensor.full_scale for share in PLACES.values())
        self._places = {nominal: self._sheet.code_at(nominal) for nominal in nominals}

    def at_rest(self, rests: Sequence[tuple[str, float, float]]) -> Iterator[Observation]:
        if self.sensor.unit != "psi":
            return
        # A sensor that reads more than a zero may take away is plainly under pressure.
        most_psi = min(ZERO_SHARE * self.sensor.full_scale, ZERO_MOST_PSI)
        for source, start_s, end_s in rests:
            seen = self._reading("rest", source, end_s, end_s - start_s)
            if seen and abs(seen.shown) <= most_psi:
                yield seen

    def when_set(self, orders: Sequence[tuple[float, _Measure]]) -> Iterator[Observation]:
        """The signal just before an operator declared it to be zero."""
        for at_s, _ in self._changes[1:]:
            for order_s, measure in orders:
                if abs(at_s - order_s) < SAME_STEP_S:
                    yield from filter(None, [self._reading(measure, _ORDERS[measure], at_s, _CAPTURE_S)])

    def calibrations(self, uses_s: Sequence[float]) -> Iterator[Observation]:
        """Those in use at these times, which leaves out the half-made ones between two captures."""
        for at_s, calibration in dict.fromkeys(self._in_use(time_s + SAME_STEP_S) for time_s in uses_s):
            if (curve := calibration.curve).calibrated:
                errors = [curve.value_at(code) - nominal for nominal, code in self._places.items()]
                beyond = [self._is_beyond(curve, code) for code in self._places.values()]
                source = "changed" if at_s else "in use"
                yield Fit(at_s, source, tuple(round(error, 9) + 0.0 for error in errors), tuple(beyond))

    def _is_beyond(self, curve: Curve, code: float) -> bool:
        slack = _NEAR_SHARE * abs(self.sensor.signal[1] - self.sensor.signal[0])
        return curve.fitted is not None and not min(curve.fitted) - slack <= code <= max(curve.fitted) + slack

    def _in_use(self, time_s: float) -> CalibrationChange:
        """Until that instant."""
        return next((c for c in reversed(self._changes) if c.elapsed_s < time_s), self._changes[0])

    def _reading(self, measure: _Measure, source: str, end_s: float, span_s: float) -> Rest | None:
        """From a span's samples, or from a slow board's last few."""
        samples = self._run.samples(self.sensor.name, end_s - max(span_s, _SHEET_S), end_s)
        known = np.isfinite(samples.value)
        recent = samples.time_ns[known] >= self._run.started_utc_ns + round((end_s - span_s) * 1e9)
        codes = samples.raw[known][-max(int(recent.sum()), _LEAST_SAMPLES) :]
        if len(codes) < _LEAST_SAMPLES:
            return None
        code, doubt = float(codes.mean()), 2 * float(codes.std(ddof=1)) / len(codes) ** 0.5
        error = self._sheet.value_at(code)
        plus_minus = abs(self._sheet.value_at(code + doubt) - error)
        shown = self._in_use(end_s).calibration.curve.value_at(code)
        return Rest(end_s, source, measure, error, plus_minus, shown)

"""What is watched all day: each reading's trend, whether it is safe to approach, and the alarms of both."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from hotfire.calibration.curve import Curve
from hotfire.checkout.recent import Recent, slope_in, valid
from hotfire.checkout.sheet import SHEET_MS
from hotfire.checkout.sieve import TOO_FAST
from hotfire.core.status import Reading, Status
from hotfire.journal.records import MS, SECOND
from hotfire.profile.checks import Checks
from hotfire.profile.model import Profile

ALARM_PREFIX = "checkout "
FRESH_NS = SECOND  # of the core's status

_CLIMB_ALARM = f"{ALARM_PREFIX}approach"
_RATE_MS = 2000  # for a scale or a temperature, which is watched while a tank fills
_FROZEN_MS = 4000
_VACUUM_PSI = -15


@dataclass(frozen=True, slots=True)
class Trend:
    name: str
    per_min: float | None
    margin: float | None
    # For a pressure. Unsteady: its noise, or a bend, leaves the rate open.
    word: Literal["stable", "rising", "falling", "unsteady"] | None
    problem: str | None  # why there is no rate


@dataclass(frozen=True, slots=True)
class Approach:
    time_ns: int
    verdict: Literal["safe", "unsafe", "waiting", "unknown"]
    reason: str


class Watch:
    """Feed `recent` the journal, and call `judge` twice a second."""

    def __init__(self, profile: Profile, curves: dict[str, Curve], checks: Checks) -> None:
        self._profile, self._checks, self._keys = profile, checks, checks.keys
        keep_ms = max(SHEET_MS, self._keys.stable_ms, self._keys.approach_ms)
        self.recent = Recent(profile, curves, keep_ms, checks.can_freeze)
        self._trended = [n for n in checks.sensors if profile.channels[n].unit in ("psi", "kg", "°C")]
        self._travel_ns = max((valve.travel_ms for valve in profile.valves.values()), default=0) * MS
        self._was_safe = False
        self._frozen: set[str] = set()
        self._stable_ns: dict[str, int] = {}
        self.trends: dict[str, Trend] = {}
        self.approach = Approach(0, "unknown", "nothing has been read yet")
        self.alarms: dict[str, str] = {}  # those whose cause is there, by key

    def judge(self, status: Status, now_ns: int) -> None:
        recent, readings = self.recent, {reading.name: reading for reading in status.readings}
        self._frozen = {
            n for n in self._checks.can_freeze if recent.is_frozen(n, recent.last(n, _FROZEN_MS, now_ns))
        }
        self.trends = {name: self._trend(readings[name], now_ns) for name in self._trended}
        self.approach = by_pressure = self._by_pressure(readings, now_ns)
        if by_pressure.verdict != "unsafe" and (hazard := next(self._hazards(status), None)):
            self.approach = Approach(now_ns, "unsafe", hazard)
        self.alarms = dict([*self._sensor_alarms(status, now_ns), *self._climb_alarm(status, by_pressure)])

    def doubt(self, reading: Reading) -> str | None:
        """Why a reading cannot be acted on."""
        if reading.problem or not reading.calibrated:
            return reading.problem or "not calibrated"
        sources = self._profile.channels[reading.name].sources
        return "frozen" if self._frozen.intersection((reading.name, *sources)) else None

    def _trend(self, reading: Reading, now_ns: int) -> Trend:
        name, limits = reading.name, self._checks.pressures.get(reading.name)
        span_ms = self._keys.stable_ms if limits else _RATE_MS
        samples = self.recent.last(name, span_ms, now_ns)
        if doubt := self.doubt(reading):
            return Trend(name, None, None, None, doubt)
        if not self.recent.is_unbroken(name, samples, span_ms) or not (slope := slope_in(samples)):
            return Trend(name, None, None, None, "too few readings yet")
        if not limits:
            return Trend(name, *slope, None, None)
        # A swing has no slope, and a spike little.
        swing = float(valid(samples).value.std())
        is_quiet = swing <= (self._checks.sensors[name].noise or 0) + limits.stable_psi_min * span_ms / 60_000
        within = slope.is_within(limits.stable_psi_min)
        if within is False:
            return Trend(name, *slope, "rising" if slope.per_min > 0 else "falling", None)
        is_stable = within and is_quiet and not self.recent.over_range(name, samples)
        return Trend(name, *slope, "stable" if is_stable else "unsteady", None)

    def _hazards(self, status: Status) -> Iterator[str]:
        """What makes low pressures no assurance: all that the pad lock refuses, and valves about to move."""
        if not self._profile.allows_people(self._profile.states[status.state]):
            yield f"the pad may not be occupied in {status.state}"
        if status.timer:
            yield f"{status.state} goes on to {status.timer.then} by itself"
        for valve in status.valves:
            if valve.waiting:
                yield f"{valve.name} is about to move"
            if valve.mismatch:
                yield f"{valve.name} does not follow its command"
            if (valve.manual or valve.trial_ua) and valve.name not in self._profile.pad.valves:
                yield f"{valve.name} is worked by hand"

    def _by_pressure(self, readings: dict[str, Reading], now_ns: int) -> Approach:
        names, limit, span_ms = self._checks.approach, self._keys.approach_psi, self._keys.approach_ms
        if over := [name for name in names if self._is_over(readings[name], now_ns)]:
            return Approach(now_ns, "unsafe", f"{', '.join(over)} not under {limit:g} psi")
        if not names:
            return Approach(now_ns, "unknown", "the profile lists no pressure to judge by")
        if doubts := [f"{name}: {doubt}" for name in names if (doubt := self.doubt(readings[name]))]:
            return Approach(now_ns, "unknown", "; ".join(doubts))
        if wrong := [name for name in names if (readings[name].value or 0) <= min(-limit, _VACUUM_PSI)]:
            return Approach(now_ns, "unknown", f"{', '.join(wrong)}: below a vacuum, so it reads too low")
        if fast := [name for name in names if self.recent.is_sieved(name, now_ns)]:
            return Approach(now_ns, "unknown", f"{', '.join(fast)}: {TOO_FAST}")
        terms = f"under {limit:g} psi for {span_ms / 1000:g} s"
        if waiting := [name for name in names if not self._has_been_under(name, now_ns)]:
            return Approach(now_ns, "waiting", f"{', '.join(waiting)} not yet {terms}")
        others = [
            name
            for name in self._checks.pressures
            if name not in names and self._is_over(readings[name], now_ns)
        ]
        rest = f"; not listed, and under pressure: {', '.join(others)}" if others else ""
        return Approach(now_ns, "safe", f"{', '.join(names)} {terms}{rest}")

    def _is_over(self, reading: Reading, now_ns: int) -> bool:
        """By the last sample, since the reading may be smoothed."""
        latest = self.recent.last(reading.name, 0, now_ns).take(slice(-1, None))
        is_high = bool((latest.value >= self._keys.approach_psi).any())
        return (is_high and reading.calibrated) or self.recent.over_range(reading.name, latest) > 0

    def _has_been_under(self, name: str, now_ns: int) -> bool:
        samples = self.recent.last(name, self._keys.approach_ms, now_ns)
        return (
            self.recent.is_unbroken(name, samples, self._keys.approach_ms)
            and not (samples.value >= self._keys.approach_psi).any()
            and not self.recent.over_range(name, samples)
        )

    def _climb_alarm(self, status: Status, by_pressure: Approach) -> Iterator[tuple[str, str]]:
        """Pressure is no surprise in a working state with the pad clear. The alarm outlasts a restart."""
        state = self._profile.states[status.state]
        is_at_rest = state.is_safing or state.is_abort or state.name == self._profile.boot_state
        sounding = next((a.text for a in status.alarms if a.key == _CLIMB_ALARM and a.active), None)
        if by_pressure.verdict == "safe":
            self._was_safe = True
        elif not is_at_rest and not status.crew.pad_locked_by:
            self._was_safe = False
        elif sounding or (self._was_safe and by_pressure.verdict == "unsafe"):
            yield _CLIMB_ALARM, sounding or f"No longer safe to approach: {by_pressure.reason}"

    def _sensor_alarms(self, status: Status, now_ns: int) -> Iterator[tuple[str, str]]:
        for name in sorted(self._frozen.intersection(self._checks.sensors)):
            yield f"{ALARM_PREFIX}frozen {name}", f"{name} is frozen: its code has stopped changing"
        for name, limits in self._checks.pressures.items():
            trend = self.trends[name]
            span_ns = self.recent.span_ns(name, self._keys.stable_ms) + self.recent.silence_ns[name]
            is_still = now_ns - (self.recent.moved_ns or -(2**62)) > span_ns + self._travel_ns
            if (
                is_still
                and limits.rise_psi_min
                and (trend.per_min or 0) - (trend.margin or 0) > limits.rise_psi_min
            ):
                text = f"{name} is rising by {trend.per_min:.0f} psi/min, and no valve has moved"
                yield f"{ALARM_PREFIX}rise {name}", text
            if trend.word == "stable" or name not in self._stable_ns:
                self._stable_ns[name] = now_ns
            waited_ns = now_ns - max(status.entered_ns, self._stable_ns[name])
            if status.state in limits.settle_in and waited_ns > self._keys.settle_ms * MS:
                text = f"{name} has not been stable for {self._keys.settle_ms / 1000:g} s in {status.state}"
                yield f"{ALARM_PREFIX}settle {name}", text

"""Redlines: when each is armed, and whether it may stop the stand or only alarm."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from hotfire.core.alarms import Alarms
from hotfire.core.outbox import NEVER, Outbox
from hotfire.core.refusal import RefusedError
from hotfire.core.sensor import Sensor
from hotfire.core.threshold import Threshold
from hotfire.journal.records import MS
from hotfire.profile.model import Profile, Redline, State
from hotfire.profile.names import fold


class Trip(NamedTuple):
    cause: str
    target: str | None  # None: abort


class RedlineWatch:
    def __init__(self, redline: Redline, sensor: Sensor) -> None:
        self.redline = redline
        self.sensor = sensor
        self.threshold = Threshold(sensor, redline.above, redline.below, redline.for_ms)
        self.over_key, self.blind_key = f"redline {redline.name}", f"blind {redline.name}"  # of its alarms
        self.bypassed_by: str | None = None
        # It judges the samples taken in this span, whenever they arrive.
        self.from_ns = self.until_ns = 0

    @property
    def in_force(self) -> bool:
        return self.until_ns == NEVER

    def can_stop(self, state: State) -> bool:
        redline = self.redline
        return (
            redline.action != "alarm"
            and self.bypassed_by is None
            and state.name in redline.states
            and state.name != redline.target
            and not (state.is_safing or state.is_abort)
        )

    def is_over(self, now_ns: int) -> bool:
        return self.sensor.blind(now_ns) is None and self.threshold.is_over(self.sensor.value)


class Redlines:
    def __init__(self, profile: Profile, sensors: Mapping[str, Sensor], alarms: Alarms, out: Outbox) -> None:
        self._out = out
        self._alarms = alarms
        self._boot_state = profile.boot_state
        self._state = profile.states[profile.boot_state]
        self.watches = [RedlineWatch(redline, sensors[redline.sensor]) for redline in profile.redlines]
        self._by_sensor: dict[str, list[RedlineWatch]] = {}
        for watch in self.watches:
            self._by_sensor.setdefault(watch.sensor.name, []).append(watch)
        self._meop = {
            name: (Threshold(sensors[name], limits.meop, None), limits.meop)
            for name, limits in profile.limits.items()
            if limits.meop is not None
        }
        self.watched = self._by_sensor.keys() | self._meop.keys()
        self.edition = 0  # it rises whenever what is armed, or where a limit lies, may have changed

    def enter(self, state: State, entered_ns: int) -> None:
        self._state = state
        self.edition += 1
        for watch in self.watches:
            redline = watch.redline
            if state.name not in redline.states:
                watch.until_ns = min(watch.until_ns, entered_ns)
                self._alarms.hold(watch.over_key, None)
            elif redline.after_ms or not watch.in_force:
                watch.from_ns, watch.until_ns = entered_ns + redline.after_ms * MS, NEVER
                watch.threshold.reset()

    def recalibrate(self, sensor: str) -> None:
        self.edition += 1
        for watch in self._by_sensor.get(sensor, ()):
            watch.threshold.recalibrate()
        if sensor in self._meop:
            self._meop[sensor][0].recalibrate()

    def bypass(self, name: str, by: str | None) -> None:
        watch = next((w for w in self.watches if fold(w.redline.name) == fold(name)), None)
        if watch is None:
            raise RefusedError(f"there is no redline called {name}")
        watch.bypassed_by = by
        news = f"is bypassed by {by}" if by else "is in force again"
        self._out.event("redline", "warning", f"redline {watch.redline.name} {news}")

    def refusal(self, state: State, now_ns: int, patient: bool = False) -> str | None:
        for watch in self.watches:
            if not watch.can_stop(state):
                continue
            redline, blind = watch.redline, watch.sensor.blind(now_ns, patient)
            if blind and state.name != self._boot_state:
                return f"redline {redline.name} is blind: {blind}"
            if not (redline.after_ms or (patient and redline.for_ms)) and watch.is_over(now_ns):
                return f"redline {redline.name} is already over its limit"
        return None

    def scan(
        self, sensor: Sensor, times_ns: Sequence[int], codes: Sequence[float], overtaken: bool
    ) -> Iterator[Trip]:
        """Judge one packet's samples of one sensor."""
        for watch in self._by_sensor.get(sensor.name, ()) if sensor.curve.calibrated else ():
            first, last = bisect_left(times_ns, watch.from_ns), bisect_left(times_ns, watch.until_ns)
            if first >= last:
                continue
            code = watch.threshold.scan(times_ns[first:last], codes[first:last], overtaken)
            if code is not None:
                cause = f"redline {watch.redline.name}: {sensor.name} read {sensor.describe(code)}"
                self._alarms.hold(watch.over_key, cause)
                if watch.can_stop(self._state):
                    yield Trip(cause, watch.redline.target)
            if not (watch.threshold.holding and watch.in_force):
                self._alarms.hold(watch.over_key, None)
        if sensor.name in self._meop:
            self._scan_meop(sensor, times_ns, codes, overtaken)

    def calm_codes(self, sensor: Sensor, after_ns: int) -> tuple[float, float] | None:
        """The sound codes for which `scan` would do nothing after a time. None while a limit is in play."""
        watches = self._by_sensor.get(sensor.name, ()) if sensor.curve.calibrated else ()
        limits = [(watch.over_key, watch.threshold) for watch in watches if watch.until_ns > after_ns]
        if sensor.name in self._meop:
            limits.append((f"meop {sensor.name}", self._meop[sensor.name][0]))
        least, most = sensor.sound_codes
        for key, threshold in limits:
            if threshold.is_passed or not self._alarms.is_at_rest(key):
                return None
            least, most = max(least, threshold.least), min(most, threshold.most)
        return least, most

    def blind_trips(self) -> Iterator[Trip]:
        for watch in self.watches:
            redline, in_boot = watch.redline, self._state.name == self._boot_state
            blind = watch.sensor.gone_blind(self._out.now_ns) if watch.in_force and not in_boot else None
            cause = blind and f"redline {redline.name} is blind: {blind}"
            self._alarms.hold(watch.blind_key, cause)
            if cause and watch.can_stop(self._state):
                yield Trip(cause, redline.target)

    def _scan_meop(
        self, sensor: Sensor, times_ns: Sequence[int], codes: Sequence[float], overtaken: bool
    ) -> None:
        threshold, meop = self._meop[sensor.name]
        key, code = f"meop {sensor.name}", threshold.scan(times_ns, codes, overtaken)
        if code is not None:
            mark = "" if sensor.curve.calibrated else " (uncalibrated)"
            reading = f"{sensor.name} read {sensor.describe(code)}{mark}"
            self._alarms.hold(key, f"{reading}, over its MEOP of {meop:g} {sensor.unit}")
        if not threshold.holding:
            self._alarms.hold(key, None)

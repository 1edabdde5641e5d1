"""The last seconds of every channel, sample by sample, and when valves and states last changed."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hotfire.calibration.curve import Calibration, Curve
from hotfire.checkout.sieve import Sieve
from hotfire.checkout.slope import Slope, slope_of
from hotfire.journal.records import MS, SECOND, Calibrated, Entered, Moved, Pulsed, Received, Record
from hotfire.profile.model import Profile
from hotfire.profile.rates import packet_period_ms, silence_ms
from hotfire.telemetry.decoder import Decoder, calibrations_in
from hotfire.telemetry.layout import layout_of
from hotfire.telemetry.samples import NO_SAMPLES, Samples, merged

_LEAST_PACKETS = 5  # a slow board's window is stretched to hold so many
_FROZEN_NS, _FROZEN_SAMPLES = 3 * SECOND, 5


@dataclass(slots=True)
class Stay:
    """The last one in a state."""

    state: str
    entered_ns: int
    left_ns: int | None = None


def frozen_runs(known: Samples) -> NDArray[np.bool_]:
    """For each run of one code in these valid samples, whether it is too long for a live sensor."""
    is_edge = np.ones(len(known) + 1, bool)
    is_edge[1:-1] = known.raw[1:] != known.raw[:-1]
    (starts,) = is_edge.nonzero()
    lengths_ns = known.time_ns[starts[1:] - 1] - known.time_ns[starts[:-1]]
    return (starts[1:] - starts[:-1] >= _FROZEN_SAMPLES) & (lengths_ns >= _FROZEN_NS)


def valid(samples: Samples) -> Samples:
    known = np.isfinite(samples.value)
    return samples if np.count_nonzero(known) == len(known) else samples.take(known)


class Recent:
    def __init__(
        self, profile: Profile, curves: dict[str, Curve], keep_ms: int, can_freeze: Container[str]
    ) -> None:
        self._profile, self._can_freeze = profile, can_freeze
        self._channels = {name: c for name, c in profile.channels.items() if not c.formula}
        self._decoder = Decoder(layout_of(profile, curves), self._channels)
        self._samples = dict.fromkeys(self._channels, NO_SAMPLES)
        self.silence_ns = {name: silence_ms(profile, c) * MS for name, c in self._channels.items()}
        self._keep_ns = {name: self.span_ns(name, keep_ms) + self.silence_ns[name] for name in self._channels}
        self.sieve = Sieve(profile)
        self.curves = dict(curves)
        self.stays: dict[str, Stay] = {}
        self.moved_ns: int | None = None  # when a valve was last commanded, or may have been

    def take(self, records: Sequence[Record], now_ns: int) -> None:
        oldest_ns = now_ns - 2 * max(self._keep_ns.values(), default=0)
        batch: list[Record] = []
        for record in records:
            if isinstance(record, Received):
                if record.time_ns >= oldest_ns:  # after a restart, the whole ring is waiting
                    batch.append(record)
                continue
            self._note(record)
            batch.append(record)
            if changed := [c for c in calibrations_in(record) if c.curve != self.curves.get(c.channel)]:
                self._decode(batch)
                batch = []
                for calibration in changed:  # or the step between two curves would pass for a trend
                    self.curves[calibration.channel] = calibration.curve
                    self._samples[calibration.channel] = NO_SAMPLES
        self._decode(batch)

    def missed(self, calibrations: Sequence[Calibration], now_ns: int) -> None:
        """Records were lost, so go on afresh, with the calibrations that the core has now."""
        self.take([Calibrated(now_ns, calibration) for calibration in calibrations], now_ns)
        self._samples = dict.fromkeys(self._channels, NO_SAMPLES)
        self.stays, self.moved_ns = {}, now_ns

    def _note(self, record: Record) -> None:
        if isinstance(record, Moved | Pulsed):
            self.moved_ns = max(record.time_ns, self.moved_ns or 0)
        elif isinstance(record, Entered):
            if stay := self.stays.get(record.previous):
                self.stays[stay.state] = Stay(stay.state, stay.entered_ns, record.time_ns)
            self.stays[record.state] = Stay(record.state, record.time_ns)

    def _decode(self, records: Sequence[Record]) -> None:
        for name, new in self._decoder.feed(records).items():
            old = self._samples[name]
            first = old.time_ns.searchsorted(new.time_ns[-1] - self._keep_ns[name])
            self._samples[name] = merged([old.take(slice(first, None)), new])

    def span_ns(self, name: str, span_ms: int) -> int:
        board = self._profile.boards[self._channels[name].board]
        return max(span_ms, _LEAST_PACKETS * packet_period_ms(board)) * MS

    def last(self, name: str, span_ms: int, now_ns: int) -> Samples:
        """From the last sample at or before the span's start. Nothing, if the channel has fallen silent."""
        samples = self._samples[name]
        if not len(samples) or now_ns - samples.time_ns[-1] > self.silence_ns[name]:
            return NO_SAMPLES
        start_ns = samples.time_ns[-1] - self.span_ns(name, span_ms)
        first = max(0, int(samples.time_ns.searchsorted(start_ns, "right")) - 1)
        return samples.take(slice(first, None))

    def is_sieved(self, name: str, now_ns: int) -> bool:
        """Whether its board has lately sent too fast for every sample to be kept."""
        return self.sieve.has_dropped(self._channels[name].board, now_ns - self._keep_ns[name])

    def is_whole(self, name: str, samples: Samples, span_ms: int) -> bool:
        """Whether what `last` gave reaches all the way back."""
        return len(samples) > 1 and bool(
            samples.time_ns[-1] - samples.time_ns[0] >= self.span_ns(name, span_ms)
        )

    def is_unbroken(self, name: str, samples: Samples, span_ms: int) -> bool:
        """Whether, besides, its reading was fresh throughout, and never frozen."""
        if not self.is_whole(name, samples, span_ms) or self.is_frozen(name, samples):
            return False
        if name in self._can_freeze and not np.count_nonzero(
            samples.raw != samples.raw[0]
        ):  # a span too short to call it frozen
            return False
        times_ns = np.concatenate([samples.time_ns[:1], valid(samples).time_ns, samples.time_ns[-1:]])
        return bool((times_ns[1:] - times_ns[:-1]).max() <= self.silence_ns[name])

    def is_frozen(self, name: str, samples: Samples) -> bool:
        if name not in self._can_freeze:
            return False
        known, apart = valid(samples), _FROZEN_SAMPLES - 1
        has_repeats = np.count_nonzero(known.raw[apart:] == known.raw[:-apart])  # a live sensor seldom has
        return bool(has_repeats and frozen_runs(known).any())

    def over_range(self, name: str, samples: Samples) -> int:
        curve = self.curves[name]
        return int(
            np.count_nonzero(samples.raw > curve.high_code if curve.rises else samples.raw < curve.low_code)
        )


def slope_in(samples: Samples) -> Slope | None:
    known = valid(samples)
    return slope_of((known.time_ns - known.time_ns[:1]) / SECOND, known.value)

"""Follows the journal and the core's status, once for all browsers."""

import asyncio
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from mmap import mmap

from hotfire.calibration.curve import Calibration, Curve
from hotfire.core.status import Status
from hotfire.journal.frames import record_of
from hotfire.journal.published import Component, learn
from hotfire.journal.records import MS, SECOND, Calibrated, Published, Received, Record
from hotfire.profile.model import Profile
from hotfire.profile.rates import silence_ms
from hotfire.runs.channels import RunChannel
from hotfire.runs.recorded import published_channels, taken_names
from hotfire.runs.thinning import Points
from hotfire.services.clock import now_ns
from hotfire.services.ring import Batch, RingFollower
from hotfire.services.runtime import Runtime
from hotfire.telemetry.decoder import Decoder
from hotfire.telemetry.events import EventLog, LogLine
from hotfire.telemetry.layout import layout_of
from hotfire.web.history import BUCKET_NS, History
from hotfire.web.meter import Meter
from hotfire.web.outbox import MAX_EVENTS, Outbox

_TICK_NS = 50 * MS
_ANGLE_BUCKET_NS = 20 * MS  # 100 points a second, to time a valve by its encoder
# A stand that is so fast as to keep this busy is plotted less often, since larger batches cost less.
_REST_PER_WORK, _LONGEST_TICK_NS = 8, 250 * MS
_TICK_SEGMENTS = 12  # of the ring; after a restart all of it is waiting
# The work is done in slices, with room for requests between them.
_SLICE_RECORDS, _SLICE_BYTES, _SLICE_NS = 250, 128 * 1024, 3 * MS
_SLICE_PAUSE_S = 0.001


class Feed:
    def __init__(self, profile: Profile, curves: dict[str, Curve]) -> None:
        self.status: Status | None = None
        self.events: deque[LogLine] = deque(maxlen=MAX_EVENTS)
        self.outboxes: set[Outbox] = set()
        self.meters: dict[str, Meter] = {}
        self._histories: dict[str, History] = {}
        layout = layout_of(profile, curves)
        for channel in layout.channels:
            # A silence is a gap once it is long enough to make a reading stale.
            silence_ns = silence_ms(profile, profile.channels[channel.name]) * MS
            bucket_ns = _ANGLE_BUCKET_NS if channel.quantity == "angle" else BUCKET_NS
            self._histories[channel.name] = History(silence_ns, bucket_ns)
            self.meters[channel.name] = Meter(silence_ns)
        self._histories |= {signal.name: History(SECOND) for signal in layout.signals}
        self._channels = layout.channels
        self.published: dict[str, RunChannel] = {}  # by key
        self._components: dict[str, Component] = {}
        self._taken = taken_names(layout)
        self._wanted = set(self._histories)
        self._decoder = Decoder(layout, self._wanted)
        self._log = EventLog()
        self._updated_ns = 0
        self._is_outrun = False  # it then plots no packets until it has caught up, or it might never
        self._assumed_ns: dict[str, int] = {}  # by channel: when its curve was taken from the core's latest

    @contextmanager
    def outbox(self) -> Iterator[Outbox]:
        outbox = Outbox(self._histories, self.events, now_ns())
        self.outboxes.add(outbox)
        try:
            yield outbox
        finally:
            self.outboxes.remove(outbox)

    async def follow(self, ring: mmap, runtime: Runtime) -> None:
        follower, read_ns = RingFollower(ring), 0
        while True:
            start_ns, work_ns = now_ns(), time.thread_time_ns()
            if start_ns >= read_ns:
                await self._in_slices(self._read(follower, runtime), runtime)
                rest_ns = min(_REST_PER_WORK * (time.thread_time_ns() - work_ns), _LONGEST_TICK_NS)
                read_ns = 0 if follower.is_behind else start_ns + rest_ns - _TICK_NS
            self._update(runtime)
            await asyncio.sleep(max(0, start_ns + _TICK_NS - now_ns()) / 1e9)

    def _update(self, runtime: Runtime) -> None:
        status, self._updated_ns = runtime.status(), now_ns()
        if status is not self.status and status != self.status:
            self.status = status
        # Even with nothing new, since an update also tells a page that its link is alive.
        for outbox in self.outboxes:
            outbox.ready.set()

    async def _in_slices(self, work: Iterator[None], runtime: Runtime) -> None:
        pause_ns = now_ns() + _SLICE_NS
        for _ in work:
            if now_ns() >= pause_ns:
                if now_ns() - self._updated_ns > _LONGEST_TICK_NS:  # the status waits for no plot
                    self._update(runtime)
                await asyncio.sleep(_SLICE_PAUSE_S)
                pause_ns = now_ns() + _SLICE_NS

    def _read(self, follower: RingFollower, runtime: Runtime) -> Iterator[None]:
        """Take what is waiting. It yields wherever the work may pause."""
        for batch in islice(follower.catch_up(), _TICK_SEGMENTS):
            if batch.lost:
                self._note_gap(batch)
                self.assume(runtime.calibrations(), now_ns())
                self._is_outrun = follower.next_number > batch.lost + len(batch.frames)  # not just begun
            frames = batch.frames
            # A publisher's rows make few records, but large ones.
            slices = max(len(frames) // _SLICE_RECORDS, sum(map(len, frames)) // _SLICE_BYTES) + 1
            for number in range(slices):
                part = frames[len(frames) * number // slices : len(frames) * (number + 1) // slices]
                records = map(record_of, part)
                self._gather(
                    [r for r in records if type(r) is not Received] if self._is_outrun else [*records]
                )
                yield
        self._is_outrun &= follower.is_behind
        yield from self._plot()

    def _note_gap(self, batch: Batch) -> None:
        time_ns = record_of(batch.frames[0]).time_ns if batch.frames else now_ns()
        text = f"the live view has missed {batch.lost} records; see the run for them"
        self._note([LogLine(time_ns, "gap", "warning", text)])

    def assume(self, calibrations: Sequence[Calibration], time_ns: int) -> None:
        """A gap may have hidden changes of calibration, so go on with those that the core has now."""
        self._decoder.take([Calibrated(time_ns, calibration) for calibration in calibrations])
        self._assumed_ns = {calibration.channel: time_ns for calibration in calibrations}

    def take(self, records: Sequence[Record]) -> None:
        self._gather(records)
        deque(self._plot(), maxlen=0)

    def _gather(self, records: Sequence[Record]) -> None:
        self._note(self._log.feed(records))
        start = 0
        for end, record in enumerate(records if self._assumed_ns else ()):
            if isinstance(record, Calibrated):
                name = record.calibration.channel
                if record.time_ns <= self._assumed_ns.pop(name, -1):
                    # The curve that was assumed came later still, so what it gave is wrong.
                    self._decode(records[start:end])
                    deque(self._plot(), maxlen=0)
                    self._forget(name)
                    start = end
        self._decode(records[start:])

    def _forget(self, name: str) -> None:
        self._histories[name].clear()
        for outbox in self.outboxes:
            outbox.mark(name, 0)
        for channel in self._channels:
            if name in channel.sources:
                self._forget(channel.name)

    def _decode(self, records: Sequence[Record]) -> None:
        components = (
            c for record in records if isinstance(record, Published) for c in record.rows.components
        )
        if learn(self._components, components):
            self._name_published()
        self._decoder.take(records)

    def _plot(self) -> Iterator[None]:
        for key, samples in self._decoder.drain():
            channel = self.published[key].name if key in self.published else key
            if meter := self.meters.get(channel):
                meter.add(samples)
            from_ns = self._histories[channel].add(Points(samples.time_ns, samples.value))
            for outbox in self.outboxes:
                outbox.mark(channel, from_ns)
            yield

    def _name_published(self) -> None:
        """A name may come late, and then takes over its channel's history."""
        kept = {key: self._histories.pop(channel.name) for key, channel in self.published.items()}
        old, self.published = (
            self.published,
            {c.key: c for c in published_channels(self._components.values(), self._taken)},
        )
        self._wanted.difference_update(old)
        self._wanted.update(self.published)
        self._histories.update(
            {c.name: kept.get(key) or History(SECOND) for key, c in self.published.items()}
        )
        for outbox in self.outboxes:
            for channel in set(old.values()).difference(self.published.values()):
                outbox.forget(channel.name)
            for channel in set(self.published.values()).difference(old.values()):
                outbox.mark(channel.name, 0)

    def _note(self, lines: list[LogLine]) -> None:
        self.events.extend(lines)
        for outbox in self.outboxes:
            outbox.events.extend(lines)

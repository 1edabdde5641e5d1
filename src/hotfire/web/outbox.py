"""What one browser has not been sent yet.

It holds no samples, only the time from which each channel's history has changed. So its size is fixed
however slow the browser is, and a slow one gives up resolution, never peaks.
"""

import asyncio
from collections import deque
from collections.abc import Mapping

from hotfire.core.status import Status
from hotfire.journal.records import MS, SECOND
from hotfire.telemetry.events import LogLine
from hotfire.web.history import BUCKET_NS, History, Points, envelope, join
from hotfire.web.messages import TracePatch, Update

MAX_EVENTS = 1000
# A new page's five minutes take many updates, so that they hold up neither its status nor this process.
_POINTS_PER_UPDATE = 8000
# (age, bucket): older points are only seen on a chart of a longer span, which needs fewer of them.
_BUCKETS_BY_AGE = ((60 * SECOND, 16 * BUCKET_NS), (12 * SECOND, 2 * BUCKET_NS))
_SLOW_NS = 500 * MS  # between two updates
_SLOW_BUCKET_NS = 8 * BUCKET_NS


def _thin(points: Points, from_ns: int, now_ns: int, bucket_ns: int) -> Points:
    parts = []
    for age_ns, aged_bucket_ns in _BUCKETS_BY_AGE:
        if from_ns < now_ns - age_ns:
            older, points = points.split(now_ns - age_ns)
            parts.append(envelope(older, max(aged_bucket_ns, bucket_ns)))
    return join(*parts, envelope(points, bucket_ns) if bucket_ns > BUCKET_NS else points)


class Outbox:
    def __init__(self, histories: Mapping[str, History], events: deque[LogLine], now_ns: int) -> None:
        self.ready = asyncio.Event()
        self.events = deque(events, MAX_EVENTS)  # the oldest gives way
        self._histories = histories
        self._changed_ns = dict.fromkeys(histories, 0)
        self._status: Status | None = None
        self._taken_ns = now_ns

    def mark(self, channel: str, from_ns: int) -> None:
        self._changed_ns[channel] = min(from_ns, self._changed_ns.get(channel, from_ns))

    def take(self, status: Status | None, now_ns: int) -> Update:
        thinned = now_ns - self._taken_ns > _SLOW_NS
        patches = self._take_patches(now_ns, _SLOW_BUCKET_NS if thinned else BUCKET_NS)
        update = Update(
            now_ns, None if status is self._status else status, list(self.events), patches, thinned
        )
        self._status, self._taken_ns = status, now_ns
        self.events.clear()
        self.ready.clear()
        return update

    def _take_patches(self, now_ns: int, bucket_ns: int) -> list[TracePatch]:
        patches = []
        room = _POINTS_PER_UPDATE
        while self._changed_ns and room > 0:
            channel = next(iter(self._changed_ns))  # the one that has waited longest
            from_ns = self._changed_ns.pop(channel)
            points = _thin(self._histories[channel].since(from_ns), from_ns, now_ns, bucket_ns)
            offsets_ms = ((points.time_ns - from_ns) // 1000 / 1000).tolist()
            # JSON has no NaN, and msgspec writes null in its place.
            patches.append(TracePatch(channel, from_ns // MS, offsets_ms, points.value.round(4).tolist()))
            room -= len(offsets_ms)
        return patches

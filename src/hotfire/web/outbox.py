"""What one browser has not been sent yet.

It holds no samples, only the time from which each channel's history has changed. So its size is fixed
however slow the browser is. A slow one gives up resolution, never peaks, and gets it back when there is room.
"""

import asyncio
from collections import deque
from collections.abc import Mapping
from typing import NamedTuple

from hotfire.core.status import Status
from hotfire.journal.records import MS, SECOND
from hotfire.runs.thinning import Points
from hotfire.telemetry.events import LogLine
from hotfire.web.history import BUCKET_NS, History, envelope, join
from hotfire.web.messages import TracePatch, Update
from hotfire.web.pace import Pace

MAX_EVENTS = 1000
# A new page's past takes many updates, so that it holds up neither its status nor this process.
_EVENTS_PER_UPDATE = 100
_PAST_POINTS_PER_UPDATE = 8000
_PAST_NS = 3 * SECOND
# (age, bucket): older points are mostly seen on a chart of a longer span, which needs fewer of them.
_BUCKETS_BY_AGE = ((60 * SECOND, 16 * BUCKET_NS), (12 * SECOND, 2 * BUCKET_NS))
_COARSENINGS = (4, 16)
_PAUSE_NS = 500 * MS  # between two updates
_SAID_THINNED_NS = 3 * SECOND  # so that a link on the edge does not make the badge flicker


class _Change(NamedTuple):
    from_ns: int
    points: Points

    def thinned(self, now_ns: int, coarsening: int) -> "_Change":
        parts, points = [], self.points
        for age_ns, bucket_ns in _BUCKETS_BY_AGE:
            if self.from_ns < now_ns - age_ns:
                older, points = points.split(now_ns - age_ns)
                parts.append(envelope(older, coarsening * bucket_ns))
        if coarsening > 1:
            points = envelope(points, coarsening * BUCKET_NS)
        return _Change(self.from_ns, join(*parts, points) if parts else points)

    @property
    def size(self) -> int:
        return len(self.points.time_ns)

    def patch(self, channel: str) -> TracePatch:
        offsets_ms = [(time_ns - self.from_ns) // 1000 / 1000 for time_ns in self.points.time_ns.tolist()]
        # JSON has no NaN, and msgspec writes null in its place.
        return TracePatch(channel, self.from_ns // MS, offsets_ms, self.points.value.round(4).tolist())


def _size(changes: dict[str, _Change]) -> int:
    return sum(change.size for change in changes.values())


def _keep_earliest(times_ns: dict[str, int], channel: str, from_ns: int) -> None:
    times_ns[channel] = min(from_ns, times_ns.get(channel, from_ns))


class Outbox:
    def __init__(self, histories: Mapping[str, History], events: deque[LogLine], now_ns: int) -> None:
        self.ready = asyncio.Event()
        self.pace = Pace()
        self.events = deque(events, MAX_EVENTS)  # the oldest gives way
        self._histories = histories
        self._changed_ns = dict.fromkeys(histories, 0)  # the one that has waited longest is first
        self._coarse_ns: dict[str, int] = {}  # by channel: from when on the browser lacks resolution
        self._status: Status | None = None
        self._taken_ns = now_ns
        self._thinned_until_ns = 0

    def mark(self, channel: str, from_ns: int) -> None:
        _keep_earliest(self._changed_ns, channel, from_ns)

    def forget(self, channel: str) -> None:
        """It has another name now."""
        self._changed_ns.pop(channel, None)
        self._coarse_ns.pop(channel, None)

    def take(self, status: Status | None, now_ns: int) -> Update:
        changes = self._take_changes(now_ns)
        if _size(changes) > self.pace.room:
            self._coarsen(changes, now_ns)
        elif self.pace.has_spare_room and not self._changed_ns:
            self._restore(changes, now_ns)
        if self.pace.is_slow or now_ns - self._taken_ns > _PAUSE_NS:
            self._thinned_until_ns = now_ns + _SAID_THINNED_NS
        update = Update(
            now_ns,
            None if status is self._status else status,
            [self.events.popleft() for _ in range(min(len(self.events), _EVENTS_PER_UPDATE))],
            [change.patch(channel) for channel, change in changes.items()],
            thinned=now_ns < self._thinned_until_ns,
        )
        self._status, self._taken_ns = status, now_ns
        self.pace.sent(_size(changes), now_ns)
        return update

    def _change(self, channel: str, from_ns: int, now_ns: int) -> _Change:
        change = _Change(from_ns, self._histories[channel].since(from_ns))
        return change if from_ns >= now_ns - _PAST_NS else change.thinned(now_ns, 1)

    def _take_changes(self, now_ns: int) -> dict[str, _Change]:
        changes = {}
        past_points = 0
        for channel, from_ns in list(self._changed_ns.items()):
            is_past = from_ns < now_ns - _PAST_NS
            if not is_past or past_points < _PAST_POINTS_PER_UPDATE:
                changes[channel] = self._change(channel, self._changed_ns.pop(channel), now_ns)
                past_points += changes[channel].size if is_past else 0
        return changes

    def _coarsen(self, changes: dict[str, _Change], now_ns: int) -> None:
        for coarsening in _COARSENINGS:
            for channel, change in changes.items():
                changes[channel] = change.thinned(now_ns, coarsening)
                if changes[channel].size < change.size:
                    _keep_earliest(self._coarse_ns, channel, change.from_ns)
            if _size(changes) <= self.pace.room:
                return

    def _restore(self, changes: dict[str, _Change], now_ns: int) -> None:
        """At least one channel, since a patch cannot be cut short."""
        room = min(self.pace.room, _PAST_POINTS_PER_UPDATE) - _size(changes)
        for channel, coarse_ns in list(self._coarse_ns.items()):
            from_ns = min(coarse_ns, changes[channel].from_ns) if channel in changes else coarse_ns
            changes[channel] = self._change(channel, from_ns, now_ns)
            del self._coarse_ns[channel]
            room -= changes[channel].size
            if room < changes[channel].size:  # the next is likely to be as large
                return

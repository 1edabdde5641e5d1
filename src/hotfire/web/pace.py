"""How much one browser's link can take, judged by how long its answers take.

A browser answers each update, and only two go unanswered. Otherwise the network's buffers would hold minutes
of old updates for a slow one, and they would look live.
"""

from collections import deque
from typing import NamedTuple

from hotfire.journal.records import MS

MAX_UNANSWERED = 2
_SLOW_NS = 300 * MS  # from an update to its answer
_CRAWLING_NS = 500 * MS
_LEAST_POINTS = 400
_SMOOTHING = 0.2


class _Sent(NamedTuple):
    time_ns: int
    points: int


class Pace:
    def __init__(self) -> None:
        self.room = _LEAST_POINTS  # for the next update
        self._unanswered: deque[_Sent] = deque()
        self._last_ns = _SLOW_NS  # nothing is spared before the first answer
        self._usual_ns = 0.0

    @property
    def is_slow(self) -> bool:
        return self._usual_ns > _SLOW_NS

    @property
    def has_spare_room(self) -> bool:
        on_the_way = sum(sent.points for sent in self._unanswered)
        return not self.is_slow and self._last_ns < _SLOW_NS and on_the_way <= self.room

    def allows(self, now_ns: int) -> bool:
        if len(self._unanswered) >= MAX_UNANSWERED:
            return False
        if self._unanswered and self._usual_ns > _CRAWLING_NS:
            # A second update would only grow old in the queue behind the first.
            return now_ns - self._unanswered[0].time_ns > self._usual_ns
        return True

    def sent(self, points: int, now_ns: int) -> None:
        self._unanswered.append(_Sent(now_ns, points))

    def answered(self, now_ns: int) -> None:
        if not self._unanswered:
            return
        sent = self._unanswered.popleft()
        self._last_ns = max(1, now_ns - sent.time_ns)
        self._usual_ns += _SMOOTHING * (self._last_ns - self._usual_ns)
        self.room = max(_LEAST_POINTS, sent.points * _SLOW_NS // self._last_ns)

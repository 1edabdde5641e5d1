"""ABORT and ABORT_DONE. They move no valve and can lock a board, so they follow the last valve command."""

from collections.abc import Iterable

from hotfire.core.board import BoardWatch
from hotfire.core.outbox import NEVER, Outbox
from hotfire.journal.records import BROADCAST, MS
from hotfire.wire.packets import Abort, AbortDone

# Each packet with its wait in ms since the one before. The first is clear of the column's three copies.
_SCHEDULE: tuple[tuple[int, type[Abort | AbortDone]], ...] = (
    *((wait_ms, Abort) for wait_ms in (10, 2, 2, 2)),
    *((wait_ms, AbortDone) for wait_ms in (2994, 2, 2, 2)),
)


class AbortBroadcast:
    def __init__(self, boards: Iterable[BoardWatch], out: Outbox) -> None:
        self._out = out
        self._lockable = [watch for watch in boards if watch.board.type == "ACTUATOR"]
        self._queue: list[tuple[int, type[Abort | AbortDone]]] = []
        self.deadline_ns = NEVER

    def start(self) -> None:
        self._queue = list(_SCHEDULE)
        self._plan()

    def cancel(self) -> None:
        self._queue = []
        self._plan()

    def tick(self) -> None:
        _, kind = self._queue.pop(0)
        self._out.send(BROADCAST, kind(timestamp_ms=self._out.stamp_ms))
        for watch in self._lockable:
            watch.locked_by_us_until_ns = NEVER
        self._plan()

    def _plan(self) -> None:
        self.deadline_ns = self._out.now_ns + self._queue[0][0] * MS if self._queue else NEVER

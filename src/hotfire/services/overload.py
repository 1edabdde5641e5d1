"""What the core's process does when more arrives than it can take: count the loss, and leave others room."""

import socket
from collections.abc import Callable

from hotfire.journal.records import MS, SECOND
from hotfire.services.board_link import kernel_drops
from hotfire.services.slot import Slot

DROPS_ALARM = "packets dropped"

_SPELL_NS, _REST_NS = 9 * MS, MS


class Drops:
    """The socket outlives a core and a run, so its count at the run's start is kept in `start`."""

    def __init__(self, boards: socket.socket, start: Slot, same_run: bool) -> None:
        self._boards = boards
        if not same_run:
            start.write((kernel_drops(boards) or 0).to_bytes(4))
        self._start = int.from_bytes(start.read() or b"")
        self._told = self._due_ns = 0
        self._every_ns = SECOND

    def hurry(self) -> None:
        """The run may end at any moment now."""
        self._due_ns = self._every_ns = 0

    def news(self, now_ns: int) -> str | None:
        if now_ns < self._due_ns:
            return None
        count = ((kernel_drops(self._boards) or 0) - self._start) % 2**32
        if count == self._told:
            return None
        self._told, self._due_ns = count, now_ns + self._every_ns
        return f"Packets came faster than the core took them: the kernel has dropped {count} in this run"


class Pacer:
    """Holds the core to nine tenths of a processor.

    At real-time priority it would otherwise starve the recorder and the console, or be stopped by Linux for
    50 ms of every second, deaf to an abort.
    """

    def __init__(self, now_ns: int, cpu_ns: Callable[[], int]) -> None:
        self._cpu_ns = cpu_ns
        self._since_ns, self._cpu_then_ns = now_ns, cpu_ns()

    def rest_ns(self, now_ns: int, wake_ns: int) -> int:
        """How long to heed nothing but an abort. It ends by `wake_ns`."""
        if now_ns - self._since_ns < _SPELL_NS:
            return 0
        cpu_ns = self._cpu_ns()
        owed_ns = (cpu_ns - self._cpu_then_ns) * (_SPELL_NS + _REST_NS) // _SPELL_NS - (
            now_ns - self._since_ns
        )
        rest_ns = max(0, min(owed_ns, _REST_NS, wake_ns - now_ns))
        self._since_ns, self._cpu_then_ns = now_ns + rest_ns, cpu_ns
        return rest_ns

"""What one board's packets mean in time: which are doubles, when each sample was taken, when it rebooted.

The core and the telemetry each pass every packet of a board through one of these, so they agree.
"""

from collections import deque
from collections.abc import Sequence
from typing import Literal
from zlib import crc32

from hotfire.core.board_clock import BoardClock, Placement, has_rebooted, step_ms
from hotfire.core.board_gaps import Gaps
from hotfire.journal.records import MS, SECOND
from hotfire.profile.model import TimeSync
from hotfire.wire.packets import BoardHeartbeat, BoardState

_REMEMBERED_PACKETS = 4096  # a double that comes later than this is taken for a new packet
_LONGEST_BACKLOG_NS = 600 * SECOND  # twice what the slowest board takes to read a full queue


class BoardStream:
    def __init__(self, sync: TimeSync, settle_ms: int, backlog_rate: float = 0) -> None:
        self._sync = sync
        self._settle_ns = settle_ms * MS
        self._backlog_rate = backlog_rate
        self.clock = BoardClock(sync)
        self.gaps = Gaps()
        self._seen: set[int] = set()
        self._seen_in_order: deque[int] = deque()
        self._heartbeat: BoardHeartbeat | None = None
        self._heartbeat_ns = 0
        self._in_setup = False
        self.reference_losses = 0  # how many self-tests have left it on the wrong reference
        # Samples taken before this were read against the wrong reference, and have no value.
        self.settled_ns = self._reference_back_ns = -(2**62)

    def heartbeat(self, packet: BoardHeartbeat, arrival_ns: int) -> Literal["new", "old", "rebooted"]:
        last, silence_ns = self._heartbeat, arrival_ns - self._heartbeat_ns
        in_setup = packet.board_state == BoardState.SETUP
        back_ms = step_ms(last.timestamp_ms, packet.timestamp_ms) if last else 0
        rebooted = back_ms > 0 and (
            in_setup or has_rebooted(self._sync, packet.timestamp_ms, back_ms * MS + silence_ns, silence_ns)
        )
        if packet == last or (back_ms > 0 and not rebooted):
            return "old"
        if rebooted or (in_setup and last and last.board_state != BoardState.SETUP):
            self.clock.restart()
            self.gaps.restart()
        if rebooted:
            self._forget_packets()
        if not in_setup and (rebooted or self._in_setup):
            self._missed_self_test(arrival_ns, packet.timestamp_ms, rebooted)
        self._heartbeat, self._heartbeat_ns, self._in_setup = packet, arrival_ns, in_setup
        return "rebooted" if rebooted else "new"

    def self_test(self, arrival_ns: int, backlog_ns: int = 0) -> None:
        self._in_setup = False
        if self._settle_ns:
            self.reference_losses += 1
            back_ns = max(self._reference_back_ns, arrival_ns + self._settle_ns + backlog_ns)
            self.settled_ns = self._reference_back_ns = back_ns

    def _missed_self_test(self, arrival_ns: int, uptime_ms: int, rebooted: bool) -> None:
        """It has had one, though the packet that says so was lost. Its queue has been growing since."""
        since_setup_ns = uptime_ms * MS if rebooted else arrival_ns - self._heartbeat_ns
        self.self_test(arrival_ns, min(int(since_setup_ns * self._backlog_rate), _LONGEST_BACKLOG_NS))

    def samples(self, data: bytes, stamps_ms: Sequence[int], arrival_ns: int) -> Placement | None:
        """Place a datagram of one or more chunks in time. Returns None for a double."""
        key = stamps_ms[-1] << 32 | crc32(data)
        if key in self._seen:
            return None
        placement = self.clock.place(stamps_ms, arrival_ns)
        if placement.rebooted:
            self._heartbeat = None
            self._forget_packets()
            self.gaps.restart()
        self._remember(key, data, stamps_ms, arrival_ns)
        if self._in_setup or placement.rebooted:
            self._missed_self_test(arrival_ns, stamps_ms[-1], placement.rebooted)
        if not self._sync.use_board_clock:
            self._settle_whole_packet(stamps_ms, arrival_ns)
        return placement

    def steady(self, data: bytes, stamps_ms: Sequence[int], arrival_ns: int) -> int | None:
        """As `BoardClock.steady`, for a new packet of a board that has settled; others go to `samples`."""
        key = stamps_ms[-1] << 32 | crc32(data)
        if key in self._seen or not self._is_running():
            return None
        newest_ns = self.clock.steady(stamps_ms[-1], arrival_ns)
        if newest_ns is not None:
            self._remember(key, data, stamps_ms, arrival_ns)
        return newest_ns

    def new_keys(self, datagrams: Sequence[bytes], last_stamps_ms: Sequence[int]) -> list[int] | None:
        """For `remember_all`. None unless `steady` would hand every one of these packets to the clock."""
        keys = [ms << 32 | crc for ms, crc in zip(last_stamps_ms, map(crc32, datagrams), strict=True)]
        are_new = self._seen.isdisjoint(keys) and len(set(keys)) == len(keys)
        return keys if are_new and self._is_running() else None

    def remember_all(self, keys: Sequence[int]) -> None:
        seen, in_order = self._seen, self._seen_in_order
        seen.update(keys)
        in_order.extend(keys)
        seen.difference_update([in_order.popleft() for _ in range(len(seen) - _REMEMBERED_PACKETS)])

    def _is_running(self) -> bool:
        return self.clock.last_ns >= self.settled_ns and self._sync.use_board_clock and not self._in_setup

    def _remember(self, key: int, data: bytes, stamps_ms: Sequence[int], arrival_ns: int) -> None:
        self.gaps.take(data, stamps_ms[0], stamps_ms[-1], len(stamps_ms), arrival_ns)
        self._seen.add(key)
        self._seen_in_order.append(key)
        if len(self._seen) > _REMEMBERED_PACKETS:
            self._seen.remove(self._seen_in_order.popleft())

    def _forget_packets(self) -> None:
        self._seen.clear()
        self._seen_in_order.clear()

    def _settle_whole_packet(self, stamps_ms: Sequence[int], arrival_ns: int) -> None:
        """Where every chunk is given its packet's arrival time, that time hides when the first was read."""
        first_read_ns = arrival_ns - step_ms(stamps_ms[-1], stamps_ms[0]) * MS
        if first_read_ns < self._reference_back_ns <= arrival_ns:
            self.settled_ns = arrival_ns + 1

"""A board's millisecond counter, placed on the server's clock.

No packet arrives before it was sent, so the least (arrival - board time) of recent packets is the best
estimate of the offset between the clocks, and it follows their drift. A packet far behind that estimate is
either late or from a board that has rebooted. They are told apart by uptime: a board that has rebooted
cannot have been up for much longer than it was silent.
"""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from hotfire.journal.records import MS, SECOND
from hotfire.profile.model import TimeSync

_LONGEST_BOOT_NS = 15 * SECOND
TICK_NS = 1000  # keeps a board's samples apart and in order when the offset falls


class Placement(NamedTuple):
    times_ns: list[int]
    overtaken: bool  # a newer packet came first
    rebooted: bool


def step_ms(later: int, earlier: int) -> int:
    """The signed difference of two readings of a 32-bit counter."""
    return (later - earlier + 2**31) % 2**32 - 2**31


def has_rebooted(sync: TimeSync, uptime_ms: int, behind_ns: int, silence_ns: int) -> bool:
    """Whether a stamp that is far behind the board's clock means a reboot rather than a late packet."""
    if behind_ns > sync.max_plausible_gap_s * SECOND:
        return True
    return behind_ns > sync.max_batch_age_s * SECOND and uptime_ms * MS <= silence_ns + _LONGEST_BOOT_NS


class BoardClock:
    def __init__(self, sync: TimeSync) -> None:
        self._sync = sync
        self.window_ns = int(sync.window_s * SECOND)
        self.late_ns = int(sync.resync_threshold_ms * MS)
        self.gap_ms = int(sync.max_plausible_gap_s * 1000)
        self.newest_ms: int | None = None  # the counter, unwrapped
        self.offsets: deque[tuple[int, int]] = deque()  # (arrival, offset), rising, so the first is least
        self._arrival_ns = 0
        self._late_since_ns: int | None = None
        self.last_ns = -(2**62)  # the time of the newest sample

    def restart(self) -> None:
        self.newest_ms = None

    def place(self, stamps_ms: Sequence[int], arrival_ns: int) -> Placement:
        """The times of one packet's chunks."""
        board_ms, rebooted = self._follow(stamps_ms[-1], arrival_ns)
        overtaken = self.newest_ms is not None and board_ms < self.newest_ms
        if not overtaken:
            self.newest_ms = board_ms
        if not self._sync.use_board_clock:
            return Placement([arrival_ns] * len(stamps_ms), overtaken, rebooted)
        times_ns = self._spread(stamps_ms, board_ms * MS + self.offsets[0][1])
        if not overtaken:
            last_ns = self.last_ns
            for chunk, time_ns in enumerate(times_ns):
                last_ns += TICK_NS
                last_ns = times_ns[chunk] = time_ns if time_ns > last_ns else last_ns
            self.last_ns = last_ns
        return Placement(times_ns, overtaken, rebooted)

    def steady(self, stamp_ms: int, arrival_ns: int) -> int | None:
        """The first half of `place`, for a packet that is in order and on time; None leaves any other to it.

        Returns the time of its last stamp. The caller then spreads the chunks, and moves `last_ns`.
        """
        if self.newest_ms is None or (step := (stamp_ms - self.newest_ms) % 2**32) >= 2**31:
            return None
        board_ms = self.newest_ms + step
        offset_ns = arrival_ns - board_ms * MS
        if offset_ns - self.offsets[0][1] > self.late_ns:
            return None
        self.newest_ms, self._arrival_ns = board_ms, arrival_ns
        self._remember(arrival_ns, offset_ns)
        return arrival_ns - offset_ns + self.offsets[0][1]

    def place_last(self, stamps_ms: Sequence[int], newest_ns: int) -> int:
        """The second half, for a caller that needs the time of the last chunk only."""
        last_ms, time_ns = stamps_ms[-1], newest_ns - TICK_NS
        for stamp_ms in reversed(stamps_ms):  # those that share its time each put it off by a tick
            if stamp_ms != last_ms and (last_ms - stamp_ms) % 2**32 <= self.gap_ms:
                break
            time_ns += TICK_NS
        earliest_ns = self.last_ns + len(stamps_ms) * TICK_NS
        self.last_ns = time_ns if time_ns > earliest_ns else earliest_ns
        return self.last_ns

    def _follow(self, stamp_ms: int, arrival_ns: int) -> tuple[int, bool]:
        """Update the offset. Returns the stamp, unwrapped, and whether the board has rebooted."""
        silence_ns, self._arrival_ns = arrival_ns - self._arrival_ns, arrival_ns
        if self.newest_ms is None:
            return self._anchor(stamp_ms, arrival_ns), False
        board_ms = self.newest_ms + step_ms(stamp_ms, self.newest_ms)
        offset_ns = arrival_ns - board_ms * MS
        behind_ns = offset_ns - self.offsets[0][1]
        if behind_ns <= self.late_ns:
            self._remember(arrival_ns, offset_ns)
        elif has_rebooted(self._sync, stamp_ms, behind_ns, silence_ns):
            return self._anchor(stamp_ms, arrival_ns), True
        elif self._late_since_ns is None:
            self._late_since_ns = arrival_ns
        elif arrival_ns - self._late_since_ns > self.window_ns:
            # Nothing has come on time for a whole window, so it is the estimate that is wrong.
            return self._anchor(stamp_ms, arrival_ns), False
        return board_ms, False

    def _anchor(self, stamp_ms: int, arrival_ns: int) -> int:
        self.newest_ms = stamp_ms
        self.offsets.clear()
        self._remember(arrival_ns, arrival_ns - stamp_ms * MS)
        return stamp_ms

    def _remember(self, arrival_ns: int, offset_ns: int) -> None:
        offsets = self.offsets
        while offsets and offsets[-1][1] >= offset_ns:
            offsets.pop()
        offsets.append((arrival_ns, offset_ns))
        while offsets[0][0] < arrival_ns - self.window_ns:
            offsets.popleft()
        self._late_since_ns = None

    def _spread(self, stamps_ms: Sequence[int], newest_ns: int) -> list[int]:
        """Work back from the newest chunk. One with an impossible stamp takes the time of the next."""
        times_ns = [newest_ns] * len(stamps_ms)
        later_ms = 0
        for chunk in range(len(stamps_ms) - 2, -1, -1):
            age_ms = (stamps_ms[-1] - stamps_ms[chunk]) % 2**32
            if 0 <= age_ms - later_ms <= self.gap_ms:
                later_ms = age_ms
            times_ns[chunk] = newest_ns - later_ms * MS
        return times_ns

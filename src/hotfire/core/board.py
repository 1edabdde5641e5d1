"""What is known of one board: whether it is heard, what state it is in, how often it sends."""

from collections import deque

from hotfire.core.board_clock import step_ms
from hotfire.core.board_stream import BoardStream
from hotfire.core.outbox import NEVER
from hotfire.core.status import BoardLink
from hotfire.journal.records import MS, SECOND
from hotfire.profile.model import Board, TimeSync
from hotfire.profile.rates import packet_period_ms, stale_after_ms
from hotfire.wire.packets import BoardHeartbeat, BoardState

_LOST_NS = 3 * SECOND  # boards beat once a second, and a slow load cell board every two
_FAST_PERIOD_MS = 2  # slower boards keep the usual way, and so an abort's, in the processor's caches
_ACTIVE = int(BoardState.ACTIVE)
_SETTING_UP = (None, BoardState.SETUP, BoardState.SELF_TEST)
_STATE_NAMES = {int(state): state.name.lower().replace("_", " ") for state in BoardState}


class BoardWatch:
    def __init__(self, board: Board, sync: TimeSync) -> None:
        self.board = board
        self.label = f"board {board.id} ({board.key})"
        self.stream = BoardStream(sync, board.settle_ms, board.backlog_rate)
        self.packets = self.heartbeats = 0
        self.lost = 0  # samples, by its batches' own word
        self.gaps_due_ns = 0  # when its gaps are next spoken of
        self.heard_ns: int | None = None
        self.state: int | None = None
        self.last_heartbeat: BoardHeartbeat | None = None
        self.last_heartbeat_ns = 0
        self.announced: BoardLink = "missing"
        # An ABORT of ours may have locked it: NEVER until that is cleared, then for one more heartbeat.
        self.locked_by_us_until_ns = 0
        self._heartbeat_due_ns = NEVER
        self._stamp_ms: int | None = None
        self._periods_ms = deque([packet_period_ms(board)], maxlen=8)
        self._follow_period()

    def heard(self, now_ns: int) -> None:
        if self.heard_ns is None or now_ns >= self.heard_ns + self._lost_after_ns:
            # Anything may have happened to it meanwhile.
            self.state, self._heartbeat_due_ns = None, now_ns + _LOST_NS
        self.heard_ns = now_ns

    def heartbeat(self, packet: BoardHeartbeat, now_ns: int) -> None:
        self.heartbeats += 1
        self.last_heartbeat, self.last_heartbeat_ns = packet, now_ns
        self._heartbeat_due_ns = now_ns + _LOST_NS
        ours = packet.board_state == BoardState.ABORT_FINISHED and now_ns < self.locked_by_us_until_ns
        self.state = BoardState.ACTIVE if ours else packet.board_state

    def batch(self, lost: int, now_ns: int) -> None:
        self.state, self._heartbeat_due_ns = BoardState.ACTIVE, now_ns + _LOST_NS
        self.lost += lost

    def self_test(self, now_ns: int) -> None:
        self.stream.self_test(now_ns)
        if self.state in _SETTING_UP and not self.board.has_valves:
            # It is the last step of a sensor board's set-up.
            self.state, self._stamp_ms = BoardState.ACTIVE, None

    def data(self, stamp_ms: int) -> None:
        if self.state in _SETTING_UP and self.board.type != "BALL_VALVE":
            self.state = BoardState.ACTIVE  # only a ball valve board sends data before then
            self._stamp_ms = None
        last_ms = self._stamp_ms
        if last_ms is not None and last_ms != stamp_ms and (period_ms := step_ms(stamp_ms, last_ms)) > 0:
            self._periods_ms.append(period_ms)
            if period_ms != self._period_ms and min(self._periods_ms) != self._period_ms:
                self._follow_period()
        self._stamp_ms = stamp_ms

    def presume_active(self, now_ns: int) -> None:
        """After a crash of the core, a board that was well has the usual time in which to be heard."""
        self.heard(now_ns)
        self.state, self.announced = BoardState.ACTIVE, "active"

    def link(self, now_ns: int) -> BoardLink:
        if self.heard_ns is None:
            return "missing"
        if now_ns >= self.heard_ns + self._lost_after_ns:
            return "lost"
        if self.state != _ACTIVE:
            return "setup" if self.state in _SETTING_UP else "fault"
        return "no heartbeat" if self.heard_ns >= self._heartbeat_due_ns else "active"

    def trouble(self, now_ns: int) -> str | None:
        """Why it cannot be counted on to obey."""
        link = self.link(now_ns)
        if obeys(link):
            return None
        words = {"setup": "is in set-up", "fault": f"reports {self.state_name}"}
        return f"{self.label} {words.get(link, f'is {link}')}"

    @property
    def state_name(self) -> str | None:
        return None if self.state is None else _STATE_NAMES.get(self.state, f"state {self.state}")

    def lost_at_ns(self, now_ns: int) -> int:
        """When it will count as lost, if it stays silent."""
        if self.heard_ns is None:
            return NEVER
        return lost_ns if (lost_ns := self.heard_ns + self._lost_after_ns) > now_ns else NEVER

    def _follow_period(self) -> None:
        self._period_ms = min(self._periods_ms)  # so that lost packets do not stretch the limits
        self.is_fast = self._period_ms < _FAST_PERIOD_MS
        self.fresh_for_ns = stale_after_ms(self.board, self._period_ms) * MS
        # Valves cannot wait for a generous `stale_ms`.
        self._lost_after_ns = _LOST_NS if self.board.has_valves else max(_LOST_NS, self.fresh_for_ns)


def obeys(link: BoardLink) -> bool:
    return link in ("active", "no heartbeat")

"""Commanded positions, and the datagrams that carry them.

Nothing is acknowledged, so a change goes out three times and every position is re-sent each second.
Each copy is built afresh from the positions of that moment, so none can undo a later command.
"""

from collections.abc import Iterable, Mapping

from hotfire.core.board import BoardWatch
from hotfire.core.outbox import NEVER, Outbox
from hotfire.journal.records import MS, SECOND, Moved
from hotfire.profile.model import Move, Profile, Valve
from hotfire.wire.packets import ActuatorCommand, BoardState, ClearAbort

_COPIES = 3
_COPY_GAP_NS = MS
_FIRST_RESEND_NS = 100 * MS  # soon enough to matter, should one burst of noise take all three copies
_RESEND_NS = SECOND
_HEARTBEAT_IN_FLIGHT_NS = 1500 * MS


class Valves:
    def __init__(self, profile: Profile, boards: Mapping[int, BoardWatch], out: Outbox) -> None:
        self._out = out
        self._valves = profile.valves
        self._boards = boards
        self._by_board: dict[int, list[Valve]] = {}
        for _, valve in sorted(profile.valves.items()):
            self._by_board.setdefault(valve.board, []).append(valve)
        self.commanded: dict[str, bool] = {}  # what each valve was last told
        self.commanded_ns: dict[str, int] = {}
        self.wanted: dict[str, bool] = {}  # by the state's column or script; only these are re-sent
        self.manual: dict[str, bool] = {}  # by an operator in Debug; these win
        self.waiting: dict[str, tuple[int, bool]] = {}  # delayed moves: when, and where to
        self._cause = ""
        self._copies_left: dict[int, int] = {}
        self._next_send_ns: dict[int, int] = {}
        self.deadline_ns = NEVER

    @property
    def settled(self) -> bool:
        return not self.waiting and not any(self._copies_left.values())

    def apply(self, moves: Iterable[Move], cause: str) -> None:
        """Begin a state's column. Whatever the state before left waiting or overridden ends here."""
        self.wanted, self.manual, self.waiting, self._cause = {}, {}, {}, cause
        for move in moves:
            if move.delay_ms:
                self.waiting[move.valve] = (self._out.now_ns + move.delay_ms * MS, move.open)
            else:
                self.wanted[move.valve] = move.open
        self._command(self._by_board, cause)

    def resume(self, commanded: dict[str, bool], wanted: dict[str, bool], manual: dict[str, bool]) -> None:
        """Take over the positions of a core that crashed."""
        self.wanted, self.manual = wanted, manual
        for name, open_ in commanded.items():
            self._note(name, open_, "as before the core restarted")

    def set(self, name: str, open_: bool, cause: str) -> None:
        self.waiting.pop(name, None)
        if self.wanted.get(name) != open_:
            self.wanted[name] = open_
            self._command([self._valves[name].board], cause)
        self._plan()

    def override(self, name: str, open_: bool, cause: str) -> None:
        self.manual[name] = open_
        self._command([self._valves[name].board], cause)

    def end_overrides(self, cause: str) -> None:
        boards = sorted({self._valves[name].board for name in self.manual})
        self.manual = {}
        self._command(boards, cause)

    def postpone(self, by_ns: int) -> None:
        self.waiting = {name: (due_ns + by_ns, open_) for name, (due_ns, open_) in self.waiting.items()}
        self._plan()

    def resend(self, board: int | None = None) -> None:
        self._command([id_ for id_ in self._by_board if board in (None, id_)], self._cause)

    def tick(self) -> None:
        now_ns = self._out.now_ns
        due = [name for name, (due_ns, _) in self.waiting.items() if due_ns <= now_ns]
        for name in due:
            self.wanted[name] = self.waiting.pop(name)[1]
        self._command(sorted({self._valves[name].board for name in due}), self._cause)
        for board, send_ns in self._next_send_ns.items():
            if send_ns <= now_ns:
                self._send(board)
        self._plan()

    def _command(self, boards: Iterable[int], cause: str) -> None:
        for name, open_ in (self.wanted | self.manual).items():
            if self.commanded.get(name) != open_:
                self._note(name, open_, cause)
        for board in boards:
            self._copies_left[board] = _COPIES
            self._send(board)
        self._plan()

    def _note(self, name: str, open_: bool, cause: str) -> None:
        self.commanded[name], self.commanded_ns[name] = open_, self._out.now_ns
        self._out.records.append(Moved(self._out.now_ns, name, open_, cause))

    def _send(self, board: int) -> None:
        held = self.wanted | self.manual
        levels = tuple([(v.channel, v.level(held[v.name])) for v in self._by_board[board] if v.name in held])
        if levels:
            self._unlock(self._boards[board])
            self._out.send(board, ActuatorCommand(levels, timestamp_ms=self._out.stamp_ms))
        # A re-send is one copy: a board reads a datagram every 10 ms, and an abort may be next in line.
        left = self._copies_left.get(board, 0)
        self._copies_left[board] = max(0, left - 1)
        gap_ns = _COPY_GAP_NS if left > 1 else _FIRST_RESEND_NS if left else _RESEND_NS
        self._next_send_ns[board] = self._out.now_ns + gap_ns

    def _unlock(self, watch: BoardWatch) -> None:
        """Some firmware refuses commands after an abort, ours or its own, until it is cleared."""
        if watch.locked_by_us_until_ns != NEVER and watch.state != BoardState.ABORT_FINISHED:
            return
        board = watch.board.id
        self._out.send(board, ClearAbort(timestamp_ms=self._out.stamp_ms))
        self._copies_left[board] = self._copies_left.get(board) or _COPIES
        if self._copies_left[board] == 1 and watch.locked_by_us_until_ns == NEVER:
            watch.locked_by_us_until_ns = self._out.now_ns + _HEARTBEAT_IN_FLIGHT_NS

    def _plan(self) -> None:
        due_ns = [due_ns for due_ns, _ in self.waiting.values()]
        self.deadline_ns = min([NEVER, *due_ns, *self._next_send_ns.values()])

"""Commanded positions, and the datagrams that carry them.

Nothing is acknowledged, so a change goes out three times and every position is re-sent each second.
Each copy is built afresh from the positions of that moment, so none can undo a later command.

A plain command cancels PWM, so a valve that is being pulsed is left out. Afterwards the firmware may believe
that its coil is on while it is off, and ignore a plain 1: so for a while its level follows a 0.
"""

from collections.abc import Iterable, Mapping

from hotfire.core.board import BoardWatch
from hotfire.core.outbox import NEVER, Outbox
from hotfire.journal.records import MS, SECOND, Moved
from hotfire.profile.model import Move, Profile, Valve
from hotfire.wire.packets import ActuatorCommand, BoardState, ClearAbort, PwmCommand

_COPIES = 3
_COPY_GAP_NS = MS
_FIRST_RESEND_NS = 100 * MS  # soon enough to matter, should one burst of noise take all three copies
_RESEND_NS = SECOND
_AFTER_PWM_NS = 2 * SECOND  # beyond the end of the last pulse, which may have waited in the board
_HEARTBEAT_IN_FLIGHT_NS = 1500 * MS


def _wire_duty(on_ms: int, period_ms: int) -> float:
    """Half a millisecond short, or rounding could keep the coil on for one more pass of the firmware."""
    return on_ms / period_ms if on_ms in (0, period_ms) else (on_ms - 0.5) / period_ms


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
        self.duties: dict[str, float] = {}  # of those that are being pulsed, in place of `wanted`
        self.pulsed_until_ns: dict[str, int] = {}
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
        self._forget_duties()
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

    def pulse(self, on_ms: Mapping[str, int], period_ms: int) -> None:
        """One period of PWM, sent once: a second copy would start it again."""
        for name, ms in on_ms.items():
            self.duties[name] = ms / period_ms
            self.pulsed_until_ns[name] = self._out.now_ns + period_ms * MS + _AFTER_PWM_NS
        for board, valves in self._by_board.items():
            pulses = [(v.channel, _wire_duty(on_ms[v.name], period_ms)) for v in valves if v.name in on_ms]
            if pulses:
                entries = tuple((channel, period_ms, duty, 1000 / period_ms) for channel, duty in pulses)
                self._out.send(board, PwmCommand(entries, timestamp_ms=self._out.stamp_ms))

    def end_pulses(self, cause: str) -> None:
        boards = sorted({self._valves[name].board for name in self.duties})
        self._forget_duties()
        self._command(boards, cause)

    def _forget_duties(self) -> None:
        self.commanded_ns |= dict.fromkeys(self.duties, self._out.now_ns)  # its travel time starts now
        self.duties = {}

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
        levels = tuple([(v.channel, level) for v in self._by_board[board] for level in self._levels(v, held)])
        if levels:
            self._unlock(self._boards[board])
            self._out.send(board, ActuatorCommand(levels, timestamp_ms=self._out.stamp_ms))
        # A re-send is one copy: a board reads a datagram every 10 ms, and an abort may be next in line.
        left = self._copies_left.get(board, 0)
        self._copies_left[board] = max(0, left - 1)
        gap_ns = _COPY_GAP_NS if left > 1 else _FIRST_RESEND_NS if left else _RESEND_NS
        self._next_send_ns[board] = self._out.now_ns + gap_ns

    def _levels(self, valve: Valve, held: Mapping[str, bool]) -> tuple[int, ...]:
        if valve.name in self.duties:
            return ()
        levels = (valve.level(held[valve.name]),) if valve.name in held else ()
        was_pulsed = self._out.now_ns < self.pulsed_until_ns.get(valve.name, 0)
        return (0, *levels) if was_pulsed and levels != (0,) else levels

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

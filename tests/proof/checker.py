"""The safety rules as seen from outside the core: from its inputs, its answers and the bytes it sends."""

from collections import Counter

from hotfire.journal import commands, records
from hotfire.journal.records import BROADCAST, MS, SECOND
from hotfire.wire import packets
from hotfire.wire.codec import decode


class Checker:
    """Call it after every step of the core."""

    def __init__(self, profile):
        self.profile = profile
        self.wiring = {(valve.board, valve.channel): valve for valve in profile.valves.values()}
        self.state, self.entered_ns, self.started = profile.states[profile.boot_state], 0, False
        self.column = {}  # valve: (open, not before)
        self.manual = {}
        self.wire = {}  # valve: open
        self.burn_opened_ns = None
        self.soonest_cap_ns = 2**63
        self.locked_boards = set()
        self.pulsed = [feed.valve for feed in profile.pulsing.feeds] if profile.pulsing else []
        self.pulse_ends_ns = {}  # by valve
        self.heard_ns, self.told_ns = {}, {}
        self.seen = Counter()  # what the run has exercised

    def __call__(self, record, outputs):
        self.now_ns = record.time_ns
        answers = [output.answer for output in outputs if isinstance(output, records.Answered)]
        request = record.request if isinstance(record, records.Requested) else None
        assert [answer.id for answer in answers] == ([request.id] if request else []), "answered once"
        self.command = request.command if request and answers[0].outcome == "done" else None
        self.restarted = isinstance(record, records.Started)
        if isinstance(record, records.Received):
            self.heard_ns[record.board] = self.now_ns
        if self.restarted:
            self.heard_ns = dict.fromkeys(self.heard_ns, self.now_ns)
            self.core_started_ns = self.now_ns
        self.check_burn_limit()
        self.note_command()
        self.sent_now = {}
        for output in outputs:
            if isinstance(output, records.Entered):
                self.check_entry(output, record)
            elif isinstance(output, records.Sent):
                self.check_datagram(output.board, decode(output.data))
        if request:
            self.check_request(request, answers[0], outputs)
        self.check_valve_boards()
        self.check_pulses_end()

    def check_pulses_end(self):
        for name, ends_ns in self.pulse_ends_ns.items():
            if self.now_ns < ends_ns and not self.state.is_burn:
                assert self.told_ns[name] >= self.entered_ns, "leaving the burn state ends PWM at once"

    def is_abort(self, command):
        return command == commands.Abort() or (
            isinstance(command, commands.Transition) and self.profile.states[command.state].is_abort
        )

    def note_command(self):
        if isinstance(self.command, commands.SetValve):
            self.manual[self.command.valve] = self.command.open
        elif self.command == commands.SetDebug(False) or (self.command and self.is_abort(self.command)):
            self.manual = {}

    def check_request(self, request, answer, outputs):
        if self.is_abort(request.command):
            assert answer.outcome == "done", "abort wins"
            assert self.state.is_abort, "abort wins"
            assert self.sent_now == {move.valve: move.open for move in self.state.moves}, "abort wins"
            self.seen["abort"] += 1
        elif self.now_ns - request.issued_ns > 1500 * MS:
            assert answer.outcome == "refused", "an expired command never runs"
            self.seen["expired"] += 1
        if answer.outcome == "refused":
            assert len(outputs) == 1, "a refused command does nothing"

    def check_entry(self, entered, record):
        state, previous = self.profile.states[entered.state], self.state
        assert state.lock is None, "nothing overrides a lock"
        if self.restarted and state is previous:
            return
        asked = isinstance(self.command, commands.Transition | commands.Abort)
        assert asked or self.started, "only an operator starts the stand"
        assert not (state.is_burn and previous.is_burn), "Fire is not entered from Fire"
        if previous.is_abort and not asked:
            assert previous.hold, "only an operator or its own timer leaves an abort state"
            assert previous.hold.then == state.name
        if entered.cause.startswith("the timer") and previous.hold.kind == "plain":
            assert self.now_ns >= self.entered_ns + previous.hold.duration_ms * MS, "timers never fire early"
        plan = dict(getattr(self.command, "plan", None) or ()) if not state.is_abort else {}
        self.column = {}
        for move in state.moves:
            delay_ms = plan.get(move.valve, move.delay_ms)
            self.column[move.valve] = (move.open and delay_ms is not None, self.now_ns + (delay_ms or 0) * MS)
        if state.is_burn:
            self.column |= dict.fromkeys(self.pulsed, (False, 0))
        self.state, self.entered_ns, self.started, self.manual = state, self.now_ns, True, {}
        self.seen[f"entered by {type(record).__name__}"] += 1
        self.seen["burn"] += state.is_burn
        if state.is_burn:
            self.soonest_cap_ns = self.now_ns + state.hold.max_ms * MS
        if state.is_burn and self.wire.get(state.hold.gate):
            self.burn_opened_ns = self.now_ns

    def check_datagram(self, board, packet):
        if isinstance(packet, packets.Abort | packets.AbortDone):
            assert (board, self.state.is_abort, self.state.hold) == (BROADCAST, True, None), (
                "ABORT comes last"
            )
            self.locked_boards = {id_ for id_, b in self.profile.boards.items() if b.type == "ACTUATOR"}
        elif isinstance(packet, packets.ClearAbort):
            self.locked_boards.discard(board)
        elif isinstance(packet, packets.ActuatorCommand):
            assert self.started, "starting moves no valve"
            assert board not in self.locked_boards, "CLEAR_ABORT precedes the next command"
            for channel, level in dict(packet.levels).items():
                valve = self.wiring[board, channel]
                if self.now_ns < self.pulse_ends_ns.get(valve.name, 0):
                    just_entered = self.now_ns < self.entered_ns + self.profile.pulsing.period_ms * MS
                    assert just_entered or not self.state.is_burn, "re-sends leave a pulsed channel alone"
                    assert next(v for c, v in packet.levels if c == channel) == 0, "after PWM, 0 comes first"
                self.check_valve(valve.name, level == (0 if valve.normally_open else 1))
        elif isinstance(packet, packets.PwmCommand):
            for channel, duration_ms, duty, hertz in packet.pulses:
                self.check_pulse(self.wiring[board, channel].name, duration_ms, duty, hertz)

    def check_pulse(self, name, duration_ms, duty, hertz):
        assert (self.state.is_burn, name in self.pulsed) == (True, True), "PWM is for the burn state"
        assert 0 <= duty <= 1
        assert duration_ms <= 2000 / hertz, "a PWM command lasts at most two periods"
        assert self.now_ns >= self.pulse_ends_ns.get(name, 0), "one PWM command for each period"
        self.pulse_ends_ns[name] = self.now_ns + duration_ms * MS
        self.seen["pulse"] += 1

    def check_valve(self, name, is_open):
        position, not_before_ns = self.column.get(name, (None, 0))
        gate, _ = self.burn_limit()
        scripted = self.state.script and name in self.state.script.program.valves
        capped = (
            name == gate
            and not is_open
            and (self.now_ns >= self.soonest_cap_ns or self.wire.get(name) is False)
        )
        by_column = is_open == position and self.now_ns >= not_before_ns
        # A fault may end manual valves in an abort state, and so may a crash in the boot state.
        crashed_at_rest = (
            self.state.name == self.profile.boot_state and self.core_started_ns > self.entered_ns
        )
        by_hand = isinstance(self.command, commands.SetValve) and self.command.valve == name
        if (self.state.is_abort or crashed_at_rest) and by_column and not by_hand:
            self.manual.pop(name, None)
        if name in self.manual:
            assert is_open == self.manual[name], "a manual valve stays as it was put"
        else:
            assert by_column or scripted or capped, f"{name} moved without a cause"
        self.wire[name] = self.sent_now[name] = is_open
        self.told_ns[name] = self.now_ns
        if name == gate and not is_open:
            self.burn_opened_ns = None
        elif name == gate and self.state.is_burn and self.burn_opened_ns is None:
            self.burn_opened_ns = self.now_ns

    def burn_limit(self):
        hold = next(state.hold for state in self.profile.states.values() if state.is_burn)
        return hold.gate, 2**63 if self.burn_opened_ns is None else self.burn_opened_ns + hold.max_ms * MS

    def check_burn_limit(self):
        """Before the step's own outputs count: the burn must have been ended by now."""
        gate, cap_ns = self.burn_limit()
        if self.state.is_abort and self.column.get(gate, (False,))[0]:
            self.burn_opened_ns = None  # this profile's abort opens the gate on purpose
        elif self.now_ns > max(cap_ns, self.core_started_ns):
            raise AssertionError("a burn outlasted its limit")
        if self.state.is_burn and gate is None and not self.restarted:
            assert self.now_ns <= self.entered_ns + self.state.hold.max_ms * MS, "a burn outlasted its limit"

    def check_valve_boards(self):
        if self.state.is_abort or self.state.is_safing or self.state.name == self.profile.boot_state:
            return
        for id_, board in self.profile.boards.items():
            if board.has_valves:
                assert self.now_ns <= self.heard_ns[id_] + 3 * SECOND, "a lost valve board aborts the stand"

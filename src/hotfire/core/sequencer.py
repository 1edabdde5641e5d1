"""The stand's state, and the ways from one state to the next.

There are three: an operator's `request`, which the table and the interlocks may refuse; `proceed`, for
timers, scripts and redlines, which skips the table and aborts if an interlock refuses; and `abort`, which
nothing refuses. Every entry replaces the timer and the script, so neither outlives the entry that set it.
"""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from hotfire.core.abort_broadcast import AbortBroadcast
from hotfire.core.alarms import Alarms
from hotfire.core.entry import Entry, plan_entry
from hotfire.core.interlocks import Interlocks
from hotfire.core.outbox import NEVER, Outbox
from hotfire.core.redlines import Redlines
from hotfire.core.refusal import RefusedError
from hotfire.core.script_run import Ending, ScriptRun
from hotfire.core.sensor import Sensor
from hotfire.core.valves import Valves
from hotfire.journal.records import MS, Entered
from hotfire.profile.model import Hold, Profile, State

_LEAST_LAP_NS = 100 * MS


class Timer(NamedTuple):
    kind: Literal["plain", "burn", "flow", "script"]
    ends_ns: int
    then: str


class Burn(NamedTuple):
    """A burn goes on until its gate closes, which may be after its state was left."""

    gate: str | None
    cap_ns: int


class Sequencer:
    def __init__(
        self,
        profile: Profile,
        valves: Valves,
        sensors: Mapping[str, Sensor],
        redlines: Redlines,
        interlocks: Interlocks,
        broadcast: AbortBroadcast,
        alarms: Alarms,
        out: Outbox,
    ) -> None:
        self._profile = profile
        self._valves = valves
        self._sensors = sensors
        self._redlines = redlines
        self._interlocks = interlocks
        self._broadcast = broadcast
        self._alarms = alarms
        self._out = out
        self.state = profile.states[profile.boot_state]
        self.entered_ns = 0
        self.started = False  # no valve is commanded before the first entry
        self.debug = False
        self.timer: Timer | None = None
        self.abort_cause: str | None = None
        self.abort_path: list[str] = []  # the states of this abort so far
        self.aborted_ns = -NEVER  # when an abort was last asked for
        self._proceeded_ns: dict[str, int] = {}  # by state, since an operator last chose one
        self._script: ScriptRun | None = None
        self.burn: Burn | None = None

    @property
    def in_boot_state(self) -> bool:
        return self.state.name == self._profile.boot_state

    @property
    def is_safe_to_leave(self) -> bool:
        """Whether the server may stop without an abort."""
        if self._profile.abort_state is None:
            return True
        resting = self.in_boot_state or (self.state.is_safing and not self.state.is_abort)
        return resting and not (self._script or self._live_burn())

    @property
    def is_timed(self) -> bool:
        """Whether anything is due to happen by itself."""
        return bool(self.timer or self._valves.waiting or self._live_burn())

    @property
    def deadline_ns(self) -> int:
        return min(
            self.timer.ends_ns if self.timer else NEVER,
            self._script.deadline_ns if self._script else NEVER,
            self.burn.cap_ns if self.burn else NEVER,
        )

    @property
    def script_line(self) -> int | None:
        return self._script.line if self._script else None

    @property
    def burning_gate(self) -> str | None:
        burn = self.burn if self.state.is_burn else self._live_burn()
        return burn.gate if burn else None

    def refusal(self, state: State, now_ns: int) -> RefusedError | None:
        """Why an operator cannot enter a state."""
        if reason := self._interlocks.unfit(state, now_ns):
            return RefusedError(reason)
        free = self.debug or state.is_abort or (state.is_safing and not self.started)
        if not free and state.name not in self.state.exits:
            return RefusedError(f"not allowed from {self.state.name}", "not in table")
        reason = self._second_burn(state) or self._interlocks.unsafe(state, now_ns)
        return RefusedError(reason) if reason else None

    def request(self, entry: Entry, cause: str) -> None:
        if refusal := self.refusal(entry.state, self._out.now_ns):
            raise refusal
        self._proceeded_ns.clear()
        self._enter(entry, cause)

    def proceed(self, name: str, cause: str) -> None:
        state, now_ns = self._profile.states[name], self._out.now_ns
        reason = (
            self._interlocks.unfit(state, now_ns, patient=True)
            or self._second_burn(state)
            or self._going_round(state)
            or self._interlocks.unsafe(state, now_ns, patient=True)
        )
        self._proceeded_ns[name] = now_ns
        if reason:
            self.fault(f"{cause}, but {name} cannot be entered: {reason}")
        elif state.is_abort and not self.state.is_abort:
            self.abort(state, cause)
        else:
            self._enter(plan_entry(self._profile, state), cause)

    def fault(self, cause: str) -> None:
        """Abort of the stand's own accord. Once aborted, this only ends Debug."""
        name = self._profile.abort_state
        if name is None or self._profile.states[name].lock:
            self.stop_timer()  # the profile has no valves, or none was ever commanded
        elif not self.state.is_abort:
            self.abort(self._profile.states[name], cause)
        elif self.debug:
            self._repeat_abort(cause)

    def abort(self, state: State, cause: str) -> None:
        self.aborted_ns = self._out.now_ns
        if state.name in self.abort_path and self.state in self._profile.chain(state.name):
            self._repeat_abort(cause)
            return
        if self.abort_cause is None:
            self.abort_cause = cause
            self._alarms.sound("abort", f"abort: {cause}", active=True)
        self._enter(plan_entry(self._profile, state), cause)

    def extend_burn(self) -> None:
        if not (self.state.is_burn and self.timer and self.burn):
            raise RefusedError("there is no burn to extend", "not burning")
        if not (self.state.hold and self.state.hold.extendable):
            raise RefusedError("the profile allows no extension", "not burning")
        self.timer = self.timer._replace(ends_ns=self._extended_end_ns(self.timer, self.burn))

    @property
    def can_extend(self) -> bool:
        timer, burn = self.timer, self.burn
        return bool(
            self.state.is_burn and timer and burn and timer.ends_ns < self._extended_end_ns(timer, burn)
        )

    def resume(self, state: State, entered_ns: int, timer_ends_ns: int | None) -> None:
        """Be in a state that a core before this one entered."""
        previous, self.state, self.entered_ns, self.started = self.state, state, entered_ns, True
        if state.hold and timer_ends_ns is not None:
            self.timer = Timer(state.hold.kind, timer_ends_ns, state.hold.then)
        self._out.records.append(
            Entered(self._out.now_ns, state.name, state.id, previous.name, "the core restarted")
        )
        self._redlines.enter(state, entered_ns)

    def stop_timer(self) -> None:
        self.timer = self._script = None

    def tick(self) -> None:
        now_ns = self._out.now_ns
        if self.timer and now_ns >= self.timer.ends_ns:
            if self._script:
                self._end_script(Ending(self.timer.then, f"timed out at line {self._script.line}", True))
            else:
                self.proceed(self.timer.then, f"the timer of {self.state.name} ended")
        elif self._script and now_ns >= self._script.deadline_ns:
            self._end_script(self._script.lost_sensor() or self._script.tick(self._valves))
        if self.burn and now_ns >= self.burn.cap_ns:
            self._cap_burn()

    def postpone(self, step_ns: int, by_ns: int) -> None:
        """Move the timers that one step set, so that no interval on the wire is shorter than asked for."""
        if self._script:
            self._script.deadline_ns += by_ns
        if step_ns == self.entered_ns:
            self._valves.postpone(by_ns)
            if self.timer:
                self.timer = self.timer._replace(ends_ns=self.timer.ends_ns + by_ns)
            if self.burn and self.state.is_burn:
                self.burn = self.burn._replace(cap_ns=self.burn.cap_ns + by_ns)

    def forget_ended_burn(self) -> None:
        if not self.state.is_burn:
            self.burn = self._live_burn()

    def check_script_sensors(self) -> None:
        if self._script:
            self._end_script(self._script.lost_sensor())

    def _repeat_abort(self, cause: str) -> None:
        self.debug = False
        self._valves.apply(self.state.moves, cause)

    def _enter(self, entry: Entry, cause: str) -> None:
        state, previous, now_ns = entry.state, self.state, self._out.now_ns
        if self._script:
            text = f"the script of {previous.name} was stopped at line {self._script.line}: {cause}"
            self._out.event("script", "info", text)
        self.burn = self._live_burn()
        if state.hold and state.is_burn:
            self.burn = self._new_burn(state, state.hold)
        self.state, self.entered_ns, self.started = state, now_ns, True
        self._out.records.append(Entered(now_ns, state.name, state.id, previous.name, cause))
        self._valves.apply(entry.moves, state.name)
        self._redlines.enter(state, now_ns)
        self._interlocks.entered(state)
        self._start_timer(entry)
        self._broadcast.cancel()
        if not state.is_abort:
            self.abort_cause, self.abort_path = None, []
            self._alarms.hold("abort", None)
            return
        self.debug = False
        if state.name not in self.abort_path:
            self.abort_path.append(state.name)
        if state.hold is None:
            self._broadcast.start()

    def _start_timer(self, entry: Entry) -> None:
        state, now_ns = entry.state, self._out.now_ns
        self.stop_timer()
        if state.script:
            self.timer = Timer("script", now_ns + state.script.timeout_ms * MS, state.script.on_timeout)
            self._script = ScriptRun(state.name, state.script, self._sensors, self._out)
        elif state.hold and entry.hold_ms is not None:
            self.timer = Timer(state.hold.kind, now_ns + entry.hold_ms * MS, state.hold.then)
            if state.is_burn and self.burn:
                ends_ns = min(self.timer.ends_ns, self._extended_end_ns(self.timer, self.burn))
                self.timer = self.timer._replace(ends_ns=ends_ns)

    def _end_script(self, ending: Ending | None) -> None:
        if ending is None:
            return
        self._script = None
        text = f"the script of {self.state.name} {ending.how}"
        self._out.event("script", "warning" if ending.is_fault else "info", text)
        if ending.is_fault:
            self._alarms.sound("script", text)
        self.proceed(ending.next_state, text)

    def _new_burn(self, state: State, hold: Hold) -> Burn:
        already_open = hold.gate is not None and self._valves.commanded.get(hold.gate)
        opens_ms = 0 if already_open else state.delay_ms(hold.gate)
        return Burn(hold.gate, self._out.now_ns + (opens_ms + hold.max_ms) * MS)

    def _live_burn(self) -> Burn | None:
        burn = self.burn
        return burn if burn and burn.gate and self._valves.commanded.get(burn.gate) else None

    def _second_burn(self, state: State) -> str | None:
        if state.is_burn and (self.state.is_burn or self._live_burn()):
            return "a burn is under way"
        return None

    def _going_round(self, state: State) -> str | None:
        """States that hand over to each other at once would flood the boards, ahead of any abort."""
        if (
            not state.is_abort
            and self._out.now_ns < self._proceeded_ns.get(state.name, -NEVER) + _LEAST_LAP_NS
        ):
            return "the stand is going round in a loop"
        return None

    def _extended_end_ns(self, timer: Timer, burn: Burn) -> int:
        return burn.cap_ns - self._profile.states[timer.then].delay_ms(burn.gate) * MS

    def _cap_burn(self) -> None:
        """The last word on a burn whose state was left some way that has not closed the gate yet."""
        burn, self.burn = self._live_burn(), None
        if burn is None or burn.gate is None:
            return
        cause = f"{burn.gate} was still open at the burn's limit"
        closing = burn.gate in self._valves.waiting and not self._valves.waiting[burn.gate][1]
        if not closing:
            self.fault(cause)
        if burn.gate not in self._valves.wanted:
            self._valves.set(burn.gate, False, "the burn's limit")

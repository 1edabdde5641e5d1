"""Carrying out commands. Each is answered once, in the step that brings it."""

from hotfire.core import calibrations
from hotfire.core.entry import plan_entry
from hotfire.core.parts import Parts
from hotfire.core.pulser import Pulser
from hotfire.core.refusal import RefusedError
from hotfire.journal import commands
from hotfire.journal.commands import Answer, Request
from hotfire.journal.records import ASKED_BY, CALLED_BY, MS
from hotfire.profile.model import State, Valve
from hotfire.profile.names import fold


class Requests:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._states = {fold(name): state for name, state in parts.profile.states.items()}
        self._valves = {fold(name): valve for name, valve in parts.profile.valves.items()}

    def answer(self, request: Request) -> Answer:
        try:
            self._carry_out(request)
        except RefusedError as error:
            return Answer(request.id, "refused", str(error), error.refusal)
        problem = self._parts.out.link_problem
        if problem and isinstance(request.command, commands.Abort | commands.Transition):
            return Answer(request.id, "done", f"no valve was commanded, since {problem}")
        return Answer(request.id, "done")

    def _carry_out(self, request: Request) -> None:  # noqa: C901 (one case for each command)
        """First the commands that never expire."""
        parts = self._parts
        match request.command:
            case commands.Abort():
                self._abort(None, request.sender)
            case commands.Transition(name) if self._state(name).is_abort:
                self._abort(self._state(name), request.sender)
            case commands.Shutdown() as shutdown:
                parts.shutdown = parts.shutdown or shutdown
            case commands.Report(key, text, lasts):
                if text is None or lasts:
                    parts.alarms.hold(key, text)
                else:
                    parts.alarms.sound(key, text)
            case commands.Restate():
                calibrations.restate(parts)
            case commands.Note(text, kind):
                parts.out.event(kind, "info", f"{request.sender}: {text}")
            case commands.ControllerReady(problem):
                self._pulser().hear(problem)
            case commands.Propose(period_ns, step):
                self._pulser().propose(period_ns, step.on_ms)
            case commands.Uploading() as news:
                parts.flashing.hear(news)
            # A word of caution holds however late it comes.
            case commands.SetPad(True):
                parts.crew.occupy_pad(request.sender)
            case commands.Vote(station, False):
                parts.crew.vote(request.sender, station, False, request.issued_ns)
            case _:
                self._check_in_time(request)
                self._confer(request)

    def _check_in_time(self, request: Request) -> None:
        parts = self._parts
        deadline_ms = parts.profile.network.command_deadline_ms
        if parts.out.now_ns > request.issued_ns + deadline_ms * MS:
            raise RefusedError(f"expired: it took over {deadline_ms} ms to reach the core", "expired")
        if isinstance(request.command, commands.Acknowledge):
            return
        if request.issued_ns < parts.sequencer.aborted_ns:
            raise RefusedError("an abort came first")
        if request.issued_ns < parts.succeeded_ns:
            raise RefusedError("it was meant for the run before this one")
        if parts.shutdown:
            raise RefusedError("the server is stopping")

    def _confer(self, request: Request) -> None:
        """Then those that need no control. The rest take it, if it is free."""
        parts, crew, operator = self._parts, self._parts.crew, request.operator
        match request.command:
            case commands.Acknowledge(key):
                parts.alarms.acknowledge(key, request.issued_ns)
            case commands.TakeControl(over):
                crew.take(operator, over)
            case commands.AskControl(on):
                crew.ask(operator, on)
            case commands.ReleaseControl(to):
                crew.release(operator, to)
            case commands.Vote(station, go):
                crew.vote(request.sender, station, go, request.issued_ns)
            case commands.SetCountdown(zero_ns):
                crew.roster.countdown_ns = zero_ns
            case commands.Calibrate(changes, restores=True):
                calibrations.calibrate(parts, changes)
            case _:
                crew.check_control(operator)
                self._operate(request)
                if operator:
                    crew.take(operator)

    def _operate(self, request: Request) -> None:  # noqa: C901 (one case for each command)
        parts, sender = self._parts, request.sender
        match request.command:
            case commands.Transition(name, hold_ms, plan):
                entry = plan_entry(parts.profile, self._state(name), hold_ms, plan)
                parts.sequencer.request(entry, ASKED_BY + sender)
            case commands.SetValve(name, open_):
                self._set_valve(name, open_, sender)
            case commands.TryCurrent(name, microamps):
                parts.drive.try_current(self._movable(name), microamps)
            case commands.SetDebug(on):
                parts.sequencer.debug = on
                if not on:
                    parts.valves.end_overrides(f"Debug ended by {sender}")
            case commands.ExtendBurn():
                parts.sequencer.extend_burn()
            case commands.Calibrate(changes):
                calibrations.calibrate(parts, changes)
            case commands.Bypass(name, on):
                parts.redlines.bypass(name, sender if on else None)
            case commands.SetPad():
                parts.crew.clear_pad(request.issued_ns)
            case commands.NewPoll():
                parts.crew.new_poll(request.issued_ns)
            case commands.Retire(reason):
                self._retire(f"{sender} asked to {reason}")
            case commands.Flash() as order:
                self._flash(request, order)
            case commands.CancelFlash():
                if not parts.flashing.objection:
                    raise RefusedError("no board is being flashed")
                parts.flashing.cancel(f"cancelled by {sender}")

    def _check_at_rest(self, is_busy: bool = False) -> None:
        sequencer = self._parts.sequencer
        if not sequencer.in_boot_state or sequencer.is_timed or is_busy:
            raise RefusedError(f"the stand must be at rest in {self._parts.profile.boot_state}")
        if sequencer.debug:
            raise RefusedError("turn Debug off first")

    def _flash(self, request: Request, order: commands.Flash) -> None:
        parts = self._parts
        self._check_at_rest()
        if parts.out.link_problem:
            raise RefusedError(parts.out.link_problem)
        parts.flashing.start(request.id, request.sender, order)

    def _retire(self, reason: str) -> None:
        parts, sequencer = self._parts, self._parts.sequencer
        parts.flashing.check_idle()
        # Only if it can stop in this same step, so that no abort comes between the answer and the stop.
        self._check_at_rest(parts.is_sending)
        parts.shutdown, parts.retired = commands.Shutdown(reason), True
        parts.beacon.restart()  # a last heartbeat, so that the gap is only the next core's start
        parts.beacon.tick(sequencer.state.engine_state)

    def _pulser(self) -> Pulser:
        if self._parts.pulser is None:
            raise RefusedError("this stand has no thrust controller")
        return self._parts.pulser

    def _state(self, name: str) -> State:
        if fold(name) not in self._states:
            raise RefusedError(f"there is no state called {name}", "unknown state")
        return self._states[fold(name)]

    def _abort(self, state: State | None, sender: str) -> None:
        profile = self._parts.profile
        if (state is None or state.lock) and profile.abort_state:
            state = profile.states[profile.abort_state]
        if state is None:
            raise RefusedError("the profile has no abort state, so no valve has been commanded")
        if state.lock:
            raise RefusedError(f"{state.name} is locked: {state.lock}")
        self._parts.sequencer.abort(state, CALLED_BY + sender)

    def _movable(self, name: str) -> Valve:
        """The valve, if an operator may move it by hand."""
        parts, valve = self._parts, self._valves.get(fold(name))
        if not parts.sequencer.debug:
            raise RefusedError("single valves move only in Debug", "debug required")
        if valve is None:
            raise RefusedError(f"there is no valve called {name}", "unknown valve")
        if not parts.sequencer.started:
            raise RefusedError("enter a state first, so that every valve has a known position")
        parts.flashing.check_idle()
        parts.crew.check_hand_move(valve.name)
        if trouble := parts.out.link_problem or parts.boards[valve.board].trouble(parts.out.now_ns):
            raise RefusedError(trouble)
        return valve

    def _set_valve(self, name: str, open_: bool, sender: str) -> None:
        parts, valve = self._parts, self._movable(name)
        if open_ and valve.name == parts.sequencer.burning_gate:
            raise RefusedError(f"during a burn, only its timer opens {valve.name}")
        feeds = parts.profile.pulsing.feeds if parts.profile.pulsing and parts.sequencer.state.is_burn else ()
        if any(feed.valve == valve.name for feed in feeds):
            raise RefusedError(f"during a burn, only the thrust controller moves {valve.name}")
        if valve in parts.drive.trials:
            parts.drive.try_current(valve, None)
        parts.valves.override(valve.name, open_, f"by hand, by {sender}")

"""The supervisor's terminal and signals. Nothing here waits, so supervision goes on whatever they do."""

import contextlib
import os
import queue
import select
import signal
import sys
import threading
from typing import Literal

from hotfire.core.status import Status
from hotfire.profile.model import Profile

_STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT}
_MAX_WAITING_LINES = 1000  # further ones are dropped; the run has them all


def hold_signals() -> None:
    """From here on, signals wait to be asked for. Children inherit that and never ask, so none stops them."""
    ignored = {signal.SIGHUP} if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN else set()  # by nohup
    job_control = {signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU}
    signal.pthread_sigmask(signal.SIG_BLOCK, (_STOP_SIGNALS - ignored) | job_control)


def stop_signal() -> signal.Signals | None:
    pending = signal.sigpending() & _STOP_SIGNALS
    return signal.Signals(signal.sigwait(pending)) if pending else None


def stop_question(profile: Profile, status: Status | None) -> str | None:
    """What someone who stops the server should know first, if anything."""
    consequences = [what] if (what := _what_the_core_does(profile, status)) else []
    if balls := [name for name, valve in profile.valves.items() if valve.is_ball]:
        consequences.append(f"These ball valves open by themselves 5 s after it stops: {', '.join(balls)}.")
    return "\n".join([*consequences, "Stop the server? [y/N]"]) if consequences else None


def _what_the_core_does(profile: Profile, status: Status | None) -> str | None:
    """This follows `Sequencer.is_safe_to_leave`."""
    state = profile.states[status.state if status else profile.boot_state]
    if state.is_abort:
        return None
    if profile.abort_state:
        chain = ", then ".join(step.name for step in profile.chain(profile.abort_state))
        has_script = status and status.timer and status.timer.kind == "script"
        if has_script or not (state.is_safing or state.name == profile.boot_state):
            return f"The stand is in {state.name}, so stopping aborts it: {chain}."
        if status and (gate := _open_gate(profile, status)):
            return f"{gate} is open. If a burn opened it, stopping aborts the stand: {chain}."
    if state.hold:
        return f"{state.name} will not go on to {state.hold.then}: its valves stay as they are."
    return None


def _open_gate(profile: Profile, status: Status) -> str | None:
    gates = [state.hold.gate for state in profile.states.values() if state.is_burn and state.hold]
    return next((v.name for v in status.valves if v.name in gates and v.commanded == "open"), None)


class Terminal:
    def __init__(self) -> None:
        self._lines: queue.Queue[str | None] = queue.Queue(_MAX_WAITING_LINES)
        self._printer = threading.Thread(target=self._print_lines, daemon=True)
        self._printer.start()

    @property
    def can_ask(self) -> bool:
        try:
            return os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
        except OSError:
            return False

    def say(self, text: str) -> None:
        with contextlib.suppress(queue.Full):
            self._lines.put_nowait(text)

    def answer(self) -> Literal["yes", "no"] | None:
        if not select.select([sys.stdin], [], [], 0)[0]:
            return None
        try:
            return "yes" if os.read(sys.stdin.fileno(), 256).strip().lower() in (b"y", b"yes") else "no"
        except OSError:
            return "no"

    def close(self) -> None:
        with contextlib.suppress(queue.Full):
            self._lines.put_nowait(None)
        self._printer.join(1)

    def _print_lines(self) -> None:
        while (line := self._lines.get()) is not None:
            with contextlib.suppress(OSError):  # the terminal has gone
                os.write(sys.stdout.fileno(), f"{line}\n".encode())

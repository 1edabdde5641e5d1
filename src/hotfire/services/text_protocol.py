"""The Diablo sequencer's line protocol: lines to commands, answers to replies. No I/O."""

import re
from typing import Literal

from hotfire.core.status import Status
from hotfire.journal import commands
from hotfire.journal.commands import Answer, Command, Refusal
from hotfire.profile.model import Profile

MAX_LINE_BYTES = 512
_BLANKS = " \t\r\ufeff"  # Windows tools may begin with a byte-order mark
_MAX_HOLD_MS = 3_600_000

# A web page can make a browser post to a local port, or open a TLS handshake with text of its choice inside.
_FOREIGN = re.compile(rb"^[A-Z]+ \S+ HTTP/|[\x00-\x08\x0b\x0c\x0e-\x1f]")

_REPLIES: dict[Refusal | None, str] = {
    "unknown state": "unknown state",
    "not in table": "transition rejected",
    "not holdable": "state is not holdable",
    "duration not permitted": "duration not permitted for this state",
    "plan not permitted": "valve plan not permitted for this state",
    "debug required": "debug mode required",
    "unknown valve": "actuator command failed",
    "not burning": "not in FIRE state",
}
_POSITIONS = {"0": False, "closed": False, "1": True, "open": True}
_SWITCHES = {"0": False, "false": False, "1": True, "true": True}

Query = Literal["SCRIPTS", "HEALTH"]


class BadLineError(ValueError):
    """The client's fault. The text follows `ERR:`."""


class ForeignProtocolError(ValueError):
    """The connection speaks something else, and must be dropped."""


class LongLineError(ForeignProtocolError):
    REPLY = f"ERR:a line may have {MAX_LINE_BYTES} bytes\n".encode()


class LineSplitter:
    def __init__(self) -> None:
        self._partial = b""

    @property
    def has_unfinished_line(self) -> bool:
        return bool(self._partial.strip())

    def feed(self, data: bytes) -> list[str]:
        """The lines that these bytes complete, trimmed, without the blank ones."""
        pieces = (self._partial + data).split(b"\n")
        if any(_FOREIGN.search(piece[:MAX_LINE_BYTES]) for piece in pieces):
            raise ForeignProtocolError
        if max(map(len, pieces)) > MAX_LINE_BYTES:
            raise LongLineError
        self._partial = pieces.pop()
        return [line for piece in pieces if (line := piece.decode(errors="replace").strip(_BLANKS))]


def parse(line: str) -> Command | Query:
    verb, colon, rest = line.partition(":")
    match verb, colon:
        case "TRANSITION", ":":
            return _transition(rest)
        case "ACTUATOR", ":":
            return _set_valve(rest)
        case "DEBUG_MODE", ":":
            if rest not in _SWITCHES:
                raise BadLineError("bad DEBUG_MODE value")
            return commands.SetDebug(_SWITCHES[rest])
        case "EXTEND_FIRE", "":
            return commands.ExtendBurn()
        case "ABORT", "":
            return commands.Abort()
        case "SCRIPTS", "":
            return "SCRIPTS"
        case "HEALTH", "":
            return "HEALTH"
    raise BadLineError("unknown command")


def reply(command: Command, answer: Answer, deadline_ms: int) -> str:
    if answer.outcome == "done" and not answer.reason:  # with one, it was done but nothing could be sent
        hold_ms = command.hold_ms if isinstance(command, commands.Transition) else None
        return f"OK:{hold_ms}" if hold_ms else "OK"
    if answer.outcome == "unknown":
        return f"ERR:pending: {answer.reason}"
    if answer.refusal == "expired":
        return f"ERR:not executed: still queued after {deadline_ms} ms (sequencer busy)"
    return f"ERR:{_REPLIES.get(answer.refusal) or one_line(answer.reason)}"


def scripts_reply(profile: Profile, status: Status | None) -> str:
    blind = {state.name: state.blind for state in status.states} if status else {}
    lines = []
    for state in profile.states.values():
        head = f"SCRIPT:{state.id}:{_field(state.name)}"
        if state.script_file and (state.lock or state.script is None):
            lines.append(f"{head}:REFUSED:{_field(state.lock or '')}")
        elif state.script:
            lines.append(f"{head}:OK:{state.script.program.statement_count}:{state.script.timeout_ms}")
            if reason := blind.get(state.name):
                lines.append(f"{head}:BLOCKED:{_field(reason)}")
    return "\n".join([*lines, "END"])


def one_line(text: str) -> str:
    return " ".join(text.split())


def _field(text: str) -> str:
    return one_line(text.replace(":", " "))


def _is_number(text: str) -> bool:
    return text.isascii() and text.isdigit()


def _transition(text: str) -> commands.Transition:
    text, has_plan, plan = text.partition(":VALVES=")
    name, colon, last = text.rpartition(":")
    hold_ms = None
    if colon and (not last or _is_number(last)):
        hold_ms = int(last or 0)
        if not 1 <= hold_ms <= _MAX_HOLD_MS:
            raise BadLineError("bad hold duration")
    else:
        name = text
    if not name.strip():
        raise BadLineError("empty state name")
    return commands.Transition(name, hold_ms, _plan(plan) if has_plan else None)


def _plan(text: str) -> tuple[tuple[str, int | None], ...]:
    plan: list[tuple[str, int | None]] = []
    for item in text.split(",") if text.strip() else ():
        valve, _, value = (part.strip() for part in item.rpartition("="))
        if not valve or not (value == "shut" or (_is_number(value) and len(value) < 10)):
            raise BadLineError(f"a valve plan holds Valve=<ms> or Valve=shut, not '{one_line(item)}'")
        plan.append((valve, None if value == "shut" else int(value)))
    return tuple(plan)


def _set_valve(text: str) -> commands.SetValve:
    valve, colon, value = text.rpartition(":")
    if not colon:
        raise BadLineError("bad ACTUATOR format")
    if value not in _POSITIONS:
        raise BadLineError("bad ACTUATOR value")
    return commands.SetValve(valve, _POSITIONS[value])

"""Records to the lines of the event log."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import assert_never

from hotfire.journal import commands as c
from hotfire.journal import records as r

_TOLD_BY_THE_CORE = (c.TakeControl, c.ReleaseControl)  # once done, each has an event of its own


@dataclass(frozen=True, slots=True)
class LogLine:
    time_ns: int
    kind: str  # one of an `Event`'s kinds, or state, valve, link or gap
    level: r.Level
    text: str


class EventLog:
    """A request and its answer make one line, which stands before the lines of what the request did."""

    def __init__(self) -> None:
        self._asked: r.Requested | None = None

    def feed(self, records: Iterable[r.Record]) -> list[LogLine]:
        lines: list[LogLine] = []
        asked_at = 0
        for record in records:
            if self._asked:
                if isinstance(record, r.Answered) and record.answer.id == self._asked.request.id:
                    lines[asked_at:asked_at] = self._close(record.answer)
                elif isinstance(record, r.Input):
                    # The core answers before it takes its next input, unless it has crashed.
                    lines[asked_at:asked_at] = self._close(None)
            if isinstance(record, r.Requested):
                self._asked, asked_at = record, len(lines)
            elif type(record) is not r.Received and (line := _line(record)):
                lines.append(line)
        return lines

    def finish(self) -> list[LogLine]:
        """At the end of a journal: the line of a request that is still unanswered."""
        return self._close(None)

    def _close(self, answer: c.Answer | None) -> list[LogLine]:
        asked, self._asked = self._asked, None
        if asked is None or (wish := _wish(asked.request.command, asked.time_ns)) is None:
            return []
        if isinstance(asked.request.command, _TOLD_BY_THE_CORE) and answer and answer.outcome == "done":
            return []
        outcome = answer.outcome if answer else "no answer was recorded"
        reason = f" ({answer.reason})" if answer and answer.reason else ""
        text = f"{asked.request.sender} asked to {wish}: {outcome}{reason}"
        return [LogLine(asked.time_ns, "command", "info" if outcome == "done" else "warning", text)]


def _line(record: r.Record) -> LogLine | None:
    time_ns = record.time_ns
    match record:
        case r.Event():
            return LogLine(time_ns, record.kind, record.level, record.text)
        case r.Entered():
            text = f"Entered {record.state} from {record.previous} ({record.cause})"
            return LogLine(time_ns, "state", "info", text)
        case r.Moved():
            position = "open" if record.open else "closed"
            return LogLine(time_ns, "valve", "info", f"{record.valve} commanded {position} ({record.cause})")
        case r.Started(same_run=True):
            return LogLine(time_ns, "core", "warning", "The core restarted")
        case r.Started():
            return LogLine(time_ns, "core", "info", "The run started")
        case r.LinkChanged(problem=None):
            return LogLine(time_ns, "link", "info", "The link to the boards is up")
        case r.LinkChanged():
            return LogLine(time_ns, "link", "alarm", f"Nothing can be sent to the boards: {record.problem}")
        case r.Stopped():
            level: r.Level = "info" if record.orderly else "alarm"
            return LogLine(time_ns, "core", level, f"The stand stopped: {record.reason}")
    return None


def _wish(command: c.Command, time_ns: int) -> str | None:  # noqa: C901 (one case for each command)
    """What a command asks for; None for one that the core logs as an event of its own."""
    match command:
        case c.Abort():
            return "abort"
        case c.Transition():
            return _transition(command)
        case c.SetValve():
            return f"{'open' if command.open else 'close'} {command.valve}"
        case c.SetDebug():
            return f"turn Debug {'on' if command.on else 'off'}"
        case c.ExtendBurn():
            return "extend the burn"
        case c.Acknowledge():
            return f"acknowledge the alarm {command.alarm}" if command.alarm else "acknowledge all alarms"
        case c.Bypass():
            return f"{'bypass' if command.on else 'restore'} the redline {command.redline}"
        case c.Shutdown():
            return f"stop the stand ({command.reason})"
        case c.Calibrate():
            return command.what
        case c.TryCurrent(valve, microamps):
            if microamps is None:
                return f"end the trial current of {valve}"
            return f"try {microamps / 1000:g} mA on {valve}"
        case c.TakeControl():
            return "take control"
        case c.AskControl(on):
            return "be given control" if on else "withdraw their request for control"
        case c.ReleaseControl(to):
            return f"hand control to {to}" if to else "give up control"
        case c.SetPad(occupied):
            return f"mark the pad as {'occupied' if occupied else 'clear'}"
        case c.Vote(station, go):
            return f"give {'a GO' if go else 'a NO-GO'} for {station}"
        case c.NewPoll():
            return "start a new poll"
        case c.SetCountdown(zero_ns):
            if zero_ns is None:
                return "clear the countdown"
            return f"set the countdown to T{(time_ns - zero_ns) / r.SECOND:+.0f} s"
        case c.Retire(reason):
            return reason
        case c.Flash(boards, digest, confirmed):
            knowing = f", confirming that it opens {', '.join(confirmed)}" if confirmed else ""
            return f"flash {', '.join(f'board {board}' for board in boards)} with {digest}{knowing}"
        case c.CancelFlash():
            return "cancel the flash"
        case c.Note() | c.Report() | c.Restate() | c.ControllerReady() | c.Propose() | c.Uploading():
            return None
        case _:
            assert_never(command)


def _transition(command: c.Transition) -> str:
    text = f"enter {command.state}"
    if command.hold_ms is not None:
        text += f" for {command.hold_ms} ms"
    if command.plan:
        moves = (f"{valve} shut" if ms is None else f"{valve} at {ms} ms" for valve, ms in command.plan)
        text += f" with {', '.join(moves)}"
    return text

"""The stand at one moment, as the core sees it.

These are dataclasses so that both msgspec and the web API's schema can take them as they are.
"""

from dataclasses import dataclass
from typing import Literal

Position = Literal["open", "closed"]

# missing: never heard. lost: heard, then silent. fault: in an abort or another state of its own.
BoardLink = Literal["missing", "setup", "active", "no heartbeat", "fault", "lost"]

FlashStep = Literal[
    "queued", "power cycle", "granted", "sending", "restarting", "done", "unchanged", "failed", "not tried"
]


@dataclass(slots=True)
class StateStatus:
    name: str
    refusal: str | None  # why it cannot be entered now
    blind: str | None  # for a scripted state, why a sensor of its script cannot be used


@dataclass(slots=True)
class TimerStatus:
    kind: Literal["plain", "burn", "flow", "script"]
    ends_ns: int
    then: str
    extendable: bool
    line: int | None  # of a script


@dataclass(slots=True)
class ValveStatus:
    name: str
    commanded: Position | None  # None until its first command
    waiting: Position | None  # a delayed move that is still to come
    manual: bool
    sensed: Position | Literal["between"] | None  # for a solenoid, inferred from its coil current
    mismatch: bool
    trial_ua: int | None = None  # a ball valve's trial current, which overrides its command
    duty: float | None = None  # from 0 to 1, while the thrust controller pulses it; likewise


@dataclass(slots=True)
class Reading:
    name: str
    value: float | None
    problem: str | None  # why there is no value
    calibrated: bool
    age_ms: int | None  # of its last valid sample
    extrapolated: bool = False  # beyond the points of its fit
    tare: float | None = None  # to be subtracted for display


@dataclass(slots=True)
class BoardStatus:
    id: int
    link: BoardLink
    state: str | None  # from its last heartbeat
    age_ms: int | None  # of its last packet
    packets: int
    firmware: str | None
    self_test_failures: list[str] | None  # None unless its self-test was heard
    log: list[str]  # its last few lines
    heartbeats: int
    self_test_ns: int | None  # when it was heard
    self_test_passed: list[int]  # connectors
    missing: int  # samples of each channel


@dataclass(slots=True)
class RedlineStatus:
    name: str
    armed: bool
    over: bool
    blind: str | None
    bypassed_by: str | None


@dataclass(slots=True)
class Alarm:
    key: str
    text: str
    raised_ns: int
    active: bool  # its cause is still there
    acknowledged: bool = False


@dataclass(slots=True)
class Rejects:
    """Datagrams that gave no data, since the core last started."""

    by_cause: dict[str, int]
    unknown_senders: dict[str, int]


@dataclass(slots=True)
class Ballot:
    go: bool
    by: str
    time_ns: int


@dataclass(slots=True)
class CrewStatus:
    holder: str | None  # the operator who holds control
    asking: list[str]  # those who have asked for it
    pad_locked_by: str | None  # who marked the pad as occupied; None while it is clear
    countdown_ns: int | None  # T-0
    poll: dict[str, Ballot | None]  # by station; None until it answers, and once its GO has lapsed


@dataclass(slots=True)
class ControllerStatus:
    problem: str | None  # why it could not hold a burn
    pulsing: bool


@dataclass(slots=True)
class BoardFlash:
    id: int
    step: FlashStep = "queued"
    text: str = "waiting for its turn"
    percent: int = 0  # of the image that has been sent
    since_ns: int = 0  # the last news of this step
    began_ns: int = 0  # when its upload did


@dataclass(slots=True)
class FlashStatus:
    request: str  # the id of the one that asked for it
    by: str
    digest: str
    power_cycle: bool
    boards: list[BoardFlash]

    @property
    def current(self) -> BoardFlash | None:
        """None once it is over."""
        over = ("done", "unchanged", "failed", "not tried")
        return next((board for board in self.boards if board.step not in over), None)


@dataclass(slots=True)
class Status:
    time_ns: int
    state: str
    entered_ns: int
    started: bool  # False until the first accepted transition
    debug: bool
    abort_cause: str | None  # the first cause, while in an abort state
    stopping: bool
    link_problem: str | None
    timer: TimerStatus | None
    states: list[StateStatus]
    valves: list[ValveStatus]
    readings: list[Reading]
    boards: list[BoardStatus]
    redlines: list[RedlineStatus]
    alarms: list[Alarm]
    rejects: Rejects
    crew: CrewStatus
    controller: ControllerStatus | None
    flash: FlashStatus | None  # the last firmware update of this run

"""What can be asked of the core, and how it answers."""

from typing import Literal

from msgspec import Struct

from hotfire.calibration.curve import Calibration


class _Command(Struct, frozen=True, tag=True):
    pass


class Abort(_Command, frozen=True):
    pass


class Transition(_Command, frozen=True):
    state: str
    hold_ms: int | None = None  # for the flow state only
    plan: tuple[tuple[str, int | None], ...] | None = None  # likewise: (valve, delay in ms or None for shut)


class SetValve(_Command, frozen=True):
    valve: str
    open: bool


class SetDebug(_Command, frozen=True):
    on: bool


class ExtendBurn(_Command, frozen=True):
    pass


class Acknowledge(_Command, frozen=True):
    alarm: str | None = None  # an alarm's key, or None for all


class Bypass(_Command, frozen=True):
    redline: str
    on: bool


class Calibrate(_Command, frozen=True):
    changes: tuple[Calibration, ...]
    what: str  # for the event log: "capture 500 psi on Fuel Tank"


class TryCurrent(_Command, frozen=True):
    """In Debug, drive a ball valve with a trial current. An abort, a transition or Debug's end ends it."""

    valve: str
    microamps: int | None  # None ends it


class Restate(_Command, frozen=True):
    """From a follower of the journal that has lost records."""


class Note(_Command, frozen=True):
    """A line for the event log."""

    text: str


class Report(_Command, frozen=True):
    """A service raises an alarm. One that `lasts` stays active until a report with no text ends it."""

    key: str
    text: str | None
    lasts: bool = False


class Shutdown(_Command, frozen=True):
    """Stop the core, after the whole abort chain unless the stand is in a boot or safing state."""

    reason: str
    orderly: bool = True


Command = (
    Abort
    | Transition
    | SetValve
    | SetDebug
    | ExtendBurn
    | Acknowledge
    | Bypass
    | Calibrate
    | TryCurrent
    | Restate
    | Note
    | Report
    | Shutdown
)


class Request(Struct, frozen=True):
    id: str
    sender: str
    # The earliest time at which the sender can have given it. Its deadline counts from here.
    issued_ns: int
    command: Command


Refusal = Literal[
    "expired",
    "unknown state",
    "not in table",
    "not holdable",
    "duration not permitted",
    "duration too long",
    "plan not permitted",
    "debug required",
    "unknown valve",
    "not burning",
    "other",
]


class Answer(Struct, frozen=True):
    id: str
    # The core says done or refused, and refused is final. Unknown is a client's word for silence.
    outcome: Literal["done", "refused", "unknown"]
    reason: str = ""  # a sentence for people
    refusal: Refusal | None = None  # the same, for programs

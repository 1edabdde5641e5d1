"""What can be asked of the core, and how it answers."""

from typing import Literal

from msgspec import Struct

from hotfire.calibration.curve import Calibration
from hotfire.journal.control import Step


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
    restores: bool = False  # it only brings the core in line with the store, so it needs no control


class TryCurrent(_Command, frozen=True):
    """In Debug, drive a ball valve with a trial current. An abort, a transition or Debug's end ends it."""

    valve: str
    microamps: int | None  # None ends it


class Restate(_Command, frozen=True):
    """From a follower of the journal that has lost records."""


class Note(_Command, frozen=True):
    """A line for the event log."""

    text: str
    kind: Literal["note", "checkout", "account", "video", "elodin"] = "note"


class TakeControl(_Command, frozen=True):
    over: str | None = None  # the holder from whom it is knowingly taken


class AskControl(_Command, frozen=True):
    on: bool = True  # False withdraws the request


class ReleaseControl(_Command, frozen=True):
    to: str | None = None  # an operator who has asked for it


class SetPad(_Command, frozen=True):
    """Any operator may mark the pad as occupied. Clearing it needs control."""

    occupied: bool


class Vote(_Command, frozen=True):
    station: str
    go: bool


class NewPoll(_Command, frozen=True):
    """Forget every station's answer."""


class SetCountdown(_Command, frozen=True):
    """The shared clock, which starts nothing."""

    zero_ns: int | None  # None clears it


class Retire(_Command, frozen=True):
    """In the boot state, end this run so that another can begin. The next core inherits the crew."""

    reason: str  # "apply a new profile"


class ControllerReady(_Command, frozen=True):
    """From the thrust controller, every second. The burn state is refused without it."""

    problem: str | None = None


class Propose(_Command, frozen=True):
    """From the thrust controller. It holds for one period only, and a later one for that period wins."""

    period_ns: int  # the `next_ns` of the last `Pulsed`
    step: Step


class Flash(_Command, frozen=True):
    """In the boot state, update the firmware of these boards, in this order."""

    boards: tuple[int, ...]
    digest: str  # of the image, as a heartbeat would give it, in hex
    confirmed: tuple[str, ...] = ()  # the valves that the sender knows will open
    power_cycle: bool = False  # withhold each board's config, and wait until it is in set-up


class CancelFlash(_Command, frozen=True):
    pass


class Uploading(_Command, frozen=True):
    """From the flasher: first with no `percent`, to claim a grant, and then several times a second."""

    request: str  # the id of the `Flash`
    board: int
    percent: int | None = None
    accepted: bool = False  # the board has said OK
    failure: str | None = None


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
    | TakeControl
    | AskControl
    | ReleaseControl
    | SetPad
    | Vote
    | NewPoll
    | SetCountdown
    | Retire
    | ControllerReady
    | Propose
    | Flash
    | CancelFlash
    | Uploading
    | Report
    | Shutdown
)


class Request(Struct, frozen=True):
    id: str
    sender: str
    # The earliest time at which the sender can have given it. Its deadline counts from here.
    issued_ns: int
    command: Command
    operator: str | None = None  # the account that it comes from; None for a peer, a terminal or a service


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
    "no control",
    "confirmation required",
    "other",
]


class Answer(Struct, frozen=True):
    id: str
    # The core says done or refused, and refused is final. Unknown is a client's word for silence.
    outcome: Literal["done", "refused", "unknown"]
    reason: str = ""  # a sentence for people
    refusal: Refusal | None = None  # the same, for programs

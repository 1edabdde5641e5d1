"""The journal's records: every input to the core, and every output from it.

Feeding a journal's inputs to a new core gives its outputs again. Times are on the run's one monotonic clock.
Records are stored as MessagePack arrays, so tags and field order are part of the run format: a new field
goes last, with a default.
"""

from typing import Literal

from msgspec import Struct

from hotfire.calibration.curve import Calibration
from hotfire.journal.commands import Answer, Request
from hotfire.journal.published import Rows

MS = 1_000_000  # in nanoseconds
SECOND = 1000 * MS
BROADCAST = 0  # in place of a board's id
ASKED_BY = "asked for by "  # how the cause of a state begins, if a sender asked for it
CALLED_BY = "called by "  # and that of an abort

Level = Literal["info", "warning", "alarm"]


class _Record(Struct, frozen=True, array_like=True, gc=False):
    time_ns: int


class Started(_Record, frozen=True, tag=1):
    """A core began: once with the run, and again after each crash."""

    checkpoint: bytes | None  # what the core before it left behind
    same_run: bool
    calibrations: tuple[Calibration, ...] = ()  # those that have changed since the run began


class Received(_Record, frozen=True, tag=2):
    """A datagram from a board of the profile, well formed or not."""

    board: int
    data: bytes


class Stray(_Record, frozen=True, tag=3):
    """The start of a datagram from an address that is not a board's."""

    address: str
    data: bytes


class Requested(_Record, frozen=True, tag=4):
    request: Request


class Woke(_Record, frozen=True, tag=5):
    """The core's deadline has passed."""


class LinkChanged(_Record, frozen=True, tag=6):
    problem: str | None  # why nothing can be sent


class Dispatched(_Record, frozen=True, tag=7):
    """The datagrams of the step before this one have only now left, so its timers count from here."""


class Published(_Record, frozen=True, tag=8):
    """The core only records these. What the profile declares of them reaches it in batches too."""

    rows: Rows


class Sent(_Record, frozen=True, tag=20):
    board: int
    data: bytes


class Answered(_Record, frozen=True, tag=21):
    answer: Answer


class Entered(_Record, frozen=True, tag=22):
    state: str
    state_id: int
    previous: str
    cause: str


class Moved(_Record, frozen=True, tag=23):
    """A valve's commanded position changed."""

    valve: str
    open: bool
    cause: str


class Event(_Record, frozen=True, tag=24):
    """Any other decision or observation."""

    kind: str  # abort, alarm, board, burn, control, core, redline, script, a `Note`'s kind, and so on
    level: Level
    text: str


class Stopped(_Record, frozen=True, tag=25):
    """The last record of a run whose core was able to finish."""

    reason: str
    orderly: bool


class Calibrated(_Record, frozen=True, tag=26):
    """It applies to the packets that arrive from now on."""

    calibration: Calibration


class Restated(_Record, frozen=True, tag=27):
    """What a gap in the journal may have hidden."""

    state_id: int
    positions: dict[str, bool]
    calibrations: tuple[Calibration, ...]


class Pulsed(_Record, frozen=True, tag=28):
    """A period of the thrust controller began, or with no `next_ns` the last one was ended."""

    on_ms: tuple[int, int]  # as sent: fuel, then oxidiser
    period_ms: int
    is_valid: bool  # it follows a proposal
    next_ns: int | None


Input = Started | Received | Stray | Requested | Woke | LinkChanged | Dispatched | Published
Output = Sent | Answered | Entered | Moved | Event | Stopped | Calibrated | Restated | Pulsed
Record = Input | Output

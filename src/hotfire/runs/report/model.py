"""A report, as `--json` gives it. Times are seconds from the run's start, or if named so, from T-0."""

from datetime import datetime

from msgspec import Struct

from hotfire.checkout.results import Entry
from hotfire.runs.report.figure import Figure
from hotfire.runs.report.firings import Firing
from hotfire.runs.report.setup import Setup
from hotfire.runs.report.trace import Interval

FORMAT = 1
SAME_STEP_S = 0.001  # what happened closer together than this was one step of the core


class Abort(Struct):
    time_s: float
    from_state: str
    to_state: str
    cause: str | None  # the first; None if the run does not say


class FlowArea(Struct):
    upstream: str
    downstream: str
    cda: Figure


class FeedReport(Struct):
    name: str
    figures: dict[str, Figure]
    areas: list[FlowArea]


class Lag(Struct):
    """The response came after one sample, and by the next."""

    sensor: str | None = None
    least_ms: float | None = None
    most_ms: float | None = None
    problem: str | None = None  # why there is no figure


class ValveMove(Struct):
    valve: str
    open: bool
    after_t0_s: float
    feedback: Lag
    pressure: Lag | None  # for a feed's valve, as it opens


class Margin(Struct):
    sensor: str
    side: str  # above or below
    limit: float
    unit: str
    worst: float | None
    after_t0_s: float | None
    margin: float | None  # under 0, the line was crossed
    notes: list[str]


class ChannelQuality(Struct):
    channel: str
    rate_hz: float | None
    samples: int
    no_value: int
    gaps: list[Interval]
    damaged: bool  # samples were lost from the run's files
    calibrated: bool
    extrapolated: int  # samples outside the points of its fit
    recalibrated: bool


class Line(Struct):
    time_s: float
    level: str
    text: str


class FiringReport(Struct, kw_only=True):
    number: int
    firing: Firing
    t0: datetime
    window: Interval  # what was read
    extended: bool
    abort: Abort | None
    notes: list[str]
    figures: dict[str, Figure]
    feeds: list[FeedReport]
    valves: list[ValveMove]
    redlines: list[Margin]
    quality: list[ChannelQuality]
    events: list[Line]


class CheckoutEntry(Struct):
    time_s: float
    entry: Entry


class Report(Struct, kw_only=True):
    format: int = FORMAT
    run: str
    profile: str
    started: datetime
    duration_s: float
    status: str
    simulated: bool
    imported: bool
    version_of: str | None = None  # the run that it was reprocessed from
    damage: list[str]  # to the run's files, as far as they were read
    notes: list[str]
    setup: Setup
    aborts: list[Abort]
    journal_gaps: list[Line]
    crew_notes: list[Line]
    firings: list[FiringReport]
    checkout: list[CheckoutEntry]

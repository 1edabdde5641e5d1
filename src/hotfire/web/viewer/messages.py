"""What the viewer's routes answer. Times that end in `_s` are seconds from the run's start."""

from dataclasses import dataclass
from typing import Literal

Clock = Literal["sample", "arrival"]
ExportFormat = Literal["csv", "long-csv", "parquet"]


@dataclass(frozen=True, slots=True)
class Selection:
    channels: list[str]
    start_s: float | None
    end_s: float | None
    clock: Clock


@dataclass(slots=True)
class RunEntry:
    id: str
    status: Literal["live", "finished", "interrupted", "unreadable"]
    started_utc_ms: float
    duration_s: float
    size_bytes: int
    simulated: bool
    stand: str
    profile: str
    description: str
    source: str | None  # the Elodin run that it was imported from
    version: str | None  # what it was reprocessed from, and with which calibration
    has_config: bool
    notes: list[str]  # of its import
    problem: str | None  # why it is unreadable
    archived: bool  # so it cannot be changed


@dataclass(slots=True)
class RunChannelInfo:
    name: str
    entity: str
    component: str
    kind: Literal["sensor", "valve", "state"]
    family: str
    field: Literal["value", "tared", "raw", "status"]
    unit: str
    calibrated: bool
    clock: str


@dataclass(slots=True)
class RunState:
    id: int
    name: str
    is_abort: bool
    is_burn: bool


@dataclass(slots=True)
class RunFiring:
    kind: Literal["burn", "flow"]
    t0_s: float
    end_s: float


@dataclass(slots=True)
class RunInfo:
    entry: RunEntry
    start_s: float
    end_s: float
    channels: list[RunChannelInfo]
    first_shown: list[str]  # the channels that it opens on
    states: list[RunState]
    firings: list[RunFiring]


@dataclass(slots=True)
class RunLine:
    time_s: float
    kind: str
    level: Literal["info", "warning", "alarm"]
    text: str


@dataclass(slots=True)
class RunSeries:
    channel: str
    times_s: list[float]
    values: list[float | None]  # null breaks the line
    thinned: bool  # each bucket's lowest and highest sample, and not every one
    # The time and value of the sample on each side of the span, unless a gap lies between.
    before: tuple[float, float] | None
    after: tuple[float, float] | None
    lost: bool  # damage has cost it samples
    damage: list[str]  # all that this request met in the run


@dataclass(slots=True)
class RunStatistics:
    channel: str
    count: int
    missing: int
    first: float | None
    last: float | None
    min: float | None
    max: float | None
    mean: float | None
    std: float | None
    damage: list[str]  # all that this request met in the run


@dataclass(slots=True)
class ProfileFile:
    name: str
    text: str


@dataclass(slots=True)
class CalibrationDifference:
    channel: str
    text: str


@dataclass(slots=True)
class Difference:
    files: list[ProfileFile]  # a unified diff of each file that differs
    calibrations: list[CalibrationDifference] | None  # null if one of the runs keeps none


@dataclass(slots=True)
class Described:
    description: str


@dataclass(slots=True)
class ElodinRun:
    id: str
    started_utc_ms: float
    duration_s: float
    size_bytes: int
    simulated: bool
    description: str
    has_config: bool


@dataclass(slots=True)
class ImportProgress:
    source: str
    state: Literal["waiting", "running", "done", "failed"]
    share: float
    problem: str | None

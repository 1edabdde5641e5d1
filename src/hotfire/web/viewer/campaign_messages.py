"""What the routes for all runs' figures are asked, and answer."""

from dataclasses import dataclass
from datetime import datetime

from hotfire.campaign.model import Column, FiringRow, History, Reality, Result

PAGE_ROWS = 50
MAX_TRENDS = 6


@dataclass(frozen=True, slots=True)
class Page:
    sort: str
    descending: bool
    skip: int
    trends: list[str] | None  # None: the usual ones


@dataclass(slots=True)
class Filling:
    """On the runs whose figures are not known yet."""

    running: bool = False
    done: int = 0
    total: int = 0
    waits_for: str | None = None  # the stand that is burning
    problem: str | None = None


@dataclass(slots=True)
class Scope:
    runs: int  # that the answer covers
    pending: int  # that it lacks, because their figures are still to be worked out
    stands: list[str]
    profiles: list[str]
    reality: Reality
    hidden: int  # which match, and are of the other reality
    troubles: list[str]


@dataclass(slots=True)
class TrendPoint:
    run: str
    stand: str
    simulated: bool
    firing: int
    time: datetime
    t0_s: float
    end_s: float
    result: Result
    value: float
    plus_minus: float | None
    remarks: str | None


@dataclass(slots=True)
class FigureTrend:
    column: Column
    points: list[TrendPoint]  # of every row that matches and has a value, oldest first


@dataclass(slots=True)
class Firings:
    scope: Scope
    columns: list[Column]
    count: int
    rows: list[FiringRow]  # one page
    trends: list[FigureTrend]


@dataclass(slots=True)
class Drift:
    scope: Scope
    histories: list[History]  # only those of the sensor that was asked for have their points

"""What the checkout's routes take and give."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from hotfire.checkout.recent import Stay
from hotfire.checkout.results import Verdict
from hotfire.checkout.ticking import Judgement
from hotfire.checkout.watch import Trend
from hotfire.web.checkout.desk import Work
from hotfire.web.commands import Body, Name

Amount = Annotated[float, Field(ge=1e-6, le=1e6)]


@dataclass(slots=True)
class Listed:
    number: int
    by: str
    time_ns: int
    kind: str
    title: str
    verdict: Verdict
    summary: str


@dataclass(slots=True)
class Checkout:
    trends: list[Trend]
    stays: list[Stay]  # the last stay in each state, newest first
    moved_ns: int | None  # when a valve was last commanded
    results: list[Listed]  # newest first
    work: Work | None
    problem: str | None


@dataclass(slots=True)
class Tick:
    by: str
    time_ns: int
    action: str
    readings: str


@dataclass(slots=True)
class ChecklistLine:
    kind: Literal["heading", "text", "item"]
    line: int
    text: str
    depth: int
    condition: str | None
    outcome: Judgement | None  # of its condition, now
    tick: Tick | None


@dataclass(slots=True)
class ChecklistProgress:
    file: str
    title: str
    items: int
    ticked: int
    begun: bool


class ChecklistBody(Body):
    file: Name


class TickBody(ChecklistBody):
    line: int
    on: bool


class LeakBody(Body):
    sensors: Annotated[list[Name], Field(min_length=1, max_length=64)]
    span_s: Annotated[float, Field(ge=5, le=3600, description="How far back from now")]


class TimingBody(Body):
    span_s: Annotated[float, Field(ge=5, le=7200, description="How far back from now")]


class FlowBody(Body):
    number: Annotated[int, Field(ge=1, le=10_000)] | None = Field(
        None, description="Of this run's; else the last"
    )
    valve: Name
    upstream: Name
    downstream: Name | None = Field(description="null for the atmosphere")
    fluid: Annotated[str, Field(min_length=1, max_length=64)]
    density_kg_m3: Amount
    viscosity_mpa_s: Amount | None = None
    diameter_mm: Amount | None = None
    caught_kg: Amount

"""What is kept of each run, and what is asked and answered across runs.

Those that the web API names are dataclasses, which both msgspec and its schema can take as they are.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from msgspec import Struct

Kind = Literal["burn", "flow"]
Result = Literal["completed", "aborted", "stopped", "no-burn", "unfinished"]
Reality = Literal["real", "simulated", "both"]
# Only an operator can say that a sensor is vented, so `rest` is never taken for a zero.
# The last three are what the calibration makes of three fixed signals: the datasheet's for that value.
Measure = Literal["zero", "tare", "rest", "bottom", "middle", "top"]
PLACES: dict[Measure, float] = {"bottom": 0, "middle": 0.5, "top": 1}  # of full scale


@dataclass(slots=True)
class Column:
    key: str
    label: str
    unit: str


@dataclass(slots=True)
class Value:
    """A figure of the report. With no `value`, `missing` says why."""

    value: float | None
    plus_minus: float | None
    notes: list[str]
    missing: str | None


@dataclass(slots=True)
class RunFacts:
    id: str
    stand: str = ""
    profile: str = ""
    description: str = ""
    simulated: bool = False
    started: datetime | None = None
    live: bool = False
    version_of: str | None = None
    calibration: str | None = None  # of a version
    calibrated_s: float = 0


@dataclass(slots=True)
class Firing:
    number: int
    kind: Kind
    time: datetime
    t0_s: float
    end_s: float
    result: Result
    cause: str
    notes: list[str]
    figures: dict[str, Value]  # by their columns' keys


class Rest(Struct, frozen=True, array_like=True, gc=False, tag=0):
    """A sensor's signal when it was taken to have nothing on it, as its datasheet reads that."""

    elapsed_s: float
    source: str
    measure: Literal["zero", "tare", "rest"]
    error: float
    plus_minus: float
    shown: float  # by the calibration that was in use


class Fit(Struct, frozen=True, array_like=True, gc=False, tag=1):
    """A calibration, by how far from the datasheet it reads the signals of each of PLACES."""

    elapsed_s: float
    source: str
    errors: tuple[float, ...]
    extrapolated: tuple[bool, ...]


Observation = Rest | Fit


class Sensor(Struct, frozen=True, array_like=True, gc=False):
    """Two that are equal are taken for one transducer, so another range starts another history."""

    name: str
    unit: str
    full_scale: float
    signal: tuple[float, float]  # its datasheet's codes for the bottom and the top


class Digest(Struct, kw_only=True):
    """All that the tables need of one run."""

    analysis: str  # which code worked it out
    run: RunFacts
    problem: str | None = None  # why there is nothing more
    damage: list[str] = []
    drift_problem: str | None = None
    columns: list[Column] = []
    firings: list[Firing] = []
    sensors: list[tuple[Sensor, list[Observation]]] = []


@dataclass(frozen=True, slots=True)
class Filter:
    stand: str | None = None
    profile: str | None = None
    since: datetime | None = None
    before: datetime | None = None
    result: Result | None = None
    search: str = ""
    reality: Reality | None = None  # None: the real ones, or if there are none the simulated
    originals: bool = False  # in place of their reprocessed versions


@dataclass(slots=True)
class FiringRow:
    run: RunFacts
    firing: Firing


@dataclass(slots=True)
class DriftPoint:
    run: str
    time: datetime
    elapsed_s: float
    measure: Measure
    source: str
    error: float
    plus_minus: float | None
    percent: float  # of full scale
    change_percent: float  # since the sensor's first point of this measure
    shown: float | None
    note: str


@dataclass(slots=True)
class Change:
    """Of one measure, from its first point to its last, in % of full scale."""

    count: int
    last_percent: float
    change_percent: float | None
    percent_per_30_days: float | None


@dataclass(slots=True)
class History:
    stand: str
    simulated: bool
    sensor: str
    unit: str
    full_scale: float
    generation: int  # from 1; it rises when the role is given to a sensor of another range or signal
    changes: dict[Measure, Change]
    points: list[DriftPoint]

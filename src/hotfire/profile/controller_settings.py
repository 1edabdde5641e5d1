"""All that the thrust controller is told about its stand. SI units, and absolute pressures."""

from bisect import bisect_right

from msgspec import Struct

from hotfire.profile.controller_engine import Engine
from hotfire.profile.controller_table import LookupTable

STEP_MS = 10  # the actuator firmware moves a pin only on a pass of its loop


class Thrust(Struct, frozen=True):
    """A curve of (seconds since the gate opened, newtons). One point is a constant."""

    points: tuple[tuple[float, float], ...]
    mixture_ratio: float

    def at(self, time_s: float) -> float:
        after = bisect_right(self.points, time_s, key=lambda point: point[0])
        if after in (0, len(self.points)):
            return self.points[max(after - 1, 0)][1]
        (start_s, start_n), (end_s, end_n) = self.points[after - 1 : after + 1]
        return start_n + (end_n - start_n) * (time_s - start_s) / (end_s - start_s)


class Pressures(Struct, frozen=True):
    tanks_pa: tuple[float, float]


class Altitude(Struct, frozen=True, kw_only=True):
    goal_m: float
    mixture_ratio: float
    mass_kg: float
    cutoff_margin_m: float
    altitude: str  # channels
    vertical_speed: str
    tilt: str | None = None


class Duties(Struct, frozen=True):
    """Steps of (fuel, oxidiser) from the gate's opening. The last is held, so one is a fixed duty."""

    steps: tuple[tuple[float, float], ...]
    step_s: float = 1


Goal = Thrust | Pressures | Altitude | Duties


class Feed(Struct, frozen=True, kw_only=True):
    """One side's valve, limits and channels."""

    valve: str
    meop_pa: float
    load_kg: float  # the most that is in the tank when a burn starts
    tank: str
    injector: str | None = None
    supply: str | None = None
    regulator: str | None = None
    scale: str | None = None
    empty_kg: float = 0  # the scale's reading


class Control(Struct, frozen=True, kw_only=True):
    engine: Engine
    feeds: tuple[Feed, Feed]  # fuel, then oxidiser
    chambers: tuple[str, ...] = ()  # channels
    stale_ms: dict[str, int]  # by each channel that it cannot do without
    goal: Goal
    policy: LookupTable | None = None
    period_ms: int
    gate_ms: int = 0  # from entry to the burn state until the gate valve opens
    dwell_ms: int = STEP_MS
    min_supply_pa: float = 0
    min_stiffness: float = 0.1
    flow_margin: float = 1.3  # how many times its stated flow a press valve may pass

    @property
    def ceilings_pa(self) -> list[float]:
        """The most that each tank can be held at."""
        return [min(f.meop_pa, s.feed_pa) for f, s in zip(self.feeds, self.engine.sides, strict=True)]

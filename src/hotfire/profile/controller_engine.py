"""The pressure-fed engine that the thrust controller models. SI units, and absolute pressures."""

from math import inf, sqrt

from msgspec import Struct

UNRESTRICTED_M2 = 1.0


class Main(Struct, frozen=True):
    """A valve between a tank and the chamber."""

    valve: str
    open_ms: float  # from entry to the burn state until it is half open


class Side(Struct, frozen=True, kw_only=True):
    """One propellant's way from its gas to the chamber. An area includes its discharge coefficient."""

    supply_pa: float
    supply_m3: float = inf  # a bottle's volume
    regulator_pa: float | None = None
    regulator_m2: float = UNRESTRICTED_M2  # with all that is upstream of it
    press_m2: float  # the solenoid, with all else between the regulator and the tank
    tank_m3: float
    full_kg: float
    density_kg_m3: float
    line_m2: float
    injector_m2: float
    mains: tuple[Main, ...] = ()

    def ullage_m3(self, load_kg: float) -> float:
        return self.tank_m3 - min(max(load_kg, 0), self.full_kg) / self.density_kg_m3

    def drop_pa(self, flow_kg_s: float, area_m2: float) -> float:
        return (flow_kg_s / area_m2) ** 2 / (2 * self.density_kg_m3)

    @property
    def feed_pa(self) -> float:
        """The most that its gas can raise the tank to."""
        return min(self.supply_pa, self.regulator_pa or inf)


class Steady(Struct, frozen=True):
    """What holding a thrust asks of one side."""

    tank_pa: float
    flow_kg_s: float
    stiffness: float  # the injector's drop over the chamber's pressure


class Engine(Struct, frozen=True, kw_only=True):
    sides: tuple[Side, Side]  # fuel, then oxidiser
    shares_supply: bool
    throat_m2: float
    c_star_m_s: float
    thrust_coefficient: float

    @property
    def newtons_per_pa(self) -> float:
        return self.thrust_coefficient * self.throat_m2

    def steady(self, thrust_n: float, mixture_ratio: float) -> list[Steady]:
        chamber_pa = max(thrust_n / self.newtons_per_pa, 1.0)
        fuel_kg_s = chamber_pa * self.throat_m2 / self.c_star_m_s / (1 + mixture_ratio)
        needs = []
        for side, flow_kg_s in zip(self.sides, (fuel_kg_s, fuel_kg_s * mixture_ratio), strict=True):
            injector_pa = side.drop_pa(flow_kg_s, side.injector_m2)
            tank_pa = chamber_pa + injector_pa + side.drop_pa(flow_kg_s, side.line_m2)
            needs.append(Steady(tank_pa, flow_kg_s, injector_pa / chamber_pa))
        return needs

    def most_thrust_n(self, mixture_ratio: float, ceilings_pa: list[float]) -> float:
        """With neither tank above its ceiling. A tank needs Pc + k Pc², which is solved for Pc."""
        unit_pa = 1e6
        needs = self.steady(unit_pa * self.newtons_per_pa, mixture_ratio)
        ks = [(need.tank_pa - unit_pa) / unit_pa**2 for need in needs]
        tops = [2 * top / (1 + sqrt(1 + 4 * k * top)) for k, top in zip(ks, ceilings_pa, strict=True)]
        return min(tops) * self.newtons_per_pa

"""Finding the engine in plumbing.toml: for each press valve, one route for gas and one for liquid."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from math import inf

from hotfire.profile.controller_engine import UNRESTRICTED_M2, Engine, Main, Side
from hotfire.profile.findings import listing, show
from hotfire.profile.model import Move
from hotfire.profile.paths import draw, walk
from hotfire.profile.plumbing import CHAMBER, Link, Orifice, Plumbing, Regulator, Valve
from hotfire.profile.pressure import absolute_pa

_KINDS = ("fuel", "oxidiser")

Route = tuple[str, ...]
Hop = dict[str, Link]  # the links that run side by side between two places, by name


class NoEngineError(Exception):
    def __init__(self, problem: str, fix: str) -> None:
        super().__init__(problem)
        self.fix = fix


@dataclass(frozen=True)
class Places:
    """Where one side's sensors would be."""

    supply: str
    regulator: str | None
    tank: str
    injector: str | None


def find_engine(
    plumbing: Plumbing, press_valves: list[str], moves: Mapping[str, Move]
) -> tuple[Engine, list[Places]]:
    """`moves` is the burn state's column."""
    chamber = plumbing.chamber
    if chamber is None:
        raise NoEngineError("it has no [chamber]", "Add one, with the engine's throat.")
    pipes = _Pipes(plumbing, press_valves, moves)
    (fuel, fuel_places), (ox, ox_places) = map(pipes.side, press_valves, _KINDS)
    engine = Engine(
        sides=(fuel, ox),
        shares_supply=fuel_places.supply == ox_places.supply,
        throat_m2=chamber.throat_mm2 * 1e-6,
        c_star_m_s=chamber.c_star_m_s,
        thrust_coefficient=chamber.thrust_coefficient,
    )
    return engine, [fuel_places, ox_places]


def _in_series(hops: Iterable[Hop]) -> float:
    resistance = sum(sum(link.cda_mm2 * 1e-6 for link in hop.values()) ** -2 for hop in hops)
    return float(resistance**-0.5) if resistance else UNRESTRICTED_M2


def _set_psi(hop: Hop) -> float | None:
    """The most that a hop's regulators let through, if it has any."""
    regulators = {name: link.set_psi for name, link in hop.items() if isinstance(link, Regulator)}
    if regulators and (others := [name for name in hop if name not in regulators]):
        problem = f"gas can pass {listing(regulators)} unregulated in a burn, by {listing(others)}"
        raise NoEngineError(problem, "Shut that way in the burn state, or remove it.")
    return max(regulators.values(), default=None)


class _Pipes:
    """The plumbing as the burn state leaves it. A valve with a blank cell may be open."""

    def __init__(self, plumbing: Plumbing, press_valves: list[str], moves: Mapping[str, Move]) -> None:
        self._plumbing, self._moves = plumbing, moves
        shut = {name for name, move in moves.items() if not move.open} - set(press_valves)
        links: list[tuple[str, Link]] = [(n, v) for n, v in plumbing.valves.items() if n not in shut]
        links += [(f"orifices.{name}", link) for name, link in plumbing.orifices.items()]
        links += [(f"regulators.{name}", link) for name, link in plumbing.regulators.items()]
        self._hops: dict[str, dict[str, Hop]] = defaultdict(lambda: defaultdict(dict))
        for name, link in links:
            self._hops[link.inlet][link.to][name] = link
            if isinstance(link, Orifice) and not link.is_one_way:
                self._hops[link.to][link.inlet][name] = link

    def side(self, valve: str, kind: str) -> tuple[Side, Places]:
        plumbing = self._plumbing
        name, gas = self._gas_route(valve, kind)
        tank = plumbing.tanks[name]
        liquid = self._only_route([f"{name}.bottom"], CHAMBER)
        if liquid is None:
            fix = "Join them by valves and orifices, and open those valves in the burn state."
            raise NoEngineError(f"nothing leads from {show(name + '.bottom')} to the chamber in a burn", fix)
        gas_hops, liquid_hops = self._along(gas), self._along(liquid)
        set_psi = {index + 1: psi for index, hop in enumerate(gas_hops) if (psi := _set_psi(hop)) is not None}
        regulated = max(set_psi, default=0)  # the place in the route that the last regulator feeds
        if [valve] not in map(list, gas_hops[regulated:]):
            fix = "Put it after the regulator, with no open valve or orifice beside it."
            raise NoEngineError(f"{show(valve)} does not alone admit the gas to {show(name)}", fix)
        bottle = plumbing.bottles.get(gas[0])
        side = Side(
            supply_pa=absolute_pa((bottle or plumbing.supplies[gas[0]]).pressure_psi),
            supply_m3=bottle.volume_l / 1000 if bottle else inf,
            regulator_pa=absolute_pa(min(set_psi.values())) if set_psi else None,
            regulator_m2=_in_series(gas_hops[:regulated]),
            press_m2=_in_series(gas_hops[regulated:]),
            tank_m3=tank.volume_l / 1000,
            full_kg=tank.full_kg,
            density_kg_m3=plumbing.liquids[tank.liquid].density_kg_m3,
            line_m2=_in_series(liquid_hops[:-1]),
            injector_m2=_in_series(liquid_hops[-1:]),
            mains=self._mains(liquid_hops),
        )
        injector = liquid[-2] if len(liquid) > 2 else None
        return side, Places(gas[0], gas[regulated] if regulated else None, name, injector)

    def _gas_route(self, valve: str, kind: str) -> tuple[str, Route]:
        plumbing = self._plumbing
        sources = [*plumbing.bottles, *(name for name, s in plumbing.supplies.items() if s.liquid is None)]
        for name, tank in plumbing.tanks.items():
            # Water in a tank stands in for either propellant, for a cold flow.
            if plumbing.liquids[tank.liquid].kind in (kind, "inert"):
                route = self._only_route(sources, f"{name}.top")
                if route and any(valve in hop for hop in self._along(route)):
                    return name, route
        problem = f"{show(valve)} does not lead from a bottle to the top of a tank of {kind} in a burn"
        raise NoEngineError(problem, 'Mend its entry in [valves], or swap "pwm_fuel" and "pwm_ox".')

    def _mains(self, hops: list[Hop]) -> tuple[Main, ...]:
        return tuple(
            Main(name, self._moves[name].delay_ms + (link.travel_ms or 0) / 2)
            for hop in hops
            for name, link in hop.items()
            if isinstance(link, Valve) and name in self._moves
        )

    def _along(self, route: Route) -> list[Hop]:
        return [self._hops[inlet][outlet] for inlet, outlet in pairwise(route)]

    def _only_route(self, starts: list[str], end: str) -> Route | None:
        route = self._route(starts, end, None)
        for hop in pairwise(route or ()):
            if other := self._route(starts, end, hop):
                problem = f"it has two routes in a burn, {draw(route or ())} and {draw(other)}"
                raise NoEngineError(problem, "Shut one in the burn state, or describe the two as one.")
        return route

    def _route(self, starts: list[str], end: str, without: tuple[str, str] | None) -> Route | None:
        passable = {*self._plumbing.junctions, end}

        def following(place: str) -> list[str]:
            if not place:
                return starts
            return [to for to in self._hops[place] if to in passable and (place, to) != without]

        return next((path[1:] for path in walk("", following) if path[-1] == end), None)

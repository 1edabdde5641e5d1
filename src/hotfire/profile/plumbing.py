"""plumbing.toml: the pipework behind the boards, as places and the links between them.

Once read, every name is spelled as the thing that it refers to spells itself. Pressures are gauge.
"""

from typing import Annotated, Literal, TypeVar

from pydantic import Field

from hotfire.profile.config import Table
from hotfire.profile.findings import Finding, Place, show
from hotfire.profile.lookup import Namespace
from hotfire.profile.model import Profile
from hotfire.profile.plumbing_toml import Strict, read_model
from hotfire.profile.schema import Name, Text

FILE = "plumbing.toml"
AMBIENT = "ambient"
CHAMBER = "chamber"
_PORTS = (".top", ".bottom")
_MAX_FILL = 0.99  # of a tank's volume: with no gas in it, its pressure would have no bound

Firmware = Literal["stock", "all-transitions"]
Size = Annotated[float, Field(ge=0.001, le=100_000)]
Psi = Annotated[float, Field(ge=0, le=20_000)]
Celsius = Annotated[float, Field(ge=-270, le=1370)]

T = TypeVar("T")
Named = Annotated[dict[Name, T], Field(max_length=100)]


class Liquid(Strict):
    kind: Literal["fuel", "oxidiser", "inert"]
    density_kg_m3: Annotated[float, Field(ge=50, le=20_000)]
    temperature_c: Celsius = 20


class Bottle(Strict):
    volume_l: Size
    pressure_psi: Psi


class Tank(Strict):
    liquid: Text
    volume_l: Size
    full_kg: Size
    start_kg: Annotated[float, Field(ge=0)] = 0
    pressure_psi: Psi = 0


class Supply(Strict):
    pressure_psi: Psi
    liquid: Text | None = None  # otherwise nitrogen


class Chamber(Strict):
    throat_mm2: Size
    c_star_m_s: Annotated[float, Field(ge=100, le=5000)]
    thrust_coefficient: Annotated[float, Field(ge=0.1, le=3)]
    igniter: Text | None = None  # a valve of the profile; with none, the propellants light on contact
    temperature_c: Celsius = 600  # what a sensor on it reads while it burns


class Link(Strict):
    inlet: Text = Field(alias="from")
    to: Text
    cda_mm2: Size


class Orifice(Link):
    one_way: bool = False

    @property
    def is_one_way(self) -> bool:
        return self.one_way or self.to == CHAMBER


class Valve(Orifice):
    travel_ms: Annotated[int, Field(ge=0, le=60_000)] | None = None


class Regulator(Link):
    set_psi: Psi


class Plumbing(Strict):
    version: Literal[1] = 1
    actuator_firmware: Firmware = "stock"
    junctions: Annotated[list[Name], Field(max_length=100)] = Field(default=[])
    liquids: Named[Liquid] = Field(default={})
    bottles: Named[Bottle] = Field(default={})
    tanks: Named[Tank] = Field(default={})
    supplies: Named[Supply] = Field(default={})
    chamber: Chamber | None = None
    regulators: Named[Regulator] = Field(default={})
    valves: Named[Valve] = Field(default={})
    orifices: Named[Orifice] = Field(default={})
    sensors: Named[Text] = Field(default={})  # a channel's name to a place


def node_of(end: str) -> str:
    """The place that a link's end is on."""
    return end.rpartition(".")[0] if end.endswith(_PORTS) else end


def read_plumbing(text: str, profile: Profile) -> tuple[Plumbing | None, list[Finding]]:
    return read_model(FILE, text, Plumbing, lambda plumbing, table: _Resolver(plumbing, table, profile).run())


AnyLink = TypeVar("AnyLink", bound=Link)
Vessel = TypeVar("Vessel", Tank, Supply)


class _Resolver:
    """A valve or sensor that the profile lacks is only a warning, so that disabling a board stops nothing."""

    def __init__(self, plumbing: Plumbing, table: Table, profile: Profile) -> None:
        self._plumbing, self._profile = plumbing, profile
        self._at, self._report = table.at, table.report
        self._valves = Namespace("valve", table.report, profile.valves)
        self._liquids = Namespace("liquid", table.report)
        self._places = Namespace("place", table.report, [AMBIENT])
        self._ends = Namespace("place", table.report)

    def run(self) -> Plumbing:
        plumbing = self._plumbing
        self._declare()
        self._check_tanks()
        resolved = {
            "tanks": self._vessels("tanks", plumbing.tanks),
            "supplies": self._vessels("supplies", plumbing.supplies),
            "regulators": self._links("regulators", plumbing.regulators),
            "orifices": self._links("orifices", plumbing.orifices),
            "valves": self._valve_links(),
            "chamber": self._chamber(),
            "sensors": self._sensors(),
        }
        return plumbing.model_copy(update=resolved)

    def _declare(self) -> None:
        plumbing = self._plumbing
        for name in plumbing.liquids:
            self._liquids.declare(name, self._at("liquids", name))
        if plumbing.chamber:
            self._places.admit(CHAMBER)
        places = [(name, self._at("junctions", index)) for index, name in enumerate(plumbing.junctions)]
        for section in ("bottles", "tanks", "supplies"):
            places += [(name, self._at(section, name)) for name in getattr(plumbing, section)]
        for name, place in places:
            if name.casefold().endswith(_PORTS) or (name == CHAMBER and not plumbing.chamber):
                self._report.error(place, f"The name {show(name)} is reserved.", "Choose another.")
            elif self._places.declare(name, place):
                for end in [name + port for port in _PORTS] if name in plumbing.tanks else [name]:
                    self._ends.admit(end)
        for name in (AMBIENT, CHAMBER) if plumbing.chamber else (AMBIENT,):
            self._ends.admit(name)

    def _check_tanks(self) -> None:
        for name, tank in self._plumbing.tanks.items():
            liquid = self._plumbing.liquids.get(self._liquids.get(tank.liquid) or "")
            most_kg = liquid.density_kg_m3 * tank.volume_l / 1000 * _MAX_FILL if liquid else tank.full_kg
            if tank.full_kg > most_kg:
                message = (
                    f"{tank.full_kg:g} kg of {tank.liquid} leaves no room for gas in {tank.volume_l:g} L."
                )
                self._report.error(
                    self._at("tanks", name, "full_kg"), message, f"Keep it under {most_kg:.4g}."
                )
            if tank.start_kg > tank.full_kg:
                message = f"{show(name)} cannot start with more than its `full_kg`."
                self._report.error(
                    self._at("tanks", name, "start_kg"), message, f"Use {tank.full_kg:g} or less."
                )

    def _find(self, names: Namespace, written: str, place: Place) -> str:
        name = names.find(written, place)
        if name is None and names is self._ends and (tank := self._places.get(written)):
            fix = f"Write {show(tank + '.top')} for its gas, or {show(tank + '.bottom')} for its liquid."
            self._report.error(place, f"{show(written)} is a tank, which has two ends.", fix)
        elif name is None:
            self._report.error(place, f"{FILE} has no {names.kind} {show(written)}.", names.hint(written))
        return name or written

    def _vessels(self, section: str, vessels: dict[str, Vessel]) -> dict[str, Vessel]:
        resolved = dict(vessels)
        for name, vessel in vessels.items():
            if vessel.liquid is not None:
                liquid = self._find(self._liquids, vessel.liquid, self._at(section, name, "liquid"))
                resolved[name] = vessel.model_copy(update={"liquid": liquid})
        return resolved

    def _links(self, section: str, links: dict[str, AnyLink]) -> dict[str, AnyLink]:
        resolved = {}
        for name, link in links.items():
            inlet = self._find(self._ends, link.inlet, self._at(section, name, "from"))
            to = self._find(self._ends, link.to, self._at(section, name, "to"))
            if node_of(inlet) == node_of(to):
                message = f"{show(name)} joins {show(node_of(to))} to itself."
                self._report.error(self._at(section, name, "to"), message, "Give it two different ends.")
            resolved[name] = link.model_copy(update={"inlet": inlet, "to": to})
        return resolved

    def _from_profile(self, names: Namespace, written: str, place: Place, result: str) -> str | None:
        name = names.find(written, place)
        if name is None:
            message = f"No enabled board has a {names.kind} {show(written)}, so {result}."
            self._report.warn(place, message, names.hint(written))
        return name

    def _by_role(self, section: str, entries: dict[str, T], names: Namespace) -> dict[str, tuple[str, T]]:
        """By the profile's name: the name as written, and the entry."""
        found: dict[str, tuple[str, T]] = {}
        for written, entry in entries.items():
            name = self._from_profile(names, written, self._at(section, written), "it is left out")
            if name in found:
                self._report.error(self._at(section, written), f"{show(name)} is here twice.", "Remove one.")
            elif name:
                found[name] = written, entry
        return found

    def _valve_links(self) -> dict[str, Valve]:
        valves = self._by_role("valves", self._links("valves", self._plumbing.valves), self._valves)
        return {name: valve for name, (_, valve) in valves.items()}

    def _chamber(self) -> Chamber | None:
        chamber = self._plumbing.chamber
        if chamber is None or chamber.igniter is None:
            return chamber
        name = self._from_profile(
            self._valves, chamber.igniter, self._at(CHAMBER, "igniter"), "it never lights"
        )
        return chamber.model_copy(update={"igniter": name or chamber.igniter})

    def _sensors(self) -> dict[str, str]:
        channels = self._profile.channels
        sensors = self._by_role(
            "sensors", self._plumbing.sensors, Namespace("sensor", self._report, channels)
        )
        resolved = {}
        for name, (written, where) in sensors.items():
            at, unit = self._at("sensors", written), channels[name].unit
            place = resolved[name] = self._find(self._places, node_of(where), at)
            if channels[name].formula:
                self._report.error(at, f"{show(name)} is derived, so it has no place.", "Remove it.")
            elif unit not in ("psi", "kg", "°C"):
                message = f"{show(name)} measures no pressure, load or temperature."
                self._report.error(
                    at, message, "Remove it: valve feedback is simulated without being listed."
                )
            elif unit == "kg" and self._places.get(place) and place not in (*self._plumbing.tanks, CHAMBER):
                message = f"The load cell {show(name)} has nothing to weigh at {show(place)}."
                self._report.error(at, message, f"Put it on a tank, or on {show(CHAMBER)} for thrust.")
        return resolved

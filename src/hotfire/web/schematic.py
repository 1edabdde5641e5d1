"""The pipework as the schematic draws it: places, the links between them, and where each sensor is."""

from dataclasses import dataclass
from typing import Literal

from fastapi import APIRouter

from hotfire.profile.model import Profile
from hotfire.profile.plumbing import CHAMBER, Link, Orifice, Plumbing, Regulator, node_of
from hotfire.services.frozen import frozen_profile
from hotfire.web.backend import TheBackend

LinkKind = Literal["solenoid", "ball", "regulator", "orifice"]

router = APIRouter(prefix="/api")


@dataclass(slots=True)
class DrawnPlace:
    name: str
    kind: Literal["supply", "bottle", "tank", "junction", "chamber"]
    liquid: str | None = None
    side: Literal["fuel", "oxidiser", "inert"] | None = None
    full_kg: float | None = None


@dataclass(slots=True)
class DrawnEnd:
    place: str  # or "ambient"
    port: str | None  # of a tank: top or bottom


@dataclass(slots=True)
class DrawnLink:
    name: str
    kind: LinkKind
    inlet: DrawnEnd
    outlet: DrawnEnd
    has_check_valve: bool
    set_psi: float | None


@dataclass(slots=True)
class Schematic:
    places: list[DrawnPlace]
    links: list[DrawnLink]
    igniter: str | None
    sensors: dict[str, str]  # a channel's name to its place
    valve_boards: dict[str, int]  # of every valve of the profile, drawn or not


def _places(plumbing: Plumbing) -> list[DrawnPlace]:
    sides = {name: liquid.kind for name, liquid in plumbing.liquids.items()}
    return [
        *(DrawnPlace(n, "supply", s.liquid, sides.get(s.liquid or "")) for n, s in plumbing.supplies.items()),
        *(DrawnPlace(name, "bottle") for name in plumbing.bottles),
        *(DrawnPlace(n, "tank", t.liquid, sides[t.liquid], t.full_kg) for n, t in plumbing.tanks.items()),
        *(DrawnPlace(name, "junction") for name in plumbing.junctions),
        *([DrawnPlace(CHAMBER, "chamber")] if plumbing.chamber else []),
    ]


def _end(end: str) -> DrawnEnd:
    place = node_of(end)
    return DrawnEnd(place, end[len(place) + 1 :] or None)


def _link(name: str, kind: LinkKind, link: Link) -> DrawnLink:
    has_check_valve = isinstance(link, Orifice) and link.one_way
    set_psi = link.set_psi if isinstance(link, Regulator) else None
    return DrawnLink(name, kind, _end(link.inlet), _end(link.to), has_check_valve, set_psi)


def draw(profile: Profile, plumbing: Plumbing) -> Schematic:
    valves = profile.valves
    links = [
        *(_link(name, "regulator", link) for name, link in plumbing.regulators.items()),
        *(_link(n, "ball" if valves[n].is_ball else "solenoid", link) for n, link in plumbing.valves.items()),
        *(_link(name, "orifice", link) for name, link in plumbing.orifices.items()),
    ]
    igniter = plumbing.chamber.igniter if plumbing.chamber else None
    boards = {name: valve.board for name, valve in valves.items()}
    return Schematic(
        _places(plumbing), links, igniter if igniter in valves else None, plumbing.sensors, boards
    )


@router.get("/schematic")
def schematic(backend: TheBackend) -> Schematic:  # in a thread, since it may read the profile's files
    """What `plumbing.toml` describes. Without that file there are no places."""
    return draw(backend.launch.profile, frozen_profile(backend.launch.run).plumbing or Plumbing())

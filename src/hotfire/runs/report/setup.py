"""Which channel measures what, and the constants: from options, else plumbing.toml, else role names."""

import math
import re
from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

from hotfire.profile.names import fold
from hotfire.runs.channels import RunChannel
from hotfire.runs.report.stored import Plumbing, StoredProfile
from hotfire.runs.run import Run
from hotfire.runs.store import RunError

AMBIENT = "ambient"  # in place of a last tap: the flow leaves to the air
OPTION, PLUMBING, ROLE = "option", "plumbing.toml", "role name"

_STANDARD_PSI = 14.696
_CHAMBER = "chamber"
_SIDES = {"fuel": {"fuel", "ethanol", "ipa", "kerosene"}, "ox": {"ox", "lox", "oxidiser", "oxidizer"}}
_SIDE_OF_KIND = {"fuel": "fuel", "oxidiser": "ox"}

T = TypeVar("T")


@dataclass(frozen=True)
class FeedOptions:
    scale: str | None = None
    valve: str | None = None
    taps: Sequence[str] = ()
    density_kg_m3: float | None = None
    used_kg: float | None = None


@dataclass(frozen=True)
class Options:
    thrust: Sequence[str] = ()
    chamber: str | None = None
    throat_mm2: float | None = None
    ambient_psi: float | None = None
    fuel: FeedOptions = field(default_factory=FeedOptions)
    ox: FeedOptions = field(default_factory=FeedOptions)
    firing: int | None = None  # report only this one, counting from 1


@dataclass(frozen=True)
class Chosen(Generic[T]):
    value: T
    source: str


@dataclass(frozen=True)
class Feed:
    """One liquid's way from its tank to the engine, or to the air."""

    name: str
    side: str | None  # the options that describe it begin with this
    scale: Chosen[str] | None = None
    valve: Chosen[str] | None = None  # the channel of its commanded position
    taps: Chosen[tuple[str, ...]] | None = None  # from upstream to downstream
    density_kg_m3: Chosen[float] | None = None
    used_kg: Chosen[float] | None = None

    def how_to_give(self, option: str) -> str:
        return f"give --{self.side}-{option}" if self.side else "plumbing.toml has to say"


@dataclass(frozen=True)
class Setup:
    thrust: Chosen[tuple[str, ...]] | None  # load cells, which are summed
    chamber: Chosen[str] | None
    throat_mm2: Chosen[float] | None
    ambient_psi: Chosen[float]
    feeds: tuple[Feed, ...]


def find_setup(run: Run, stored: StoredProfile, options: Options) -> Setup:
    stand = _Stand(run, stored.plumbing)
    thrust = tuple(dict.fromkeys(stand.given(name, "kg", "--thrust") for name in options.thrust))
    chamber = options.chamber and stand.given(options.chamber, "psi", "--chamber")
    named_thrust = stand.named("kg", {"thrust"})
    return Setup(
        thrust=_chosen(thrust, stand.on(_CHAMBER, "kg"), (named_thrust,) if named_thrust else None),
        chamber=_chosen(chamber, stand.first_on(_CHAMBER, "psi"), stand.named("psi", {"chamber", "pc"})),
        throat_mm2=_chosen(_positive(options.throat_mm2, "--throat-mm2"), stored.plumbing.chamber.throat_mm2),
        ambient_psi=_chosen(_positive(options.ambient_psi, "--ambient-psi"))
        or Chosen(_STANDARD_PSI, "assumed: sea level"),
        feeds=stand.feeds({"fuel": options.fuel, "ox": options.ox}),
    )


def valve_name(channel: str) -> str:
    return channel.removesuffix(" command")


def words(name: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", fold(name)))


def _chosen(option: T | None, plumbing: T | None = None, role: T | None = None) -> Chosen[T] | None:
    offers = ((option, OPTION), (plumbing, PLUMBING), (role, ROLE))
    return next((Chosen(value, source) for value, source in offers if value), None)


def _positive(value: float | None, option: str) -> float | None:
    if value is not None and not (math.isfinite(value) and 1e-6 <= value <= 1e9):
        raise RunError(f"{option} must be a number above 0 and under a billion, not {value:g}")
    return value


class _Stand:
    def __init__(self, run: Run, plumbing: Plumbing) -> None:
        self._channels, self._plumbing = run.channels, plumbing
        self._valves = {fold(valve_name(c.name)): c.name for c in run.channels.values() if c.kind == "valve"}

    def given(self, name: str, unit: str, option: str) -> str:
        channel = self._channels[name]
        if not _measures(channel, unit):
            wanted = f"a sensor in {unit}" if unit else "a valve"
            raise RunError(f"{option} needs {wanted}, and {channel.name!r} is not one")
        return channel.name

    def named(self, unit: str, *groups: Collection[str]) -> str | None:
        """The only channel whose name has a word of each group."""
        names = [c.name for c in self._channels.values() if _measures(c, unit)]
        names = [name for name in names if all(words(name).intersection(group) for group in groups)]
        return names[0] if len(names) == 1 else None

    def on(self, place: str, unit: str) -> tuple[str, ...]:
        roles = {fold(role) for role, at in self._plumbing.sensors.items() if _place(at) == _place(place)}
        return tuple(c.name for c in self._channels.values() if fold(c.name) in roles and _measures(c, unit))

    def first_on(self, place: str, unit: str) -> str | None:
        return next(iter(self.on(place, unit)), None)

    def feeds(self, options: dict[str, FeedOptions]) -> tuple[Feed, ...]:
        plumbed = [feed for tank in self._plumbing.tanks if (feed := self._plumbed(tank))]
        feeds = []
        for side, given in options.items():
            own = next((feed for feed in plumbed if feed.side == side), None)
            if own:
                plumbed.remove(own)
            if own or not self._plumbing.tanks or given != FeedOptions():
                feeds.append(self._completed(own or Feed(side.title(), side), side, given))
        return (*feeds, *(replace(feed, side=None) for feed in plumbed))

    def _completed(self, feed: Feed, side: str, given: FeedOptions) -> Feed:
        scale = given.scale and self.given(given.scale, "kg", f"--{side}-scale")
        valve = given.valve and (
            self._valves.get(fold(given.valve)) or self.given(given.valve, "", f"--{side}-valve")
        )
        named_scale = self.named("kg", _SIDES[side], {"scale", "mass", "weight", "tank"})
        named_valve = self.named("", _SIDES[side], {"main"})
        return replace(
            feed,
            scale=_chosen(scale) or feed.scale or _chosen(None, None, named_scale),
            valve=_chosen(valve) or feed.valve or _chosen(None, None, named_valve),
            taps=_chosen(self._taps(given.taps, f"--{side}-tap")) or feed.taps,
            density_kg_m3=_chosen(_positive(given.density_kg_m3, f"--{side}-density")) or feed.density_kg_m3,
            used_kg=_chosen(_positive(given.used_kg, f"--{side}-kg")),
        )

    def _taps(self, names: Sequence[str], option: str) -> tuple[str, ...]:
        to_air = len(names) > 1 and fold(names[-1]) == AMBIENT
        taps = tuple(self.given(name, "psi", option) for name in names[: len(names) - to_air])
        if len(names) == 1 or len(set(taps)) < len(taps):
            raise RunError(
                f"give {option} for two or more different taps, upstream first; the last may be ambient"
            )
        return (*taps, AMBIENT) if to_air else taps

    def _plumbed(self, tank: str) -> Feed | None:
        """None for a tank that feeds neither the chamber nor the air."""
        route = self._route(tank, _CHAMBER) or self._route(tank, AMBIENT)
        if route is None:
            return None
        places, valves = route
        written = self._plumbing.tanks[tank].liquid
        name, liquid = next(
            (item for item in self._plumbing.liquids.items() if fold(item[0]) == fold(written)),
            (written, None),
        )
        by_name = next((side for side, names in _SIDES.items() if words(tank) & names), None)
        taps = [AMBIENT if place == AMBIENT else self.first_on(place, "psi") for place in places]
        return Feed(
            name=name[:1].upper() + name[1:] or tank,
            side=_SIDE_OF_KIND.get(liquid.kind if liquid else "") or by_name or "fuel",
            scale=_chosen(None, self.first_on(tank, "kg")),
            valve=_chosen(None, self._valves.get(fold(valves[-1])) if valves else None),
            taps=_chosen(None, tuple(filter(None, taps))),
            density_kg_m3=_chosen(None, liquid.density_kg_m3 if liquid else None),
        )

    def _route(self, tank: str, goal: str) -> tuple[list[str], list[str]] | None:
        """The places and the valves on the shortest way from a tank's bottom, through junctions alone."""
        plumbing = self._plumbing
        links = [*plumbing.valves.items(), *((None, link) for link in plumbing.orifices.values())]
        unseen = {fold(name) for name in plumbing.junctions} | {goal}
        routes: deque[tuple[list[str], list[str]]] = deque([([fold(f"{tank}.bottom")], [])])
        while routes:
            places, valves = routes.popleft()
            if places[-1] == goal:
                return places, valves
            for valve, link in links:
                for here, there in ((link.inlet, link.to), (link.to, link.inlet)):
                    if fold(here) == places[-1] and fold(there) in unseen:
                        unseen.remove(fold(there))
                        routes.append(([*places, fold(there)], [*valves, valve] if valve else valves))
        return None


def _place(written: str) -> str:
    return fold(written).removesuffix(".top").removesuffix(".bottom")


def _measures(channel: RunChannel, unit: str) -> bool:
    """With no unit: whether it is a valve's commanded position."""
    return channel.kind == "sensor" and channel.unit == unit if unit else channel.kind == "valve"

"""The conditions by which a checklist's items tick themselves."""

import re
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from hotfire.profile.findings import listing, show
from hotfire.profile.lookup import closest
from hotfire.profile.model import Profile
from hotfire.profile.names import fold
from hotfire.script.slugs import slug

MAX_CHARS = 300

_FORMS = (
    "Write `Fuel Tank < 25`, `Fuel Tank is stable`, `Fuel Vent is open`, `state is Idle` or "
    "`safe to approach`, joined by `and`."
)
_COMPARISON = re.compile(r"([^<>]+?) ?([<>]=?) ?([-+]?\d{1,9}(?:\.\d{1,9})?)(?![\d.,]) ?([^<>]*)")
_STATEMENT = re.compile(r"(.+?)(?: is | ?==? ?)(.+)", re.IGNORECASE)


class Compare(Struct, frozen=True):
    sensor: str
    sign: str  # <, <=, > or >=
    limit: float


class IsStable(Struct, frozen=True):
    sensor: str


class ValveIs(Struct, frozen=True):
    valve: str
    position: Literal["open", "closed"]


class StateIs(Struct, frozen=True):
    state: str


class IsSafe(Struct, frozen=True):
    pass


Clause = Compare | IsStable | ValveIs | StateIs | IsSafe


class ConditionError(Exception):
    def __init__(self, message: str, fix: str) -> None:
        super().__init__(message)
        self.fix = fix


def parse_condition(text: str, profile: Profile) -> tuple[Clause, ...]:
    if len(text) > MAX_CHARS:
        raise ConditionError(f"it has over {MAX_CHARS} characters", "Share it between several items.")
    plain = " ".join(text.replace("≤", "<=").replace("≥", ">=").split())
    return tuple(_clause(part, profile) for part in re.split(" and ", plain, flags=re.IGNORECASE))


def _clause(text: str, profile: Profile) -> Clause:
    if _spells(text, "safe to approach"):
        return IsSafe()
    if found := _COMPARISON.fullmatch(text):
        channel = profile.channels[_named(found[1], "sensor", profile.channels)]
        if found[4] and found[4].casefold().replace("psig", "psi") != channel.unit.casefold():
            message = f"{show(channel.name)} is in {channel.unit}, not {show(found[4])}"
            raise ConditionError(message, f"End the comparison with a number of {channel.unit}.")
        return Compare(channel.name, found[2], float(found[3]))
    if found := _STATEMENT.fullmatch(text):
        match found[1].casefold(), found[2].casefold():
            case "state", _:
                return StateIs(_named(found[2], "state", profile.states))
            case _, "stable":
                return IsStable(_named(found[1], "pressure", pressures_of(profile)))
            case _, ("open" | "closed") as word:
                sensed = [name for name, valve in profile.valves.items() if valve.feedback]
                return ValveIs(
                    _named(found[1], "sensed valve", sensed), "open" if word == "open" else "closed"
                )
    raise ConditionError(f"{show(text)} is not a condition", _FORMS)


def pressures_of(profile: Profile) -> list[str]:
    """Those that are measured, and have a role."""
    return [name for name, c in profile.channels.items() if c.unit == "psi" and c.role and not c.formula]


def _spells(written: str, name: str) -> bool:
    """As it is, or as a script spells it. No other sign is passed over: it may be the `!` of `!=`."""
    return fold(written) == fold(name) or written.upper().replace(" ", "_") == slug(name)


def _named(written: str, kind: str, names: Iterable[str]) -> str:
    names = list(names)
    found = [written] if written in names else [name for name in names if _spells(written, name)]
    if len(found) > 1:
        raise ConditionError(f"{show(written)} may mean any of {listing(found)}", "Write one name exactly.")
    if not found:
        guess = closest(written, names)
        fix = f"Did you mean {show(guess)}? If so, write that." if guess else f"Name a {kind} of the profile."
        raise ConditionError(f"there is no {kind} {show(written)}", fix)
    return found[0]

"""Matches the slugs in a script to the profile's names.

A name that has no usable slug, or shares one, is a fault only of a script that uses it.
"""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches

from msgspec import Struct
from msgspec.structs import replace

from hotfire.script.checks import fault_at
from hotfire.script.expressions import Code
from hotfire.script.faults import Fault
from hotfire.script.program import Instruction
from hotfire.script.slugs import is_usable, slug

_KIND_NAMED_BY = {
    "open_valve": "valve",
    "close_valve": "valve",
    "pressure": "sensor",
    "transition_to": "state",
}
_UNKNOWN = {
    "valve": ("E_UNKNOWN_ACTUATOR", "valve"),
    "sensor": ("E_UNKNOWN_SENSOR", "pressure sensor"),
    "state": ("E_UNKNOWN_STATE", "state"),
}


class Names(Struct, frozen=True):
    """What a script may name, spelled as in the profile."""

    valves: Sequence[str]
    sensors: Sequence[str]  # the pressure sensors with roles
    states: Sequence[str]
    exits: Sequence[str]  # the states that this script may ask for


class Linker:
    def __init__(self, names: Names) -> None:
        self._exits = names.exits
        self._by_kind = {
            "valve": _by_slug(names.valves),
            "sensor": _by_slug(names.sensors),
            "state": _by_slug(names.states),
        }

    def check(self, code: Code) -> Iterator[Fault]:
        variables: set[str] = set()
        for at in code:
            if at.op in _KIND_NAMED_BY:
                yield from self._check_slug(at, _KIND_NAMED_BY[at.op])
            elif at.op == "store" and at.name not in variables:
                variables.add(at.name)
                if owner := self._owner(at.name.upper()):
                    message = f"the variable {at.name} could be mistaken for {owner}"
                    yield fault_at(at, "E_VAR_SHADOWS_SLUG", message, "Give the variable another name.")

    def link(self, at: Instruction) -> Instruction:
        """A checked instruction, with the profile's name in place of a slug."""
        kind = _KIND_NAMED_BY.get(at.op)
        return replace(at, name=self._by_kind[kind][at.name][0]) if kind else at

    def _check_slug(self, at: Instruction, kind: str) -> Iterator[Fault]:
        names = self._by_kind[kind].get(at.name, [])
        if not names:
            code, noun = _UNKNOWN[kind]
            message = f"there is no {noun} {at.name}"
            if owner := self._owner(at.name):
                message += f"; that is {owner}"
            yield fault_at(at, code, message, self._suggest(at.name, kind))
        elif len(names) > 1:
            message = f"{at.name} could be the {kind} " + " or ".join(map(repr, names))
            fix = "Rename one in the profile, so that they differ in a letter or digit."
            yield fault_at(at, "E_AMBIGUOUS_NAME", message, fix)
        elif kind == "state" and names[0] not in self._exits:
            message = f"this script may not go to {names[0]!r}"
            allowed = ", ".join(map(slug, self._exits)) or "none"
            fix = f"Ask for another state that the transition table allows from this one: {allowed}."
            yield fault_at(at, "E_TRANSITION_NOT_ALLOWED", message, fix)

    def _owner(self, spelling: str) -> str | None:
        for kind, by_slug in self._by_kind.items():
            if spelling in by_slug:
                return f"the {kind} {by_slug[spelling][0]!r}"
        return None

    def _suggest(self, spelling: str, kind: str) -> str:
        by_slug = self._by_kind[kind]
        close = get_close_matches(slug(spelling), by_slug, n=1)
        if not close:
            usable = ", ".join(sorted(filter(is_usable, by_slug)))
            return f"Use one of {usable}." if usable else "The profile has none that a script can name."
        if is_usable(close[0]):
            return f"Did you mean {close[0]}?"
        return (
            f"Did you mean {by_slug[close[0]][0]!r}? No script can spell that. Rename it in the profile, "
            "starting with a letter and using only A to Z, digits, spaces and punctuation."
        )


def _by_slug(names: Sequence[str]) -> dict[str, list[str]]:
    by_slug: dict[str, list[str]] = {}
    for name in dict.fromkeys(names):
        by_slug.setdefault(slug(name), []).append(name)
    return by_slug

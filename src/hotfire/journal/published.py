"""Rows that a program published on the Elodin port, as it sent them.

Each batch describes itself, so that no restart and no gap can part rows from their layout or their names.
These fields are part of the run format.
"""

from collections.abc import Iterable, Iterator

from msgspec import Struct

WIDE_KINDS = "Qq"  # whose numbers a float cannot hold


class Component(Struct, frozen=True, array_like=True, gc=False):
    id: int
    kind: str  # of its elements, as `struct` spells it
    elements: tuple[str, ...]  # what each adds to its name: "" for a scalar, else ".x" or ".0"
    name: str = ""  # until it is given one
    unit: str = ""

    @property
    def key(self) -> str:
        """A port that has restarted may be given the same id with another type, which is another channel."""
        return f"elodin:{self.id}:{len(self.elements)}{self.kind}"

    def channels(self) -> Iterator[tuple[str, str]]:
        """Each one's key, which a late name does not change, and its name.

        A 64-bit integer has two: the nearest float, and the rest that makes it exact.
        """
        for number, element in enumerate(self.elements):
            for rest in ("", ".rest") if self.kind in WIDE_KINDS else ("",):
                yield f"{self.key}:{number}{rest}", f"{self.name or self.id}{element}{rest}"


class Rows(Struct, frozen=True, array_like=True, gc=False):
    """With no rows, it only brings names."""

    components: tuple[Component, ...]
    offsets: tuple[int, ...]  # of each in a row
    times_ns: bytes  # an i64 for each row, on the run's clock
    data: bytes


def learn(known: dict[str, Component], components: Iterable[Component]) -> bool:
    """Keep the last word on each, but never lose a name. Returns whether anything has changed."""
    changed = False
    for component in components:
        old = known.get(component.key)
        if old != component and (old is None or component.name or not old.name):
            known[component.key], changed = component, True
    return changed

"""A checked script, ready to run."""

from msgspec import Struct


class Program(Struct, frozen=True):
    """Names here are the profile's own, not slugs."""

    statement_count: int
    sensors: tuple[str, ...]  # every sensor that it reads, in any branch
    valves: tuple[str, ...]  # every valve that it may set
    targets: tuple[str, ...]  # every state that it may ask for

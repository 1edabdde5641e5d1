"""A checked script, ready to run: instructions for a stack of floats."""

from typing import Literal

from msgspec import Struct

Operator = Literal["+", "-", "*", "/", "<", "<=", ">", ">=", "==", "!="]  # pop two, push one

Op = (
    Literal[
        "number",  # push `number`
        "load",  # push the variable `name`
        "pressure",  # push the reading of the sensor `name`
        "elapsed",  # push the script's age
        "call",  # the function `name`; only a derived channel's formula has any
        "negate",  # these three change the top value
        "not",
        "truth",  # to 1 or 0
        "and",  # if the top value is false, skip; else pop it
        "or",  # if the top value is true, skip; else pop it
        "jump",  # skip
        "unless",  # pop, and skip if that was false
        "loop",  # count one `while` test
        "store",  # pop into the variable `name`
        "delay",  # pop the seconds
        "open_valve",  # these three act on `name`
        "close_valve",
        "transition_to",
    ]
    | Operator
)


class Instruction(Struct, frozen=True, array_like=True):
    op: Op
    line: int
    column: int
    name: str = ""
    number: float = 0.0
    skip: int = 0  # counted from the next instruction; negative to go back


class Program(Struct, frozen=True):
    """Names here are the profile's own, not slugs."""

    statement_count: int
    sensors: tuple[str, ...]  # every sensor that it reads, in any branch
    valves: tuple[str, ...]  # every valve that it may set
    targets: tuple[str, ...]  # every state that it may ask for
    code: tuple[Instruction, ...]

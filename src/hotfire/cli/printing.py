"""Tables and warnings for a terminal, which obeys nothing in them."""

from collections.abc import Iterable, Sequence

import typer

from hotfire.profile.findings import printable


def table_lines(rows: Sequence[Sequence[str]]) -> list[str]:
    rows = [tuple(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def warn(warnings: Iterable[str]) -> None:
    say(*(f"warning: {warning}" for warning in warnings), err=True)


def say(*lines: str, err: bool = False) -> None:
    for line in lines:
        typer.echo(printable(line), err=err)


def print_table(rows: Sequence[Sequence[str]]) -> None:
    say(*table_lines(rows))

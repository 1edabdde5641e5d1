"""`hotfire doctor`: what would spoil a test day."""

import json
from collections import Counter
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from hotfire.cli.common import DEFAULT_DATA, local_folder
from hotfire.cli.serve import CONSOLE_PORT, PortOption
from hotfire.doctor.examine import examine
from hotfire.doctor.result import Level, Result
from hotfire.doctor.server import data_in_use
from hotfire.profile.findings import printable

JSON_VERSION = 1
_COLORS: dict[Level, str] = {"problem": "red", "warning": "yellow"}
_INDENT = "\n" + " " * 20


def command(
    profile: Annotated[
        Path | None, typer.Argument(metavar="PROFILE", help="By default, that of the running server.")
    ] = None,
    data: Annotated[
        Path | None,
        typer.Option(metavar="DIR", parser=local_folder, help="By default, that of the running server."),
    ] = None,
    port: PortOption = CONSOLE_PORT,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Name what would spoil a test day, sending nothing to the boards. Exits with 1 on problems."""
    data = data or data_in_use(DEFAULT_DATA, profile)
    results = [(check, result) for check, found in examine(profile, data, port).items() for result in found]
    counts = Counter(result.level for _, result in results)
    if as_json:
        rows = [{"check": check} | msgspec.to_builtins(result) for check, result in results]
        typer.echo(
            json.dumps({"version": JSON_VERSION, "ok": not counts["problem"], "results": rows}, indent=2)
        )
    else:
        for check, result in results:
            _print(check, result)
        typer.echo(
            f"\nProblems: {counts['problem']}. Warnings: {counts['warning']}. Unknown: {counts['unknown']}."
        )
    raise typer.Exit(1 if counts["problem"] else 0)


def _print(check: str, result: Result) -> None:
    label = result.level.upper() if result.level == "problem" else result.level
    lines = result.message.split("\n") + (f"fix: {result.fix}".split("\n") if result.fix else [])
    level = typer.style(f"{label:<9}", fg=_COLORS.get(result.level))
    typer.echo(f"{level}{check:<11}{_INDENT.join(map(printable, lines))}")

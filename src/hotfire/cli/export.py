"""`hotfire export`"""

from pathlib import Path
from typing import Annotated

import typer

from hotfire import open_run
from hotfire.cli.common import DEFAULT_DATA, DataOption, RunArgument, fail
from hotfire.cli.runs import printable
from hotfire.runs.export import export_run
from hotfire.runs.formats import Format
from hotfire.runs.store import RunError, find_run

_TIME_HELP = "Seconds from the run's start, or an ISO time (UTC unless it has a zone). Included."


def command(
    run: RunArgument,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The file to write.")],
    channel: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A role or entity; may be repeated. Default: all."),
    ] = None,
    start: Annotated[str | None, typer.Option(metavar="S", help=_TIME_HELP)] = None,
    end: Annotated[str | None, typer.Option(metavar="S", help=_TIME_HELP)] = None,
    format: Annotated[
        Format | None, typer.Option(help="Default: parquet for a .parquet file, else csv.")
    ] = None,
    data: DataOption = DEFAULT_DATA,
) -> None:
    """Write a run's channels to a CSV or Parquet file."""
    format = format or ("parquet" if output.suffix.lower() == ".parquet" else "csv")
    try:
        warnings = export_run(open_run(find_run(data, run)), output, format, channel or (), start, end)
    except RunError as error:
        fail(printable(str(error)))
    for warning in warnings:
        typer.echo(f"warning: {printable(warning)}", err=True)
    typer.echo(f"Wrote {printable(str(output))}")

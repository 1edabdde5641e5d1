"""`hotfire export`"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer
from rich.progress import Progress

from hotfire import open_run
from hotfire.cli.common import DEFAULT_DATA, ReadDataOption, RunArgument
from hotfire.cli.printing import say, warn
from hotfire.cli.progress import progress_bar
from hotfire.cli.reading import STDOUT, deliver, failing, give_way
from hotfire.runs.blocks import Clock
from hotfire.runs.export import Export
from hotfire.runs.finding import find_run
from hotfire.runs.formats import Format

_TIME_HELP = "Seconds from the run's start, or an ISO time (UTC unless it has a zone). Included."


def command(
    run: RunArgument,
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="FILE", help="The file to write, or - for standard output."),
    ],
    channel: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A role or entity; may be repeated. Default: all."),
    ] = None,
    start: Annotated[str | None, typer.Option(metavar="S", help=_TIME_HELP)] = None,
    end: Annotated[str | None, typer.Option(metavar="S", help=_TIME_HELP)] = None,
    format: Annotated[
        Format | None, typer.Option(help="Default: parquet for a .parquet file, else csv.")
    ] = None,
    clock: Annotated[Clock, typer.Option(help="When each sample was taken, or when it arrived.")] = "sample",
    data: ReadDataOption = DEFAULT_DATA,
) -> None:
    """Write a run's channels to a CSV or Parquet file."""
    format = format or ("parquet" if output.suffix.lower() == ".parquet" else "csv")
    with failing():
        path = find_run(data, run)
        give_way(path.resolve().parent.parent)
        export = Export(open_run(path), format, channel or (), start, end, clock)
        with progress_bar(is_wanted=not (output == STDOUT and sys.stdout.isatty())) as bar:
            deliver(output, _tracked(export, bar))
    warn(export.warnings)
    if output != STDOUT:
        say(f"Wrote {output}")


def _tracked(export: Export, bar: Progress) -> Iterator[bytes]:
    task = bar.add_task("Exporting", total=1)
    for chunk in export:
        yield chunk
        bar.update(task, completed=export.progress)

"""`hotfire archive reports | replay | reprocess | apply`"""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from hotfire.cli.batch import Batch
from hotfire.cli.check import load_or_fail
from hotfire.cli.options import with_options
from hotfire.cli.reading import failing
from hotfire.runs.location import ArchivePath
from hotfire.runs.store import RunError

app = typer.Typer()

_WITH_PROFILE = "--with-profile"


def _job(command: Callable[..., None]) -> None:
    register = app.command(command.__name__, rich_help_panel="Jobs over many runs")
    register(with_options(command, Batch, failing))


@_job
def reports(
    batch: Batch,
    into: Annotated[Path, typer.Option(metavar="DIR", help="The folder for each run's HTML, JSON and text.")],
) -> None:
    """Write the report of each run."""
    from hotfire.batch import jobs

    batch.run(jobs.report, into=into)


@_job
def replay(
    batch: Batch,
    folder: Annotated[Path, typer.Option(_WITH_PROFILE, metavar="PROFILE", help="It has the new redlines.")],
) -> None:
    """Say which runs would have tripped a profile's redlines, when, and on what."""
    from hotfire.batch import jobs

    batch.run(jobs.Replay(load_or_fail(folder)[1]))


@_job
def reprocess(
    batch: Batch,
    calibration: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="A calibration.json, or a folder with a store. Default: --data."),
    ] = None,
    set_name: Annotated[
        str | None, typer.Option("--set", metavar="NAME", help="A saved set. Default: what is in use.")
    ] = None,
    sensor: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Correct only this one; may be repeated.")
    ] = None,
    folder: Annotated[
        Path | None,
        typer.Option(_WITH_PROFILE, metavar="PROFILE", help="Fit by its models. Imported runs need it."),
    ] = None,
    same_stand: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Each name of a stand that has been renamed.")
    ] = None,
    drop_zeros: Annotated[
        bool, typer.Option("--drop-zeros", help="Use the calibration's zero, not each day's.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would be made.")] = False,
) -> None:
    """Make a new version of each run with a corrected calibration. The original is not touched."""
    from hotfire.batch import jobs
    from hotfire.batch.correction import Correction, read_filed

    if calibration is None and isinstance(batch.data, ArchivePath):
        raise RunError("an archive holds no calibration store; name one with --calibration")
    profile = load_or_fail(folder)[1] if folder else None
    sensors = tuple(sensor or ())
    filed = read_filed(calibration or batch.data, set_name, sensors)
    correction = Correction(filed, sensors, profile, tuple(same_stand or ()))
    batch.originals = True
    batch.run(jobs.Reprocess(correction, drop_zeros, dry_run))


@_job
def apply(
    batch: Batch,
    function: Annotated[
        str, typer.Argument(metavar="FUNCTION", help="FILE.py:NAME or MODULE:NAME. It is given a Run.")
    ],
) -> None:
    """Call your own Python function on each run, and collect what it returns."""
    from hotfire.batch.functions import NamedFunction

    batch.run(NamedFunction(function))

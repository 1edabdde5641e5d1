"""`hotfire runs`"""

from datetime import timedelta
from pathlib import Path

import typer

from hotfire.cli.common import DEFAULT_DATA, DataOption, fail
from hotfire.runs import store

_HEADINGS = ("ID", "STARTED (UTC)", "DURATION", "SIZE", "STATUS", "STAND", "PROFILE")


def command(data: DataOption = DEFAULT_DATA) -> None:
    """List the recorded runs, newest first."""
    try:
        runs = store.list_runs(data)
    except store.RunError as error:
        fail(printable(str(error)))
    if not runs:
        typer.echo(printable(f"No runs in {data / 'runs'}"))
        return
    rows = [_HEADINGS, *(tuple(map(printable, _row(run))) for run in runs)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        typer.echo("  ".join(map(str.ljust, row, widths)).rstrip())


def _row(run: Path) -> tuple[str, ...]:
    try:
        manifest = store.read_manifest(run)
        status, duration_s = store.read_progress(run, manifest)
        with store.reading(run):
            size_bytes = store.journal_path(run).stat().st_size
    except store.RunError as error:
        return run.name, "", "", "", "unreadable", "", str(error)
    return (
        run.name,
        f"{store.utc_time(manifest.started_utc_ns):%Y-%m-%d %H:%M:%S}",
        str(timedelta(seconds=round(duration_s))),
        f"{size_bytes / 1e6:.1f} MB",
        status,
        "simulated" if manifest.simulated else "real",
        manifest.profile_name,
    )


def printable(text: str) -> str:
    """Text from a run's files, with nothing left in it that a terminal would act on."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)

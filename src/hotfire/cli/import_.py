"""`hotfire import`"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer
from rich.markup import escape

from hotfire.cli.common import DEFAULT_DATA, DataOption, ending_tidily, fail
from hotfire.cli.printing import say
from hotfire.cli.progress import progress_bar
from hotfire.profile.findings import printable
from hotfire.runs.diablo.importer import apply_snapshot, bring_in
from hotfire.runs.diablo.snapshot import Snapshot, read_snapshot
from hotfire.runs.diablo.sources import read_source, source_folders
from hotfire.runs.finding import find_local_run
from hotfire.runs.run import Run
from hotfire.runs.store import RunError

_RESULTS = {
    "imported": "imported as {}",
    "replaced": "imported as {}; the earlier run, which held less or was damaged, is discarded",
    "renamed": "already imported as {}, whose channels are now named by the config",
    "present": "already imported as {}",
    "discarded": "already imported as {}, which was discarded and can be restored",
}
_CLOCKS = {"sensor": "the sensors' stamps", "monotonic": "the boot clock", "db": "write time"}


@ending_tidily()
def command(
    path: Annotated[
        Path,
        typer.Argument(
            metavar="PATH",
            help="An Elodin database, a Parquet export of one, or a folder of them. "
            "With --config, also an imported run's folder or id.",
        ),
    ],
    data: DataOption = DEFAULT_DATA,
    config: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The config that the run was recorded with, to name its channels."),
    ] = None,
) -> None:
    """Import runs that the Diablo stack recorded."""
    os.nice(10)  # a stand may be running on this machine
    try:
        snapshot = read_snapshot(config) if config else None
        if (path / "run.json").exists() or (data / "runs" / path / "run.json").exists():
            _rename(Run(find_local_run(data, str(path))), snapshot)
            return
        folders = source_folders(path)
    except (RunError, OSError) as error:
        fail(str(error))
    if not folders:
        fail(f"{path} is not an Elodin database, a Parquet export, or a folder of them")
    if snapshot and len(folders) > 1:
        fail(f"--config is for one run, and {path} holds {len(folders)}; give the folder of one")
    failures = [folder for folder in folders if not _import(folder, data, snapshot)]
    if failures and len(folders) > 1:
        fail(f"{len(failures)} of {len(folders)} runs could not be imported")
    raise typer.Exit(1 if failures else 0)


def _rename(run: Run, snapshot: Snapshot | None) -> None:
    if snapshot is None:
        raise RunError(
            f"{run.id} is a hotfire run already; to name an imported one's channels, give --config"
        )
    apply_snapshot(run, snapshot)
    say(f"{run.id}: its channels are now named by the config")


def _import(folder: Path, data: Path, snapshot: Snapshot | None) -> bool:
    try:
        with progress_bar() as bar:
            task = bar.add_task(escape(printable(folder.name)), total=1)
            run, action = bring_in(
                read_source(folder), data, snapshot, lambda part: bar.update(task, completed=part)
            )
    except (RunError, OSError, UnicodeError) as error:  # the last is from a path that is not UTF-8
        say(f"error: {folder.name}: {error}", err=True)
        return False
    say(f"{folder.name}: {_RESULTS[action].format(run.name)}")
    if action in ("imported", "replaced"):
        say(*(f"  {line}" for line in _account(Run(run))))
    return True


def _account(run: Run) -> Iterator[str]:
    for clock, words in _CLOCKS.items():
        if names := [name for name, channel in run.channels.items() if channel.clock == clock]:
            yield f"Timed by {words}: {', '.join(names)}"
    yield from run.source.notes if run.source else ()

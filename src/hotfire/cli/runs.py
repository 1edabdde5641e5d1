"""`hotfire runs`"""

from datetime import timedelta
from pathlib import Path
from typing import Annotated

import typer

from hotfire.cli.common import DEFAULT_DATA, ReadDataOption, RunArgument, fail, local_folder
from hotfire.cli.printing import print_table, say
from hotfire.cli.reading import failing
from hotfire.runs import catalog, sealing, store
from hotfire.runs.finding import find_local_run, find_run, list_runs

app = typer.Typer()

_HEADINGS = ("ID", "STARTED (UTC)", "DURATION", "SIZE", "STATUS", "STAND", "PROFILE", "DESCRIPTION")

# So that `hotfire runs --data DIR verify` means the same as `hotfire runs verify --data DIR`.
_Data = Annotated[
    Path | None,
    typer.Option("--data", metavar="DIR", parser=local_folder, help="The folder that holds the runs."),
]


@app.callback(invoke_without_command=True)
def command(
    context: typer.Context,
    data: ReadDataOption = DEFAULT_DATA,
    discarded: Annotated[bool, typer.Option("--discarded", help="List the discarded runs instead.")] = False,
) -> None:
    """List the recorded runs, newest first; or verify, repair, describe, discard or restore one."""
    context.obj = data
    if context.invoked_subcommand:
        return
    with failing():
        runs = catalog.catalog(data, discarded)
    if runs:
        print_table([_HEADINGS, *map(_row, runs)])
    else:
        say(f"No runs in {data / ('discarded' if discarded else 'runs')}")


def _row(run: catalog.RunSummary) -> tuple[str, ...]:
    if run.problem:
        return run.id, "", "", "", run.status, "", "", run.problem
    return (
        run.id,
        f"{store.utc_time(run.started_utc_ns):%Y-%m-%d %H:%M:%S}",
        str(timedelta(seconds=round(run.duration_s))),
        f"{run.size_bytes / 1e6:.1f} MB",
        "imported" if run.source else run.status,
        f"{run.stand} (simulated)" if run.simulated else run.stand,
        run.profile_name,
        " ".join(filter(None, [run.version, run.description])),
    )


@app.command()
def verify(
    context: typer.Context,
    run: Annotated[str | None, typer.Argument(metavar="RUN", help="A folder or id. Default: all.")] = None,
    data: ReadDataOption = None,
) -> None:
    """Check every checksum of a run. Exits with 1 if anything is damaged."""
    folder = data or context.obj
    with failing():
        paths = list_runs(folder) if run is None else [find_run(folder, run)]
    if not paths:
        fail(f"there are no runs in {folder / 'runs'}")
    is_sound = True
    for path in paths:
        with failing():
            try:
                pieces, unsealed_bytes, problems = sealing.verify(path)
            except store.RunError as error:
                pieces, unsealed_bytes, problems = 0, 0, [str(error)]
        unsealed = f", and {unsealed_bytes} bytes of journal that are not sealed" if unsealed_bytes else ""
        verdict = "DAMAGED" if problems else f"sound: {_count(pieces)}{unsealed}"
        say(f"{path.resolve().name}  {verdict}", *(f"  {problem}" for problem in problems))
        is_sound &= not problems
    raise typer.Exit(0 if is_sound else 1)


@app.command()
def repair(context: typer.Context, run: RunArgument, data: _Data = None) -> None:
    """Write a run's missing or damaged pieces from its journal, for other tools to read."""
    with failing():
        path = find_local_run(local_folder(data or context.obj), run)
        typer.echo(f"Wrote {_count(sealing.repair(path))}")
        if problems := sealing.verify(path).problems:
            advice = ". Import its source again" if store.read_manifest(path).source else ""
            raise store.RunError(f"this cannot be repaired: {'; '.join(problems)}{advice}")


@app.command()
def describe(
    context: typer.Context,
    run: RunArgument,
    text: Annotated[str, typer.Argument(help="One short line. Empty text removes it.")],
    data: _Data = None,
) -> None:
    """Give a run a description."""
    with failing():
        stored = catalog.describe(find_local_run(local_folder(data or context.obj), run), text)
    say(f"Described as: {stored}" if stored else "The description is removed")


@app.command()
def discard(context: typer.Context, run: RunArgument, data: _Data = None) -> None:
    """Take a run off the list. Nothing is deleted."""
    with failing():
        folder = local_folder(data or context.obj)
        listed = (path for path in list_runs(folder) if path.name == run)  # unreadable ones too
        path = next(listed, None) or find_local_run(folder, run)
        catalog.discard(path)
    say(f"Discarded. `hotfire runs restore {path.name}` brings it back")


@app.command()
def restore(
    context: typer.Context, run: Annotated[str, typer.Argument(metavar="ID")], data: _Data = None
) -> None:
    """Put a discarded run back on the list."""
    with failing():
        say(f"Restored {catalog.restore(local_folder(data or context.obj), run)}")


def _count(pieces: int) -> str:
    return "1 piece" if pieces == 1 else f"{pieces} pieces"

"""`hotfire archive`"""

from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from hotfire.archive import archives
from hotfire.archive.archives import Archive
from hotfire.archive.files import Outcome, failures
from hotfire.archive.folder import Folder
from hotfire.archive.pull import pull_run, verify_run
from hotfire.archive.push import push_run
from hotfire.cli import archive_jobs, campaign
from hotfire.cli.archive_progress import Shown
from hotfire.cli.common import DEFAULT_DATA, DataOption
from hotfire.cli.printing import say
from hotfire.cli.reading import failing
from hotfire.runs import store
from hotfire.runs.finding import find_run, list_runs
from hotfire.runs.location import ArchiveError, is_url
from hotfire.video.folder import video_folder

app = typer.Typer(no_args_is_help=True)
app.callback(help="Copy runs to and from a folder or S3, and ask questions of all of them.")(lambda: None)

_PLACE = "A folder, or s3://bucket/prefix."
_Source = Annotated[str, typer.Argument(metavar="SOURCE", help=_PLACE)]
_Ids = Annotated[list[str] | None, typer.Argument(metavar="RUN", help="Ids. Default: all.")]


@app.command()
def push(
    dest: Annotated[str, typer.Argument(metavar="DEST", help=_PLACE)],
    runs: Annotated[
        list[str] | None, typer.Argument(metavar="RUN", help="Folders or ids. Default: all.")
    ] = None,
    data: DataOption = DEFAULT_DATA,
    check: Annotated[
        bool, typer.Option("--check", help="Read both copies whole, and mend the archive's.")
    ] = False,
) -> None:
    """Copy runs and their video to an archive. It goes on where an earlier push stopped."""
    shown = Shown()

    def one(name: str) -> Outcome:
        run = Path(str(find_run(data, name))) if runs else data / "runs" / name
        home = run.resolve().parent  # a run that is given by its folder has its own data folder's video
        is_elsewhere = home.name == "runs" and run.parent != data / "runs"
        return push_run(run, archive, video_folder(home.parent if is_elsewhere else data), check)

    with failing(), failures():
        archive = archives.open_archive(dest, shown)
        archives.check_apart(archive, data, video_folder(data))
        if any(map(is_url, runs or ())):
            raise ArchiveError("a RUN is a URL; only runs on this machine can be pushed")
        if not (names := runs or [run.name for run in list_runs(data)]):
            raise ArchiveError(f"there are no runs in {data / 'runs'}")
        archives.begin(archive)
        is_well = _each(names, one, shown)
        archive.tidy()
    raise typer.Exit(0 if is_well else 1)


@app.command()
def pull(
    source: _Source,
    runs: _Ids = None,
    data: DataOption = DEFAULT_DATA,
    check: Annotated[
        bool, typer.Option("--check", help="Read the runs that are here whole, and mend them.")
    ] = False,
) -> None:
    """Copy runs and their video from an archive. It goes on where an earlier pull stopped."""
    shown, video = Shown(), video_folder(data)
    with failing(), failures():
        archive = archives.open_archive(source, shown)
        archives.check_apart(archive, data, video)
        one = partial(pull_run, archive=archive, data=data, video=video, check=check)
        is_well = _each(_archived(archive, runs), one, shown)
        for folder in filter(Path.is_dir, (data, video)):
            Folder(folder, shown).tidy()
    raise typer.Exit(0 if is_well else 1)


@app.command()
def verify(source: _Source, runs: _Ids = None) -> None:
    """Read an archive's runs and video, and check every checksum. Exits with 1 if anything is damaged."""
    shown = Shown()
    with failing(), failures():
        archive = archives.open_archive(source, shown)
        is_well = _each(_archived(archive, runs), partial(verify_run, archive=archive), shown)
    raise typer.Exit(0 if is_well else 1)


app.command("burns")(campaign.burns)
app.command("flow-tests")(campaign.flow_tests)
app.command()(campaign.drift)
app.add_typer(archive_jobs.app)


def _archived(archive: Archive, named: list[str] | None) -> list[str]:
    """With those that have files and no entry, which must not go unnoticed."""
    if not (ids := archives.run_ids(archive)):
        raise ArchiveError(f"there is no archive at {archive}: no run has been pushed there")
    return named or sorted({*ids, *archives.unfinished(archive)}, reverse=True)


def _each(names: list[str], do: Callable[[str], Outcome], shown: Shown) -> bool:
    """Returns whether nothing failed. A run that fails does not stop the rest."""
    names, verdicts, sent = list(dict.fromkeys(names)), Counter[str](), 0
    for number, name in enumerate(names, 1):
        label = f"[{number}/{len(names)}] {name}"
        try:
            with shown.run(label):
                outcome = do(name)
        except ArchiveError:
            raise
        except Exception as error:  # damage can make a reader raise anything
            outcome = Outcome(
                "FAILED", errors=[str(error) if isinstance(error, store.RunError) else repr(error)]
            )
        size = f", {shown.sent / 1e6:.1f} MB" if shown.sent else ""
        say(f"{label}  {outcome.verdict}{size}")
        for level, texts in (("warning", outcome.warnings), ("error", outcome.errors)):
            for text in texts:
                say(f"{level}: {name}: {text}", err=True)
        verdicts["with errors" if outcome.errors else outcome.verdict.partition(":")[0]] += 1
        sent += shown.sent
    typer.echo(
        ", ".join(f"{count} {verdict}" for verdict, count in verdicts.items()) + f"; {sent / 1e6:.1f} MB"
    )
    return "with errors" not in verdicts

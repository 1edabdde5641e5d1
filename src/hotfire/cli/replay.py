from pathlib import Path
from typing import Annotated

import typer

from hotfire.cli.check import load_or_fail
from hotfire.cli.common import DEFAULT_DATA, ReadDataOption, RunArgument, failing_on
from hotfire.cli.printing import say
from hotfire.journal.file import read_journal
from hotfire.journal.records import SECOND
from hotfire.runs import store
from hotfire.runs.borrowing import on_disk
from hotfire.runs.finding import find_run
from hotfire.runs.location import ArchiveError
from hotfire.runs.replay import Comparison, Difference, Gap, compare
from hotfire.runs.version import with_curves
from hotfire.runs.what_if import WouldTrip, curves_for, would_trip


def command(
    run: RunArgument,
    folder: Annotated[
        Path | None, typer.Option("--profile", metavar="PROFILE", help="By default, the run's own.")
    ] = None,
    data: ReadDataOption = DEFAULT_DATA,
) -> None:
    """Run the core again on a run's inputs: to check the record, or to try changed redlines on it."""
    with failing_on(store.RunError, ArchiveError, LookupError):
        path = find_run(data, run)
        manifest = store.read_manifest(path)
        with store.reading(path), on_disk(path, "profile") as own:
            _, profile = load_or_fail(folder or own)
        curves = curves_for(profile, manifest.layout)
        # A version's decisions were made with the curves that the stand had.
        replaced = manifest.version.replaced if manifest.version else {}
        had = curves_for(profile, with_curves(manifest.layout, replaced))
        with store.reading(path), on_disk(path, "journal") as journal:
            comparison = compare(read_journal(journal), profile, had)
            trips = would_trip((record for _, record in read_journal(journal)), profile, curves)
    is_own = profile.digest == manifest.profile_digest
    typer.echo(f"Run {path.name}, with {'its own' if is_own else 'a changed'} profile.\n")
    if manifest.version:
        say(manifest.version.about, "")
    say(*_verdict(comparison, manifest.started_ns), "", *_trips(trips, manifest.started_ns))
    if isinstance(comparison.end, Gap) or (is_own and comparison.end):
        raise typer.Exit(1)


def _verdict(comparison: Comparison, started_ns: int) -> list[str]:
    end, same = comparison.end, f"{comparison.datagrams} datagrams from {comparison.inputs} inputs"
    if end is None:
        return [f"The commands are reproduced exactly: {same}."]
    when = f"{(end.time_ns - started_ns) / SECOND:.3f} s"
    if isinstance(end, Difference):
        return [
            f"First difference at {when}, record {end.number}, after {same}:",
            f"  recorded: {end.recorded}",
            f"  replayed: {end.replayed}",
        ]
    missing = f"{end.count} records are missing, from number {end.number}"
    return [f"The journal has a gap before {when}: {missing}. The {same} before it are reproduced."]


def _trips(trips: list[WouldTrip], started_ns: int) -> list[str]:
    if not trips:
        return ["No redline would have tripped."]
    rows = [
        f"  {(trip.time_ns - started_ns) / SECOND:9.3f} s  in {trip.state}: {trip.outcome}: {trip.cause}"
        for trip in trips
    ]
    return ["Redlines that would have tripped, in the states that the run went through:", *rows]

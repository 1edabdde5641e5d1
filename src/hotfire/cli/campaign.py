"""`hotfire archive burns`, `flow-tests` and `drift`"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal, TypeVar

import msgspec
import typer

from hotfire.campaign import search, tables
from hotfire.campaign.cache import digest_of, survey
from hotfire.campaign.drift import histories
from hotfire.campaign.model import Digest, Filter, Kind, Reality
from hotfire.cli.campaign_text import brief, firing_lines, point_lines, summary_lines
from hotfire.cli.common import DEFAULT_DATA, ReadDataOption, fail
from hotfire.cli.filters import (
    OriginalsOption,
    ProfileOption,
    ResultOption,
    SinceOption,
    StandOption,
    UntilOption,
    filter_of,
)
from hotfire.cli.printing import warn
from hotfire.cli.progress import progress_bar
from hotfire.cli.reading import STDOUT, deliver, failing, give_way
from hotfire.cli.tables import FORMAT_HELP, OutputOption, format_of
from hotfire.profile.names import fold
from hotfire.runs.location import AnyPath
from hotfire.services.holding import held_during_burns

Format = Literal["table", "csv", "json"]

_Search = Annotated[str, typer.Option("--search", metavar="WORDS", help="In the run, description or cause.")]
_Reality = Annotated[
    Reality | None, typer.Option("--show", help="Default: the real ones, or if there are none the simulated.")
]
_Format = Annotated[Format | None, typer.Option(help=FORMAT_HELP)]

_Item = TypeVar("_Item")


def worked_out(runs: Sequence[AnyPath]) -> list[Digest]:
    """With progress at a terminal."""
    with (
        held_during_burns(lambda stand: warn([f"waiting while {stand} is burning"] if stand else [])),
        progress_bar() as bar,
    ):
        return [digest_of(run) for run in bar.track(runs, description="Working out figures")]


def all_digests(data: AnyPath) -> list[Digest]:
    digests, pending = survey(data)
    return digests + (worked_out(pending) if pending else [])


def _digests(data: AnyPath, wanted: Filter) -> list[Digest]:
    give_way(data)
    digests = all_digests(data)
    warn(search.troubles(digests))
    if not digests:
        fail(f"there are no runs in {data / 'runs'}")
    runs = [digest.run for digest in digests if not digest.problem]
    for what, name, known in (
        ("stand", wanted.stand, {run.stand for run in runs}),
        ("profile", wanted.profile, {run.profile for run in runs}),
    ):
        if name is not None and fold(name) not in map(fold, known):
            fail(f"no run is of the {what} {name!r}; there are {', '.join(sorted(known)[:20])}")
    return digests


def _firings_command(kind: Kind, about: str) -> Callable[..., None]:
    def command(
        stand: StandOption = None,
        profile: ProfileOption = None,
        since: SinceOption = None,
        until: UntilOption = None,
        result: ResultOption = None,
        words: _Search = "",
        reality: _Reality = None,
        originals: OriginalsOption = False,
        figure: Annotated[
            list[str] | None, typer.Option(metavar="KEY", help="A figure to give; may be repeated.")
        ] = None,
        sort: Annotated[str, typer.Option(metavar="KEY", help="A figure, time, stand or result.")] = "time",
        descending: Annotated[bool, typer.Option("--descending", help="Highest or newest first.")] = False,
        format: _Format = None,
        output: OutputOption = STDOUT,
        data: ReadDataOption = DEFAULT_DATA,
    ) -> None:
        wanted = filter_of(stand, profile, since, until, result)
        wanted = replace(wanted, search=words, reality=reality, originals=originals)
        with failing():
            digests = _digests(data, wanted)
            rows = _of_one_reality(
                search.firing_rows(digests, kind, wanted), wanted, lambda r: r.run.simulated
            )
            columns = {column.key: column for column in search.columns_of(digests, rows)}
            unknown = ({*(figure or ())} | ({sort} - search.ORDERS.keys())) - columns.keys()
            if rows and unknown:
                fail(f"there is no figure {min(unknown)!r}; there are {', '.join(map(repr, columns))}")
            rows = search.in_order(rows, sort, descending)
            chosen = [columns[key] for key in figure or columns if key in columns]
            few = chosen if figure else brief(kind, chosen, sort)
            _write(output, format, lambda: firing_lines(rows, few), tables.firing_records(rows, chosen))

    command.__doc__ = about
    return command


burns = _firings_command("burn", "List every burn with its figures.")
flow_tests = _firings_command("flow", "List every flow test with its figures.")


def drift(
    sensor: Annotated[str | None, typer.Argument(help="Give each point of this one.")] = None,
    stand: StandOption = None,
    profile: ProfileOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
    reality: _Reality = None,
    format: _Format = None,
    output: OutputOption = STDOUT,
    data: ReadDataOption = DEFAULT_DATA,
) -> None:
    """Show how each sensor's zero and calibration have moved."""
    wanted = replace(filter_of(stand, profile, since, until), reality=reality)
    with failing():
        digests = _digests(data, wanted)
        warn(search.without_drift(digests))
        every = histories(digests, wanted)
        found = [each for each in every if sensor is None or fold(sensor) == fold(each.sensor)]
        if every and not found:
            names = ", ".join(sorted({each.sensor for each in every}))
            fail(f"nothing is known of a sensor {sensor!r}; there are {names}")
        found = _of_one_reality(found, wanted, lambda each: each.simulated)
        lines = summary_lines if sensor is None else point_lines
        _write(output, format, lambda: lines(found), tables.drift_records(found))


def _of_one_reality(items: list[_Item], wanted: Filter, is_simulated: Callable[[_Item], bool]) -> list[_Item]:
    _, kept = search.of_one_reality(items, wanted, is_simulated)
    if not wanted.reality and len(kept) < len(items):
        warn(["simulated runs that match are left out; give --show simulated or --show both"])
    if not kept:
        warn(["nothing matches"])
    return kept


def _write(
    output: Path, format: Format | None, lines: Callable[[], list[str]], records: Iterable[tables.Record]
) -> None:
    match format or format_of(output):
        case "table":
            content = "".join(f"{line}\n" for line in lines()).encode()
        case "csv":
            content = tables.csv_of(list(records))
        case "parquet":
            fail("this writes a table, CSV or JSON; `hotfire sql` writes the same figures as Parquet")
        case "json":
            content = msgspec.json.format(msgspec.json.encode(list(records)), indent=1) + b"\n"
    deliver(output, iter([content]))

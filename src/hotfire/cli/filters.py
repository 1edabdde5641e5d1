"""The options that choose among runs and their firings."""

from datetime import UTC, date, datetime, time, timedelta
from typing import Annotated

import typer

from hotfire.campaign.model import Filter, Result
from hotfire.cli.common import fail

StandOption = Annotated[str | None, typer.Option("--stand", metavar="NAME", help="Only this stand's.")]
ProfileOption = Annotated[str | None, typer.Option("--profile", metavar="NAME", help="Only this profile's.")]
SinceOption = Annotated[str | None, typer.Option(metavar="DATE", help="From this day in UTC, or ISO time.")]
UntilOption = Annotated[str | None, typer.Option(metavar="DATE", help="Up to and including this one.")]
ResultOption = Annotated[Result | None, typer.Option(help="Only firings that ended so.")]
OriginalsOption = Annotated[bool, typer.Option("--originals", help="As recorded, not reprocessed.")]


def filter_of(
    stand: str | None,
    profile: str | None,
    since: str | None,
    until: str | None,
    result: Result | None = None,
) -> Filter:
    start = _span("--since", since)[0] if since else None
    before = _span("--until", until)[1] if until else None
    if start and before and start >= before:
        fail("--since is later than --until")
    return Filter(stand, profile, start, before, result)


def _span(option: str, text: str) -> tuple[datetime, datetime]:
    """A whole day, or one instant."""
    try:
        if len(text) <= len("2026-11-07"):
            start = datetime.combine(date.fromisoformat(text), time(), UTC)
            return start, start + timedelta(days=1)
        instant = datetime.fromisoformat(text)
        instant = instant if instant.tzinfo else instant.replace(tzinfo=UTC)
        return instant, instant + timedelta(microseconds=1)
    except (ValueError, OverflowError):
        fail(f"{option} takes a date such as 2026-11-07, or an ISO time, and not {text!r}")

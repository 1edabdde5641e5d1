"""Choosing among runs and their firings."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any, TypeVar

from hotfire.campaign.cache import digest_of
from hotfire.campaign.model import Column, Digest, Filter, FiringRow, Kind, Reality
from hotfire.profile.names import fold
from hotfire.runs import catalog, store
from hotfire.runs.finding import list_and_read_ahead
from hotfire.runs.location import AnyPath
from hotfire.runs.version import Lineage, standing

_Item = TypeVar("_Item")

# What a table can be sorted by, besides its figures.
ORDERS: dict[str, Callable[[FiringRow], Any]] = {
    "time": lambda row: row.firing.time.timestamp(),
    "run": lambda row: row.run.id,
    "stand": lambda row: fold(row.run.stand),
    "profile": lambda row: fold(row.run.profile),
    "result": lambda row: row.firing.result,
}


def is_from(wanted: Filter, stand: str, profile: str) -> bool:
    pairs = (wanted.stand, stand), (wanted.profile, profile)
    return all(name is None or fold(name) == fold(own) for name, own in pairs)


def is_within(wanted: Filter, time: datetime) -> bool:
    return (not wanted.since or wanted.since <= time) and (not wanted.before or time < wanted.before)


def has_words(wanted: Filter, *texts: str) -> bool:
    return all(word in " ".join(texts).casefold() for word in wanted.search.casefold().split())


def of_one_reality(
    items: list[_Item], wanted: Filter, is_simulated: Callable[[_Item], bool]
) -> tuple[Reality, list[_Item]]:
    """Simulated and real are mixed only on request."""
    reality = wanted.reality or ("simulated" if items and all(map(is_simulated, items)) else "real")
    if reality == "both":
        return reality, items
    return reality, [item for item in items if is_simulated(item) == (reality == "simulated")]


def _one_of_each(digests: Iterable[Digest], originals: bool) -> list[Digest]:
    """Of those that can be read, the ones that stand for their runs."""
    sound = {digest.run.id: digest for digest in digests if not digest.problem}
    lineages = (Lineage(id, each.run.version_of, each.run.calibrated_s) for id, each in sound.items())
    chosen = set(standing(lineages, originals).values())
    return [digest for id, digest in sound.items() if id in chosen]


def firing_rows(digests: Iterable[Digest], kind: Kind, wanted: Filter) -> list[FiringRow]:
    """Real and simulated alike."""
    return [
        FiringRow(run, firing)
        for digest in _one_of_each(digests, wanted.originals)
        if is_from(wanted, (run := digest.run).stand, run.profile)
        for firing in digest.firings
        if firing.kind == kind
        and wanted.result in (None, firing.result)
        and is_within(wanted, firing.time)
        and has_words(wanted, run.id, run.stand, run.profile, run.description, firing.result, firing.cause)
    ]


def columns_of(digests: Sequence[Digest], rows: Sequence[FiringRow]) -> list[Column]:
    """Those that the rows have, in the report's order."""
    known = {column.key: column for digest in digests for column in digest.columns}
    return [known[key] for key in dict.fromkeys(key for row in rows for key in row.firing.figures)]


def in_order(rows: Sequence[FiringRow], by: str, descending: bool) -> list[FiringRow]:
    """A row that lacks the figure comes last either way."""
    rows = sorted(rows, key=ORDERS["time"], reverse=True)
    if by in ORDERS:
        return sorted(rows, key=ORDERS[by], reverse=descending)

    def place(row: FiringRow) -> tuple[bool, float]:
        figure = row.firing.figures.get(by)
        if figure is None or figure.value is None:
            return True, 0
        return False, -figure.value if descending else figure.value

    return sorted(rows, key=place)


def troubles(digests: Iterable[Digest]) -> Iterator[str]:
    for digest in digests:
        if digest.problem:
            yield f"run {digest.run.id} is left out: {digest.problem}"
        for text in digest.damage:
            yield f"run {digest.run.id}: {text}"


def without_drift(digests: Iterable[Digest]) -> Iterator[str]:
    return (
        f"run {each.run.id} gives no drift: {each.drift_problem}" for each in digests if each.drift_problem
    )


def matching_runs(data: AnyPath, wanted: Filter) -> list[AnyPath]:
    """Newest first, by their start. One that cannot be read is kept, for the caller to report."""

    def matches(run: AnyPath) -> bool:
        summary = catalog.summarize(run)
        if summary.problem:
            return True
        started = store.utc_time(summary.started_utc_ns)
        if not (is_from(wanted, summary.stand, summary.profile_name) and is_within(wanted, started)):
            return False
        if wanted.result is None:
            return True
        digest = digest_of(run)
        return bool(digest.problem) or any(firing.result == wanted.result for firing in digest.firings)

    return list(filter(matches, list_and_read_ahead(data)))

"""In a worker: the figures and the drift of all runs."""

import codecs
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import msgspec

from hotfire.campaign import search, tables
from hotfire.campaign.cache import Shelf, Survey, digest_of, survey
from hotfire.campaign.drift import histories
from hotfire.campaign.model import Column, Filter, FiringRow, Kind, Reality
from hotfire.profile.names import fold
from hotfire.runs.location import AnyPath
from hotfire.runs.store import is_live
from hotfire.services.holding import held_during_burns
from hotfire.web.viewer import campaign_messages as m
from hotfire.web.viewer.jobs import Folders

_MOST_TROUBLES = 50
_FIRST_TRENDS = ("total_impulse", "mean_chamber", "isp")


def fill(folders: Folders, send: Callable[[bytes], None]) -> None:
    """Works out the runs that have no digest. Each part is a `Filling`."""
    work, shelf = m.Filling(running=True), Shelf(folders.data)

    def tell(waits_for: str | None) -> None:
        send(msgspec.json.encode(replace(work, waits_for=waits_for)))

    def is_recording(run: AnyPath) -> bool:
        return run.exists() and is_live(run)

    with held_during_burns(tell):
        pending = sorted(survey(folders.data).pending, key=is_recording)  # whose digest lasts least, last
        work.total = len(pending)
        for run in pending:
            tell(None)
            shelf.work_out(run, must_keep=True)
            work.done += 1


def firings(folders: Folders, kind: Kind, wanted: Filter, page: m.Page) -> m.Firings:
    found = survey(folders.data)
    every = search.firing_rows(found.digests, kind, wanted)
    reality, rows = search.of_one_reality(every, wanted, lambda row: row.run.simulated)
    columns = search.columns_of(found.digests, rows)
    keys = _first_trends(columns, rows) if page.trends is None else page.trends
    by_time = search.in_order(rows, "time", descending=False)
    return m.Firings(
        _scope(found, reality, len(every) - len(rows), search.troubles(found.digests)),
        columns,
        len(rows),
        search.in_order(rows, page.sort, page.descending)[page.skip : page.skip + m.PAGE_ROWS],
        [_trend(column, by_time) for key in keys for column in columns if column.key == key],
    )


def _first_trends(columns: Sequence[Column], rows: Sequence[FiringRow]) -> list[str]:
    """Of those that have any value, the engine's main figures, or else the flow areas."""
    known = {key for row in rows for key, value in row.firing.figures.items() if value.value is not None}
    ranked = sorted(columns, key=lambda column: (column.key not in _FIRST_TRENDS, column.unit != "mm²"))
    return [column.key for column in ranked if column.key in known][: len(_FIRST_TRENDS)]


def _trend(column: Column, rows: Sequence[FiringRow]) -> m.FigureTrend:
    points = [
        m.TrendPoint(
            run.id, run.stand, run.simulated, firing.number, firing.time, firing.t0_s, firing.end_s,
            firing.result, figure.value, figure.plus_minus, tables.remarks(figure),
        )
        for run, firing in ((row.run, row.firing) for row in rows)
        if (figure := firing.figures.get(column.key)) and figure.value is not None
    ]  # fmt: skip
    return m.FigureTrend(column, points)


def drift(folders: Folders, wanted: Filter, sensor: str | None) -> m.Drift:
    found = survey(folders.data)
    every = histories(found.digests, wanted)
    reality, kept = search.of_one_reality(every, wanted, lambda history: history.simulated)
    for history in kept:
        if sensor is None or fold(sensor) != fold(history.sensor):
            history.points = []
    troubles = [*search.troubles(found.digests), *search.without_drift(found.digests)]
    return m.Drift(_scope(found, reality, len(every) - len(kept), troubles), kept)


def _scope(found: Survey, reality: Reality, hidden: int, troubles: Iterable[str]) -> m.Scope:
    runs, texts = [digest.run for digest in found.digests if digest.run.started], list(troubles)
    if len(texts) > _MOST_TROUBLES:
        texts[_MOST_TROUBLES:] = [f"and {len(texts) - _MOST_TROUBLES} more, which the command line lists"]
    stands, profiles = sorted({run.stand for run in runs}), sorted({run.profile for run in runs})
    return m.Scope(len(found.digests), len(found.pending), stands, profiles, reality, hidden, texts)


def as_csv(
    folders: Folders, send: Callable[[bytes], None], what: Kind | None, wanted: Filter, page: m.Page
) -> None:
    """Of that kind of firing, or with none of the drift. It waits for runs that are pending."""
    digests, pending = survey(folders.data)
    with held_during_burns(lambda _: None):
        digests += map(digest_of, pending)
    records: Iterable[tables.Record]
    if what is None:
        _, kept = search.of_one_reality(histories(digests, wanted), wanted, lambda each: each.simulated)
        records = tables.drift_records(kept)
    else:
        every = search.firing_rows(digests, what, wanted)
        _, rows = search.of_one_reality(every, wanted, lambda row: row.run.simulated)
        ordered = search.in_order(rows, page.sort, page.descending)
        records = tables.firing_records(ordered, search.columns_of(digests, rows))
    send(codecs.BOM_UTF8 + tables.csv_of(list(records)))  # by which a spreadsheet reads the units aright

"""Firings and drift as flat rows, for files and for SQL."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from hotfire.campaign.model import Column, DriftPoint, FiringRow, History, Value
from hotfire.runs.formats import as_text, csv_lines

Record = dict[str, object]

_NOT_MEASURED = "this run has no such figure"


def about(row: FiringRow) -> Record:
    run, firing = row.run, row.firing
    return {
        "run": run.id,
        "firing": firing.number,
        "time": firing.time,
        "t0_s": firing.t0_s,
        "stand": run.stand,
        "profile": run.profile,
        "simulated": run.simulated,
        "version_of": run.version_of,
        "result": firing.result,
        "cause": firing.cause or None,
        "notes": " ".join(firing.notes) or None,
        "description": run.description,
    }


def remarks(value: Value | None) -> str | None:
    """Why it is missing, or what casts doubt on it."""
    return _NOT_MEASURED if value is None else value.missing or "; ".join(value.notes) or None


def heading(column: Column) -> str:
    return f"{column.label} ({column.unit})" if column.unit else column.label


def firing_records(rows: Iterable[FiringRow], columns: Sequence[Column]) -> Iterator[Record]:
    for row in rows:
        record = about(row)
        for column in columns:
            value = row.firing.figures.get(column.key)
            record[heading(column)] = value and value.value
            record[f"{heading(column)} ±"] = value and value.plus_minus
            record[f"{column.label} remarks"] = remarks(value)
        yield record


def drift_records(histories: Iterable[History]) -> Iterator[Record]:
    return (_drift_record(history, point) for history in histories for point in history.points)


def _drift_record(history: History, point: DriftPoint) -> Record:
    return {
        "stand": history.stand,
        "simulated": history.simulated,
        "sensor": history.sensor,
        "generation": history.generation,
        "unit": history.unit,
        "full_scale": history.full_scale,
        "run": point.run,
        "time": point.time,
        "measure": point.measure,
        "source": point.source,
        "error": point.error,
        "plus_minus": point.plus_minus,
        "percent": point.percent,
        "change_percent": point.change_percent,
        "shown": point.shown,
        "note": point.note or None,
    }


def csv_of(records: Sequence[Record]) -> bytes:
    """With no records there are no headings either, since the columns are those that the rows have."""

    def cell(value: object) -> object:
        if isinstance(value, datetime):
            return value.isoformat(timespec="microseconds").replace("+00:00", "Z")
        return as_text(value) if isinstance(value, str) else value

    rows = [*records[:1], *(record.values() for record in records)]
    return csv_lines(map(cell, row) for row in rows)

"""Firings and drift as tables for a terminal."""

from collections.abc import Sequence

from hotfire.campaign.model import Change, Column, FiringRow, History, Kind, Measure, Value
from hotfire.campaign.tables import heading, remarks
from hotfire.cli.printing import table_lines
from hotfire.profile.findings import printable
from hotfire.runs.report.tables import number

_BRIEF = ("duration", "total_impulse", "mean_thrust", "mean_chamber", "isp", "mixture_ratio")
_MOST_REMARKS = 30
_ABOUT_DRIFT = """In % of full scale, by the datasheet. A blank has too few points. Imported runs give none.
A zero is one that an operator made. A reading at rest may include trapped pressure."""


def brief(kind: Kind, columns: Sequence[Column], sort: str) -> list[Column]:
    """As many as fit a wide terminal."""
    if kind == "burn":
        return [column for column in columns if column.key in (*_BRIEF, sort)]
    return [column for column in columns if column.unit == "mm²" or column.key in ("flow_duration", sort)]


def firing_lines(rows: Sequence[FiringRow], columns: Sequence[Column]) -> list[str]:
    footnotes: dict[str, int] = {}

    def cell(value: Value | None) -> str:
        parts = [number(value.value)] if value and value.value is not None else []
        parts += [f"±{number(value.plus_minus, 2)}"] if value and value.plus_minus else []
        if remark := remarks(value):
            parts.append(f"[{footnotes.setdefault(remark, len(footnotes) + 1)}]")
        return " ".join(parts)

    lines = [("RUN", "NO.", "T-0 (UTC)", "STAND", *map(heading, columns), "RESULT")]
    for row in rows:
        run, firing = row.run, row.firing
        stand, when = _stand(run.stand, run.simulated), f"{firing.time:%Y-%m-%d %H:%M:%S}"
        cells = [cell(firing.figures.get(column.key)) for column in columns]
        result = " ".join([f"{firing.result}: {firing.cause}".removesuffix(": "), *firing.notes])
        lines.append((run.id + " (live)" * run.live, str(firing.number), when, stand, *cells, result))
    notes = [printable(f"[{count}] {text}") for text, count in footnotes.items()]
    if len(notes) > _MOST_REMARKS:
        notes[_MOST_REMARKS:] = [f"and {len(notes) - _MOST_REMARKS} more, which --format csv gives"]
    return [*table_lines(lines), *notes]


def summary_lines(histories: Sequence[History]) -> list[str]:
    def moved(history: History, measure: Measure) -> str:
        return _signed(history.changes.get(measure, unseen).change_percent)

    def last(history: History, measure: Measure) -> str:
        return _signed(history.changes[measure].last_percent if measure in history.changes else None)

    unseen = Change(0, 0, None, None)
    lines = [
        ("STAND", "SENSOR", "FULL SCALE", "ZEROS", "LAST ZERO", "ZERO MOVED", "PER 30 DAYS", "LAST AT REST",
         "TARE MOVED", "CALIBRATIONS", "BOTTOM MOVED", "TOP MOVED"),
    ]  # fmt: skip
    for each in histories:
        zero = each.changes.get("zero", unseen)
        zeros = str(zero.count), last(each, "zero"), moved(each, "zero")
        fits = str(each.changes.get("top", unseen).count), moved(each, "bottom"), moved(each, "top")
        scale, rate = f"{each.full_scale:g} {each.unit}", _signed(zero.percent_per_30_days)
        lines.append((*_names(each), scale, *zeros, rate, last(each, "rest"), moved(each, "tare"), *fits))
    return [*table_lines(lines), _ABOUT_DRIFT]


def point_lines(histories: Sequence[History]) -> list[str]:
    lines: list[tuple[str, ...]] = [
        (
            "STAND",
            "SENSOR",
            "TIME (UTC)",
            "RUN",
            "MEASURE",
            "SOURCE",
            "ERROR",
            "% FS",
            "MOVED",
            "SHOWN",
            "NOTE",
        )
    ]
    for each in histories:
        for point in each.points:
            within = f" ±{number(point.plus_minus, 2)}" if point.plus_minus else ""
            shown = "" if point.shown is None else f"{_signed(point.shown)} {each.unit}"
            what = f"{point.time:%Y-%m-%d %H:%M:%S}", point.run, point.measure, point.source
            error, percents = (
                f"{_signed(point.error)}{within} {each.unit}",
                (point.percent, point.change_percent),
            )
            lines.append((*_names(each), *what, error, *map(_signed, percents), shown, point.note))
    return table_lines(lines)


def _names(history: History) -> tuple[str, str]:
    later = f" (no. {history.generation})" if history.generation > 1 else ""
    return _stand(history.stand, history.simulated), history.sensor + later


def _stand(name: str, simulated: bool) -> str:
    return f"{name} (simulated)" if simulated else name


def _signed(value: float | None) -> str:
    return "" if value is None else f"{value:+z.3f}"

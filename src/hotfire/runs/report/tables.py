"""A report in words, as tables that the terminal and the page both show."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from hotfire.runs.report.figure import Figure
from hotfire.runs.report.model import Abort, ChannelQuality, FiringReport, Lag, Margin, Report
from hotfire.runs.report.setup import Chosen, valve_name

UNKNOWN = "unknown"
_MOST_EVENTS = 60


class Row(NamedTuple):
    cells: tuple[str, ...]
    tone: str = ""  # "caution" or "danger"; the words always say the same


class Table(NamedTuple):
    title: str
    headings: tuple[str, ...]
    rows: list[Row]
    numeric: tuple[int, ...] = ()  # the columns that are set to the right
    footnotes: tuple[str, ...] = ()


def about(report: Report) -> str:
    stand = "SIMULATED stand" if report.simulated else "Real stand"
    started = f"started {report.started:%Y-%m-%d %H:%M:%S} UTC"
    return f"{stand}, profile {report.profile}, {started}, {report.duration_s:.0f} s, {report.status}"


def damage(report: Report) -> list[str]:
    return [f"This run is DAMAGED: {text}. `hotfire runs verify` checks all of it." for text in report.damage]


def title(firing: FiringReport) -> str:
    kind = "Burn" if firing.firing.kind == "burn" else "Flow test"
    marks = [*(["extended"] if firing.extended else []), *(["ABORTED"] if firing.abort else [])]
    return ", ".join([f"Firing {firing.number}: {kind}", *marks])


def timing(report: FiringReport) -> str:
    firing = report.firing
    text = f"T-0 is {report.t0:%Y-%m-%d %H:%M:%S.%f}"[:-3] + f" UTC, {firing.t0_s:.3f} s into the run"
    if firing.found_by == "trace":
        return f"{text}."
    return f"{text}, when the stand entered {firing.state}. It stayed for {firing.end_s - firing.t0_s:.3f} s."


def aborted(abort: Abort, t0_s: float) -> str:
    return f"Aborted at {relative(abort.time_s - t0_s)}. First cause: {abort.cause or 'not recorded'}"


def relative(after_t0_s: float) -> str:
    return f"T{round(after_t0_s, 3) + 0.0:+.3f} s"


def number(value: float, digits: int = 4) -> str:
    """To so many significant digits, with no exponent, and no more than three decimals."""
    decimals = digits - 1 - int(f"{value:.{digits - 1}e}".partition("e")[2])
    return f"{value:z.{min(max(decimals, 0), 3)}f}"


def range_ms(least_ms: float, most_ms: float) -> str:
    return f"{math.floor(least_ms)} to {math.ceil(most_ms)} ms"


def overview(report: Report) -> list[Table]:
    """For a run with several firings."""
    rows = []
    for firing in report.firings:
        figures = (firing.figures.get(key) for key in ("duration", "total_impulse", "mean_chamber"))
        cells = (title(firing), f"{firing.t0:%H:%M:%S}", *map(_brief, figures))
        rows.append(Row(cells, "danger" if firing.abort else ""))
    headings = ("Firing", "T-0, UTC", "Duration", "Impulse", "Mean Pc")
    footnotes = ("* See the figure's remarks.",) if any("*" in "".join(row.cells) for row in rows) else ()
    return [Table("Firings", headings, rows, (2, 3, 4), footnotes)] if len(rows) > 1 else []


def figure_table(firing: FiringReport) -> Table:
    return _figures("Figures", [(figure.label, figure) for figure in firing.figures.values()])


def feed_tables(firing: FiringReport) -> list[Table]:
    feeds = []
    for feed in firing.feeds:
        feeds += [(f"{feed.name}: {figure.label}", figure) for figure in feed.figures.values()]
        feeds += [(f"{feed.name}: CdA, {a.upstream} to {a.downstream}", a.cda) for a in feed.areas]
    return [_figures("Feeds", feeds)] if feeds else []


def detail_tables(firing: FiringReport) -> list[Table]:
    moves = [
        Row(
            (
                relative(m.after_t0_s),
                m.valve,
                "open" if m.open else "close",
                _lag(m.feedback),
                _lag(m.pressure),
            ),
            "caution" if m.feedback.sensor and m.feedback.problem else "",
        )
        for m in firing.valves
    ]
    lags = (
        "Each response came between two samples, so a lag is a range as wide as its channel's sample period. "
        "Coil current shows that a solenoid was driven, not that it moved."
    )
    t0_s = firing.firing.t0_s
    tables = [
        Table("Valve lags", ("Time", "Valve", "Command", "Feedback", "Pressure rise"), moves, (0,), (lags,)),
        Table(
            "Redline margins",
            ("Redline", "Worst", "At", "Margin", "Remarks"),
            list(map(_margin, firing.redlines)),
            (1, 2, 3),
        ),
        Table(
            f"Data quality, {' to '.join(relative(time_s - t0_s) for time_s in firing.window)}",
            ("Channel", "Rate", "Samples", "No value", "Remarks"),
            [_quality(channel, t0_s) for channel in firing.quality],
            (1, 2, 3),
        ),
    ]
    return [table for table in tables if table.rows]


def event_table(firing: FiringReport) -> Table:
    tones = {"alarm": "danger", "warning": "caution"}
    rows = [
        Row((relative(line.time_s - firing.firing.t0_s), line.level, line.text), tones.get(line.level, ""))
        for line in firing.events[:_MOST_EVENTS]
    ]
    more = len(firing.events) - len(rows)
    return Table("Events", ("Time", "Level", "Event"), rows, (0,), (f"And {more} more.",) if more else ())


def run_tables(report: Report) -> list[Table]:
    aborts = [
        Row((f"{a.time_s:.3f} s", a.from_state, a.to_state, a.cause or "not recorded"), "danger")
        for a in report.aborts
    ]
    gaps = [Row((f"{line.time_s:.3f} s", line.text), "caution") for line in report.journal_gaps]
    notes = [Row((f"{line.time_s:.3f} s", line.text)) for line in report.crew_notes]
    tables = [
        Table("Aborts", ("Run time", "From", "To", "First cause"), aborts, (0,)),
        Table("Notes on the timeline", ("Run time", "Note"), notes, (0,)),
        Table("Gaps in the journal", ("Run time", "Gap"), gaps, (0,)),
        Table("Channels and constants used", ("What", "Taken to be", "From"), list(_inputs(report))),
    ]
    return [table for table in tables if table.rows]


def _figures(title: str, figures: list[tuple[str, Figure]]) -> Table:
    """Remarks are numbered, since one cause usually bears on several figures."""
    remarks: dict[str, int] = {}
    rows = []
    for label, figure in figures:
        texts = [figure.missing] if figure.missing else figure.notes
        marks = " ".join(f"[{remarks.setdefault(text, len(remarks) + 1)}]" for text in texts)
        if figure.value is None:
            rows.append(Row((label, UNKNOWN, "", "", marks), "caution"))
        else:
            within = f"± {number(max(figure.plus_minus, 0.001), 2)}" if figure.plus_minus else ""
            rows.append(Row((label, number(figure.value), figure.unit, within, marks)))
    footnotes = tuple(f"[{mark}] {text}" for text, mark in remarks.items())
    return Table(
        title, ("Figure", "Value", "Unit", "Resolution", "See" if remarks else ""), rows, (1,), footnotes
    )


def _brief(figure: Figure | None) -> str:
    if figure is None:
        return ""
    return (
        UNKNOWN
        if figure.value is None
        else f"{'*' if figure.notes else ''}{number(figure.value)} {figure.unit}"
    )


def _lag(lag: Lag | None) -> str:
    if lag is None:
        return ""
    if lag.least_ms is None or lag.most_ms is None:
        return f"{UNKNOWN}: {lag.problem}"
    return range_ms(lag.least_ms, lag.most_ms)


def _margin(margin: Margin) -> Row:
    name = f"{margin.sensor} {margin.side} {margin.limit:g} {margin.unit}"
    if margin.worst is None or margin.margin is None or margin.after_t0_s is None:
        return Row((name, UNKNOWN, "", UNKNOWN, "; ".join(margin.notes)), "caution")
    crossed = margin.margin < 0
    remarks = "; ".join([*(["CROSSED"] if crossed else []), *margin.notes])
    worst, left = (f"{number(value)} {margin.unit}" for value in (margin.worst, margin.margin))
    tone = "danger" if crossed else "caution" if remarks else ""
    return Row((name, worst, relative(margin.after_t0_s), left, remarks), tone)


def _quality(quality: ChannelQuality, t0_s: float) -> Row:
    remarks = ["damaged on disk"] if quality.damaged else []
    if quality.gaps:
        longest = max(quality.gaps, key=lambda gap: gap.length_s)
        count = "1 gap of" if len(quality.gaps) == 1 else f"{len(quality.gaps)} gaps, the longest"
        remarks.append(f"{count} {longest.length_s:.2f} s from {relative(longest.start_s - t0_s)}")
    if not quality.calibrated:
        remarks.append("uncalibrated")
    if quality.extrapolated:
        remarks.append(f"{quality.extrapolated} samples extrapolated")
    if quality.recalibrated:
        remarks.append("recalibrated meanwhile")
    rate = f"{number(quality.rate_hz, 3)} Hz" if quality.rate_hz else UNKNOWN
    cells = (
        quality.channel,
        rate,
        str(quality.samples),
        str(quality.no_value),
        "; ".join(remarks) or "no gaps",
    )
    return Row(cells, "caution" if remarks or quality.no_value else "")


def _inputs(report: Report) -> Iterator[Row]:
    setup = report.setup
    yield _input("Thrust", setup.thrust, "give --thrust", " + ")
    yield _input("Chamber pressure", setup.chamber, "give --chamber")
    yield _input("Throat area", setup.throat_mm2, "give --throat-mm2", unit="mm²")
    yield _input("Ambient pressure", setup.ambient_psi, "", unit="psia")
    for feed in setup.feeds:
        if feed.used_kg:
            yield _input(f"{feed.name}: used", feed.used_kg, "", unit="kg")
        yield _input(f"{feed.name}: scale", feed.scale, feed.how_to_give("scale"))
        valve = feed.valve and Chosen(valve_name(feed.valve.value), feed.valve.source)
        yield _input(f"{feed.name}: valve", valve, feed.how_to_give("valve"))
        yield _input(f"{feed.name}: taps", feed.taps, feed.how_to_give("tap"))
        yield _input(f"{feed.name}: density", feed.density_kg_m3, feed.how_to_give("density"), unit="kg/m³")


def _input(what: str, chosen: Chosen[Any] | None, how: str, joint: str = ", ", unit: str = "") -> Row:
    if chosen is None:
        return Row((what, UNKNOWN, how), "caution")
    value = chosen.value
    text = f"{value:g} {unit}" if unit else value if isinstance(value, str) else joint.join(value)
    return Row((what, text, chosen.source))

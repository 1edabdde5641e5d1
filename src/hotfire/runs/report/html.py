"""A report as one page that needs nothing else, has no script, and prints."""

from collections.abc import Iterator
from contextlib import suppress
from html import escape
from itertools import pairwise

from hotfire.runs.report import tables
from hotfire.runs.report.checkout import checkout_tables
from hotfire.runs.report.engine import Engine
from hotfire.runs.report.figure import UnknownError
from hotfire.runs.report.model import FiringReport, Report
from hotfire.runs.report.setup import AMBIENT, Setup, valve_name
from hotfire.runs.report.svg import GUTTER, Plots
from hotfire.runs.report.trace import Interval
from hotfire.runs.report.window import Command, Window
from hotfire.runs.run import Run

_PLOT_BEFORE_S, _PLOT_AFTER_S = 1.0, 2.5
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_SIMULATED_STYLE = '@page { @bottom-left { content: "SIMULATED"; font: bold 13px monospace; } }'
_STYLE = f"""
@page {{
  margin: 12mm 10mm;
  @bottom-right {{ content: counter(page) " of " counter(pages); font: 13px monospace; }}
}}
html {{ background: #fff; color: #000; font: 13px/1.4 ui-monospace, "DejaVu Sans Mono", Menlo, monospace; }}
body {{ max-width: 700px; margin: 24px auto; overflow-wrap: break-word; }}
td:last-child {{ overflow-wrap: anywhere; }}
h1 {{ font-size: 20px; margin: 0; }}
h2 {{ font-size: 17px; margin: 28px 0 6px; padding-top: 8px; border-top: 2px solid #000; }}
h2, caption, th {{ text-transform: uppercase; }}
h2, caption {{ break-after: avoid; }}
p {{ margin: 4px 0; }}
p.caution, p.danger {{ border: 2px solid; padding: 4px 8px; font-weight: bold; }}
.caution {{ color: #6b4500; }}
.danger {{ color: #a30000; }}
.table, figure, tr {{ break-inside: avoid; }}
.table, figure {{ margin: 16px 0 0; }}
table {{ width: 100%; border-collapse: collapse; }}
caption {{ text-align: left; font-weight: bold; text-transform: none; font-size: 15px; }}
th, td {{ padding: 2px 14px 2px 0; text-align: left; vertical-align: top; border-bottom: 1px solid #ccc; }}
th {{ color: #444; font-weight: normal; border-color: #000; white-space: nowrap; }}
.number {{ text-align: right; white-space: nowrap; }}
figcaption {{ display: flex; flex-wrap: wrap; column-gap: 18px; }}
figure > svg {{ display: block; width: calc(100% - {GUTTER + 12}px); margin-left: {GUTTER}px; }}
svg {{ overflow: visible; }}
svg path {{ fill: none; vector-effect: non-scaling-stroke; }}
.grid {{ stroke: #ddd; }}
.frame {{ stroke: #000; }}
.mark {{ stroke: #555; stroke-dasharray: 4 3; }}
.trace {{ stroke-width: 1.6; stroke-linejoin: round; }}
.bar {{ stroke: #333; stroke-width: 10; }}
@media screen and (max-width: 716px) {{
  body {{ margin: 12px 8px; }}
  .table {{ overflow-x: auto; }}
  th, td {{ padding-right: 6px; }}
  th, .number {{ white-space: normal; }}
  td:last-child {{ min-width: 7ch; }}
  .minor {{ display: none; }}
}}
@media print {{ body {{ margin: 0 auto; }} section + section {{ break-before: page; }} }}
"""


def render(run: Run, report: Report) -> str:
    parts = [f"<h1>Test report: {escape(report.run)}</h1>"]
    parts += [_paragraph(tables.about(report), "caution" if report.simulated else "")]
    parts += [_paragraph(text, "danger") for text in tables.damage(report)]
    parts += [*map(_paragraph, report.notes), *map(_table, tables.overview(report))]
    for firing in report.firings:
        parts += ["<section>", *_firing(run, report, firing), "</section>"]
    if report.checkout:
        parts += ["<h2>Checkout</h2>", *map(_table, checkout_tables(report))]
    parts += ["<h2>The whole run</h2>", *map(_table, tables.run_tables(report))]
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f"<title>Test report: {escape(report.run)}{' (simulated)' if report.simulated else ''}</title>"
        f"<style>{_STYLE}{_SIMULATED_STYLE if report.simulated else ''}</style></head><body>\n"
        + "\n".join(parts)
        + "\n</body></html>\n"
    )


def _firing(run: Run, report: Report, firing: FiringReport) -> Iterator[str]:
    yield f"<h2>{escape(tables.title(firing))}{' (simulated)' if report.simulated else ''}</h2>"
    yield _paragraph(tables.timing(firing))
    if firing.abort:
        yield _paragraph(tables.aborted(firing.abort, firing.firing.t0_s), "danger")
    yield from (_paragraph(note, "caution") for note in firing.notes)
    yield _table(tables.figure_table(firing))
    yield from _plots(Window(run, firing.firing, firing.window), report.setup, firing.abort is not None)
    yield from map(_table, tables.feed_tables(firing))
    yield from map(_table, tables.detail_tables(firing))
    if firing.events:
        yield _table(tables.event_table(firing))


def _plots(window: Window, setup: Setup, aborted: bool) -> Iterator[str]:
    firing = window.firing
    span = Interval(window.begin_s - _PLOT_BEFORE_S, firing.end_s + _PLOT_AFTER_S)
    plots = Plots(span, firing.t0_s, [(firing.t0_s, "T-0"), (firing.end_s, "ABORT" if aborted else "End")])
    if firing.kind == "burn":
        with suppress(UnknownError):  # the figures say why
            yield plots.lines("Thrust, N", [Engine(window, setup, []).thrust])
        if setup.chamber:
            yield plots.lines("Chamber pressure, psig", [window.trace(setup.chamber.value)])
    for feed in setup.feeds:
        if taps := [name for name in (feed.taps.value if feed.taps else ()) if name != AMBIENT]:
            yield plots.lines(f"{feed.name}: pressures, psig", list(map(window.trace, taps)))
    if scales := [window.trace(feed.scale.value) for feed in setup.feeds if feed.scale]:
        yield plots.lines("Tank scales, kg", scales)
    lanes = []
    for valve in window.run.channels.values():
        steps = window.steps(valve.name) if valve.kind == "valve" else []
        ends = pairwise([*steps, Command(window.span.end_s, False)])
        opened = [Interval(step.time_s, until.time_s) for step, until in ends if step.open]
        if shown := [o for o in opened if o.start_s < span.end_s and o.end_s > span.start_s]:
            lanes.append((valve_name(valve.name), shown))
    if lanes:
        yield plots.lanes("Valves, while commanded open", lanes)


def _paragraph(text: str, tone: str = "") -> str:
    return f'<p class="{tone}">{escape(text)}</p>'


def _table(table: tables.Table) -> str:
    def cells(tag: str, texts: tuple[str, ...]) -> str:
        kinds = ("number" if column in table.numeric else "" for column in range(len(texts)))
        return "".join(
            f'<{tag} class="{k}">{escape(text)}</{tag}>' for k, text in zip(kinds, texts, strict=True)
        )

    rows = "".join(f'<tr class="{row.tone}">{cells("td", row.cells)}</tr>' for row in table.rows)
    return (
        f'<div class="table"><table><caption>{escape(table.title)}</caption>'
        f"<thead><tr>{cells('th', table.headings)}</tr></thead><tbody>{rows}</tbody></table>"
        f"{''.join(map(_paragraph, table.footnotes))}</div>"
    )

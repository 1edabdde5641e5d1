"""A report as lines for a terminal."""

from collections.abc import Iterator

from hotfire.runs.report import tables
from hotfire.runs.report.checkout import checkout_tables
from hotfire.runs.report.model import Report


def lines(report: Report) -> Iterator[str]:
    """Names and notes are as the run has them, so the caller makes each line printable."""
    yield f"Run {report.run}"
    yield tables.about(report)
    yield from tables.damage(report)
    yield from report.notes
    for table in tables.overview(report):
        yield from _table(table)
    for firing in report.firings:
        yield from ("", f"== {tables.title(firing)} ==", tables.timing(firing))
        if firing.abort:
            yield tables.aborted(firing.abort, firing.firing.t0_s)
        yield from firing.notes
        for table in (
            tables.figure_table(firing),
            *tables.feed_tables(firing),
            *tables.detail_tables(firing),
        ):
            yield from _table(table)
    if report.checkout:
        yield from ("", "== Checkout ==")
    for table in checkout_tables(report):
        yield from _table(table)
    yield from ("", "== The whole run ==")
    for table in tables.run_tables(report):
        yield from _table(table)


def _table(table: tables.Table) -> Iterator[str]:
    yield from ("", table.title)
    rows = [tuple(heading.upper() for heading in table.headings), *(row.cells for row in table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (
            cell.rjust(width) if column in table.numeric else cell.ljust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        yield f"  {'  '.join(cells)}".rstrip()
    yield from (f"  {footnote}" for footnote in table.footnotes)

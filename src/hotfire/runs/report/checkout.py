"""A run's checkout results and checklists, as the report's tables."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from hotfire.checkout.results import WORDS, Cell, Mark, standing_marks
from hotfire.runs.report.model import CheckoutEntry, Report
from hotfire.runs.report.tables import Row, Table

_TONES = {"fail": "danger", "void": "caution", "unknown": "caution"}


def checkout_tables(report: Report) -> Iterator[Table]:
    def clock(kept: CheckoutEntry) -> str:
        return f"{report.started + timedelta(seconds=kept.time_s):%H:%M:%S}"

    for kept in report.checkout:
        if result := kept.entry.result:
            title = f"{result.title}: {WORDS[result.verdict]}, by {kept.entry.by} at {clock(kept)} UTC"
            for table in result.tables:
                is_first = table is result.tables[0]
                yield Table(
                    title
                    if is_first
                    else f"{result.title} at {clock(kept)}: each {table.headings[0].lower()}",
                    table.headings,
                    list(map(_row, table.rows)),
                    footnotes=tuple(result.notes) if is_first else (),
                )
    for file, ticks in standing_marks(kept.entry for kept in report.checkout).items():
        marks = [(k, k.entry.mark) for k in report.checkout if k.entry.mark and k.entry.mark.file == file]
        rows = [
            Row((clock(kept), kept.entry.by, mark.action, _item(mark)), _tone(mark)) for kept, mark in marks
        ]
        first = marks[0][1]
        title = f"Checklist {first.title}: {len(ticks)} of {first.items} items ticked"
        yield Table(title, ("UTC", "By", "Mark", "Item"), rows)


def _row(cells: Sequence[Cell]) -> Row:
    """A row has one tone, so a cell that does not pass says so itself."""
    texts = [
        f"{WORDS[c.verdict]}: {c.text}"
        if c.verdict and c.verdict in _TONES and c.text != WORDS[c.verdict]
        else c.text
        for c in cells
    ]
    tones = [tone for verdict, tone in _TONES.items() if any(cell.verdict == verdict for cell in cells)]
    return Row(tuple(texts), tones[0] if tones else "")


def _item(mark: Mark) -> str:
    return f"{mark.text} ({mark.readings})" if mark.readings else mark.text


def _tone(mark: Mark) -> str:
    return "caution" if mark.action == "waived" else ""

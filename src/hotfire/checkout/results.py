"""What a run keeps of its checkout. These fields are a stored format: a new one needs a default.

They are dataclasses so that both msgspec and the web API's schema can take them as they are.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

# unknown: it cannot be judged. void: something spoilt the test. measured: a figure that has no limit.
Verdict = Literal["pass", "fail", "unknown", "void", "measured"]
WORDS: dict[Verdict, str] = {
    "pass": "PASS",
    "fail": "FAIL",
    "unknown": "NOT JUDGED",
    "void": "VOID",
    "measured": "MEASURED",
}


@dataclass(frozen=True, slots=True)
class Cell:
    text: str
    verdict: Verdict | None = None
    value: float | None = None  # the text's number, in full


@dataclass(frozen=True, slots=True)
class Table:
    headings: tuple[str, ...]
    rows: list[list[Cell]]


@dataclass(frozen=True, slots=True)
class CheckResult:
    kind: Literal["sheet", "leak", "valves", "flow"]
    title: str
    verdict: Verdict
    summary: str
    tables: list[Table]
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Mark:
    """On a checklist. `met` is an item's condition ticking it, and `waived` an operator in its place."""

    file: str
    title: str
    action: Literal["started", "ticked", "met", "waived", "unticked"]
    items: int  # how many the list has
    line: int = 0
    text: str = ""
    readings: str = ""  # what its condition saw


@dataclass(frozen=True, slots=True)
class Entry:
    """One result or one mark."""

    number: int
    by: str
    time_ns: int  # on the journal's clock
    result: CheckResult | None = None
    mark: Mark | None = None


def worst(verdicts: Iterable[Verdict | None]) -> Verdict:
    """It passes only if there is something to judge, and all of that passes."""
    found = set(verdicts)
    order: tuple[Verdict, ...] = ("fail", "void", "unknown", "pass")
    return next((verdict for verdict in order if verdict in found), "unknown")


def verdict_cell(verdict: Verdict) -> Cell:
    return Cell(WORDS[verdict], verdict)


def summary_of(verdicts: dict[str, Verdict]) -> str:
    """Which names came to which verdict. Those that pass are only counted."""
    parts = [
        f"{WORDS[verdict].lower()}: {', '.join(names)}"
        for verdict in ("fail", "void", "unknown")
        if (names := [name for name, own in verdicts.items() if own == verdict])
    ]
    return "; ".join([f"{list(verdicts.values()).count('pass')} of {len(verdicts)} pass", *parts])


def timeline_text(entry: Entry) -> str:
    if result := entry.result:
        return f"{result.title}: {WORDS[result.verdict]} ({result.summary})"
    assert entry.mark
    mark = entry.mark
    about = f' "{mark.text}"' if mark.line else ""
    return f"{mark.title}: {mark.action}{about}" + (f" ({mark.readings})" if mark.readings else "")


def standing_marks(entries: Iterable[Entry]) -> dict[str, dict[int, Entry]]:
    """For each checklist that has been begun, what ticks its items now, by line."""
    lists: dict[str, dict[int, Entry]] = {}
    for entry in entries:
        if mark := entry.mark:
            ticks = lists.setdefault(mark.file, {})
            if mark.action == "started":
                ticks.clear()
            elif mark.action == "unticked":
                ticks.pop(mark.line, None)
            else:
                ticks[mark.line] = entry
    return lists

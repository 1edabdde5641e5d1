"""The rows of every run, as one table."""

from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from hotfire.batch.outcome import Outcome, Row

_OURS = ("run", "problem")


def table_of(outcomes: Iterable[Outcome]) -> pa.Table:
    """A run that gave no result, or met damage, always has a row, and `problem` says why."""
    rows: list[Row] = []
    for outcome in outcomes:
        problem = problem_of(outcome)
        own = outcome.value.rows if outcome.value else []
        for row in own or [{}] * bool(problem):
            renamed = {f"{name}_" if name in _OURS else name: cell for name, cell in row.items()}
            rows.append({"run": outcome.run, **renamed, "problem": problem})
    names = ["run", *dict.fromkeys(name for row in rows for name in row if name not in _OURS), "problem"]
    return pa.table({name: _column([row.get(name) for row in rows]) for name in names})


def problem_of(outcome: Outcome) -> str | None:
    reasons = [f"{outcome.status}: {outcome.reason}"] if outcome.reason else []
    return "; ".join([*reasons, *(f"damaged: {text}" for text in outcome.damage)]) or None


def _column(cells: list[Any]) -> "pa.Array[Any]":
    """Text, where its cells are not of one kind."""
    kinds = {float if type(cell) is int else type(cell) for cell in cells if cell is not None}
    if len(kinds) == 1:
        try:
            column: pa.Array[Any] = pa.array(cells)
            return column
        except (pa.ArrowException, OverflowError, UnicodeEncodeError):
            pass
    texts = [None if cell is None else str(cell).encode(errors="replace").decode() for cell in cells]
    return pa.array(texts, pa.string())

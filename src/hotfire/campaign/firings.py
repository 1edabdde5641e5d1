"""A report's burns and flow tests, as rows."""

import re
from collections.abc import Iterator

from hotfire.campaign.model import Column, Firing, Result, Value
from hotfire.checkout.results import CheckResult
from hotfire.journal.records import ASKED_BY
from hotfire.runs.report.figure import Figure
from hotfire.runs.report.model import SAME_STEP_S, FiringReport, Report

# The checkout keeps a missing figure without its unit.
_CAUGHT_UNITS = {"CdA": "mm²", "Mean flow": "kg/s", "Valve commanded open": "s"}


def firings_of(report: Report) -> tuple[list[Column], list[Firing]]:
    columns: dict[str, Column] = {}
    firings = []
    for each in report.firings:
        values = {}
        for key, label, figure in (*_reported(each), *_weighed(report, each)):
            columns[key] = Column(key, label, figure.unit)
            values[key] = Value(
                _plain(figure.value), _plain(figure.plus_minus), list(figure.notes), figure.missing
            )
        firing, notes = each.firing, each.notes + ["The burn was extended."] * each.extended
        result, cause = _result(each)
        firings.append(
            Firing(each.number, firing.kind, each.t0, firing.t0_s, firing.end_s, result, cause, notes, values)
        )
    return list(columns.values()), firings


def _plain(number: float | None) -> float | None:
    return None if number is None else float(number)


def _reported(firing: FiringReport) -> Iterator[tuple[str, str, Figure]]:
    for key, figure in firing.figures.items():
        is_flows = firing.firing.kind == "flow"
        yield f"flow_{key}" if is_flows else key, figure.label, figure
    for feed in firing.feeds:
        for key, figure in feed.figures.items():
            yield f"{feed.name}: {key}", f"{feed.name}: {figure.label}", figure
        for area in feed.areas:
            way = f"{area.upstream} to {area.downstream}"
            yield f"{feed.name}: cda, {way}", f"{feed.name}: CdA, {way}", area.cda


def _weighed(report: Report, firing: FiringReport) -> Iterator[tuple[str, str, Figure]]:
    """What the checkout worked out from a caught mass. A later result for one way replaces an earlier."""
    flows = [each.number for each in report.firings if each.firing.kind == "flow" and each.firing.ended]
    for kept in report.checkout:
        result = kept.entry.result
        title = result and result.kind == "flow" and re.fullmatch(r"Flow (\d+), (.*)", result.title)
        if result and title and flows[int(title[1]) - 1 : int(title[1])] == [firing.number]:
            for figure in _figures_in(result):
                label = f"Caught: {figure.label}, {title[2]}"
                yield label, label, figure


def _figures_in(result: CheckResult) -> Iterator[Figure]:
    for label, value, unit, within in result.tables[0].rows:
        if value.value is None:
            yield Figure(label.text, _CAUGHT_UNITS.get(label.text, ""), None, missing=value.text)
        else:
            yield Figure(label.text, unit.text, value.value, within.value, result.notes)


def _result(report: FiringReport) -> tuple[Result, str]:
    if report.abort:
        return "aborted", report.abort.cause or "the run does not say why"
    if not report.firing.ended:
        return "unfinished", "the run ends before it does"
    if cause := _early_end(report):
        return "stopped", cause
    missing = report.figures["duration"].missing or ""
    return ("no-burn", missing) if "shows no burn" in missing else ("completed", "")


def _early_end(report: FiringReport) -> str | None:
    """Why the state was left, unless its timer or its script simply ended."""
    leaving = re.compile(rf"Entered .* from {re.escape(report.firing.state)} \((.*)\)")
    for line in report.events:
        if abs(line.time_s - report.firing.end_s) < SAME_STEP_S and (left := leaving.fullmatch(line.text)):
            return left[1] if re.match(rf"{ASKED_BY}|redline |.* timed out at line ", left[1]) else None
    return None

"""How fast shut-in pressures changed over a stretch of a run."""

from collections.abc import Iterator

import numpy as np

from hotfire.checkout.orders import LeakOrder
from hotfire.checkout.recent import frozen_runs
from hotfire.checkout.results import Cell, CheckResult, Table, Verdict, summary_of, verdict_cell, worst
from hotfire.checkout.slope import slope_of
from hotfire.journal.records import SECOND
from hotfire.profile.model import Profile, Valve
from hotfire.profile.plumbing import Plumbing
from hotfire.profile.plumbing_checks import reached_from
from hotfire.profile.rates import silence_ms
from hotfire.runs.checkout.timing import shows
from hotfire.runs.report.trace import Interval, read_steps
from hotfire.runs.run import Run

_BALL_MOVED_PERCENT = 10
_SHUT_SHARE = 0.99  # of a valve's feedback, which is noisy
_HEADINGS = ("Pressure", "Verdict", "Rate, psi/min", "Margin", "Limit", "Mean, psi", "Why")


def leak_check(run: Run, profile: Profile, span: Interval, order: LeakOrder) -> CheckResult:
    spoilt = next(_disturbances(run, profile, span), None)
    opened = [valve.name for valve in profile.valves.values() if _may_be_open(run, valve, span)]
    sources = _sources(order.plumbing, opened) if order.plumbing else {}
    rows = []
    for name in order.limits_psi_min:
        if reason := spoilt or _bad_reading(run, profile, name, span, order):
            rows.append([Cell(name), verdict_cell("void"), *[Cell("-")] * 4, Cell(reason)])
        else:
            rows.append(_row(run, name, span, order, sources.get(name)))
    verdicts = {row[0].text: worst([row[1].verdict]) for row in rows}
    rates = [f"{row[0].text} {row[2].text} psi/min" for row in rows if row[2].value is not None]
    notes = [
        f"From {span.start_s:.1f} s to {span.end_s:.1f} s of the run. The true rate is within the margin 99 "
        "times in 100. A change of temperature moves a pressure too."
    ]
    if opened:
        notes.append(
            f"Open, or not known to be shut: {', '.join(opened)}. A supply that is open hides a leak."
        )
    return CheckResult(
        "leak",
        f"Leak check over {span.length_s:.0f} s",
        worst(verdicts.values()),
        spoilt or "; ".join([summary_of(verdicts), *rates]),
        [Table(_HEADINGS, rows)],
        notes,
    )


def _may_be_open(run: Run, valve: Valve, span: Interval) -> bool:
    """Unless it was commanded shut, and any feedback that it has agrees."""
    steps = read_steps(run, valve.entity, span)
    if not steps or steps[-1][1]:
        return True
    if not valve.feedback:
        return False
    sensed = run.samples(valve.feedback, *span).value
    known = sensed[np.isfinite(sensed)]
    return not (len(known) and shows(valve, known, open_=False).mean() >= _SHUT_SHARE)


def _sources(plumbing: Plumbing, opened: list[str]) -> dict[str, str]:
    """For each sensor that is not shut in, a bottle or a supply that would make up what leaks."""
    sources: dict[str, str] = {}
    for source in (*plumbing.bottles, *plumbing.supplies):
        fed = reached_from(source, plumbing, opened) - {source}
        sources |= {name: source for name, place in plumbing.sensors.items() if place in fed}
    return sources


def _disturbances(run: Run, profile: Profile, span: Interval) -> Iterator[str]:
    if span.start_s < 0:
        yield "the run is not that old"
    if any(event.kind == "gap" and span.start_s <= event.elapsed_s for event in run.events):
        yield "the recording has a gap"
    for valve in profile.valves.values():
        from_s = span.start_s - valve.travel_ms / 1000
        moves_s = [at_s for at_s, _ in read_steps(run, valve.entity, Interval(from_s, span.end_s))]
        if moves_s and moves_s[-1] > from_s:
            yield f"{valve.name} was moved {span.end_s - moves_s[-1]:.0f} s before the end"
        if valve.is_ball and valve.feedback:
            percent = run.samples(valve.feedback, *span).value
            if len(known := percent[np.isfinite(percent)]) and np.ptp(known) > _BALL_MOVED_PERCENT:
                yield f"{valve.name} moved by {np.ptp(known):.0f} %"


def _bad_reading(run: Run, profile: Profile, name: str, span: Interval, order: LeakOrder) -> str | None:
    channel, samples = profile.channels[name], run.samples(name, *span)
    changes = [change for change in run.calibrations() if change.calibration.channel == name]
    curves = [c.calibration.curve for c in changes if c.elapsed_s <= span.start_s][-1:]
    curves += [c.calibration.curve for c in changes if span.start_s < c.elapsed_s <= span.end_s]
    time_s = (samples.time_ns - run.started_utc_ns) / SECOND
    silence_s = np.diff([span.start_s, *time_s, span.end_s]).max()
    if silence_s > silence_ms(profile, channel) / 1000:
        return f"it has no samples for {silence_s:.1f} s"
    if failed := int((~np.isfinite(samples.value)).sum()):
        return f"{failed} of its samples have no value"
    if not all(curve.calibrated for curve in curves):
        return "it is not calibrated"
    if len(set(curves)) > 1:
        return "it was recalibrated meanwhile"
    return "it was frozen" if name in order.can_freeze and frozen_runs(samples).any() else None


def _row(run: Run, name: str, span: Interval, order: LeakOrder, source: str | None) -> list[Cell]:
    limit, vented_psi = order.limits_psi_min[name], order.vented_psi
    samples = run.samples(name, *span)
    slope = slope_of((samples.time_ns - run.started_utc_ns) / SECOND, samples.value)
    if not slope:
        return [
            Cell(name),
            verdict_cell("unknown"),
            *[Cell("-")] * 4,
            Cell("too few samples: hold for longer"),
        ]
    mean, within = float(samples.value.mean()), slope.is_within(limit)
    verdict: Verdict
    if within is False:
        verdict, why = "fail", "it falls too fast" if slope.per_min < 0 else "it rises too fast"
    elif mean < vented_psi:
        verdict, why = "unknown", f"under {vented_psi:g} psi there is nothing to leak"
    elif source:
        verdict, why = "unknown", f"{source} feeds it, which hides a leak: shut it in"
    elif within:
        verdict, why = "pass", ""
    else:
        verdict, why = "unknown", "the margin spans the limit: hold for longer"
    return [
        Cell(name),
        verdict_cell(verdict),
        Cell(f"{slope.per_min:+z.2f}", value=slope.per_min),
        Cell(f"± {slope.margin:.2f}", value=slope.margin),
        Cell(f"{limit:g}", value=limit),
        Cell(f"{mean:z.1f}", value=mean),
        Cell(why),
    ]

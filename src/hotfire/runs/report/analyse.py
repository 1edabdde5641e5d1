"""A run to its report. Beyond states and events, only the seconds around each firing are read."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import pairwise

import numpy as np

from hotfire.journal.records import SECOND
from hotfire.runs.checkout.kept import read_kept
from hotfire.runs.report.decisions import Decisions
from hotfire.runs.report.engine import Engine
from hotfire.runs.report.feeds import FeedFlow
from hotfire.runs.report.figure import Measured, UnknownError, figure
from hotfire.runs.report.firings import Stay, firings_in, stays_of
from hotfire.runs.report.margins import margins
from hotfire.runs.report.model import (
    SAME_STEP_S,
    Abort,
    ChannelQuality,
    CheckoutEntry,
    FiringReport,
    Line,
    Report,
)
from hotfire.runs.report.setup import Options, Setup, find_setup, words
from hotfire.runs.report.stored import StoredProfile
from hotfire.runs.report.trace import Interval
from hotfire.runs.report.valves import valve_moves
from hotfire.runs.report.window import Window, span_around
from hotfire.runs.run import Run, RunEvent
from hotfire.runs.store import RunError, changed_files

_IN_FLIGHT_S = 2.0  # at the end of a run, samples this recent may not have been sent yet
_FOUND_BY = {
    "state name": "The run does not mark this state as a {kind} state; it is taken for one by its name.",
    "trace": "No burn state was entered for it. This burn was found by its trace, and T-0 is when that rose.",
}


def analyse(run: Run, options: Options | None = None) -> Report:
    """Raises RunError for options that do not fit the run."""
    options = options or Options()
    analysis = _Analysis(run, options)
    numbers = range(1, len(analysis.firings) + 1)
    if options.firing is not None:
        if options.firing not in numbers:
            raise RunError(f"there is no firing {options.firing}; this run has {len(numbers)}")
        numbers = range(options.firing, options.firing + 1)
    if len(numbers) > 1 and (options.fuel.used_kg or options.ox.used_kg):
        raise RunError(
            f"a weighed mass belongs to one firing, and this run has {len(numbers)}: give --firing"
        )
    firings = [analysis.firing(number) for number in numbers]  # first, as reading is what finds damage
    kept = read_kept(run.path)
    return Report(
        run=run.id,
        profile=run.profile_name,
        started=run.started,
        duration_s=run.duration_s,
        status=run.status,
        simulated=run.simulated,
        imported=run.source is not None,
        version_of=run.version.of if run.version else None,
        damage=list(dict.fromkeys([*run.damage, *changed_files(run.path, run.manifest), *kept.problems])),
        notes=list(analysis.notes()),
        setup=analysis.setup,
        aborts=analysis.aborts,
        journal_gaps=[_line(event) for event in analysis.events if event.kind == "gap"],
        crew_notes=[_line(event) for event in analysis.events if event.kind == "note"],
        firings=firings,
        checkout=[CheckoutEntry((e.time_ns - run.manifest.started_ns) / SECOND, e) for e in kept.entries],
    )


class _Analysis:
    def __init__(self, run: Run, options: Options) -> None:
        self._run, self._stored, self._stays = run, StoredProfile(run), stays_of(run)
        self.setup: Setup = find_setup(run, self._stored, options)
        self.firings, self._rise_notes = firings_in(run, self._stays, self._stored, self.setup)
        self.events = run.events
        entries = list(_abort_entries(run, self._stays))
        times_s = {stay.start_s for _, stay in entries} | {
            e.elapsed_s for e in self.events if self._is_decision(e)
        }
        self._decisions = Decisions(run, times_s)
        self.aborts = [
            Abort(at_s, before.state, state, self._decisions.causes.get((at_s, state)))
            for before, (state, at_s, _) in entries
        ]

    def _is_decision(self, event: RunEvent) -> bool:
        """Whether it may be a bypass or an extension."""
        during = any(firing.t0_s <= event.elapsed_s <= firing.end_s for firing in self.firings)
        return event.kind == "redline" or (event.kind == "command" and during)

    def notes(self) -> Iterator[str]:
        if self._run.version:
            yield self._run.version.about
        yield from self._stored.problems
        yield from self._rise_notes
        if unread_s := self._decisions.unread_s:
            yield (
                f"The journal cannot be read at {min(unread_s):.3f} s, so from there on an abort's cause, "
                "an extension or a bypass may be missing. The events may still tell of it."
            )
        if self._run.source:
            yield "Imported from the Diablo stack, which records no journal and no abort causes."
            yield from self._run.source.notes
        if not self.firings:
            sought = self._run.source or not any(state.is_burn for state in self._run.state_layouts)
            unseen = sought and not (self.setup.thrust or self.setup.chamber)
            how = " To look for a burn in a trace, give --chamber or --thrust." if unseen else ""
            yield f"No burn or flow test was found.{how}"

    def firing(self, number: int) -> FiringReport:
        firing = self.firings[number - 1]
        window = Window(self._run, firing, span_around(self.firings, number - 1))
        flows = [FeedFlow(window, feed) for feed in self.setup.feeds]
        if firing.kind == "burn":
            figures = Engine(window, self.setup, flows).figures()
        else:
            figures = {"duration": figure("Flow duration", "s", lambda: _flow_duration(flows))}
        feeds, valves = [flow.report() for flow in flows], valve_moves(window, flows)
        redlines = list(margins(window, self._stored.config.redlines, self._stays, self._decisions.bypasses))
        events = [e for e in self.events if window.span.start_s <= e.elapsed_s <= window.span.end_s]
        during = Interval(firing.t0_s, max([firing.end_s, *(flow.stop_s for flow in flows)]) + SAME_STEP_S)
        return FiringReport(
            number=number,
            firing=firing,
            t0=self._run.started + timedelta(seconds=firing.t0_s),
            window=window.span,
            extended=any(firing.t0_s <= at_s <= firing.end_s for at_s in self._decisions.extensions_s),
            abort=next((a for a in self.aborts if during.start_s <= a.time_s <= during.end_s), None),
            notes=list(_firing_notes(window, events)),
            figures=figures,
            feeds=feeds,
            valves=valves,
            redlines=redlines,
            quality=[_quality(window, name) for name in window.traces],
            events=[_line(event) for event in events if event.kind != "valve"],
        )


def _abort_entries(run: Run, stays: Sequence[Stay]) -> Iterator[tuple[Stay, Stay]]:
    """Each stay in an abort state that follows one in any other, after that one."""
    states = {state.name for state in run.state_layouts if state.is_abort}
    if not states and run.source:  # a Diablo config need not mark them
        states = {stay.state for stay in stays if "abort" in words(stay.state)}
    return ((a, b) for a, b in pairwise(stays) if b.state in states and a.state not in states)


def _flow_duration(flows: Sequence[FeedFlow]) -> Measured:
    spans, reasons = [], []
    for flow in flows:
        try:
            spans.append(flow.open)
        except UnknownError as error:
            reasons.append(str(error))
    if not spans:
        raise UnknownError("; ".join(reasons) or "no feed is known: give --fuel-valve or --ox-valve")
    return Measured(max(span.end_s for span in spans) - min(span.start_s for span in spans))


def _firing_notes(window: Window, events: Sequence[RunEvent]) -> Iterator[str]:
    firing = window.firing
    if damaged := [name for name, trace in window.traces.items() if trace.damaged]:
        yield f"Damage to the run's files has cost samples of {', '.join(damaged)}."
    if note := _FOUND_BY.get(firing.found_by):
        yield note.format(kind=firing.kind)
    if not firing.ended:
        yield "The run ends before this firing does."
    if any(event.kind == "gap" for event in events):
        yield "The journal has a gap here, so a change of state or valve may be missing or late."


def _quality(window: Window, name: str) -> ChannelQuality:
    first_s, last_s = window.run.extent_s
    trace, values = window.trace(name), window.run.samples(name, *window.span).value
    recorded = Interval(
        max(window.span.start_s, first_s + _IN_FLIGHT_S), min(window.span.end_s, last_s - _IN_FLIGHT_S)
    )
    judged = Interval(min(recorded.start_s, window.firing.t0_s), max(recorded.end_s, window.firing.end_s))
    steps_s = np.diff(trace.time_s)
    usual_s = steps_s[steps_s < 1.5 * trace.period_s]
    return ChannelQuality(
        channel=name,
        rate_hz=1 / float(usual_s.mean()) if usual_s.any() else None,
        samples=len(values),
        no_value=int(np.isnan(values).sum()),
        gaps=trace.gaps(judged),
        damaged=trace.damaged,
        calibrated=window.calibrated(name),
        extrapolated=window.extrapolated(name, window.span),
        recalibrated=len(window.curves(name)) > 1,
    )


def _line(event: RunEvent) -> Line:
    return Line(event.elapsed_s, event.level, event.text)

"""Finding the burns and flow tests of a run."""

from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct

from hotfire.profile.names import fold
from hotfire.runs.report.burning import LEAST_NOISES, LEAST_RISE, Burn, find_burn
from hotfire.runs.report.setup import Options, Setup, find_setup, words
from hotfire.runs.report.stored import StoredProfile
from hotfire.runs.report.trace import Column, Interval, read_steps, read_trace
from hotfire.runs.run import Run

Kind = Literal["burn", "flow"]

_BURN_NAMES = {"fire", "firing", "burn", "hotfire", "hot fire", "static fire"}
# An import with no config has only guesses for names. Profiles reuse the ids, so a trace is believed first.
_GUESSED_BURN = "Fire (guess)"
_SURVEY_POINTS = 4000
_LONGEST_S = 120  # of a rise that is taken for a burn
_PAUSE_S = 1.0  # rises closer than this are one burn
BEFORE_S, AFTER_S = 3.0, 5.0  # around a firing, which are read with it


class Firing(Struct, frozen=True):
    """Times are seconds from the run's start."""

    kind: Kind
    state: str  # empty if the run has none at that time
    t0_s: float  # when the state was entered; for one found by a trace, when that rose
    end_s: float  # when the state was left, the trace fell, or the run ended
    found_by: Literal["profile", "state name", "trace"] = "profile"
    ended: bool = True  # false if the run ends first


class Stay(NamedTuple):
    state: str
    start_s: float
    end_s: float


class Found(NamedTuple):
    firings: list[Firing]
    notes: list[str]  # on rises that are not taken for burns


def find_firings(run: Run) -> list[Firing]:
    stored = StoredProfile(run)
    return firings_in(run, stays_of(run), stored, find_setup(run, stored, Options())).firings


def stays_of(run: Run) -> list[Stay]:
    """The states that the stand was in, in order."""
    states = [channel for channel in run.channels.values() if channel.kind == "state"]
    channel = min(states, key=lambda channel: channel.family != "SEQUENCER", default=None)
    steps = read_steps(run, channel.name) if channel else []
    return [
        Stay(run.states.get(state, f"state {state}"), start_s, max(start_s, end_s))
        for (start_s, state), (end_s, _) in pairwise([*steps, (run.extent_s[1], 0)])
    ]


def firings_in(run: Run, stays: list[Stay], stored: StoredProfile, setup: Setup) -> Found:
    flagged: dict[Kind, set[str]] = {
        "burn": {fold(state.name) for state in run.state_layouts if state.is_burn},
        "flow": {fold(state.name) for state in stored.config.states if state.is_flow},
    }
    firings = []
    for stay in stays:
        named: dict[Kind, bool] = {
            "burn": fold(stay.state) in _BURN_NAMES,
            "flow": "flow" in words(stay.state),
        }
        for kind, states in flagged.items():
            if fold(stay.state) in states if states else named[kind]:
                found_by: Literal["profile", "state name"] = "profile" if states else "state name"
                firings.append(Firing(kind, *stay, found_by, ended=stay is not stays[-1]))
                break
    # Where the core knew the burn state, a rise at any other time is someone at work on the sensor.
    notes: list[str] = []
    if run.source or not (flagged["burn"] or any(firing.kind == "burn" for firing in firings)):
        spans, notes = _other_burns(run, setup, firings)
        for span in spans:
            state = next((s.state for s in stays if s.start_s <= span.start_s < s.end_s), "")
            firings.append(Firing("burn", state, *span, "trace"))
    if not firings:
        guesses = (stay for stay in stays if stay.state == _GUESSED_BURN)
        firings = [Firing("burn", *stay, "state name", ended=stay is not stays[-1]) for stay in guesses]
    return Found(sorted(firings, key=lambda firing: firing.t0_s), notes)


def _other_burns(run: Run, setup: Setup, known: list[Firing]) -> tuple[list[Interval], list[str]]:
    """The burns that only the traces show, and notes on the rises that are left in doubt."""
    sensors = [[setup.chamber.value]] if setup.chamber else []
    sensors += [list(setup.thrust.value)] if setup.thrust else []
    rises = [next(filter(None, (_rises_of(run, name) for name in names)), []) for names in sensors]
    new = [[burn for burn in own if not any(_explains(f, burn.span) for f in known)] for own in rises]
    if not any(firing.kind == "burn" for firing in known):
        return [burn.span for burn in next(filter(None, new), [])], []
    # Beside a burn state, one sensor alone may as well show a leak check, or someone leaning on the stand.
    spans, notes = [], []
    for own in new:
        for burn in own:
            if not all(any(burn.span.overlaps(other.span) for other in others) for others in rises):
                notes.append(
                    f"{burn.rise} alone was up for {burn.length_s:.2f} s, {burn.span.start_s:.2f} s into the "
                    "run and outside the burn state. That is not taken for a burn."
                )
            elif own is new[0]:
                spans.append(burn.span)
    return spans, notes


def _explains(firing: Firing, rise: Interval) -> bool:
    """A burn's figures remark on whatever else rose in the seconds around it."""
    is_near = firing.t0_s - BEFORE_S <= rise.start_s and rise.end_s <= firing.end_s + AFTER_S
    return rise.overlaps(Interval(firing.t0_s, firing.end_s)) or (is_near and firing.kind == "burn")


def _rises_of(run: Run, name: str) -> list[Burn]:
    """A thinned trace of the whole run says where to look, and only the samples there are read."""
    least = LEAST_RISE[run.channels[name].unit]
    (series,) = run.series([name], points=_SURVEY_POINTS)
    known = np.isfinite(series.value)
    time_s, value = series.time_s[known], series.value[known]
    if not len(value):
        return []
    baseline = float(np.median(value[: max(len(value) // 20, 1)]))
    height = value - baseline
    reach_s = _PAUSE_S + 4 * (time_s[-1] - time_s[0]) / _SURVEY_POINTS
    burns: list[Burn] = []
    # A tenth of the peak clears drift and noise. The second look is for when that peak is a hard start's.
    for threshold in sorted({max(least, height.max() / share) for share in (10, 100)}, reverse=True):
        for high in _groups(time_s[height > threshold], 2 * reach_s):
            if high.length_s <= _LONGEST_S and not any(high.overlaps(burn.span) for burn in burns):
                window = Interval(high.start_s - reach_s, high.end_s + reach_s)
                rise = read_trace(run, name, window).mapped(lambda value: value - baseline)
                noise = rise.within(window.start_s, high.start_s - reach_s / 2).noise
                burn = find_burn(rise, max(least, LEAST_NOISES * noise), high)
                if burn and burn.is_whole:
                    burns.append(burn)
    highest = max((burn.level for burn in burns), default=0)
    return [burn for burn in burns if burn.level > highest / 10]


def _groups(time_s: Column, apart_s: float) -> list[Interval]:
    groups = np.split(time_s, np.flatnonzero(np.diff(time_s) > apart_s) + 1)
    return [Interval(float(group[0]), float(group[-1])) for group in groups if len(group)]

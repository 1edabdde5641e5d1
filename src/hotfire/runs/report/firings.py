"""Finding the burns and flow tests of a run."""

from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct

from hotfire.profile.names import fold
from hotfire.runs.report.burning import LEAST_RISE, half_level, time_above
from hotfire.runs.report.setup import Options, Setup, find_setup, words
from hotfire.runs.report.stored import StoredProfile
from hotfire.runs.report.trace import Interval, read_steps, read_trace
from hotfire.runs.run import Run

Kind = Literal["burn", "flow"]

_BURN_NAMES = {"fire", "firing", "burn", "hotfire", "hot fire", "static fire"}
# An import with no config has only guesses for names. Profiles reuse the ids, so a trace is believed first.
_GUESSED_BURN = "Fire (guess)"
_SURVEY_POINTS = 4000
_SHORTEST_S, _LONGEST_S = 0.1, 120  # of a rise that is taken for a burn
_PAUSE_S = 1.0  # rises closer than this are one burn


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


def find_firings(run: Run) -> list[Firing]:
    stored = StoredProfile(run)
    return firings_in(run, stays_of(run), stored, find_setup(run, stored, Options()))


def stays_of(run: Run) -> list[Stay]:
    """The states that the stand was in, in order."""
    states = [channel for channel in run.channels.values() if channel.kind == "state"]
    channel = min(states, key=lambda channel: channel.family != "SEQUENCER", default=None)
    steps = read_steps(run, channel.name) if channel else []
    return [
        Stay(run.states.get(state, f"state {state}"), start_s, max(start_s, end_s))
        for (start_s, state), (end_s, _) in pairwise([*steps, (run.extent_s[1], 0)])
    ]


def firings_in(run: Run, stays: list[Stay], stored: StoredProfile, setup: Setup) -> list[Firing]:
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
    if not any(firing.kind == "burn" for firing in firings) and (run.source or not flagged["burn"]):
        for span in _rises(run, setup):
            if not any(f.t0_s <= span.end_s and span.start_s <= f.end_s for f in firings):
                state = next((s.state for s in stays if s.start_s <= span.start_s < s.end_s), "")
                firings.append(Firing("burn", state, *span, "trace"))
    if not firings:
        guesses = (stay for stay in stays if stay.state == _GUESSED_BURN)
        firings = [Firing("burn", *stay, "state name", ended=stay is not stays[-1]) for stay in guesses]
    return sorted(firings, key=lambda firing: firing.t0_s)


def _rises(run: Run, setup: Setup) -> list[Interval]:
    names = [*([setup.chamber.value] if setup.chamber else []), *(setup.thrust.value if setup.thrust else ())]
    return next(filter(None, (_rises_of(run, name) for name in names)), [])


def _rises_of(run: Run, name: str) -> list[Interval]:
    """A thinned trace of the whole run says where to look, and only the samples there are read."""
    unit = run.channels[name].unit
    (series,) = run.series([name], points=_SURVEY_POINTS)
    known = np.isfinite(series.value)
    time_s, value = series.time_s[known], series.value[known]
    if not len(value):
        return []
    baseline = float(np.median(value[: max(len(value) // 20, 1)]))
    high_s = time_s[value - baseline > max(LEAST_RISE[unit], (value.max() - baseline) / 10)]
    if not len(high_s):
        return []
    reach_s = _PAUSE_S + 4 * (time_s[-1] - time_s[0]) / _SURVEY_POINTS
    rises = []
    for group in np.split(high_s, np.flatnonzero(np.diff(high_s) > 2 * reach_s) + 1):
        if group[-1] - group[0] <= _LONGEST_S:
            window = Interval(float(group[0] - reach_s), float(group[-1] + reach_s))
            rise = read_trace(run, name, window).mapped(lambda value: value - baseline)
            level = half_level(rise, unit)
            if level and (span := time_above(rise, level)) and span.length_s >= _SHORTEST_S:
                rises.append(span)
    return rises

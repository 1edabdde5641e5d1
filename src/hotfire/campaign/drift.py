"""Each sensor's history, from what its stand's runs saw of it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from statistics import linear_regression

from hotfire.campaign.model import (
    PLACES,
    Change,
    Digest,
    DriftPoint,
    Filter,
    Fit,
    History,
    Measure,
    Observation,
    RunFacts,
    Sensor,
)
from hotfire.campaign.search import has_words, is_from, is_within
from hotfire.profile.names import fold

_DAY_S = 86_400
_LEAST_FOR_A_RATE = 3  # points, over at least a day
_NOTES = {"rest": "may include trapped pressure"}

_Seen = list[tuple[RunFacts, list[Observation]]]


def histories(digests: Iterable[Digest], wanted: Filter) -> list[History]:
    """Real and simulated alike, but never in one history. Changes count from the first wanted point."""
    seen: dict[tuple[str, bool, Sensor], _Seen] = {}
    for digest in sorted(
        digests, key=lambda digest: digest.run.started.timestamp() if digest.run.started else 0
    ):
        run, stand = digest.run, fold(digest.run.stand)
        for sensor, observations in digest.sensors:
            seen.setdefault((stand, run.simulated, sensor), []).append((run, observations))
    generations: Counter[tuple[str, bool, str]] = Counter()
    found = []
    for (stand, simulated, sensor), runs in seen.items():
        generations[stand, simulated, sensor.name] += 1
        name = runs[-1][0].stand
        if has_words(wanted, sensor.name, name) and (points := list(_points(sensor, runs, wanted))):
            generation = generations[stand, simulated, sensor.name]
            changes = _changes(points)
            found.append(
                History(
                    name, simulated, sensor.name, sensor.unit, sensor.full_scale, generation, changes, points
                )
            )
    return sorted(
        found, key=lambda each: (fold(each.stand), each.simulated, fold(each.sensor), each.generation)
    )


def _points(sensor: Sensor, runs: _Seen, wanted: Filter) -> Iterator[DriftPoint]:
    """A calibration is given once, and not again for each run that used it."""
    firsts: dict[Measure, float] = {}
    in_use = None
    for run, observations in runs:
        if not run.started or not is_from(wanted, run.stand, run.profile):
            continue
        for seen in observations:
            if isinstance(seen, Fit) and seen.errors == in_use:
                continue
            time = run.started + timedelta(seconds=seen.elapsed_s)
            if not is_within(wanted, time):
                continue
            if isinstance(seen, Fit):
                in_use = seen.errors
            for measure, error, plus_minus, shown, note in _parts(seen):
                percent = 100 * error / sensor.full_scale
                change = percent - firsts.setdefault(measure, percent)
                yield DriftPoint(
                    run.id, time, seen.elapsed_s, measure, seen.source, error, plus_minus, percent, change,
                    shown, note,
                )  # fmt: skip


def _parts(seen: Observation) -> list[tuple[Measure, float, float | None, float | None, str]]:
    if not isinstance(seen, Fit):
        return [(seen.measure, seen.error, seen.plus_minus, seen.shown, _NOTES.get(seen.measure, ""))]
    return [
        (measure, error, None, None, "beyond the calibration's points" if is_beyond else "")
        for measure, error, is_beyond in zip(PLACES, seen.errors, seen.extrapolated, strict=True)
    ]


def _changes(points: Sequence[DriftPoint]) -> dict[Measure, Change]:
    by_measure: dict[Measure, list[DriftPoint]] = {}
    for point in points:
        by_measure.setdefault(point.measure, []).append(point)
    return {
        measure: Change(len(own), own[-1].percent, own[-1].change_percent if own[1:] else None, _rate(own))
        for measure, own in by_measure.items()
    }


def _rate(points: Sequence[DriftPoint]) -> float | None:
    days = [(point.time - points[0].time).total_seconds() / _DAY_S for point in points]
    if len(points) < _LEAST_FOR_A_RATE or max(days) < 1:
        return None
    return 30 * linear_regression(days, [point.percent for point in points]).slope

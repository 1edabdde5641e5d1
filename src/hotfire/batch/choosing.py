"""Which runs a batch is for."""

from collections.abc import Sequence
from contextlib import suppress

from hotfire.batch.outcome import BatchError
from hotfire.campaign.model import Filter
from hotfire.campaign.search import matching_runs
from hotfire.runs import store
from hotfire.runs.finding import find_run, list_runs
from hotfire.runs.location import AnyPath, each
from hotfire.runs.version import Version


def chosen_runs(data: AnyPath, names: Sequence[str], wanted: Filter) -> list[AnyPath]:
    """Those named, in that order, or else all, newest first. Either way, only those that pass the filter."""
    is_filtered = wanted != Filter(originals=wanted.originals)
    if names:
        runs = list(dict.fromkeys(_named(data, name).resolve() for name in names))
        if is_filtered:
            matching = {run.resolve() for run in matching_runs(data, wanted)}
            runs = [run for run in runs if run in matching]
    else:
        runs = _one_of_each(data, matching_runs(data, wanted), wanted.originals)
    if not runs:
        raise BatchError(f"there are no {'such ' * is_filtered}runs in {data}")
    return runs


def _named(data: AnyPath, name: str) -> AnyPath:
    """One that is too damaged to be found is still a run, for its task to report."""
    try:
        return find_run(data, name)
    except store.RunError:
        if run := next((run for run in list_runs(data) if run.name == name), None):
            return run
        raise


def _one_of_each(data: AnyPath, runs: list[AnyPath], originals: bool) -> list[AnyPath]:
    """So that no burn counts twice. A version whose original is elsewhere still counts once."""
    versions, names = _versions(data, runs), {run.name for run in runs}
    latest = {of: run for of, (run, _) in _latest(versions).items() if not (originals and of in names)}
    return [
        run
        for run in runs
        if (latest.get(versions[run].of) == run if run in versions else run.name not in latest)
    ]


def latest_versions(data: AnyPath, runs: list[AnyPath]) -> dict[str, tuple[AnyPath, Version]]:
    """By the original's id."""
    return _latest(_versions(data, runs))


def _latest(versions: dict[AnyPath, Version]) -> dict[str, tuple[AnyPath, Version]]:
    in_order = sorted(versions.items(), key=lambda pair: (pair[1].calibrated_s, pair[0].name))
    return {version.of: (run, version) for run, version in in_order}


def _versions(data: AnyPath, runs: list[AnyPath]) -> dict[AnyPath, Version]:
    candidates = [run for run in runs if "-v" in run.name]
    return {run: v for run, v in zip(candidates, each(data, _version, candidates), strict=True) if v}


def _version(run: AnyPath) -> Version | None:
    with suppress(store.RunError):
        return store.read_manifest(run).version
    return None

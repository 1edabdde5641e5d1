"""Which runs a batch is for."""

from collections.abc import Sequence
from contextlib import suppress

from hotfire.batch.outcome import BatchError
from hotfire.campaign.model import Filter
from hotfire.campaign.search import matching_runs
from hotfire.runs import store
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
        return store.find_run(data, name)
    except store.RunError:
        if run := next((run for run in store.list_runs(data) if run.name == name), None):
            return run
        raise


def _one_of_each(data: AnyPath, runs: list[AnyPath], originals: bool) -> list[AnyPath]:
    """So that no burn counts twice."""
    candidates = [run for run in runs if "-v" in run.name]
    found = {run: v for run, v in zip(candidates, each(data, _version, candidates), strict=True) if v}
    if originals:
        return [run for run in runs if run not in found]
    newest = {
        found[run].of: run for run in sorted(found, key=lambda run: (found[run].calibrated_s, run.name))
    }
    return [run for run in runs if (newest[found[run].of] == run if run in found else run.name not in newest)]


def _version(run: AnyPath) -> Version | None:
    with suppress(store.RunError):
        return store.read_manifest(run).version
    return None

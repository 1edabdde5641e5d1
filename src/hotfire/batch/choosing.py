"""Which runs a batch is for."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from hotfire.batch.outcome import BatchError
from hotfire.campaign.model import Filter
from hotfire.campaign.search import matching_runs
from hotfire.runs import store
from hotfire.runs.finding import find_run, list_runs
from hotfire.runs.location import AnyPath, each
from hotfire.runs.version import Lineage, Version, standing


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
    chosen = set(_standing(runs, _versions(data, runs), originals).values())
    return [run for run in runs if run.name in chosen]


def latest_version(data: AnyPath, original: str) -> tuple[AnyPath, Version] | None:
    versions = _versions(data, [run for run in list_runs(data) if run.name.startswith(f"{original}-v")])
    name = _standing(versions, versions, originals=False).get(original)
    return next(((run, version) for run, version in versions.items() if run.name == name), None)


def _standing(runs: Iterable[AnyPath], versions: dict[AnyPath, Version], originals: bool) -> dict[str, str]:
    def lineage(run: AnyPath) -> Lineage:
        version = versions.get(run)
        return Lineage(run.name, version.of, version.calibrated_s) if version else Lineage(run.name)

    return standing(map(lineage, runs), originals)


def _versions(data: AnyPath, runs: list[AnyPath]) -> dict[AnyPath, Version]:
    candidates = [run for run in runs if "-v" in run.name]
    return {run: v for run, v in zip(candidates, each(data, _version, candidates), strict=True) if v}


def _version(run: AnyPath) -> Version | None:
    with suppress(store.RunError):
        return store.read_manifest(run).version
    return None

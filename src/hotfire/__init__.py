"""Software that runs a liquid rocket test stand."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from os import PathLike
    from typing import Any

    from hotfire.batch.outcome import Outcome
    from hotfire.client import Stand
    from hotfire.runs.location import AnyPath
    from hotfire.runs.run import Run


def connect(url: str, token: str, *, ca: "str | PathLike[str] | None" = None) -> "Stand":
    """Reach a running stand with an API token, to read it and command it as that token's account.

    `ca` is a PEM file to trust for an https URL, in place of the system's authorities.
    """
    from hotfire.client.link import Link
    from hotfire.client.stand import Stand

    return Stand(Link(url, token, ca))


def open_run(
    run: "str | PathLike[str] | AnyPath", data: "str | PathLike[str] | AnyPath | None" = None
) -> "Run":
    """Open a run by its folder, or by its id in a data folder, which by default is the user's.

    An archived run is read in place: give its URL, or the archive's as `data`.
    It has `.channels`, `.events`, `.read`, `.series` and `.statistics`.
    """
    # Imported here because the core's process imports this package, and must never load numpy.
    from pathlib import Path

    from platformdirs import user_data_path

    from hotfire.runs.finding import find_run
    from hotfire.runs.location import ArchivePath, data_folder, is_url
    from hotfire.runs.run import Run

    if isinstance(run, ArchivePath):
        return Run(run)
    text = str(run if is_url(run) else Path(run).expanduser())
    return Run(find_run(data_folder(data or user_data_path("hotfire")), text))


def map_runs(
    function: "Callable[[Run], Any]",
    runs: "Iterable[str | PathLike[str]] | None" = None,
    data: "str | PathLike[str] | None" = None,
    *,
    scheduler: str | None = None,
    workers: int | None = None,
    timeout_s: float = 600,
    memory_mb: int = 2000,
) -> "list[Outcome]":
    """Call a function on each of these runs, or on every run of a data folder or an archive, by Dask.

    Each outcome has `.run`, `.status`, `.value`, `.reason` and `.damage`. A run that fails raises nothing.
    """
    from platformdirs import user_data_path

    from hotfire.batch.choosing import chosen_runs
    from hotfire.batch.outcome import Limits, need_dask
    from hotfire.campaign.model import Filter
    from hotfire.runs.location import data_folder
    from hotfire.services.burning import burning_stand

    need_dask()
    from hotfire.batch.functions import sent_whole
    from hotfire.batch.runner import Where, batch

    names = [str(run) for run in ([runs] if isinstance(runs, str) else runs or ())]
    if runs is not None and not names:
        return []
    paths = chosen_runs(data_folder(data or user_data_path("hotfire")), names, Filter())
    where, limits = Where(scheduler, workers), Limits(timeout_s, memory_mb)
    with sent_whole(function), batch(function, paths, where, limits, burning_stand) as outcomes:
        return [outcome for _, outcome in sorted(outcomes, key=lambda pair: pair[0])]

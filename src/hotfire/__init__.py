"""Software that runs a liquid rocket test stand."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from os import PathLike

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

    from hotfire.runs.location import ArchivePath, data_folder, is_url
    from hotfire.runs.run import Run
    from hotfire.runs.store import find_run

    if isinstance(run, ArchivePath):
        return Run(run)
    text = str(run if is_url(run) else Path(run).expanduser())
    return Run(find_run(data_folder(data or user_data_path("hotfire")), text))

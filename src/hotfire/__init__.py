"""Software that runs a liquid rocket test stand."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from os import PathLike

    from hotfire.runs.run import Run


def open_run(run: "str | PathLike[str]", data: "str | PathLike[str] | None" = None) -> "Run":
    """Open a run by its folder, or by its id in a data folder, which by default is the user's.

    It has `.channels`, `.events`, `.read`, `.series` and `.statistics`.
    """
    # Imported here because the core's process imports this package, and must never load numpy.
    from pathlib import Path

    from platformdirs import user_data_path

    from hotfire.runs.run import Run
    from hotfire.runs.store import find_run

    folder = Path(data).expanduser() if data else user_data_path("hotfire")
    return Run(find_run(folder, str(Path(run).expanduser())))

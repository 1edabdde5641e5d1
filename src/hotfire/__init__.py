"""Software that runs a liquid rocket test stand."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from os import PathLike

    from hotfire.runs.run import Run


def open_run(path: "str | PathLike[str]") -> "Run":
    """Open any run by its folder. It has `.channels`, `.events`, `.read`, `.series` and `.statistics`."""
    # Imported here because the core's process imports this package, and must never load numpy.
    from pathlib import Path

    from hotfire.runs.run import Run

    return Run(Path(path).expanduser())

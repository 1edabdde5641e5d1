"""The run's own copy of its profile, for what the core has no use for."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hotfire.profile.load import Loaded


@cache
def frozen_profile(run: str) -> "Loaded":
    """The first call reads the disk and takes a moment."""
    # Imported here, so that a process is ready before the loader has been read in.
    from hotfire.profile.load import load_profile

    return load_profile(Path(run) / "profile")

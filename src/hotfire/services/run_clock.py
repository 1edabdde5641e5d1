"""A run's tie to wall time, so that all that is live gives an instant the same time as the stored run."""

import time
from functools import cache
from pathlib import Path
from typing import NamedTuple

from hotfire.runs.store import RunError, read_manifest
from hotfire.services.clock import now_ns


class RunClock(NamedTuple):
    started_ns: int
    utc_offset_ns: int  # added to a time on the server's clock, gives Unix time


@cache
def run_clock(run: str) -> RunClock:
    try:
        manifest = read_manifest(Path(run))
    except RunError:  # a failing disk must not take what is live along
        return RunClock(now_ns(), time.time_ns() - now_ns())
    return RunClock(manifest.started_ns, manifest.to_utc(manifest.started_ns) - manifest.started_ns)

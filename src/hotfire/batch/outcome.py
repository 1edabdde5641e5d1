"""What a batch gives for each run, and the ways in which a job gives nothing."""

import sys
import traceback
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal, NamedTuple

from hotfire.runs.location import ArchiveError
from hotfire.runs.store import RunError

MAX_RESULT_MB = 64
_MAX_REASON_CHARS = 1000


class BatchError(RunError):
    """The batch cannot go on, whichever run is next."""


class SkippedError(Exception):
    """The job has nothing to do for a run, and nothing is wrong with that run."""


class Outcome(NamedTuple):
    run: str  # its id
    status: Literal["done", "skipped", "failed"]
    value: Any = None  # what the job returned
    reason: str = ""  # why it was skipped, or failed
    damage: tuple[str, ...] = ()  # that the job met in the run's files


Row = dict[str, Any]


class Result(NamedTuple):
    """What the job of a command returns."""

    rows: list[Row]
    damage: tuple[str, ...] = ()  # besides what reading the run's samples has met
    files: tuple[tuple[str, bytes], ...] = ()  # each with its name's ending


class Limits(NamedTuple):
    """For one run."""

    timeout_s: float = 600
    memory_mb: int = 2000


def need_dask() -> None:
    if not find_spec("distributed"):
        raise BatchError(
            "this needs the archive extra: run `pip install '.[archive]'` in hotfire's source folder"
        )


def reason_of(error: BaseException) -> str:
    """With the last line of a user's own code that it passed through."""
    if isinstance(error, RunError | ArchiveError):
        return str(error)
    libraries = (str(Path(__file__).parents[1]), sys.prefix, sys.base_prefix, "<")
    own = [f for f in traceback.extract_tb(error.__traceback__) if not f.filename.startswith(libraries)]
    where = f" ({own[-1].filename}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {str(error)[:_MAX_REASON_CHARS]}{where}"

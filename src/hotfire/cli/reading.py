"""What the commands that read runs share: their failures, their priority and their output."""

import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from hotfire.cli.common import ending_tidily, failing_on
from hotfire.runs.export import write_output
from hotfire.runs.finding import has_live_run
from hotfire.runs.location import AnyPath, ArchiveError
from hotfire.runs.store import RunError

STDOUT = Path("-")


def failing() -> AbstractContextManager[None]:
    return failing_on(RunError, ArchiveError)


def give_way(data: AnyPath) -> None:
    """Take the lowest priority if a stand is recording in a data folder."""
    if not has_live_run(data):
        return
    import psutil

    os.nice(19)
    if sys.platform == "linux":
        with suppress(psutil.Error, OSError):
            psutil.Process().ionice(psutil.IOPRIO_CLASS_IDLE)


@ending_tidily()
def deliver(output: Path, chunks: Iterator[bytes]) -> None:
    if output != STDOUT:
        write_output(output, chunks)
        return
    try:
        sys.stdout.buffer.writelines(chunks)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise  # the reader has seen enough, and Typer leaves quietly
    except OSError as error:
        raise RunError(f"cannot write the output: {error.strerror}") from error

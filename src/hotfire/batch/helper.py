"""The process in which a worker's jobs run, so that one that hangs or crashes costs only its own run."""

import os
import pickle
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import cloudpickle  # type: ignore[import-untyped]
import psutil

from hotfire.batch.outcome import MAX_RESULT_MB, BatchError, Outcome, Result, SkippedError, reason_of
from hotfire.runs.finding import find_run
from hotfire.runs.run import Run
from hotfire.runs.store import RunError, changed_files

_CLEANING_S = 2
_NICENESS = 10  # with more, a busy machine could starve a sound job into its time limit


def main() -> None:
    connection, worker = Connection(int(sys.argv[1])), int(sys.argv[2])
    os.nice(_NICENESS)
    if sys.platform == "linux":
        with suppress(psutil.Error, OSError):
            psutil.Process().ionice(psutil.IOPRIO_CLASS_IDLE)
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, _interrupt)
    threading.Thread(target=_end_with, args=[worker], daemon=True).start()
    try:
        connection.send(None)  # from here on, the time is the job's
        while True:
            connection.send(_attempt(*connection.recv()))
    except (EOFError, OSError, _Ended):
        _end()


class _Ended(BaseException):
    """It lets a job clear up on its way out."""


def _interrupt(*_: object) -> None:
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    raise _Ended


def _end_with(worker: int) -> None:
    while os.getppid() == worker:
        time.sleep(0.2)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(_CLEANING_S)
    _end()


def _end() -> None:
    shutil.rmtree(tempfile.gettempdir(), ignore_errors=True)  # which the worker made for this process
    os.killpg(0, signal.SIGKILL)  # with whatever a job has started


def _attempt(job: bytes, place: str, run_id: str) -> Outcome | BatchError:
    """The value is left pickled, so that only whoever asked for it needs its classes."""
    run = None
    try:
        work = _unpickled(job)
        run = Run(find_run(Path(), place))
        result = work(run)
        value = cloudpickle.dumps(result)
        if len(value) > MAX_RESULT_MB * 1e6:
            raise RunError(f"its result is over {MAX_RESULT_MB} MB")
        damage = [*run.damage, *changed_files(run.path, run.manifest)]
        damage += result.damage if isinstance(result, Result) else ()
        return Outcome(run_id, "done", value, damage=tuple(dict.fromkeys(damage)))
    except BatchError as error:
        return error
    except SkippedError as error:
        return Outcome(run_id, "skipped", reason=str(error))
    except (Exception, SystemExit, KeyboardInterrupt) as error:
        return Outcome(run_id, "failed", reason=reason_of(error), damage=tuple(run.damage if run else ()))


@lru_cache(maxsize=1)
def _unpickled(job: bytes) -> Callable[[Run], Any]:
    try:
        work: Callable[[Run], Any] = pickle.loads(job)
    except (Exception, SystemExit) as error:
        raise BatchError(f"a worker cannot load the job: {reason_of(error)}") from None
    return work


if __name__ == "__main__":
    main()

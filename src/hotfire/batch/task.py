"""On a Dask worker: one run's task. It hands the job to a helper process, and holds that to the limits."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from multiprocessing import Pipe
from typing import NamedTuple

import psutil
from distributed import get_worker
from distributed.utils import sync

from hotfire.batch.outcome import BatchError, Limits, Outcome

Burning = Callable[[], str | None]  # names a stand on this machine that is in a burn

VERSION = version("hotfire")

_TURN_S = 0.2
_CLEANING_S = 3
_IDLE_S = 30  # after which a helper ends, should its batch have gone without a word
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


class Order(NamedTuple):
    """All that a worker is sent, besides the run's path or URL. It reaches an archive by its own settings."""

    batch: str
    version: str
    job: bytes
    limits: Limits
    burning: Burning


class _LimitError(Exception):
    pass


class _Helper:
    def __init__(self, batch: str) -> None:
        self.batch, self.is_busy, self.is_ready = batch, True, False
        self.idle_timer: threading.Timer | None = None
        self._scratch = tempfile.mkdtemp(prefix="hotfire-batch-")
        self._connection, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [
                    sys.executable,
                    "-P",
                    "-u",
                    "-m",
                    "hotfire.batch.helper",
                    str(theirs.fileno()),
                    str(os.getpid()),
                ],
                stdin=subprocess.DEVNULL,
                stdout=sys.__stderr__,  # so that what a job prints stays out of the results
                pass_fds=[theirs.fileno()],
                env=os.environ | _ONE_THREAD | {"TMPDIR": self._scratch},
                process_group=0,
            )

    def ask(self, order: Order, place: str, run_id: str) -> Outcome | BatchError:
        if not self.is_ready:
            self._answer(order._replace(limits=Limits()))
            self.is_ready = True
        self._hold_back(order.burning)
        self._connection.send((order.job, place, run_id))
        return self._answer(order)

    def _answer(self, order: Order) -> Outcome | BatchError:
        timeout_s, memory_mb = order.limits
        end_s = time.monotonic() + timeout_s
        while not self._connection.poll(_TURN_S):
            end_s += self._hold_back(order.burning)
            if not self.is_alive:  # what it started may still hold its end of the pipe
                raise EOFError
            if time.monotonic() > end_s:
                raise _LimitError(f"it took over {timeout_s:g} s; --timeout allows more")
            if self._memory_bytes() > memory_mb * 1e6:
                raise _LimitError(f"it took over {memory_mb} MB of memory; --memory allows more")
        answer: Outcome | BatchError = self._connection.recv()
        return answer

    def _hold_back(self, burning: Burning) -> float:
        """Returns the seconds for which it was stopped."""
        if not burning():
            return 0
        start_s = time.monotonic()
        self._signal(signal.SIGSTOP)
        while burning() and self.is_alive:
            time.sleep(_TURN_S)
        self._signal(signal.SIGCONT)
        return time.monotonic() - start_s

    def _memory_bytes(self) -> int:
        with suppress(psutil.Error):
            return psutil.Process(self._process.pid).memory_info().rss
        return 0

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, number)

    def stop(self) -> int:
        self._signal(signal.SIGTERM)
        self._signal(signal.SIGCONT)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_CLEANING_S)
        self._signal(signal.SIGKILL)
        status = self._process.wait()
        shutil.rmtree(self._scratch, ignore_errors=True)
        return status

    def close(self) -> int:
        """Only for whoever has the use of it."""
        status = self.stop()
        self._connection.close()
        return status


class _Helpers:
    """Those of this worker. One is kept from run to run, since starting it takes longer than most jobs."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._all: set[_Helper] = set()
        self._ended: set[str] = set()

    def take(self, batch: str) -> _Helper:
        with self._lock:
            if batch in self._ended:
                raise BatchError("the batch has ended")
            idle = (each for each in self._all if each.batch == batch and not each.is_busy and each.is_alive)
            helper = next(idle, None) or _Helper(batch)
            helper.is_busy = True
            if helper.idle_timer:
                helper.idle_timer.cancel()
            self._all.add(helper)
            return helper

    def give_back(self, helper: _Helper) -> None:
        with self._lock:
            helper.is_busy = False
            helper.idle_timer = threading.Timer(
                0 if helper.batch in self._ended else _IDLE_S, self._retire, [helper]
            )
            helper.idle_timer.daemon = True
            helper.idle_timer.start()

    def _retire(self, helper: _Helper) -> bool:
        with self._lock:
            if helper.is_busy:
                return False
            helper.is_busy = True
        self.discard(helper)
        return True

    def discard(self, helper: _Helper) -> int:
        if helper.idle_timer:
            helper.idle_timer.cancel()
        status = helper.close()
        with self._lock:
            self._all.discard(helper)
        return status

    def end(self, batch: str) -> None:
        with self._lock:
            self._ended.add(batch)
            own = [helper for helper in self._all if helper.batch == batch]
        for helper in own:
            if not self._retire(helper):
                helper.stop()  # its task finds it gone, and discards it


_helpers = _Helpers()


def run_task(order: Order, place: str, run_id: str, mark: str) -> Outcome | BatchError | None:
    """None if it has been begun before, on a worker that was then lost. The client decides what follows."""
    if order.version != VERSION:
        return BatchError(f"a worker has hotfire {VERSION}, and this is {order.version}")
    worker = get_worker()
    if sync(worker.loop, worker.scheduler.event_is_set, name=mark):
        return None
    sync(worker.loop, worker.scheduler.event_set, name=mark)
    try:
        helper = _helpers.take(order.batch)
    except (BatchError, OSError) as error:
        return Outcome(run_id, "failed", reason=f"its worker cannot start on it: {error}")
    try:
        answer = helper.ask(order, place, run_id)
    except _LimitError as error:
        _helpers.discard(helper)
        return Outcome(run_id, "failed", reason=str(error))
    except (EOFError, OSError):
        return Outcome(run_id, "failed", reason=_death(_helpers.discard(helper)))
    _helpers.give_back(helper)
    return answer


def end_batch(batch: str) -> None:
    _helpers.end(batch)


def _death(status: int) -> str:
    how = f"was killed ({signal.strsignal(-status)})" if status < 0 else f"exited with status {status}"
    return f"the process that worked on it {how}"

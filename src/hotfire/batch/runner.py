"""One job over many runs, as Dask tasks."""
# mypy: allow-untyped-calls

import asyncio
import pickle
import secrets
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple

import cloudpickle  # type: ignore[import-untyped]
from distributed import Client, Event, Future, KilledWorker

from hotfire.batch.cluster import checked_cluster, own_cluster
from hotfire.batch.outcome import BatchError, Limits, Outcome
from hotfire.batch.task import VERSION, Burning, Order, end_batch, run_task
from hotfire.runs.location import AnyPath
from hotfire.runs.run import Run

_TURN_S = 1
_PATIENCE_S = 30  # for a worker to come back, when there is none
_PER_THREAD = 2  # tasks that the scheduler has at a time


class Where(NamedTuple):
    scheduler: str | None = None  # None is this machine
    workers: int | None = None  # on this machine


@contextmanager
def batch(
    job: Callable[[Run], Any], runs: Sequence[AnyPath], where: Where, limits: Limits, burning: Burning
) -> Iterator[Iterator[tuple[int, Outcome]]]:
    """Gives each outcome as it comes, with its run's index. Leaving the block ends whatever is under way."""
    if not limits.timeout_s > 0 or limits.memory_mb < 1 or (where.workers is not None and where.workers < 1):
        raise BatchError("the timeout, the memory and the number of workers must each be above 0")
    if where.scheduler and where.workers:
        raise BatchError("a cluster has the workers that it was started with; give a scheduler or a number")
    try:
        order = Order(secrets.token_hex(8), VERSION, cloudpickle.dumps(job), limits, burning)
    except (pickle.PicklingError, TypeError) as error:
        raise BatchError(f"the function cannot be sent to a worker: {error}") from None
    places = [str(run.resolve()) for run in runs]
    with (
        checked_cluster(where.scheduler, places) if where.scheduler else own_cluster(where.workers) as client
    ):
        tasks = _Tasks(client, order, places)
        try:
            yield tasks.outcomes()
        finally:
            tasks.end()


class _Tasks:
    """A run whose worker is lost is tried again once the rest are done, alone. Only then is it blamed."""

    def __init__(self, client: Client, order: Order, places: Sequence[str]) -> None:
        self._client, self._order, self._places = client, order, places
        self._under_way: dict[Future[Any], int] = {}
        self._news = threading.Event()

    def outcomes(self) -> Iterator[tuple[int, Outcome]]:
        lost = []
        try:
            for index, outcome in self._round(range(len(self._places)), alone=False):
                if outcome:
                    yield index, outcome
                else:
                    lost.append(index)
            for index, outcome in self._round(sorted(lost), alone=True):
                reason = "its worker was lost twice, the second time with no other run in hand"
                yield index, outcome or Outcome(self._id(index), "failed", reason=reason)
        except (OSError, CancelledError) as error:
            raise BatchError("the scheduler is lost") from error

    def _round(self, indices: Sequence[int], alone: bool) -> Iterator[tuple[int, Outcome | None]]:
        waiting, manned_s = deque(indices), time.monotonic()
        while waiting or self._under_way:
            if self._client.status != "running":
                raise BatchError("the scheduler is lost")
            threads = sum(self._client.nthreads().values())
            if threads:
                manned_s = time.monotonic()
            elif time.monotonic() > manned_s + _PATIENCE_S:
                raise BatchError(f"the cluster has had no worker for {_PATIENCE_S} s")
            while waiting and len(self._under_way) < (1 if alone else max(1, _PER_THREAD * threads)):
                self._submit(waiting.popleft())
            self._news.wait(_TURN_S)
            self._news.clear()
            for future in [future for future in self._under_way if future.done()]:
                with suppress(TimeoutError):  # its worker has gone since, and it will be done again
                    outcome = _outcome(future)
                    yield self._forget(future), outcome

    def _submit(self, index: int) -> None:
        key = f"hotfire-{self._id(index)}-{secrets.token_hex(8)}"
        arguments = (self._order, self._places[index], self._id(index), f"begun {key}")
        future = self._client.submit(partial(run_task, *arguments), key=key)
        self._under_way[future] = index
        future.add_done_callback(lambda _: self._news.set())

    def _forget(self, future: Future[Any]) -> int:
        future.release()
        Event(f"begun {future.key}", self._client).clear()
        return self._under_way.pop(future)

    def _id(self, index: int) -> str:
        return self._places[index].rpartition("/")[2]

    def end(self) -> None:
        if self._client.status != "running":
            return
        with suppress(OSError, CancelledError):
            self._client.cancel(list(self._under_way))
            self._client.run(_end, self._order.batch, on_error="ignore")
            for future in list(self._under_way):
                self._forget(future)


async def _end(batch: str) -> None:
    await asyncio.to_thread(end_batch, batch)


def _outcome(future: Future[Any]) -> Outcome | None:
    try:
        answer: Outcome | BatchError | None = future.result(_TURN_S)
    except KilledWorker:
        return None
    if isinstance(answer, BatchError):
        raise answer
    if answer is None or answer.status != "done":
        return answer
    try:
        return answer._replace(value=pickle.loads(answer.value))
    except Exception as error:
        return answer._replace(status="failed", value=None, reason=f"its result cannot be read here: {error}")

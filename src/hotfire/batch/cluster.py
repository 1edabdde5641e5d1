"""A Dask client: of a cluster of this process's own, or of one that has been checked."""
# mypy: allow-untyped-calls

import asyncio
import logging
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import dask.config
from distributed import Client, Scheduler, Security, SpecCluster, Worker
from distributed.utils import silence_logging_cmgr

from hotfire.batch.outcome import BatchError
from hotfire.batch.task import VERSION
from hotfire.runs.archived import Archive
from hotfire.runs.location import ArchiveError, is_url

_LOOPBACK = "127.0.0.1"
_ADDRESS = re.compile(r"((tcp|tls)://)?([\w.-]+|\[[0-9a-fA-F:]+\]):(?P<port>[0-9]{1,5})")
_CONNECT_S = 5
_MOST_WORKERS = 4  # by default
_SETTINGS = {
    "distributed.worker.profile.enabled": False,
    "distributed.scheduler.worker-ttl": None,  # a laptop may sleep
}


class _Scheduler(Scheduler):
    def start_http_server(self, *_: Any, **__: Any) -> None:
        """Dask opens one even with no dashboard."""


class _Worker(Worker):
    start_http_server = _Scheduler.start_http_server


@contextmanager
def own_cluster(workers: int | None) -> Iterator[Client]:
    """Its worker is threads of this process, which only watch over the helpers that do the work."""
    threads = workers or max(1, min(_MOST_WORKERS, (os.cpu_count() or 1) - 1))
    # Dask runs any code for whoever is let in, and every user of a machine reaches its loopback. Only this
    # process has the key. Dask's inproc would do too, but it connects a socket to a public address.
    security = Security.temporary()
    private = {"protocol": "tls", "host": _LOOPBACK, "port": 0, "security": security, "dashboard": False}
    with (
        TemporaryDirectory(prefix="hotfire-dask-") as scratch,
        dask.config.set(_SETTINGS | {"temporary-directory": scratch}),
        SpecCluster(
            scheduler={"cls": _Scheduler, "options": private},
            workers={0: {"cls": _Worker, "options": private | {"nthreads": threads, "memory_limit": 0}}},
            security=security,
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@contextmanager
def checked_cluster(address: str, places: Sequence[str]) -> Iterator[Client]:
    """`places` are the runs' paths or URLs."""
    # A client that is given a malformed address takes ten seconds to give up, and then prints a traceback.
    if not ((parts := _ADDRESS.fullmatch(address)) and int(parts["port"]) < 65_536):
        raise BatchError(f"{address!r} is not a scheduler's address, such as tcp://10.0.0.5:8786")
    try:
        client = Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError, RuntimeError, TypeError) as error:
        raise BatchError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with silence_logging_cmgr(logging.CRITICAL), client:  # or a lost scheduler gives a traceback
        if not client.nthreads():
            raise BatchError(f"the scheduler at {address} has no workers; start some with `dask worker`")
        _check_versions(client)
        for worker, problem in sorted(client.run(_unseen, places).items()):
            if problem:
                advice = "Each worker needs the runs at the same path, or its own credentials for the archive"
                raise BatchError(f"the worker {worker} cannot see the runs: {problem}. {advice}")
        yield client


def _check_versions(client: Client) -> None:
    found: dict[str, Any] = {
        f"the worker {worker}": theirs
        for worker, theirs in sorted(client.run(version, "hotfire", on_error="return").items())
    }
    try:
        found["the scheduler"] = client.run_on_scheduler(version, "hotfire")
    except ImportError as error:
        found["the scheduler"] = error
    for node, theirs in found.items():
        if theirs != VERSION:
            has = f"hotfire {theirs}" if isinstance(theirs, str) else "no hotfire"
            raise BatchError(
                f"{node} has {has}, and this is {VERSION}; install the same there, with the archive extra"
            )


async def _unseen(places: Sequence[str]) -> str | None:
    return await asyncio.to_thread(_first_unseen, places)


def _first_unseen(places: Sequence[str]) -> str | None:
    try:
        for url in {place.rpartition("/runs/")[0] for place in places if is_url(place)}:
            Archive(url).run_ids()
    except ArchiveError as error:
        return str(error)
    missing = (place for place in places if not is_url(place) and not Path(place).is_dir())
    return next((f"it has no folder {place}" for place in missing), None)

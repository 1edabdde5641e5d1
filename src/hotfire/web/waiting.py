"""Threads with a bounded queue. A request whose sender has hung up still waits in it."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

MAX_WAITING = 64

_Result = TypeVar("_Result")


class CrowdedError(Exception):
    """The work was not begun."""


class Threads:
    def __init__(self, count: int, what: str) -> None:
        self._pool, self._what, self._waiting = ThreadPoolExecutor(count, what), what, 0

    async def run(self, work: Callable[..., _Result], *arguments: object) -> _Result:
        if self._waiting >= MAX_WAITING:
            raise CrowdedError(
                f"{MAX_WAITING} {self._what} are waiting already; a script may be sending too many"
            )
        self._waiting += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._pool, work, *arguments)
        finally:
            self._waiting -= 1

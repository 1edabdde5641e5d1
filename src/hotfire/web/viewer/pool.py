"""Worker processes, so that no reading of runs ever holds up the process that carries Abort."""

import asyncio
import contextlib
import os
import pickle
import socket
import subprocess
import sys
import threading
from collections.abc import Awaitable, Callable

from hotfire.web.viewer.jobs import HEADER, Frame, Job, JobError

NICENESS = 10
BUSY = 429
IDLE_S = 30
_COMMAND = ("nice", "-n", str(NICENESS), sys.executable, "-P", "-m", "hotfire.web.viewer.worker")

OnPart = Callable[[bytes], Awaitable[None]]


class _Worker:
    def __init__(self, *modules: str) -> None:
        """It imports those modules without waiting for a job."""
        self._link, theirs = socket.socketpair()
        self._link.setblocking(False)
        with theirs:
            # It gets only the three standard descriptors, and a process group that Ctrl-C does not reach.
            self._process = subprocess.Popen(
                [*_COMMAND, *modules],
                stdin=theirs.fileno(),
                process_group=0,
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            )
        threading.Thread(target=self._process.wait, daemon=True).start()

    @property
    def is_alive(self) -> bool:
        return self._process.returncode is None

    async def do(self, job: Job, on_part: OnPart | None) -> tuple[int, bytes]:
        """The next part is not read until `on_part` returns, so a slow taker makes the worker wait."""
        await asyncio.get_running_loop().sock_sendall(self._link, pickle.dumps(job))
        while True:
            kind, length = HEADER.unpack(await self._read(HEADER.size))
            content = await self._read(length)
            if kind != Frame.PART or on_part is None:
                return kind, content
            await on_part(content)

    async def _read(self, size: int) -> bytes:
        content = bytearray()
        while len(content) < size:
            await asyncio.sleep(0)  # while data is waiting, `sock_recv` gives nothing else a turn
            if not (more := await asyncio.get_running_loop().sock_recv(self._link, size - len(content))):
                raise ConnectionResetError
            content += more
        return bytes(content)

    def end(self) -> None:
        self._link.close()  # which it takes as it would our death


class Pool:
    """Does `size` jobs at once and lets `queue` more wait. Any further one is refused."""

    def __init__(
        self,
        what: str,
        size: int,
        queue: int,
        limit_s: float | None,
        reuse: bool,
        preload: str = "reading",
        idle_s: float = IDLE_S,
    ) -> None:
        """Without `reuse` each job has a new process, whose memory goes back to the system with it.

        With it, the processes end once there has been no job for `idle_s`.
        """
        self._what, self._room, self._limit_s, self._reuse = what, size + queue, limit_s, reuse
        self._preload, self._idle_s = preload, idle_s
        self._resting: asyncio.TimerHandle | None = None
        self._turns = asyncio.Semaphore(size)
        self._idle: list[_Worker] = []
        self._cold = size if reuse else 0
        self._warming = threading.Lock()

    def warm_up(self) -> None:
        """Start the workers that are reused. It waits for the disk, so it is not for the event loop."""
        with self._warming, contextlib.suppress(OSError):  # which the first job will meet, and report
            while self._cold:
                self._idle.append(_Worker(self._preload))
                self._cold -= 1

    def _rest(self) -> None:
        if self._warming.acquire(blocking=False):  # or they are about to be used
            while self._idle:
                self._idle.pop().end()
                self._cold += 1
            self._warming.release()

    def _put_off_rest(self) -> None:
        if self._resting:
            self._resting.cancel()
        self._resting = asyncio.get_running_loop().call_later(self._idle_s, self._rest)

    def check_room(self) -> None:
        if not self._room:
            raise JobError(BUSY, f"the server is busy with other {self._what}; try again in a moment")

    async def do(self, job: Job, on_part: OnPart | None = None) -> bytes:
        """The job's answer. Cancelling this ends the process that works on it."""
        self.check_room()
        self._room -= 1
        try:
            async with self._turns, asyncio.timeout(self._limit_s):
                status, content = await self._in_a_worker(job, on_part)
        except TimeoutError:
            raise JobError(504, "that took too long, and was given up") from None
        except OSError as error:
            raise JobError(500, "the process that did this work ended, or could not start") from error
        finally:
            self._room += 1
        if status != Frame.DONE:
            raise JobError(status, content.decode())
        return content

    async def _in_a_worker(self, job: Job, on_part: OnPart | None) -> tuple[int, bytes]:
        if self._cold:
            await asyncio.to_thread(self.warm_up)
        while self._idle and not self._idle[-1].is_alive:
            self._idle.pop().end()
        # Starting a program waits for the disk, so a thread does it.
        worker = self._idle.pop() if self._idle else await asyncio.to_thread(_Worker)
        with contextlib.ExitStack() as ending:
            ending.callback(worker.end)
            answer = await worker.do(job, on_part)
            if self._reuse:
                ending.pop_all()
                self._idle.append(worker)
                self._put_off_rest()
            return answer

"""What the viewer's routes work with, and the bounds on what they may take."""

import asyncio
import os
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request, Response

from hotfire.runs.location import AnyPath
from hotfire.web.viewer.jobs import Folders, Job, JobError
from hotfire.web.viewer.messages import ImportProgress
from hotfire.web.viewer.pool import BUSY, IDLE_S, Pool

DEFAULT_DOWNLOAD_BPS = 10_000_000
# A browser opens six connections to a server, for all of its tabs. On a stand two are for commands, one for
# an export and these for the rest of the viewer, so that one is always free for Abort.
MAX_REQUESTS_ON_A_STAND = 2
MAX_WAITING_IMPORTS = 200
_IDLE_ALONE_S = 3600  # with no stand to leave memory to, what the workers have read is worth keeping


def elodin_folder() -> Path:
    return Path(os.environ.get("ELODIN_DB_DIR") or "~/.local/share/elodin").expanduser()


def download_bps() -> int:
    """A mistyped cap must not keep a stand's console from starting."""
    text = os.environ.get("WEBVIEWER_MAX_DOWNLOAD_BPS", "").strip()
    if text.isdecimal():
        return int(text)
    if text:
        problem = f"WEBVIEWER_MAX_DOWNLOAD_BPS is {text!r}, not a whole number of bytes a second"
        print(f"warning: {problem}; using {DEFAULT_DOWNLOAD_BPS}", file=sys.stderr)
    return DEFAULT_DOWNLOAD_BPS


class Pace:
    """One cap that all downloads share. 0 is none."""

    def __init__(self, bytes_per_s: int) -> None:
        self._bytes_per_s = bytes_per_s
        self._free_s = 0.0

    async def wait(self, size: int) -> None:
        now_s = time.monotonic()
        self._free_s = max(self._free_s, now_s) + (size / self._bytes_per_s if self._bytes_per_s else 0)
        await asyncio.sleep(self._free_s - now_s)


class Viewer:
    def __init__(self, data: AnyPath, on_a_stand: bool) -> None:
        self.folders = Folders(data.absolute(), elodin_folder())
        self.pace = Pace(download_bps())
        idle_s = IDLE_S if on_a_stand else _IDLE_ALONE_S
        self.queries = Pool("queries", size=2, queue=32, limit_s=120, reuse=True, idle_s=idle_s)
        self.reports = Pool("reports", size=1, queue=4, limit_s=600, reuse=False)
        self.exports = Pool("exports", size=1 if on_a_stand else 4, queue=0, limit_s=None, reuse=False)
        self._importer = Pool("imports", size=1, queue=MAX_WAITING_IMPORTS, limit_s=None, reuse=False)
        self.imports: dict[str, ImportProgress] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self.on_a_stand = on_a_stand
        self._requests: Counter[str] = Counter()

    @contextmanager
    def _connection(self, request: Request) -> Iterator[None]:
        address = request.client.host if request.client else ""
        if self.on_a_stand and self._requests[address] >= MAX_REQUESTS_ON_A_STAND:
            raise JobError(BUSY, "your earlier requests are still being answered; try again in a moment")
        self._requests += Counter([address])
        try:
            yield
        finally:
            self._requests -= Counter([address])

    async def do(self, request: Request, pool: Pool, function: str, *arguments: object) -> bytes:
        with self._connection(request):
            return await pool.do(Job(function, self.folders, arguments))

    async def ask(self, request: Request, function: str, *arguments: object) -> Response:
        """A worker's JSON, passed on unread."""
        content = await self.do(request, self.queries, function, *arguments)
        return Response(content, media_type="application/json")

    def start_import(self, source: str) -> ImportProgress:
        """It goes on when the browser leaves. Asking again while it does changes nothing."""
        if source not in self.imports or self.imports[source].state in ("done", "failed"):
            self._importer.check_room()
            self.imports[source] = ImportProgress(source, "waiting", 0.0, None)
            task = asyncio.create_task(self._import(self.imports[source]))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        return self.imports[source]

    async def _import(self, progress: ImportProgress) -> None:
        async def note(part: bytes) -> None:
            progress.state, progress.share = "running", float(part)

        try:
            await self._importer.do(Job("elodin.import_run", self.folders, (progress.source,), True), note)
            progress.state, progress.share = "done", 1.0
        except JobError as error:
            progress.state, progress.problem = "failed", str(error)


async def _viewer(request: Request) -> Viewer:
    viewer: Viewer = request.app.state.viewer
    return viewer


TheViewer = Annotated[Viewer, Depends(_viewer)]

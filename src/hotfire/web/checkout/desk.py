"""The checkout of a live run. The event loop only passes work on: to threads, and to a worker process."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from mmap import mmap
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from hotfire.checkout.results import Cell, CheckResult
from hotfire.checkout.ticking import due
from hotfire.journal.records import SECOND
from hotfire.runs.checkout.kept import Kept
from hotfire.services.clock import now_ns
from hotfire.web.backend import Backend
from hotfire.web.checkout.follower import SENDER, Follower, Picture, probe_disk
from hotfire.web.checkout.ledger import Ledger
from hotfire.web.viewer.jobs import Folders, Job, JobError
from hotfire.web.viewer.pool import Pool

if TYPE_CHECKING:
    from hotfire.profile.load import Loaded

_SHEET_GOOD_FOR_NS = SECOND
_PICTURE_GOOD_FOR_NS = 2 * SECOND
_DISK_PATIENCE_S = 2


@dataclass(frozen=True, slots=True)
class Work:
    """The last check that was ordered, until it gives a result."""

    kind: str
    problem: str | None = None  # None while it is under way


class Desk:
    def __init__(self, backend: Backend, folders: Folders, ring: mmap, loaded: "Loaded", kept: Kept) -> None:
        self._launch, self._folders = backend.launch, folders
        self.checks, self.plumbing = loaded.checks, loaded.plumbing
        self.ledger = Ledger(Path(backend.launch.run), backend.runtime, kept)
        self.work: Work | None = None
        self._follower = Follower(backend.launch, backend.runtime, ring, self.checks)
        self._thread, self._disk_thread = (
            ThreadPoolExecutor(1, "checkout"),
            ThreadPoolExecutor(1, "checkout disk"),
        )
        self._pool = Pool("checks", size=1, queue=0, limit_s=120, reuse=False)
        self._picture: Picture | None = None
        self._sheet: tuple[int, asyncio.Task[CheckResult | None]] | None = None
        self._job: asyncio.Task[None] | None = None

    @property
    def picture(self) -> Picture | None:
        picture = self._picture
        return picture if picture and now_ns() - picture.approach.time_ns < _PICTURE_GOOD_FOR_NS else None

    async def step(self) -> None:
        self._picture = await asyncio.get_running_loop().run_in_executor(self._thread, self._follower.step)
        for checklist in self.checks.checklists:
            ticks, picture = self.ledger.ticks.get(checklist.file), self.picture
            if ticks is not None and picture and not self.ledger.is_full:
                for mark in due(checklist, ticks, picture.outcomes[checklist.file]):
                    self.ledger.add(SENDER, picture.approach.time_ns, mark)
        self.ledger.flush()

    async def sheet(self) -> CheckResult | None:
        """All who ask within a second share one. None while the core is silent."""
        if not self._sheet or (self._sheet[1].done() and now_ns() - self._sheet[0] > _SHEET_GOOD_FOR_NS):
            self._sheet = now_ns(), asyncio.create_task(self._take_sheet())
        return await asyncio.shield(self._sheet[1])

    async def _take_sheet(self) -> CheckResult | None:
        loop = asyncio.get_running_loop()
        probe = loop.run_in_executor(
            self._disk_thread, probe_disk, Path(self._launch.run), self.checks.keys.disk_gb
        )
        try:
            disk, journal = await asyncio.wait_for(probe, _DISK_PATIENCE_S)
        except TimeoutError:
            disk = journal = Cell("the disk does not answer", "fail")
        return await loop.run_in_executor(self._thread, self._follower.sheet, disk, journal)

    def order(self, by: str, kind: str, *arguments: object) -> None:
        """Have a function of `viewer.analysis` work on the run as it is now, and keep its result."""
        time_ns, self.work = now_ns(), Work(kind)
        job = Job(
            f"analysis.{kind}", self._folders, (self._launch.run, self._launch.profile, time_ns, *arguments)
        )

        async def carry_out() -> None:
            try:
                self.ledger.add(by, time_ns, msgspec.json.decode(await self._pool.do(job), type=CheckResult))
                self.work = None
            except JobError as error:
                self.work = Work(kind, str(error))

        self._job = asyncio.create_task(carry_out())

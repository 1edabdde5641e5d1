"""The bounds on the viewer's worker processes."""

import asyncio

import psutil
import pytest

from hotfire.web.viewer.jobs import Folders, Job, JobError
from hotfire.web.viewer.pool import Pool
from tests.serving import wait_for


def workers():
    return [child for child in psutil.Process().children() if child.status() != "zombie"]


def test_a_full_queue_refuses_and_a_dead_or_slow_worker_costs_one_job(tmp_path):
    job = Job("library.entries", Folders(tmp_path, tmp_path), (False,))
    others = set(workers())

    async def work():
        pool = Pool("queries", size=1, queue=1, limit_s=60, reuse=False)
        jobs = [asyncio.create_task(pool.do(job)) for _ in range(3)]
        (await asyncio.to_thread(wait_for, lambda: set(workers()) - others)).pop().kill()
        killed, queued, refused = await asyncio.gather(*jobs, return_exceptions=True)
        assert (killed.status, queued, refused.status) == (500, b"[]", 429)
        with pytest.raises(JobError, match="too long"):
            await Pool("queries", size=1, queue=0, limit_s=0.01, reuse=True).do(job)

    asyncio.run(work())
    wait_for(lambda: set(workers()) <= others)

"""The bounds on the viewer's worker processes."""

import asyncio

import psutil
import pytest

from hotfire.web.viewer.jobs import Folders, Job, JobError
from hotfire.web.viewer.pool import Pool
from tests.diablo.recordings import RUN_ID, hot_fire
from tests.serving import wait_for
from tests.web.viewing import stuck_run


def workers():
    return [child for child in psutil.Process().children() if child.status() != "zombie"]


def test_a_full_queue_refuses_and_a_dead_or_slow_worker_costs_one_job(tmp_path):
    folders = Folders(tmp_path, tmp_path)
    stuck = Job("reading.events", folders, (stuck_run(tmp_path),))
    quick = Job("library.entries", folders, (True,))
    others = set(workers())

    async def work():
        pool = Pool("queries", size=1, queue=1, limit_s=60, reuse=False)
        jobs = [asyncio.create_task(pool.do(job)) for job in (stuck, quick, quick)]
        (await asyncio.to_thread(wait_for, lambda: set(workers()) - others)).pop().kill()
        killed, queued, refused = await asyncio.gather(*jobs, return_exceptions=True)
        assert (killed.status, queued, refused.status) == (500, b"[]", 429)
        with pytest.raises(JobError, match="too long"):
            await Pool("queries", size=1, queue=0, limit_s=0.5, reuse=True).do(stuck)

    asyncio.run(work())
    wait_for(lambda: set(workers()) <= others)


def test_an_import_that_is_cut_short_leaves_nothing(tmp_path):
    recording = hot_fire()
    for connector in range(20):
        recording.sensor(f"PT2.CH{connector}", "pressure_psi", [0], [0], [1])
    recording.save(tmp_path / "elodin")
    job = Job("elodin.import_run", Folders(tmp_path, tmp_path / "elodin"), (RUN_ID,), in_parts=True)
    others = set(workers())

    async def leave_once_begun(share):
        if float(share):
            assert len(list((tmp_path / "runs").iterdir())) == 1
            raise asyncio.CancelledError

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(Pool("imports", size=1, queue=0, limit_s=None, reuse=False).do(job, leave_once_begun))
    wait_for(lambda: set(workers()) <= others)
    assert list((tmp_path / "runs").glob(".*")) == []


def test_idle_workers_end_and_the_next_job_has_a_new_one(tmp_path):
    job = Job("library.entries", Folders(tmp_path, tmp_path), (True,))
    others = set(workers())

    async def work():
        pool = Pool("queries", size=1, queue=0, limit_s=None, reuse=True, idle_s=0.1)
        for _ in range(2):
            assert await pool.do(job) == b"[]"
            (used,) = set(workers()) - others
            assert await pool.do(job) == b"[]"
            assert set(workers()) - others == {used}
            await asyncio.to_thread(wait_for, lambda: set(workers()) <= others)

    asyncio.run(work())

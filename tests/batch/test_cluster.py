"""A scheduler with two worker processes, runs in S3, and a worker that is killed in the middle of a task."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest
from distributed import Client

from hotfire import open_run
from hotfire.archive.archives import open_archive, run_ids
from hotfire.archive.pull import pull_run
from hotfire.archive.push import push_run
from hotfire.batch import cluster as checks
from hotfire.batch.outcome import BatchError
from hotfire.sim.example import EXAMPLE
from tests.batch.season import CHAMBER, CONFIG, files_of, job, near, read_by
from tests.batch.test_jobs import BLIND
from tests.runs.cli import hotfire
from tests.serving import wait_for

pytestmark = pytest.mark.long

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class Cluster:
    def __init__(self, folder):
        self.folder, self.workers = folder, {}
        (folder / "blind.py").write_text(BLIND)
        file = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", file)
        self.client = Client(scheduler_file=str(file), set_as_default=False, timeout=60)
        self.address = self.client.scheduler.address

    def _start(self, program, *arguments):
        command = [sys.executable, "-m", f"distributed.cli.dask_{program}", *LOOPBACK, *arguments]
        with (self.folder / "log").open("a") as log:
            env = os.environ | {"TMPDIR": str(self.folder)}
            return subprocess.Popen(command, cwd=self.folder, env=env, stdout=log, stderr=log)

    def fill(self):
        while len(self.workers) < 2:
            process = self._start(
                "worker", self.address, "--no-nanny", "--nthreads", "1", "--preload", "blind.py"
            )
            self.workers[process.pid] = process
        wait_for(lambda: len(self.client.nthreads()) == 2, 120)

    def kill_worker_of(self, run_id, meanwhile):
        """`meanwhile` is called while that worker stands still, so before any other can have the run."""
        (address,) = [at for at, keys in self.client.processing().items() if any(run_id in k for k in keys)]
        process = self.workers.pop(self.client.run(os.getpid, workers=[address])[address])
        helpers = psutil.Process(process.pid).children()
        for each in (process, *helpers):
            each.send_signal(signal.SIGSTOP)
        meanwhile()
        process.kill()
        process.wait()
        for helper in helpers:
            with suppress(psutil.NoSuchProcess):
                helper.resume()
        wait_for(lambda: not any(each.is_running() and each.status() != "zombie" for each in helpers), 120)

    def empty(self):
        while self.workers:
            _, process = self.workers.popitem()
            process.kill()
            process.wait()
        wait_for(lambda: not self.client.nthreads(), 120)

    def close(self):
        self.empty()
        self.client.close()
        self.scheduler.kill()
        self.scheduler.wait()


@pytest.fixture(scope="module")
def cluster(s3, tmp_path_factory):
    started = Cluster(tmp_path_factory.mktemp("cluster"))
    yield started
    started.close()


@pytest.fixture
def twice(cluster, data, ids):
    """Runs a job on this machine and on the cluster."""

    def run(here, there, far_data=data):
        status, rows, said = job(*here, "--data", data, "--workers", 1)
        assert (status, [row["run"] for row in rows]) == (0, ids), said
        cluster.fill()
        status, far_rows, said = job(*there, "--data", far_data, "--scheduler", cluster.address)
        assert (status, far_rows) == (0, rows), said
        return rows

    return run


@pytest.fixture
def twice_with_a_death(twice, cluster, s3, bucket, data, ids):
    """The cluster has the archive, and loses the worker that makes a certain request."""
    for id_ in ids:
        push_run(data / "runs" / id_, open_archive(bucket))

    def kill():
        try:
            wait_for(s3.stalled, 120)
            cluster.kill_worker_of(ids[1], s3.fault)
        finally:
            s3.fault()

    def run(here, there, method, path):
        s3.fault("stall", method, ids[1] + path)
        with ThreadPoolExecutor(1) as thread:
            killed = thread.submit(kill)
            rows = twice(here, there, bucket)
            killed.result()
        return rows

    return run


def test_reports(twice_with_a_death, data, ids, tmp_path):
    here, there = tmp_path / "here", tmp_path / "there"
    twice_with_a_death(("reports", "--into", here), ("reports", "--into", there), "GET", "/index/")
    assert files_of(there) == files_of(here)
    for id_ in ids:
        text = hotfire("report", id_, "--data", data, "-o", tmp_path / "one.html").stdout
        assert (there / f"{id_}.txt").read_text() == text
        assert (there / f"{id_}.html").read_bytes() == (tmp_path / "one.html").read_bytes()
        assert (there / f"{id_}.json").read_text() == hotfire("report", id_, "--data", data, "--json").stdout


def test_replay(twice, data, tmp_path):
    profile = shutil.copytree(EXAMPLE, tmp_path / "stricter")
    (profile / "config.toml").write_text(CONFIG + '\n[[redlines]]\nsensor = "Bottle"\nabove = 100\n')
    command = ("replay", "--with-profile", profile)
    for row in twice(command, command):
        run = open_run(row["run"], data)
        bottle = run.samples("Bottle")
        assert row["elapsed_s"] == (bottle.arrival_ns[bottle.value > 100][0] - run.started_utc_ns) / 1e9
        assert (row["outcome"], "Bottle" in row["cause"]) == ("alarm", True)


def test_reprocess(twice_with_a_death, data, bucket, tmp_path):
    command = ("reprocess", "--calibration", data)
    rows = twice_with_a_death(command, command, "PUT", "-v")
    for id_ in run_ids(archive := open_archive(bucket)):
        pull_run(id_, archive, tmp_path / "back")
    assert files_of(tmp_path / "back" / "runs") == files_of(data / "runs")
    for row in rows:
        expected = read_by(CHAMBER, open_run(row["run"], data).samples("Chamber"))
        assert open_run(row["version"], bucket).samples("Chamber").value == near(expected)


def test_a_function_whose_file_the_workers_lack(twice, data, tmp_path):
    source = "def peak(run):\n    return {'psi': run.statistics(['Bottle'])[0].max}\n"
    (tmp_path / "mine.py").write_text(source)
    (tmp_path / "gone.py").write_text(f"import pathlib\npathlib.Path(__file__).unlink(True)\n{source}")
    for row in twice(("apply", f"{tmp_path}/mine.py:peak"), ("apply", f"{tmp_path}/gone.py:peak")):
        assert row["psi"] == max(open_run(row["run"], data).read("Bottle")["value"].drop_null().to_pylist())


def test_a_function_that_kills_its_workers_is_blamed_alone(cluster, season, ids, tmp_path):
    (tmp_path / "mine.py").write_text(
        f"import os, time\ndef f(run):\n    if run.id == '{ids[0]}':\n"
        "        os.kill(os.getppid(), 9)\n        time.sleep(999)\n    return 1\n"
    )

    def revive():
        while not ended:
            cluster.workers = {pid: each for pid, each in cluster.workers.items() if each.poll() is None}
            if not cluster.workers:
                cluster.fill()
            time.sleep(0.1)

    cluster.fill()
    with ThreadPoolExecutor(1) as thread:
        ended = False
        thread.submit(revive)
        try:
            status, rows, _ = job(
                "apply", f"{tmp_path}/mine.py:f", "--data", season, "--scheduler", cluster.address
            )
        finally:
            ended = True
    assert (status, [row["result"] for row in rows]) == (1, [None, 1, 1])
    assert "its worker was lost twice" in rows[0]["problem"]


def test_a_cluster_that_will_not_do_is_refused(cluster, tmp_path, monkeypatch):
    def refusal(address, places=()):
        with pytest.raises(BatchError) as raised, checks.checked_cluster(address, places):
            pass
        return str(raised.value)

    assert "is not a scheduler's address" in refusal("127.0.0.1:port")
    with socket.socket() as closed, monkeypatch.context() as patch:
        closed.bind(("127.0.0.1", 0))
        patch.setattr(checks, "_CONNECT_S", 0.2)
        assert "cannot reach a Dask scheduler" in refusal(f"tcp://127.0.0.1:{closed.getsockname()[1]}")
    cluster.fill()
    assert f"it has no folder {tmp_path}/absent" in refusal(cluster.address, [f"{tmp_path}/absent"])
    monkeypatch.setattr(checks, "VERSION", "0.0.1")
    assert "and this is 0.0.1" in refusal(cluster.address)
    cluster.empty()
    assert "has no workers" in refusal(cluster.address)

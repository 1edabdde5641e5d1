"""The commands, on this machine's own cluster."""

import os
import signal
import socket
import ssl
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest
from distributed.comm import connect, get_address_host_port

import hotfire as package
from hotfire import open_run
from hotfire.batch.cluster import own_cluster
from hotfire.batch.functions import NamedFunction, rows_of
from hotfire.batch.outcome import BatchError, Limits, Outcome, Result
from hotfire.batch.runner import Where, batch
from hotfire.batch.table import table_of
from hotfire.runs.store import RunError
from tests.batch.season import Day, job
from tests.runs.bench import damage_block
from tests.serving import wait_for

# Another test's stand would hold a job back.
BLIND = "from hotfire.services import burning; burning.running_beside = lambda _: []"


def test_runs_that_go_wrong_are_reported_and_the_rest_finish(data, ids, tmp_path):
    day = Day()
    raises, exits, swells = (day.save(data, number).id for number in range(3, 6))
    (data / "runs" / ids[0] / "run.json").write_text("{")
    damage_block(data / "runs" / ids[1], "Chamber")
    (tmp_path / "mine.py").write_text(f"""\
import os, time
def peak(run):
    print("a word from", run.id)
    if run.id == "{raises}": 1 / 0
    if run.id == "{exits}": os._exit(7)
    if run.id == "{swells}": held = b"x" * 500_000_000; time.sleep(999)
    return {{"samples": len(run.read("Chamber"))}}
""")
    limits = ("--memory", 400, "--workers", 2)
    status, rows, said = job("apply", f"{tmp_path}/mine.py:peak", "--data", data, *limits)
    assert (status, [row["run"] for row in rows]) == (1, [swells, exits, raises, *ids])
    causes = [
        "over 400 MB",
        "status 7",
        "mine.py, line 4",
        "run.json is damaged",
        "damaged: samples/",
    ]
    for row, cause in zip(rows, causes, strict=False):
        assert cause in row["problem"]
    assert [row["samples"] for row in rows[-2:]] == [len(open_run(i, data).read("Chamber")) for i in ids[1:]]
    assert rows[-1]["problem"] is None
    assert "6 runs: 2 done, 4 failed, 1 with damage" in said


def test_a_job_that_hangs_is_ended_and_the_next_is_begun(season, ids):
    outcomes = package.map_runs(lambda run: time.sleep(999), ids[:2], season, workers=1, timeout_s=0.1)
    assert [each.reason for each in outcomes] == ["it took over 0.1 s; --timeout allows more"] * 2


def test_a_function_from_python(season, ids):
    def first(run, name="Chamber"):
        return run.read(name).slice(0, 3), os.nice(0)

    outcomes = package.map_runs(first, ids[::-1], season, workers=1)
    assert [(each.run, each.status) for each in outcomes] == [(id_, "done") for id_ in ids[::-1]]
    assert [each.value for each in outcomes] == [
        (first(open_run(id_, season))[0], min(19, os.nice(0) + 10)) for id_ in ids[::-1]
    ]


def test_work_stops_during_a_burn_and_that_time_does_not_count(season, ids, tmp_path):
    burn, begun = tmp_path / "burn", tmp_path / "begun"

    def work(run):
        begun.write_text(str(os.getpid()))
        burn.touch()
        while burn.exists():
            time.sleep(0.01)

    def burning():
        if burn.exists() and psutil.Process(int(begun.read_text())).status() == psutil.STATUS_STOPPED:
            time.sleep(2.1)
            burn.unlink()
        return "example" if burn.exists() else None

    with batch(work, [season / "runs" / ids[0]], Where(), Limits(timeout_s=2), burning) as outcomes:
        assert [outcome.status for _, outcome in outcomes] == ["done"]


def test_this_machines_own_cluster_lets_in_only_its_command():
    async def greet(address, context):
        comm = await connect(address, timeout=30, ssl_context=context)
        await comm.close()

    with own_cluster(1) as client:
        for address in (client.scheduler.address, *client.nthreads()):
            client.sync(greet, address, client.connection_args["ssl_context"])
            keyless = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            keyless.check_hostname, keyless.verify_mode = False, ssl.CERT_NONE
            with (
                socket.create_connection(get_address_host_port(address), 30) as plain,
                suppress(ssl.SSLError, ConnectionError),
                keyless.wrap_socket(plain) as stranger,
            ):
                assert stranger.recv(1) == b""  # Dask greets whoever it has let in


def test_only_loopback_is_open_and_ctrl_c_leaves_nothing(season, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    (tmp_path / "slow.py").write_text(
        "import subprocess, tempfile\n"
        "def wait(run):\n    tempfile.mkdtemp()\n    subprocess.run('touch begun; sleep 999', shell=True)\n"
    )
    arguments = ["archive", "apply", "slow:wait", "--data", season, "-o", "out.csv"]
    command = [
        sys.executable,
        "-c",
        f"{BLIND}; import runpy; runpy.run_module('hotfire', run_name='__main__')",
        *arguments,
    ]
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | {"TMPDIR": str(scratch)}) as process:
        try:
            wait_for(lambda: (tmp_path / "begun").exists() or process.poll(), 120)
            started = psutil.Process(process.pid).children(recursive=True)
            sockets = psutil.Process(process.pid).net_connections()
            # The scheduler's and the worker's.
            assert [each.laddr.ip for each in sockets if each.status == "LISTEN"] == ["127.0.0.1"] * 2
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    wait_for(lambda: not any(each.is_running() and each.status() != "zombie" for each in started), 120)
    assert list(scratch.iterdir()) == []
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize(
    ("source", "spec", "cause"),
    [
        ("", "mine.py", "names no function"),
        ("", "absent.py:f", "cannot read"),
        ("", "absent.inner:f", "no Python module"),
        ("def f(:", "mine.py:f", "is not Python"),
        ("def g(run): pass", "mine:f", "has no function f"),
        ("import absent", "mine.py:f", "cannot be run on a worker: ModuleNotFoundError"),
    ],
)
def test_a_function_that_cannot_be_had_ends_the_batch(tmp_path, monkeypatch, source, spec, cause):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path[:])
    (tmp_path / "mine.py").write_text(source, "utf-8-sig")
    with pytest.raises(BatchError, match=cause):
        NamedFunction(spec)(None)


def test_what_functions_return_makes_one_table(season, ids):
    (statistics,) = open_run(ids[0], season).statistics(["Chamber"])
    assert rows_of(statistics)[0]["max"] == statistics.max
    values = [1, [{"run": 2, "mixed": "x"}, {"result": 2.5, "mixed": 3}], None]
    table = table_of(Outcome(str(n), "done", Result(rows_of(value))) for n, value in enumerate(values))
    assert table.to_pydict() == {
        "run": ["0", "1", "1"],
        "result": [1, None, 2.5],
        "run_": [None, 2, None],
        "mixed": [None, "x", "3"],
        "problem": [None] * 3,
    }
    with pytest.raises(RunError, match="peaks is a list"):
        rows_of({"peaks": [1, 2]})

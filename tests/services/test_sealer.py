import errno
import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest

from hotfire.journal.records import SECOND
from hotfire.services.sealer import SEALING_ALARM, SPACE_ALARM, Work, space_problem
from tests.runs.bench import fuel, record_run


@pytest.fixture
def rig(tmp_path, monkeypatch):
    """A run with one full piece and a little more."""
    run = record_run(tmp_path, [fuel(1000 * n, n) for n in range(1, 130)])
    rig = SimpleNamespace(burning=[False], free=10**12, alarms={}, pieces=lambda: len([*run.glob("index/*")]))

    def is_burning():
        assert not (rig.burning[0] and rig.pieces())
        return rig.burning.pop(0) if len(rig.burning) > 1 else rig.burning[0]

    monkeypatch.setattr(shutil, "disk_usage", lambda _: rig)
    rig.work = Work(run, is_burning, lambda report: rig.alarms.update({report.key: report.text}))
    return rig


def test_nothing_is_written_during_a_burn_even_one_that_begins_midway(rig):
    rig.burning = [True]
    rig.work.step(0)
    assert rig.pieces() == 0
    rig.burning = [False, True, True, False]
    rig.work.step(SECOND)
    assert (rig.pieces(), rig.burning) == (1, [False])
    rig.work.finish()
    assert rig.pieces() == 2


def test_low_space_alarms_early_and_the_last_of_it_is_the_journals(rig):
    rig.free = 200_000_000
    rig.work.step(0)
    assert (rig.pieces(), "0.2 GB are left" in rig.alarms[SPACE_ALARM]) == (0, True)
    rig.free = 2_000_000_000
    rig.work.step(SECOND)
    assert (rig.pieces(), rig.alarms[SPACE_ALARM]) == (1, None)
    assert space_problem(4 * 10**9, 1.2e6)  # under an hour at that rate
    assert not space_problem(5 * 10**9, 1.2e6)


def test_a_failed_write_alarms_and_is_made_again(rig, monkeypatch):
    def fail(_):
        raise OSError(errno.EIO, "Input/output error")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fail)
        rig.work.step(0)
    assert (rig.pieces(), "Input/output error" in rig.alarms[SEALING_ALARM]) == (0, True)
    rig.work.step(60 * SECOND)
    assert (rig.pieces(), rig.alarms[SEALING_ALARM]) == (1, None)


def test_it_is_ready_before_it_loads_anything_heavy():
    script = "import sys, hotfire.services.sealer; print(*{'numpy', 'pyarrow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b""

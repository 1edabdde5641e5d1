import errno
import mmap
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest
from msgspec import msgpack
from msgspec.structs import fields

from hotfire.journal.commands import Answer, Report, Restate
from hotfire.journal.file import JournalWriter, read_journal
from hotfire.journal.records import MS, SECOND, Received, Woke
from hotfire.runs.store import journal_path
from hotfire.services.recorder import DISK_ALARM, GAP_ALARM, Recorder
from hotfire.services.reporter import Reporter
from hotfire.services.ring import SEGMENT_BYTES, RingWriter
from hotfire.services.runtime import Launch, Runtime
from tests.runs.bench import BEGIN, profile, record_run
from tests.serving import wait_for

ALL_WELL = Report(DISK_ALARM, None, lasts=True)


def numbers(path):
    return [number for number, _ in read_journal(path)]


def full(*_):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.fixture
def rig(tmp_path):
    with mmap.mmap(-1, 3 * SEGMENT_BYTES) as memory:
        path, reports = tmp_path / "journal", []
        recorder = Recorder(memory, path, reports.append)
        yield SimpleNamespace(ring=RingWriter(memory), path=path, reports=reports, recorder=recorder)
        recorder.finish()


def test_a_gap_is_reported_with_its_size(rig):
    for n in range(400):
        rig.ring.append(Received(n, 21, bytes(10_000)))
    while rig.recorder.step(0):
        pass
    first = numbers(rig.path)[0]
    assert numbers(rig.path) == list(range(first, 400))
    assert (
        Report(GAP_ALARM, f"The recorder fell behind: {first} records are missing from the run")
        in rig.reports
    )
    assert Restate() in rig.reports


@pytest.mark.parametrize("steps_before", [0, 1])
def test_a_full_disk_is_reported_once_and_loses_nothing(rig, monkeypatch, steps_before):
    for _ in range(steps_before):
        rig.recorder.step(0)
    with monkeypatch.context() as patch:
        patch.setattr(os, "pwrite", full)
        for n in range(5):
            rig.ring.append(Woke(n))
            assert not rig.recorder.step(n)
    while rig.recorder.step(5):
        pass
    assert numbers(rig.path) == [0, 1, 2, 3, 4]
    alarm = Report(DISK_ALARM, "The run is not being saved: No space left on device", lasts=True)
    assert rig.reports[steps_before:] == [alarm, ALL_WELL]


def test_it_waits_for_the_writer_before_it(rig):
    other = JournalWriter(rig.path)
    rig.ring.append(Woke(0))
    assert not rig.recorder.step(0)
    assert "another process" in rig.reports[0].text
    other.close()
    assert rig.recorder.step(1)
    assert numbers(rig.path) == [0]


def test_it_syncs_at_least_every_half_second(rig, monkeypatch):
    synced = threading.Semaphore(0)
    monkeypatch.setattr(JournalWriter, "sync", lambda _: synced.release())
    for start_ms in range(0, 2000, 500):
        for ms in range(start_ms, start_ms + 500, 50):
            rig.ring.append(Woke(ms))
            rig.recorder.step(ms * MS)
            time.sleep(0.002)
        assert synced.acquire(timeout=10)


def test_a_stuck_sync_is_reported_and_does_not_stop_the_writing(rig, monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(JournalWriter, "sync", lambda _: released.wait(30))
    for second in range(7):
        rig.ring.append(Woke(second))
        rig.recorder.step(second * SECOND)
    released.set()
    assert numbers(rig.path) == list(range(7))
    assert "has not answered" in rig.reports[-1].text


def test_a_failed_sync_is_reported_until_one_works(rig, monkeypatch):
    def problem():
        rig.recorder.step(next(times_ns))
        return rig.reports[-1].text

    times_ns = iter(range(0, 2**62, 100 * MS))
    with monkeypatch.context() as patch:
        patch.setattr(JournalWriter, "sync", full)
        wait_for(lambda: "No space" in (problem() or ""))
    wait_for(lambda: problem() is None)


def test_a_report_waits_for_a_silent_core():
    outcomes, asked = iter(["unknown", "refused", "done", "done"]), []
    link = SimpleNamespace(ask=lambda _, report: asked.append(report.key) or Answer("", next(outcomes)))
    reporter = Reporter(link, "recorder")
    reporter.waiting.extend([Report("a", "first"), Report("b", "second")])
    for ms in range(0, 3000, 50):
        reporter.step(ms * MS)
    assert asked == ["a", "a", "a", "b"]


def test_the_process_survives_a_kill_and_a_silent_core_and_drains_at_the_end(tmp_path):
    run = record_run(tmp_path)
    with ExitStack() as stack:
        runtime = Runtime(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        stack.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)).bind(
            str(runtime.requests_socket)
        )
        ring_file = stack.enter_context(tempfile.TemporaryFile())
        ring_file.truncate(4 * SEGMENT_BYTES)
        ring = RingWriter(stack.enter_context(mmap.mmap(ring_file.fileno(), 0)))
        control, stand = (stack.enter_context(end) for end in socket.socketpair())
        unused = {
            field.name: field.type() for field in fields(Launch) if field.name not in ("profile", "tls")
        }
        used = {
            "profile": profile(),
            "tls": None,
            "run": str(run),
            "ring_fd": ring_file.fileno(),
            "control_fd": control.fileno(),
        }
        runtime.launch_file.write_bytes(msgpack.encode(Launch(**unused | used)))

        def start():
            command = [sys.executable, "-m", "hotfire.services.recorder", "recorder", runtime.folder]
            process = stack.enter_context(
                subprocess.Popen(command, pass_fds=[ring_file.fileno(), control.fileno()])
            )
            stack.callback(process.kill)
            return process

        records = [BEGIN, *(Received(n, 21, bytes(400)) for n in range(3000))]
        for record in records[:10]:
            ring.append(record)
        first = start()
        wait_for(lambda: len(numbers(journal_path(run))) == 10 and runtime.slot("pulse-recorder").read())
        first.terminate()
        ring.append(records[10])
        wait_for(lambda: len(numbers(journal_path(run))) == 11)
        first.kill()
        first.wait()
        for record in records[11:]:
            ring.append(record)
        stand.close()
        assert start().wait(30) == 0
    assert list(read_journal(journal_path(run))) == list(enumerate(records))

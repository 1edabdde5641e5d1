"""Time and memory at ten times the channels and at ten times the length, beside a small run as the baseline.

Each job runs in a new process, first on a tiny run so that no import is counted. Times are processor times.
"""

import argparse
import contextlib
import io
import re
import subprocess
import sys
import tempfile
import time
from itertools import groupby
from pathlib import Path

import pytest

from benchmarks.harness import stand
from hotfire import open_run
from hotfire.calibration.datasheet import datasheet_curves
from hotfire.checkout.watch import Watch
from hotfire.cli.main import main as cli
from hotfire.journal import frames
from hotfire.journal.commands import Shutdown
from hotfire.journal.file import JournalWriter, read_journal
from hotfire.journal.records import MS, SECOND, Received
from hotfire.profile.load import load_profile
from hotfire.runs import store
from hotfire.runs.sealing import seal
from hotfire.web.feed import Feed
from tests.core.rig import Rig
from tests.stands import fast
from tests.stands.small import write_small

BOARDS, PACKET_MS = 2, fast.CHUNKS  # of the small run; each channel at 1 kHz
BURN_EVERY_S = 30
_FIRST_BURN = 5000 // PACKET_MS
MOST_GROWTH = 12  # ten, and room for noise


def record(folder, boards, seconds):
    """Through the real core, with a burn every so often."""
    loaded = load_profile(write_small(folder / "profile", fast.tables(boards)))
    profile, rig, made = (
        loaded.profile,
        Rig(loaded.profile),
        fast.signals(boards, seconds * 1000 // PACKET_MS),
    )
    run = store.create_run(folder, profile, loaded.files, datasheet_curves(profile), True, 0, time.time_ns())
    fast.stamp(made, 0, 1000 / PACKET_MS)
    with contextlib.closing(JournalWriter(store.journal_path(run))) as journal:

        def flush():
            numbered = enumerate(rig.journal, journal.next_number)
            journal.append([frames.pack(number, frames.encode_record(each)) for number, each in numbered])
            rig.journal.clear()

        for number, packets in enumerate(made.T):
            rig.run(PACKET_MS)
            for id_, packet in enumerate(packets, fast.FIRST_ID):
                rig.feed(Received(rig.now_ms * MS, id_, packet.tobytes()))
            if number % (BURN_EVERY_S * 1000 // PACKET_MS) == _FIRST_BURN:
                rig.go(*["Armed"] * (number == _FIRST_BURN), "Fire")
                flush()
        rig.ask(Shutdown("the run is long enough"))
        rig.run(5000)
        flush()
    return run


def command(name, *options):
    def job(run):
        sys.argv = ["hotfire", name, str(run), *(option.format(run=run) for option in options)]
        with contextlib.redirect_stdout(io.StringIO()), pytest.raises(SystemExit, match=r"^0$"):
            cli()

    return job


def follow(run):
    """What the web process does with the journal, a second at a time."""
    loaded = load_profile(run / "profile")
    curves = datasheet_curves(loaded.profile)
    feed, recent = Feed(loaded.profile, curves), Watch(loaded.profile, curves, loaded.checks).recent
    records = (each for _, each in read_journal(store.journal_path(run)))
    for second, group in groupby(records, lambda each: each.time_ns // SECOND):
        feed.take(batch := list(group))
        recent.take(batch, second * SECOND)


def look(run):
    opened = open_run(run)
    assert all((opened.channels, opened.events, opened.duration_s))


def plot(run):
    opened = open_run(run)
    assert any(len(series.value) for series in opened.series(list(opened.channels)))


JOBS = {
    "following live": follow,
    "sealing": seal,
    "opening": look,
    "plotting all channels": plot,
    "report": command("report"),
    "export as Parquet": command("export", "--format=parquet", "-o", "{run}.parquet"),
    "export as CSV": command("export", "--format=csv", "-o", "{run}.csv"),
    "replay": command("replay"),
}


def do(job, tiny, run):
    JOBS[job](tiny)
    start_s = time.process_time()
    JOBS[job](run)
    peak_kb = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    print(time.process_time() - start_s, peak_kb * 1024 / 1e6)
    for exported in (*tiny.parent.glob(f"{tiny.name}.*"), *run.parent.glob(f"{run.name}.*")):
        exported.unlink()


def cost(job, tiny, run):
    program = [sys.executable, "-m", "benchmarks.scaling", "--do", job, str(tiny), str(run)]
    done = subprocess.run(program, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return tuple(map(float, done.stdout.split()))


def serving(boards, seconds):
    with (
        stand(fast.tables(boards)) as (server, others),
        fast.Sender(others.server[1], boards, 1000 / PACKET_MS),
    ):
        others.start()
        time.sleep(4)
        family = server.family()
        start_s = sum(sum(process.cpu_times()[:2]) for process in family)
        time.sleep(seconds)
        used_s = sum(sum(process.cpu_times()[:2]) for process in family) - start_s
        return used_s, sum(process.memory_full_info().pss for process in family) / 1e6


def tell(job, small, **larger):
    print(f"{job:<22} baseline {small[0]:6.3f} s {small[1]:4.0f} MB")
    for what, (seconds, megabytes) in larger.items():
        growths = seconds / small[0], megabytes / small[1]
        print(
            f"  {job}, 10 x the {what}: {seconds:.3f} s, {megabytes:.0f} MB; x {growths[0]:.1f} and"
            f" x {growths[1]:.1f}; <= {MOST_GROWTH}: {'met' if max(growths) <= MOST_GROWTH else 'MISSED'}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=120, help="of the small run")
    parser.add_argument("--only", choices=["serving", "runs"])
    parser.add_argument("--do", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.do:
        return do(options.do[0], *map(Path, options.do[1:]))
    print(
        f"The small stand has {BOARDS * fast.CONNECTORS} channels at 1 kHz; its run is {options.seconds} s."
    )
    if options.only != "runs":
        tell("serving for 10 s", serving(BOARDS, 10), channels=serving(10 * BOARDS, 10))
    if options.only != "serving":
        with tempfile.TemporaryDirectory() as folder:
            sizes = [
                (1, 9),
                (BOARDS, options.seconds),
                (10 * BOARDS, options.seconds),
                (BOARDS, 10 * options.seconds),
            ]
            tiny, *runs = (record(Path(folder, str(n)), *size) for n, size in enumerate(sizes))
            for job in JOBS:
                small, wide, long = (cost(job, tiny, run) for run in runs)
                tell(job, small, channels=wide, length=long)
    return None


if __name__ == "__main__":
    main()

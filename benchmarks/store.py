"""The store, on one hour of 100 channels at 1 kHz, beside pandas reading the same Parquet files.

The run is made once, by the real journal writer and sealer, which takes some minutes and 4 GB in the
temporary folder. `--quick` uses three minutes of it.
"""

import fcntl
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np

from hotfire import open_run
from hotfire.calibration.datasheet import datasheet_curves
from hotfire.journal import frames
from hotfire.journal.file import JournalWriter
from hotfire.journal.records import MS, SECOND, Entered, Moved, Received, Started, Stopped
from hotfire.profile import datasheets
from hotfire.profile import model as m
from hotfire.runs import catalog, index, store
from hotfire.runs.finding import list_runs
from hotfire.runs.sealing import seal
from hotfire.wire import codec, packets

BOARDS, CONNECTORS, CHUNKS = 10, 10, 10
NOISE_PSI = 0.05  # 17 bits of every code are noise
NAMES = [f"Pressure {number}" for number in range(1, BOARDS * CONNECTORS + 1)]
EIGHT = NAMES[::13]
_CHUNK = np.dtype([("stamp_ms", "<u4"), ("samples", [("connector", "u1"), ("code", "<i4")], CONNECTORS)])

MEMORY = """
import re, sys
from hotfire.cli.main import main
try:
    main()
finally:
    print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1], file=sys.stderr)
"""


def long_run(quick=False):
    """The run's folder. It has a 10 s burn at its middle."""
    length_s = 180 if quick else 3600
    data = Path(tempfile.gettempdir(), f"hotfire-benchmark-{store.FORMAT}.{index.VERSION}-{length_s}s")
    data.mkdir(exist_ok=True)
    with (data / "made").open("a+") as made:
        fcntl.flock(made, fcntl.LOCK_EX)
        if not (data / "made").stat().st_size:
            shutil.rmtree(data / "runs", ignore_errors=True)
            print(f"Making {length_s} s of run in {data}", flush=True)
            run = _record(data, length_s)
            began_s = time.process_time()
            seal(run)
            made.write(f"{time.process_time() - began_s}")
    return list_runs(data)[0]


def _profile():
    channels = [
        m.Channel(
            name=name, role=name, entity=f"PT{n // CONNECTORS + 1}.CH{n % CONNECTORS + 1}",
            board=21 + n // CONNECTORS, connector=n % CONNECTORS + 1, unit="psi",
            datasheet=datasheets.Ratiometric(1000),
        )
        for n, name in enumerate(NAMES)
    ]  # fmt: skip
    connectors = tuple(range(1, CONNECTORS + 1))
    boards = [
        m.Board(id=id_, key=f"pt{id_}", type="PT", ip=f"127.0.0.{id_}", connectors=connectors, reference=1)
        for id_ in range(21, 21 + BOARDS)
    ]
    burn = m.Hold(kind="burn", duration_ms=10_000, max_ms=10_000, then="Idle")
    return m.Profile(
        name="benchmark",
        digest="0" * 64,
        boards={board.id: board for board in boards},
        channels={channel.name: channel for channel in channels},
        valves={"Main": m.Valve(name="Main", entity="ACT_CMD.B2.CH1", board=12, channel=1)},
        states={"Idle": m.State(id=1, name="Idle"), "Fire": m.State(id=16, name="Fire", hold=burn)},
        boot_state="Idle",
    )


def _record(data, length_s):
    profile, random = _profile(), np.random.default_rng(1)
    run = store.create_run(data, profile, {}, datasheet_curves(profile), True, 0, 1_794_089_002 * SECOND)
    burn_s = length_s // 2
    with closing(JournalWriter(store.journal_path(run))) as journal:

        def append(records):
            numbered = enumerate(records, journal.next_number)
            journal.append([frames.pack(number, frames.encode_record(record)) for number, record in numbered])

        append([Started(0, None, False)])
        for second in range(length_s):
            if second in (burn_s, burn_s + 10):
                state, id_, previous = ("Fire", 16, "Idle") if second == burn_s else ("Idle", 1, "Fire")
                now_ns = second * SECOND
                append(
                    [Entered(now_ns, state, id_, previous, "asked"), Moved(now_ns, "Main", id_ == 16, state)]
                )
            append(_packets(second, burn_s <= second < burn_s + 10, random))
        append([Stopped(length_s * SECOND, "the benchmark's run is long enough", True)])
    return run


def _packets(second, is_burning, random):
    """One second of every board's, in order of arrival, with up to 0.4 ms of jitter."""
    ms = second * 1000 + np.arange(1000)
    level_psi = 20 + 5 * np.arange(len(NAMES)).reshape(BOARDS, 1, CONNECTORS) + 300 * is_burning
    psi = (
        level_psi
        + 10 * np.sin(ms / 40_000)[:, None]
        + random.normal(0, NOISE_PSI, (BOARDS, 1000, CONNECTORS))
    )
    chunks = np.empty((BOARDS, 1000), _CHUNK)
    chunks["stamp_ms"] = 100_000 + ms
    chunks["samples"]["connector"] = range(1, CONNECTORS + 1)
    chunks["samples"]["code"] = (0.1 + 0.8 * psi / 1000) * 2**31
    blank = packets.SensorData(
        "i", (*range(1, CONNECTORS + 1),), (0,) * CHUNKS, ((0,) * CHUNKS,) * CONNECTORS
    )
    head = codec.encode(blank)[: codec.CHUNKS_OFFSET]
    bodies = chunks.reshape(BOARDS, -1, CHUNKS)
    arrivals_ns = ms[CHUNKS - 1 :: CHUNKS] * MS + random.integers(100_000, 500_000, bodies.shape[:2])
    records = [
        Received(arrival_ns, 21 + board, head + body.tobytes())
        for board in range(BOARDS)
        for arrival_ns, body in zip(arrivals_ns[board].tolist(), bodies[board], strict=True)
    ]
    return sorted(records, key=lambda record: record.time_ns)


def _ms(function, *arguments, **options):
    began_s = time.perf_counter()
    function(*arguments, **options)
    return (time.perf_counter() - began_s) * 1000


def _verdict(is_met):
    return "met" if is_met else "MISSED"


def _pandas(run, start_s=None, end_s=None):
    import pandas as pd

    filters = [("channel", "in", EIGHT)]
    if start_s is not None:
        start, end = (open_run(run).started + pd.Timedelta(seconds=s) for s in (start_s, end_s))
        filters += [("time", ">=", start), ("time", "<=", end)]
    return pd.read_parquet(run / "samples", columns=["channel", "time", "value"], filters=filters)


def _windows(run, length_s):
    """Each query opens the run anew, as the server does, at a place that it has not just read."""
    random = np.random.default_rng(2)

    def series(*span, **options):
        assert all(len(found.value) for found in open_run(run).series(EIGHT, *span, **options))

    print(f"{'first query of the process, whole run':<40} {_ms(series):7.1f} ms")
    for width_s in (w for w in (0.1, 1, 10, 30, 60, 300, 1800) if w < length_s):
        starts_s = random.uniform(0, length_s - width_s, 15)
        ours = [_ms(series, start_s, start_s + width_s) for start_s in starts_s]
        arrival = np.median([_ms(series, s, s + width_s, clock="arrival") for s in starts_s[:3]])
        theirs = min(_ms(_pandas, run, start_s, start_s + width_s) for start_s in starts_s[:2])
        print(
            f"{f'8 channels, {width_s:g} s':<20} p50 {np.median(ours):5.1f}  max {max(ours):5.1f} ms"
            f"  <= 50: {_verdict(max(ours) <= 50):<6}  pandas {theirs:6.0f} ms"
            f"  by arrival, p50 {arrival:5.1f} ms"
        )
    ours, theirs = np.median([_ms(series) for _ in range(9)]), min(_ms(_pandas, run) for _ in range(2))
    print(
        f"{'8 channels, all':<20} p50 {ours:5.1f} ms  <= 50: {_verdict(ours <= 50)}  pandas {theirs:.0f} ms, "
        f"{theirs / ours:.0f} times as long  >= 20: {_verdict(theirs >= 20 * ours)}"
    )
    statistics_ms = _ms(open_run(run).statistics, EIGHT, 1, length_s - 1)
    print(f"{'statistics of 8 channels, nearly all':<40} {statistics_ms:7.1f} ms")


def _size(run, length_s):
    count = len(NAMES) * 1000 * length_s
    each = catalog.summarize(run).size_bytes / count
    parts = {
        name: sum(path.stat().st_size for path in run.glob(name))
        for name in ("journal", "samples/*", "index/*")
    }
    shares = ", ".join(f"{name.removesuffix('/*')} {size / count:.2f}" for name, size in parts.items())
    print(f"bytes per sample {each:.2f} ({shares})  <= 12: {_verdict(each <= 12)}")
    sealing_s = float((run.parents[1] / "made").read_text())
    print(f"sealing took {sealing_s:.0f} s of processor time, {100 * sealing_s / length_s:.1f} % of one core")


def _exports(run):
    eight = [f"--channel={name}" for name in EIGHT]
    cases = {
        "parquet, 8 channels, all": ["--format=parquet", *eight],
        "long-csv, 1 channel, all": ["--format=long-csv", eight[0]],
        "csv, 100 channels, 70 s": ["--end=70"],
    }
    for title, options in cases.items():
        began_s = time.perf_counter()
        command = [sys.executable, "-c", MEMORY, "export", str(run), "-o", "-", *options]
        done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
        peak_mb, took_s = int(done.stderr.split()[-1]) * 1024 / 1e6, time.perf_counter() - began_s
        print(f"export {title:<26} {took_s:5.1f} s  peak {peak_mb:4.0f} MB  < 500: {_verdict(peak_mb < 500)}")


def main():
    run = long_run("--quick" in sys.argv)
    length_s = round(open_run(run).duration_s)
    print(
        f"{length_s} s of {len(NAMES)} channels at 1 kHz, with {NOISE_PSI} psi of noise; 2000 points a series"
    )
    _size(run, length_s)
    _windows(run, length_s)
    _exports(run)


if __name__ == "__main__":
    main()

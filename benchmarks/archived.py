"""What the viewer fetches from S3 to plot an archived hour, beside downloading the run.

One hour is the example stand's, with a test at its end. The other is the store benchmark's 100 channels at
1 kHz, which takes 4 GB twice over; `--quick` uses three minutes of it. Each is made once.
"""

import os
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from msgspec.structs import replace

from benchmarks.store import long_run
from hotfire import open_run
from hotfire.calibration.datasheet import datasheet_curves
from hotfire.journal import frames
from hotfire.journal.commands import Shutdown
from hotfire.journal.file import JournalWriter
from hotfire.journal.records import MS, SECOND, Received
from hotfire.profile.load import load_profile
from hotfire.runs import catalog, index, store
from hotfire.runs.finding import list_runs
from hotfire.runs.sealing import seal
from hotfire.sim.example import EXAMPLE
from hotfire.sim.player import Player
from hotfire.sim.scenario import load_scenario
from hotfire.sim.virtual import VirtualStand
from hotfire.wire import codec, packets
from tests.archive.s3 import s3_server
from tests.runs.cli import hotfire
from tests.web.clients import operator
from tests.web.viewing import Viewer

TARGET_PERCENT = 2
LARGEST_PULL_BYTES = 500e6  # moto reads a whole file to serve each part of it
POINTS = 2 * 1440  # as the page asks
SETTLING_S, WAIT_S, WAITS = 10, 120, 29  # one simulated wait is repeated; it is as long as a piece


def stands_hour():
    data = Path(tempfile.gettempdir(), f"hotfire-benchmark-{store.FORMAT}.{index.VERSION}-example-hour")
    if not (data / "made").exists():
        print(f"Making an hour of the example stand in {data}", flush=True)
        shutil.rmtree(data, ignore_errors=True)
        seal(_record(data))
        (data / "made").touch()
    return list_runs(data)[0]


def _record(data):
    loaded = load_profile(EXAMPLE)
    profile = loaded.profile
    curves = {name: replace(curve, calibrated=True) for name, curve in datasheet_curves(profile).items()}
    stand = VirtualStand(profile, curves, loaded.plumbing, control=loaded.control)
    stand.run_for(SETTLING_S * 1000)
    first = len(stand.records)
    stand.run_for(WAIT_S * 1000)
    last = len(stand.records)
    scenario = load_scenario(EXAMPLE / "scenarios" / "nominal.toml", profile, loaded.plumbing)
    Player(scenario, stand, "control", lambda _: None).play()
    stand.run_for(WAIT_S * 1000)  # so that the burn is in a whole piece
    stand.ask(Shutdown("the hour is over"), "control")
    stand.run_until(lambda: stand.stopped)
    parts = [(0, stand.records[:first]), *((n, stand.records[first:last]) for n in range(WAITS))]
    run = store.create_run(data, profile, loaded.files, curves, True, 0, 1_794_089_002 * SECOND)
    with closing(JournalWriter(store.journal_path(run))) as journal:
        for waits, records in [*parts, (WAITS - 1, stand.records[last:])]:
            later = (frames.encode_record(_later(record, waits * WAIT_S * 1000)) for record in records)
            journal.append([frames.pack(n, body) for n, body in enumerate(later, journal.next_number)])
    return run


def _later(record, ms):
    record = replace(record, time_ns=record.time_ns + ms * MS)
    if not isinstance(record, Received):
        return record
    packet = codec.decode(record.data)
    packet = replace(packet, timestamp_ms=packet.timestamp_ms + ms)
    if isinstance(packet, packets.SensorData):
        packet = replace(packet, stamps_ms=tuple(stamp + ms for stamp in packet.stamps_ms))
    return replace(record, data=codec.encode(packet))


def _open_page(client, run_id, pool):
    """The page's requests, two at a time as it makes them. Gives what it then knows of the run."""

    def get(rest, **query):
        return client.get(f"/api/runs/{run_id}{rest}", params=query, timeout=300).raise_for_status().json()

    info = get("")
    plot = pool.submit(get, "/series", channel=info["first_shown"], points=POINTS)
    get("/events"), get("/video")
    assert all(series["values"] for series in plot.result())
    return info, get


def measure(title, run, s3):
    archive, size = s3.bucket(), catalog.summarize(run).size_bytes
    assert hotfire("archive", "push", archive, "--data", run.parents[1]).exit_code == 0
    print(f"{title}: {open_run(run).duration_s:.0f} s, {size / 1e6:.0f} MB")
    total = 0

    def count(what, began_s):
        nonlocal total
        requests = s3.requests()
        total += (fetched := sum(request.served for request in requests))
        print(
            f"  {what:<28} {fetched / 1e6:7.2f} MB {100 * fetched / size:6.2f} %"
            f" {len(requests):5} requests {time.perf_counter() - began_s:6.1f} s"
        )

    s3.requests()
    with Viewer(archive) as viewer, operator(viewer) as client, ThreadPoolExecutor() as pool:
        began_s = time.perf_counter()
        info, get = _open_page(client, run.name, pool)
        count(f"whole run, {len(info['first_shown'])} channels", began_s)
        began_s, burn = time.perf_counter(), info["firings"][0]
        get(
            "/series",
            channel=info["first_shown"],
            points=POINTS,
            start=burn["t0_s"] - 2,
            end=burn["end_s"] + 2,
        )
        count("zoom to the burn", began_s)
    percent = 100 * total / size
    print(
        f"  together {percent:.2f} %  < {TARGET_PERCENT}: {'met' if percent < TARGET_PERCENT else 'MISSED'}"
    )
    if size > LARGEST_PULL_BYTES:
        print(f"  baseline: its size, {size / 1e6:.0f} MB")
        return
    with tempfile.TemporaryDirectory() as folder:
        began_s = time.perf_counter()
        assert hotfire("archive", "pull", archive, "--data", folder).exit_code == 0
        count("baseline: downloading it", began_s)


def main():
    with tempfile.TemporaryDirectory() as folder, s3_server(Path(folder)) as s3:
        os.environ.update(s3.env, XDG_CACHE_HOME=folder, XDG_DATA_HOME=folder)
        measure("The example stand", stands_hour(), s3)
        measure("100 channels at 1 kHz", long_run("--quick" in sys.argv), s3)


if __name__ == "__main__":
    main()

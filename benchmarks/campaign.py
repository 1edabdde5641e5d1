"""The list of runs, a trend and the drift, from `hotfire view`, for 100 and 1,000 runs of one burn each.

The targets are 1 s for the list and for a trend, and time that grows no faster than the number of runs. The
baselines only read each run's smallest file, or list the archive's catalog. The runs are copies of one.

Pushing them all to moto would take a quarter of an hour. So one is pushed, and the others have only their
entries in the catalog. A list or a trend that read anything else would find them damaged, and fail here.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx

from hotfire.runs.archive_entry import CATALOG, entry_path
from hotfire.runs.location import data_folder
from tests.archive.s3 import s3_server
from tests.campaign.season import save, whole_burn
from tests.serving import HOTFIRE
from tests.web.viewing import Viewer

ASKED = {
    "list": "/api/runs",
    "trend": "/api/campaign/firings?kind=burn",
    "drift": "/api/campaign/drift?sensor=Chamber",
}
OF_BURNS = "SELECT stand, avg(isp_s) FROM burns GROUP BY stand"
OF_A_CHANNEL = "SELECT run, max(value) FROM samples WHERE channel = 'Chamber' GROUP BY run"
TARGETS_S = {"list": 1, "trend": 1}


def timed(work, *arguments):
    began_s = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began_s


def median(work, *arguments):
    return statistics.median(timed(work, *arguments) for _ in range(5))


def hotfire(*arguments):
    subprocess.run([*HOTFIRE, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)


@contextmanager
def viewing(data, folder):
    with Viewer(data, ELODIN_DB_DIR=folder / "none") as viewer:
        headers = {"authorization": f"Bearer {viewer.token}"}
        with httpx.Client(base_url=viewer.url, headers=headers, timeout=600, trust_env=False) as client:
            yield lambda url: client.get(url).raise_for_status().json()


def fill(get, count):
    get(ASKED["trend"])
    while get("/api/campaign/work")["running"]:
        time.sleep(0.1)
    assert get(ASKED["trend"])["count"] == count


def measure(data, folder, count):
    """With every cache empty at first."""
    os.environ["XDG_CACHE_HOME"] = tempfile.mkdtemp(dir=folder)
    with viewing(data, folder) as get:
        yield "first list", timed(get, ASKED["list"])
        yield "first whole trend", timed(fill, get, count)
        assert len(get(ASKED["list"])) == count
        for name, url in ASKED.items():
            yield name, median(get, url)
    yield "hotfire archive burns", timed(hotfire, "archive", "burns", "--data", data)
    yield "SQL, burns", timed(hotfire, "sql", OF_BURNS, "--data", data)


def locally(data, folder, count):
    yield "baseline", median(lambda: [path.read_bytes() for path in data.glob("runs/*/run.json")])
    yield from measure(data, folder, count)
    yield "SQL, one channel", timed(hotfire, "sql", OF_A_CHANNEL, "--data", data)


def on_s3(data, folder, count):
    with s3_server(folder) as s3:
        os.environ.update(s3.env)
        url, client = s3.bucket(), s3.client()
        bucket = url.removeprefix("s3://")
        first, *others = (run.name for run in data.glob("runs/*"))
        hotfire("archive", "push", url, first, "--data", data)
        entry = client.get_object(Bucket=bucket, Key=entry_path(first))["Body"].read()
        for name in others:
            client.put_object(
                Bucket=bucket, Key=entry_path(name), Body=entry.replace(first.encode(), name.encode())
            )
        yield "baseline", median(lambda: client.list_objects_v2(Bucket=bucket, Prefix=CATALOG))
        yield from measure(data_folder(url), folder, count)


def show(title, counts, few, many):
    print(f"{title:<24}" + "".join(f"{count:>7} runs" for count in counts) + "  per run, many / few")
    for name, took_s in many.items():
        growth = took_s / few[name] * counts[0] / counts[1]
        limit_s = TARGETS_S.get(name)
        verdict = f"<= {limit_s} s: {'met' if took_s <= limit_s else 'MISSED'}" if limit_s else ""
        print(f"  {name:<22}{few[name]:10.3f} s{took_s:10.3f} s{growth:8.2f}  {verdict}", flush=True)


def main():
    counts = (3, 10) if "--quick" in sys.argv else (100, 1000)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        run = save(whole_burn(), folder / "one")
        for count in counts:
            for number in range(count):
                copy = folder / str(count) / "runs" / f"{run.name[:-3]}{number:03}"
                shutil.copytree(run, copy, copy_function=os.link)
        for title, way in (("A local folder", locally), ("S3, by moto", on_s3)):
            show(title, counts, *(dict(way(folder / str(count), folder, count)) for count in counts))


if __name__ == "__main__":
    main()

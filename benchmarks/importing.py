"""Peak memory and speed of `hotfire import`, at two run lengths and from both kinds of source.

The recordings are of one sensor at 1 kHz, since memory could only grow with the length of a channel. The
baseline is pandas loading that sensor's export whole.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from hotfire import open_run
from hotfire.runs.diablo.sources import read_source
from tests.diablo.recordings import CONFIG, RUN_ID, START_US, write_component

TARGET_MB = 500
PART_ROWS = 600_000
PANDAS = "import glob, sys, pandas; [pandas.read_parquet(f) for f in glob.glob(sys.argv[1] + '/*.parquet')]"
# A child's peak starts at its parent's size, so the parent must be a small process.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def codes(rows):
    return (
        1e9 + 2e8 * np.sin(rows / 5000) + np.random.default_rng(rows[0]).normal(0, 1e4, len(rows))
    ).astype("u4")


def written_us(rows):
    return START_US + (rows // 10 + 1) * 10_000


FIELDS = {
    "timestamp_ns": lambda rows: ((START_US + rows * 1000) * 1000).astype("u8"),
    "pressure_psi": lambda rows: ((codes(rows) / 2**31 - 0.1) * 1250).astype("f4"),
    "raw_adc": codes,
    "cal_status": lambda rows: np.ones(len(rows), "u1"),
}


def parts(count):
    return (np.arange(first, min(first + PART_ROWS, count)) for first in range(0, count, PART_ROWS))


def record(folder, count):
    """A database and its export, a part at a time."""
    database, export = folder / "database" / RUN_ID, folder / "export" / RUN_ID
    export.mkdir(parents=True)
    for field, values in FIELDS.items():
        name, dtype = f"PT1_Cal.CH5.{field}", values(np.arange(1)).dtype
        write_component(database, name, dtype, (), map(written_us, parts(count)), map(values, parts(count)))
        schema = pa.schema({"time": pa.timestamp("us"), name: pa.from_numpy_dtype(dtype)})
        with pq.ParquetWriter(export / f"{name}.parquet", schema, use_dictionary=False) as writer:
            for rows in parts(count):
                writer.write_table(pa.table([written_us(rows), values(rows)], schema=schema))
    for source in (database, export):
        source.with_suffix(".toml").write_text(CONFIG)
    return database, export


def measure(*command):
    """Peak memory in MB, and seconds."""
    start_s = time.perf_counter()
    peak = subprocess.run(
        [sys.executable, "-c", MEASURE, *command], check=True, stdout=subprocess.PIPE
    ).stdout
    return int(peak) / 1e6, time.perf_counter() - start_s


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    for minutes in (5, 30) if parser.parse_args().quick else (60, 480):
        count = minutes * 60_000
        with tempfile.TemporaryDirectory() as folder:
            sources = record(Path(folder), count)
            baseline_mb, _ = measure(sys.executable, "-c", PANDAS, sources[1])
            for source in map(read_source, sources):
                data = Path(folder, f"data-{source.form}")
                peak_mb, took_s = measure(
                    Path(sys.executable).with_name("hotfire"), "import", source.path, "--data", data
                )
                (run,) = (data / "runs").glob("[!.]*")
                assert open_run(run).statistics(["Fuel Tank"])[0].count == count
                print(
                    f"{source.form:<8} {minutes:>3} min, {source.size_bytes / 1e6:5.0f} MB: {took_s:5.1f} s, "
                    f"peak {peak_mb:4.0f} MB (pandas {baseline_mb:.0f} MB); "
                    f"under {TARGET_MB} MB: {'met' if peak_mb < TARGET_MB else 'MISSED'}"
                )


if __name__ == "__main__":
    main()

"""What is stored of a block, against the same worked out sample by sample."""

import io
import math
from itertools import groupby, pairwise

import numpy as np
import pyarrow.parquet as pq
import pytest

from hotfire.journal.records import MS
from hotfire.runs.blocks import outline_of, views_of
from hotfire.runs.parquet import encode_samples
from hotfire.telemetry.samples import Samples

COUNT = 9000


def block_of(step_us, pause_ms=0, failed=0, late=False, scans=9):
    """Packets of so many scans, with one pause. Values repeat, so that a bucket has several extremes."""
    chance, numbers = np.random.default_rng(1), np.arange(COUNT)
    times_ns = 10**18 + numbers * step_us * 1000 + (numbers >= 4500) * pause_ms * MS
    arrivals_ns = times_ns[scans - 1 :: scans].repeat(scans) + MS
    arrivals_ns[900:909] += late * 700 * MS
    values = chance.integers(0, 50, COUNT).astype(float)
    values[chance.integers(1, COUNT, failed)] = np.nan
    return Samples(times_ns, chance.integers(0, 50, COUNT).astype(float), values, arrivals_ns)


def usual(times_ns, quantile):
    steps = sorted(b - a for a, b in pairwise(times_ns) if b > a)
    return steps[int(quantile * (len(steps) - 1))]


def extremes(rows, shift):
    kept = set()
    for _, bucket in groupby(range(len(rows)), lambda n: rows[n][0] >> shift):
        known, gaps = [], []
        for n in bucket:
            (gaps if math.isnan(rows[n][1]) else known).append(n)
        kept |= {*gaps[:1], *(pick(known, key=lambda n: rows[n][1]) for pick in (min, max) if known)}
    return [rows[n] for n in sorted(kept)]


@pytest.mark.parametrize("step_us", [40, 1900, 2100])
@pytest.mark.parametrize(
    "trouble", [{"scans": 1}, {"pause_ms": 4}, {"pause_ms": 900, "failed": 9}, {"late": True}], ids=str
)
def test_a_blocks_outline_and_views_are_those_of_its_samples(step_us, trouble):
    block = block_of(step_us, **trouble)
    outline = outline_of(block)
    views = {name: list(zip(*points, strict=True)) for name, points in views_of(block, outline, False)}
    known = [value for value in block.value if not math.isnan(value)]
    assert (outline.moments.count, outline.moments.mean) == (len(known), pytest.approx(np.mean(known)))
    packet_ns = usual(sorted(block.arrival_ns.tolist()), 0.5)
    for clock, column in (("sample", block.time_ns), ("arrival", block.arrival_ns)):
        order = sorted(range(COUNT), key=column.__getitem__)
        times_ns = column[order].tolist()
        longest_ns = max(round(2.5 * usual(times_ns, 0.9)), packet_ns, 5 * MS)
        gaps = [(a, (b - a) // 1000) for a, b in pairwise(times_ns) if b - a > longest_ns]
        assert (outline.extent(clock).silence_ns, views.get(f"gaps {clock}", [])) == (longest_ns, gaps)
        statuses = zip(times_ns, np.isfinite(block.value[order]), strict=True)
        assert views[f"status {clock} changes"] == [next(run) for _, run in groupby(statuses, lambda r: r[1])]
        levels = [name for name in views if name.split()[1] == clock and name.split()[-1].isdecimal()]
        assert len(levels) >= 2
        for name in levels:
            quantity, _, shift = name.split()
            rows = list(zip(times_ns, getattr(block, quantity)[order].tolist(), strict=True))
            np.testing.assert_equal(views[name], extremes(rows, int(shift)))


def test_each_row_group_has_its_own_times():
    blocks = [block_of(40), block_of(40), block_of(40, late=True), block_of(40, pause_ms=1)]
    table = pq.read_table(io.BytesIO(encode_samples(zip("abcd", blocks, strict=True), True, {})))
    for name in ("time", "arrival"):
        expected_us = np.concatenate([getattr(block, f"{name}_ns") for block in blocks]) // 1000
        assert table[name].cast("int64").to_pylist() == expected_us.tolist()

import math
from collections import defaultdict, deque

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotfire.journal.records import MS, SECOND
from hotfire.runs.thinning import Points
from hotfire.telemetry.events import LogLine
from hotfire.web.history import BUCKET_NS, History, envelope
from hotfire.web.outbox import MAX_EVENTS, Outbox


def points(rows):
    """From (time in ms, value) pairs."""
    return Points(np.array([t * MS for t, _ in rows], np.int64), np.array([v for _, v in rows], float))


def rows(found):
    return [(t / MS, None if math.isnan(v) else v) for t, v in zip(*found, strict=True)]


def history_of(*batches):
    history = History(silence_ns=SECOND)
    for batch in batches:
        history.add(points(batch))
    return history


@given(st.dictionaries(st.integers(0, 900), st.integers(-99, 99), min_size=1), st.integers(1, 9))
def test_each_bucket_keeps_its_extremes_at_their_times_whatever_the_order(samples, batch):
    pairs = list(samples.items())
    kept = rows(history_of(*(pairs[i : i + batch] for i in range(0, len(pairs), batch))).since(0))

    buckets = defaultdict(list)
    for time_ms, value in pairs:
        buckets[time_ms // 50].append((value, time_ms))
    assert kept == sorted({(t, v) for bucket in buckets.values() for v, t in (min(bucket), max(bucket))})


@pytest.mark.parametrize("late", [False, True])
def test_a_fast_boards_buckets_keep_the_same_points(late):
    chance, times_ns = np.random.default_rng(1), np.r_[:2000, 3000:5000] * 100_000
    values = chance.integers(0, 300, len(times_ns)).astype(float)
    values[chance.integers(0, len(values), 5)] = math.nan
    samples = Points(times_ns, values).take(np.r_[1000:4000, :1000] if late else slice(None))
    history = History(SECOND)
    history.add(samples)
    assert rows(history.since(0)) == rows(envelope(samples, BUCKET_NS))


@given(st.dictionaries(st.integers(0, 200), st.integers(0, 3), min_size=2, max_size=20))
def test_a_packets_few_samples_keep_the_points_that_they_would_in_any_order(samples):
    pairs = sorted(samples.items())
    assert rows(envelope(points(pairs), BUCKET_NS)) == rows(envelope(points(pairs[::-1]), BUCKET_NS))


def test_a_sample_without_a_value_is_a_gap_and_hides_no_spike():
    history = history_of([(0, 1), (10, math.nan), (20, 900), (30, math.nan), (40, 2)])
    assert rows(history.since(0)) == [(0, 1), (10, None), (20, 900)]


def test_a_silence_is_a_gap_until_a_late_packet_fills_it():
    history = history_of([(0, 1)], [(1800, 3)])
    assert [value for _, value in rows(history.since(0))] == [1, None, 3]
    assert [value for _, value in rows(history.since(1800 * MS))] == [None, 3]

    assert history.add(points([(920, 2)])) == 900 * MS
    assert rows(history.since(0)) == [(0, 1), (920, 2), (1800, 3)]


def test_only_five_minutes_are_kept():
    history = history_of([(t, t) for t in range(0, 400_001, 500)])
    assert rows(history.since(0))[0] == (100_000, 100_000)


def noisy_history(spike_ms):
    values = np.random.default_rng(1).normal(size=300_000)
    values[spike_ms] = 900
    history = History(SECOND)
    history.add(Points(np.arange(300_000) * MS, values))
    return history


def test_a_new_page_is_filled_in_small_updates_that_keep_the_spike():
    histories = dict.fromkeys(map(str, range(20)), noisy_history(spike_ms=12_345))
    outbox = Outbox(histories, deque(), 300 * SECOND)
    patches = []
    while update := outbox.take(None, 300 * SECOND).traces:
        assert sum(len(patch.values) for patch in update) < 12_000
        patches += update

    assert [patch.channel for patch in patches] == list(histories)
    for patch in patches:
        assert patch.from_ms + patch.offsets_ms[patch.values.index(900)] == 12_345
        assert patch.offsets_ms == sorted(patch.offsets_ms)


def test_unsent_event_lines_are_bounded():
    outbox = Outbox({}, deque(), 0)
    outbox.events.extend(LogLine(i, "note", "info", "") for i in range(3 * MAX_EVENTS))
    sent = []
    while lines := outbox.take(None, 0).events:
        sent += [line.time_ns for line in lines]
    assert sent == [*range(2 * MAX_EVENTS, 3 * MAX_EVENTS)]


@pytest.mark.parametrize("seed", range(20))
def test_full_buckets_are_thinned_like_any_others(seed):
    chance = np.random.default_rng(seed)
    times_ns = np.sort(chance.choice([0, 1, 4], 900) * BUCKET_NS + chance.integers(0, BUCKET_NS, 900))
    values = chance.integers(0, 50, 900).astype(float)  # with ties
    values[chance.random(900) < chance.choice([0, 0.01, 1])] = np.nan
    history = History(10 * BUCKET_NS)
    history.add(Points(times_ns, values))
    np.testing.assert_equal(tuple(history.since(0)), tuple(envelope(Points(times_ns, values), BUCKET_NS)))

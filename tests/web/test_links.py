"""C2: slow, stopped and broken links, in virtual time."""

import random
import zlib
from bisect import bisect_left
from collections import defaultdict, deque
from dataclasses import replace

import msgspec
import numpy as np
import pytest

from hotfire.calibration.datasheet import datasheet_curves
from hotfire.journal.records import MS, SECOND
from hotfire.runs.thinning import Points
from hotfire.sim.virtual import VirtualStand
from hotfire.telemetry.events import LogLine
from hotfire.web.history import BUCKET_NS, History
from hotfire.web.outbox import MAX_EVENTS, Outbox
from tests.stands.small import load
from tests.web.links import example_with, gauges

TICK_NS = 50 * MS
OPENED_NS, END_NS = 300 * SECOND, 620 * SECOND
SPIKES_MS = range(20_007, 600_000, 19_993)  # further apart than the widest bucket
SLOW, FAST = 20_000, 10**8  # bytes a second


class Noise:
    """The history of a noisy channel with spikes of one sample, as far as the clock has got."""

    def __init__(self):
        self.now_ns = OPENED_NS
        values = np.random.default_rng(1).normal(400, 3, END_NS // MS)
        values[SPIKES_MS] = 900
        whole = Points(np.arange(len(values)) * MS, values)
        self._parts = [History(SECOND) for _ in range(3)]
        for n, history in enumerate(self._parts):
            history.add(whole.take(slice(n * 250_000, (n + 1) * 250_000)))
        self._points = Points(*map(np.concatenate, zip(*(h.since(0) for h in self._parts), strict=True)))

    def since(self, from_ns):
        return self._points.split(self.now_ns)[0].split(max(from_ns, self.now_ns - 300 * SECOND))[1]


class Browser:
    """At the end of a link that sends one update after another, compressed as the server's WebSocket does."""

    def __init__(self, status):
        self.noise, self.status = Noise(), status
        self.names = [reading.name for reading in status.readings]
        lines = (LogLine(n * 7919, "valve", "info", f"Valve {n} commanded open") for n in range(MAX_EVENTS))
        self.outbox = Outbox(dict.fromkeys(self.names, self.noise), deque(lines), OPENED_NS)
        self.points = defaultdict(list)  # by channel: (time in ms, value)
        self.ages_ns, self.thinned, self.lines = [], [], []
        self._deflate = zlib.compressobj(wbits=-12, memLevel=5)
        self._on_the_way = deque()
        self._free_ns = self._shown_ns = self._marked_ns = OPENED_NS
        self._chance = random.Random(1)

    def run(self, seconds, bytes_per_s):
        for _ in range(seconds * SECOND // TICK_NS):
            self.noise.now_ns = now_ns = self.noise.now_ns + TICK_NS
            while self._on_the_way and self._on_the_way[0][0] <= now_ns:
                self._receive(*self._on_the_way.popleft())
            if self.outbox.pace.allows(now_ns):
                self._send(now_ns, bytes_per_s)

    def _send(self, now_ns, bytes_per_s):
        for name in self.names:
            self.outbox.mark(name, self._marked_ns - BUCKET_NS)
        self._marked_ns = now_ns
        readings = [replace(r, value=self._chance.gauss(400, 3)) for r in self.status.readings]
        update = self.outbox.take(replace(self.status, time_ns=now_ns, readings=readings), now_ns)
        # Channels that are all alike would compress as real ones do not.
        traces = [replace(p, values=self._noise_like(p.values)) for p in update.traces]
        text = msgspec.json.encode(replace(update, traces=traces))
        size = len(self._deflate.compress(text) + self._deflate.flush(zlib.Z_SYNC_FLUSH))
        self._free_ns = max(self._free_ns, now_ns) + size * SECOND // bytes_per_s
        self._on_the_way.append((self._free_ns + 10 * MS, update))

    def _noise_like(self, values):
        return [self._chance.randrange(3_900_000, 4_100_000) / 10_000 for _ in values]

    def _receive(self, arrival_ns, update):
        self.outbox.pace.answered(arrival_ns)
        self.ages_ns.append(arrival_ns - self._shown_ns)  # of what the page showed until now
        self._shown_ns = update.now_ns
        self.thinned.append(update.thinned)
        self.lines += update.events
        for patch in update.traces:
            points = self.points[patch.channel]
            times_ms = (patch.from_ms + offset for offset in patch.offsets_ms)
            points[bisect_left(points, (patch.from_ms,)) :] = zip(times_ms, patch.values, strict=True)

    def assert_has_spikes(self, from_ms, to_ms):
        for name in self.names:
            found = [t for t, value in self.points[name] if value == 900 and from_ms <= t < to_ms]
            assert found == [t for t in SPIKES_MS if from_ms <= t < to_ms]

    def points_between(self, from_ms, to_ms):
        return {sum(from_ms <= t < to_ms for t, _ in self.points[name]) for name in self.names}


def status_of(folder, boards):
    profile = load(example_with(folder / "profile", gauges(boards)))
    stand = VirtualStand(profile, datasheet_curves(profile))
    stand.run_for(100)
    return stand.status()


@pytest.mark.parametrize(("boards", "seconds"), [(3, 300), (10, 90)], ids=["46 channels", "102 channels"])
def test_minutes_at_20_kb_a_second(tmp_path, boards, seconds):
    browser = Browser(status_of(tmp_path, boards))
    browser.run(30, SLOW)
    browser.assert_has_spikes(35_000, 328_000)  # those from before it was opened too
    browser.run(seconds - 30, SLOW)
    browser.assert_has_spikes(300_000, 298_000 + 1000 * seconds)
    assert max(browser.ages_ns) < 1700 * MS  # from which on a page calls its link lost
    assert all(browser.thinned[10:])
    assert len(browser.lines) == MAX_EVENTS


def test_resolution_comes_back_with_the_link(tmp_path):
    browser = Browser(status_of(tmp_path, 3))
    browser.run(3, FAST)
    assert browser.points_between(295_000, 300_000) == {200}
    assert not any(browser.thinned)

    browser.run(6, SLOW // 2)
    assert browser.thinned[-1]
    assert max(browser.points_between(305_000, 307_000)) < 40
    browser.run(5, FAST)
    assert not browser.thinned[-1]
    assert browser.points_between(305_000, 307_000) == {80}


def test_a_reader_that_stops_is_sent_two_updates_and_then_the_peaks_that_it_missed(tmp_path):
    browser = Browser(status_of(tmp_path, 0))
    browser.run(2, FAST)
    pace, now_ns = browser.outbox.pace, browser.noise.now_ns
    browser.noise.now_ns += 200 * SECOND
    browser.outbox.take(None, now_ns)
    assert not pace.allows(browser.noise.now_ns)

    pace.answered(browser.noise.now_ns)
    browser.run(10, SLOW)
    browser.assert_has_spikes(305_000, 510_000)

"""Consecutive data packets of one board that all have the same shape, as one array."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from hotfire.core.board_clock import TICK_NS, BoardClock
from hotfire.core.board_stream import BoardStream
from hotfire.journal.records import MS, Received
from hotfire.wire import codec

Numbers = NDArray[np.int64]


@dataclass(frozen=True, slots=True)
class Train:
    connectors: bytes
    chunks: NDArray[np.uint8]  # by packet, chunk and byte
    _datagrams: list[bytes]
    _stamps_ms: Numbers  # by packet and chunk
    _arrivals_ns: Numbers

    @property
    def arrivals_ns(self) -> Numbers:
        """Of each chunk."""
        return self._arrivals_ns.repeat(self.chunks.shape[1])

    def place(self, stream: BoardStream) -> Numbers | None:
        """`BoardStream.samples` for all at once. None, with nothing done, unless all are new and steady."""
        firsts_ms, lasts_ms = self._stamps_ms[:, 0].tolist(), self._stamps_ms[:, -1].tolist()
        keys = stream.new_keys(self._datagrams, lasts_ms)
        if keys is None or (newest_ns := self._follow(stream.clock)) is None:
            return None
        stream.remember_all(keys)
        take, scans = stream.gaps.take, self.chunks.shape[1]
        for data, first_ms, last_ms, arrival_ns in zip(
            self._datagrams, firsts_ms, lasts_ms, self._arrivals_ns.tolist(), strict=True
        ):
            take(data, first_ms, last_ms, scans, arrival_ns)
        return self._spread(newest_ns, stream.clock)

    def _follow(self, clock: BoardClock) -> Numbers | None:
        """The time of each packet's last stamp, as `BoardClock.steady` would give it."""
        lasts_ms, arrivals_ns = self._stamps_ms[:, -1], self._arrivals_ns
        if clock.newest_ms is None or arrivals_ns[-1] - arrivals_ns[0] > clock.window_ns:
            return None
        ahead_ms = (np.diff(lasts_ms, prepend=clock.newest_ms) % 2**32).cumsum()
        if ahead_ms[-1] >= 2**31:
            return None
        board_ns = (clock.newest_ms + ahead_ms) * MS
        offsets_ns = arrivals_ns - board_ns
        if offsets_ns.max() - min(offsets_ns.min(), clock.offsets[0][1]) > clock.late_ns:
            return None
        least_ns = np.minimum(np.minimum.accumulate(offsets_ns), _least_so_far(clock, arrivals_ns))
        # The clock forgets an offset once a later one is as small, so it needs to hear only the others.
        for row in np.flatnonzero(offsets_ns == np.minimum.accumulate(offsets_ns[::-1])[::-1]):
            clock.steady(int(lasts_ms[row]), int(arrivals_ns[row]))
        newest_ns: Numbers = board_ns + least_ns
        return newest_ns

    def _spread(self, newest_ns: Numbers, clock: BoardClock) -> Numbers:
        """Each chunk at its time, or a tick after the one before."""
        times_ns = (newest_ns[:, None] - (self._stamps_ms[:, -1:] - self._stamps_ms) * MS).ravel()
        ticks_ns = np.arange(TICK_NS, (len(times_ns) + 1) * TICK_NS, TICK_NS)
        placed: Numbers = np.maximum.accumulate(np.maximum(times_ns - ticks_ns, clock.last_ns))
        placed += ticks_ns
        clock.last_ns = int(placed[-1])
        return placed


def _least_so_far(clock: BoardClock, arrivals_ns: Numbers) -> Numbers:
    """At each of these times, the least of the clock's offsets that its window still holds."""
    starts_ns = arrivals_ns - clock.window_ns
    leaving = list(takewhile(lambda entry: entry[0] < starts_ns[-1], clock.offsets))
    staying_ns = clock.offsets[len(leaving)][1] if len(leaving) < len(clock.offsets) else 2**62
    left = np.array([arrival_ns for arrival_ns, _ in leaving], np.int64).searchsorted(starts_ns)
    return np.array([*(offset_ns for _, offset_ns in leaving), staying_ns])[left]


def train_of(records: Sequence[Received], gap_ms: int) -> Train | None:
    """Of datagrams of one length. None unless all are sound, alike, and have plausible stamps."""
    first = records[0].data
    try:
        connectors = codec.sensor_connectors(first)
    except codec.MalformedError:
        return None
    if first[0] != codec.SENSOR_DATA or not connectors:
        return None
    start, width = codec.CHUNKS_OFFSET, 4 + 5 * len(connectors)
    datagrams = [record.data for record in records]
    rows = np.frombuffer(b"".join(datagrams), np.uint8).reshape(len(records), -1)
    heads = rows[:, [0, start - 2, start - 1]]
    chunks = rows[:, start : start + first[start - 2] * width].reshape(len(records), -1, width)
    if (heads != heads[0]).any() or chunks[:, :, 4::5].tobytes() != connectors * (chunks.size // width):
        return None
    stamps_ms = chunks[:, :, :4].view("<u4")[:, :, 0].astype(np.int64)
    if (stamps_ms[:, 1:] < stamps_ms[:, :-1]).any() or (stamps_ms[:, -1] - stamps_ms[:, 0]).max() > gap_ms:
        return None
    arrivals_ns = np.array([record.time_ns for record in records], np.int64)
    return Train(connectors, chunks, datagrams, stamps_ms, arrivals_ns)

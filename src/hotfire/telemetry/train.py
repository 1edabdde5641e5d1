"""Consecutive data packets of one board that all have the same shape, as one array."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hotfire.core.board_clock import TICK_NS, BoardClock
from hotfire.journal.records import MS, Received
from hotfire.wire import codec


@dataclass(frozen=True, slots=True)
class Train:
    connectors: bytes
    stamps_ms: Iterable[tuple[int, ...]]  # of each packet's chunks; it can be gone through once
    _chunks: NDArray[np.uint8]  # by packet, chunk and byte
    _ages_ms: NDArray[np.int64]  # of each chunk, when its packet's last was read
    _arrivals_ns: NDArray[np.int64]

    def bodies(self, packets: slice) -> bytes:
        return self._chunks[packets].tobytes()

    def arrivals_ns(self, packets: slice) -> NDArray[np.int64]:
        return self._arrivals_ns[packets].repeat(self._chunks.shape[1])

    def place(self, packets: slice, newest_ns: list[int], clock: BoardClock) -> NDArray[np.int64]:
        """The second half of `BoardClock.place`: each chunk at its time, or a tick after the one before."""
        times_ns = (np.array(newest_ns)[:, None] - self._ages_ms[packets] * MS).ravel()
        ticks_ns = np.arange(TICK_NS, (len(times_ns) + 1) * TICK_NS, TICK_NS)
        placed: NDArray[np.int64] = np.maximum.accumulate(np.maximum(times_ns - ticks_ns, clock.last_ns))
        placed += ticks_ns
        clock.last_ns = int(placed[-1])
        return placed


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
    rows = np.frombuffer(b"".join([record.data for record in records]), np.uint8).reshape(len(records), -1)
    heads = rows[:, [0, start - 2, start - 1]]
    chunks = rows[:, start : start + first[start - 2] * width].reshape(len(records), -1, width)
    if (heads != heads[0]).any() or chunks[:, :, 4::5].tobytes() != connectors * (chunks.size // width):
        return None
    stamps_ms = chunks[:, :, :4].view("<u4")[:, :, 0].astype(np.int64)
    ages_ms = stamps_ms[:, -1:] - stamps_ms
    if (ages_ms[:, 1:] > ages_ms[:, :-1]).any() or ages_ms.max() > gap_ms:
        return None
    arrivals_ns = np.array([record.time_ns for record in records], np.int64)
    return Train(connectors, zip(*stamps_ms.T.tolist(), strict=True), chunks, ages_ms, arrivals_ns)

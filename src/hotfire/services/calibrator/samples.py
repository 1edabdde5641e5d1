"""The last few seconds of the boards' packets, which are decoded only when something is captured."""

from collections import deque
from collections.abc import Iterable
from math import isnan

from hotfire.calibration.capture import OLDEST_NS, Sample
from hotfire.journal.records import SECOND, Received, Record
from hotfire.telemetry.decoder import Decoder
from hotfire.telemetry.layout import Layout
from hotfire.telemetry.samples import NO_SAMPLES

# Enough to hold the self-test that any sample of a window may still be settling from.
_KEPT_NS = OLDEST_NS + 8 * SECOND
_MAX_PACKETS = 20_000  # of one board; the oldest give way
_MAX_SAMPLES = 24_000  # a faster channel is thinned evenly, so that a capture is answered in time


class RecentSamples:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._boards = {channel.name: channel.board for channel in layout.channels}
        self._packets = {board.id: deque[Received](maxlen=_MAX_PACKETS) for board in layout.boards}

    def feed(self, records: Iterable[Record], after_gap: bool = False) -> None:
        if after_gap:
            for packets in self._packets.values():
                packets.clear()
        for record in records:
            if isinstance(record, Received):
                packets = self._packets[record.board]
                packets.append(record)
                while packets[0].time_ns < record.time_ns - _KEPT_NS:
                    packets.popleft()

    def of(self, name: str) -> list[Sample]:
        found = Decoder(self._layout, [name]).feed(self._packets[self._boards[name]]).get(name, NO_SAMPLES)
        stride = len(found) // _MAX_SAMPLES + 1
        found = found.take(slice((len(found) - 1) % stride, None, stride))
        columns = zip(found.time_ns.tolist(), found.raw.tolist(), found.value.tolist(), strict=True)
        return [Sample(time_ns, code, not isnan(value)) for time_ns, code, value in columns]

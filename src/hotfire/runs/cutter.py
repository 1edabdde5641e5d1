"""Cutting a journal into pieces. The sealer and every reader do it this one way, so they agree."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace

import numpy as np

from hotfire.journal.file import read_part
from hotfire.journal.published import Component, learn
from hotfire.journal.records import SECOND, Calibrated, Event, Input, Published, Received, Record
from hotfire.runs.index import Mark, Stretch
from hotfire.runs.location import AnyPath
from hotfire.runs.pieces import MemoryPiece
from hotfire.runs.store import Manifest, journal_path
from hotfire.telemetry.decoder import Decoder, calibrations_in, memory_ns
from hotfire.telemetry.events import EventLog, LogLine
from hotfire.telemetry.samples import Samples, merged

# A piece ends at whichever comes first: few files on a slow stand, and bounded memory on a fast one.
PIECE_NS = 120 * SECOND
PIECE_BYTES = 16 * 1024 * 1024
_PIECE_PUBLISHED_SAMPLES = 3_000_000  # one of which may take a single byte of the journal
_BATCH_RECORDS = 8192


class Cutter:
    """Goes on from the end of the earlier pieces. `advance` yields those that fill up."""

    def __init__(self, run: AnyPath, manifest: Manifest, earlier: Sequence[Stretch]) -> None:
        self._journal, self._manifest = journal_path(run), manifest
        self._earlier = list(earlier)
        self._decoder: Decoder | None = None
        self._log = EventLog()
        self.position = earlier[-1].end if earlier else Mark(0, 0, manifest.started_ns)
        self._begin_piece()

    def _begin_piece(self) -> None:
        self._start = self.position
        self._parts: defaultdict[str, list[Samples]] = defaultdict(list)
        self._events: list[LogLine] = []
        self._heard_ns: dict[int, int] = {}
        self._calibrated: list[Calibrated] = []
        self._published: dict[str, Component] = {}
        self._published_samples = 0
        self._missing: Counter[int] = Counter()

    def advance(self, stop: int | None = None) -> Iterator[MemoryPiece]:
        """Read on to an offset, or to the journal's end."""
        batch: list[Record] = []
        offset, expected, time_ns = self.position.offset, self.position.number, self.position.time_ns
        full_offset, full_ns = self._full_at()
        for end, number, record in read_part(self._journal, offset, stop, expected):
            # Only before an input, which keeps a request with its answer.
            if (offset >= full_offset or time_ns >= full_ns) and isinstance(record, Input):
                self._take(batch, Mark(offset, expected, time_ns))
                if piece := self.rest():
                    self._log = EventLog()
                    self._begin_piece()
                    full_offset, full_ns = self._full_at()
                    yield piece
            if number > expected:
                batch.append(_gap(number - expected, time_ns, record.time_ns))
            batch.append(record)
            if isinstance(record, Published):
                learn(self._published, record.rows.components)
                width = sum(len(component.elements) for component in record.rows.components)
                self._published_samples += width * len(record.rows.times_ns) // 8
                full_offset, full_ns = self._full_at()
            offset, expected, time_ns = end, number + 1, record.time_ns
            if len(batch) >= _BATCH_RECORDS:
                self._take(batch, Mark(offset, expected, time_ns))
        self._take(batch, Mark(offset, expected, time_ns))

    def rest(self) -> MemoryPiece | None:
        """The piece that is filling, as far as it has been read."""
        if self.position == self._start:
            return None
        for parts in self._parts.values():
            parts[:] = [merged(parts)]
        lines = [*self._events, *copy(self._log).finish()]
        return MemoryPiece(
            self._start.number,
            {name: parts[0] for name, parts in sorted(self._parts.items())},
            [replace(line, time_ns=self._manifest.to_utc(line.time_ns)) for line in lines],
            Stretch(
                start=self._start,
                end=self.position,
                heard_ns=dict(self._heard_ns),
                calibrated=self._calibrated[:],
                published=list(self._published.values()),
                missing={board: scans for board, scans in sorted(self._missing.items()) if scans},
            ),
        )

    def _full_at(self) -> tuple[int, int]:
        """The offset and the time, at either of which the piece is full."""
        room = PIECE_BYTES if self._published_samples < _PIECE_PUBLISHED_SAMPLES else 0
        return self._start.offset + room, self._start.time_ns + PIECE_NS

    def _take(self, batch: list[Record], position: Mark) -> None:
        if not batch:
            return
        self._decoder = self._decoder or self._warm_decoder()
        for name, samples in self._as_stored(self._decoder.feed(batch)):
            self._parts[name].append(samples)
        self._missing.update(self._decoder.take_missing())
        others = []
        for record in batch:
            if isinstance(record, Received):
                self._heard_ns[_source(record)] = record.time_ns
            else:
                others.append(record)
                self._calibrated += [Calibrated(record.time_ns, change) for change in calibrations_in(record)]
        self._events += self._log.feed(others)
        self.position = position
        batch.clear()

    def _as_stored(self, decoded: dict[str, Samples]) -> Iterator[tuple[str, Samples]]:
        """Values are rounded to 32 bits: far below any sensor's noise, and half of the bytes."""
        # A board's channels share their times.
        times = {id(ns): ns for samples in decoded.values() for ns in (samples.time_ns, samples.arrival_ns)}
        utc = {key: self._manifest.to_utc(ns) for key, ns in times.items()}
        for name, samples in decoded.items():
            if samples:
                with np.errstate(over="ignore"):
                    value = samples.value.astype(np.float32).astype(np.float64)
                yield name, Samples(utc[id(samples.time_ns)], samples.raw, value, utc[id(samples.arrival_ns)])

    def _warm_decoder(self) -> Decoder:
        """A decoder in the state of one that has read all the earlier journal.

        It is fed every calibration, and each board's last packets, however long ago the board fell silent.
        """
        layout = self._manifest.layout
        kept_ns = memory_ns(layout)
        last_ns = {source: ns for stretch in self._earlier for source, ns in stretch.heard_ns.items()}
        decoder = Decoder(layout)
        for stretch in self._earlier:
            boards = {s >> 8 for s, ns in stretch.heard_ns.items() if ns >= last_ns[s] - kept_ns}
            if boards:
                self._feed_again(decoder, stretch, boards)
            decoder.feed(stretch.calibrated)  # which the journal may since have lost
        decoder.take_missing()  # the earlier pieces have counted those
        return decoder

    def _feed_again(self, decoder: Decoder, stretch: Stretch, boards: set[int]) -> None:
        batch: list[Record] = []
        for _, _, record in read_part(
            self._journal, stretch.start.offset, stretch.end.offset, stretch.start.number
        ):
            if record.board in boards if isinstance(record, Received) else not isinstance(record, Published):
                batch.append(record)
            if len(batch) >= _BATCH_RECORDS:
                decoder.feed(batch)
                batch.clear()
        decoder.feed(batch)


def _source(record: Received) -> int:
    """The board, and the packet's type."""
    return record.board << 8 | (record.data[0] if record.data else 0)


def _gap(lost: int, from_ns: int, to_ns: int) -> Event:
    count = "1 record is" if lost == 1 else f"{lost} records are"
    return Event(from_ns, "gap", "alarm", f"{count} missing from the next {(to_ns - from_ns) / SECOND:.3f} s")

"""Reading a run: live, finished or interrupted. Every answer comes from the journal as it then stands."""

from collections.abc import Collection, Iterator
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from hotfire.journal.file import read_journal
from hotfire.journal.records import SECOND, Event, Level, Record
from hotfire.runs import store
from hotfire.runs.channels import Channels
from hotfire.runs.span import Moment, Span, span_of
from hotfire.telemetry.decoder import Decoder, Samples, merged
from hotfire.telemetry.events import EventLog

_BATCH_RECORDS = 8192


class RunEvent(NamedTuple):
    time: datetime
    elapsed_s: float  # from the run's start
    kind: str
    level: Level
    text: str


class Run:
    """Times are whole microseconds, so that one survives a trip through a datetime, a float or a CSV."""

    def __init__(self, path: Path) -> None:
        self._manifest = store.read_manifest(path)
        self.path = path.resolve()
        self.id = self.path.name
        self.profile_name = self._manifest.profile_name
        self.simulated = self._manifest.simulated
        self.started_utc_ns = self._manifest.started_utc_ns // 1000 * 1000
        self.started = store.utc_time(self.started_utc_ns)
        self.channels = Channels(self._manifest.layout)
        self.states = {state.id: state.name for state in self._manifest.layout.states}

    def __repr__(self) -> str:
        return f"<Run {self.id}, profile {self.profile_name!r}, {len(self.channels)} channels>"

    @property
    def status(self) -> store.RunStatus:
        return store.read_progress(self.path, self._manifest).status

    @property
    def duration_s(self) -> float:
        return store.read_progress(self.path, self._manifest).duration_s

    @property
    def events(self) -> list[RunEvent]:
        log = EventLog()
        lines = log.feed(self.records()) + log.finish()
        times_ns = self._to_utc(np.array([line.time_ns for line in lines], np.int64)).tolist()
        return [
            RunEvent(
                store.utc_time(ns), (ns - self.started_utc_ns) / SECOND, line.kind, line.level, line.text
            )
            for ns, line in zip(times_ns, lines, strict=True)
        ]

    def read(self, name: str, start: Moment | None = None, end: Moment | None = None) -> pa.Table:
        """A channel's `time` (UTC), `value` (null where it has none) and `raw`, sorted by time.

        `name` is a role or a Diablo entity. `start` and `end` are seconds from the run's start, datetimes or
        ISO text, and both are included.
        """
        channel = self.channels[name]
        span = span_of(self.started_utc_ns, start, end)
        batches = self.decode([channel.name], self.records())
        table = table_of(merged(within(samples, span) for batch in batches for samples in batch.values()))
        return table if channel.raw_is_float else table.set_column(2, "raw", table["raw"].cast(pa.int64()))

    def records(self) -> Iterator[Record]:
        """The journal, with an event of the kind "gap" in the place of records that are missing."""
        expected, time_ns = 0, self._manifest.started_ns
        with store.reading(self.path):
            for number, record in read_journal(store.journal_path(self.path)):
                if lost := number - expected:
                    count = "1 record is" if lost == 1 else f"{lost} records are"
                    text = f"{count} missing from the next {(record.time_ns - time_ns) / SECOND:.3f} s"
                    yield Event(time_ns, "gap", "alarm", text)
                expected, time_ns = number + 1, record.time_ns
                yield record

    def decode(self, names: Collection[str], records: Iterator[Record]) -> Iterator[dict[str, Samples]]:
        """The samples of some channels, in UTC, in batches of bounded size."""
        decoder = Decoder(self._manifest.layout, set(names))
        while batch := list(islice(records, _BATCH_RECORDS)):
            found = decoder.feed(batch)
            yield {
                name: Samples(self._to_utc(s.time_ns), s.raw, s.value, self._to_utc(s.arrival_ns))
                for name, s in found.items()
            }

    def _to_utc(self, times_ns: NDArray[np.int64]) -> NDArray[np.int64]:
        return self.started_utc_ns + (times_ns - self._manifest.started_ns) // 1000 * 1000


def within(samples: Samples, span: Span) -> Samples:
    return samples.take((samples.time_ns >= span.start_ns) & (samples.time_ns <= span.end_ns))


def table_of(samples: Samples) -> pa.Table:
    return pa.table(
        {
            "time": pa.array(samples.time_ns, pa.timestamp("ns", "UTC")),
            "value": pa.array(samples.value, mask=np.isnan(samples.value)),
            "raw": pa.array(samples.raw),
        }
    )

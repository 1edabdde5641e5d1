"""The stand's own rows, from the journal. It runs only while somebody has subscribed to any."""

from collections.abc import Container, Iterator
from itertools import groupby

from hotfire.journal.frames import record_of
from hotfire.journal.records import Calibrated, Record
from hotfire.services.child import Child
from hotfire.services.clock import now_ns
from hotfire.services.ring import RingFollower
from hotfire.telemetry.decoder import calibrations_in, memory_ns
from hotfire.telemetry.diablo_map import DiabloMap
from hotfire.telemetry.diablo_rows import DiabloRows, TableRows
from hotfire.telemetry.layout import layout_of

_BUSY_BYTES = 16 * 1024  # after a batch as large, more may be waiting


class LostError(Exception):
    """Rows that a subscriber was due are gone."""


class Feed:
    """It first reads what came before `since_ns`, to give the same times and values as the stored run."""

    def __init__(self, child: Child, tables: DiabloMap, utc_offset_ns: int, since_ns: int) -> None:
        launch, self._runtime = child.launch, child.runtime
        layout = layout_of(launch.profile, launch.curves)
        self._rows = DiabloRows(launch.profile, layout, tables, utc_offset_ns)
        self._follower = RingFollower(child.ring())
        self._since_ns, self._warm_from_ns = since_ns, since_ns - memory_ns(layout)
        self.is_behind = True
        # The ring may no longer hold the records of these.
        self._rows.feed([Calibrated(since_ns, each) for each in self._runtime.calibrations()], ())

    def read(self, wanted: Container[bytes]) -> Iterator[TableRows]:
        """One batch of the journal."""
        if status := self._runtime.status():
            yield from self._rows.debug_is(status.debug, status.state, now_ns())
        lost, frames = self._follower.read()
        records = list(map(record_of, frames))
        if lost and records and records[0].time_ns >= self._since_ns:
            raise LostError(f"the port fell {lost} records behind the journal")
        self.is_behind = bool(lost or sum(map(len, frames)) > _BUSY_BYTES)
        for is_due, group in groupby(filter(self._matters, records), lambda r: r.time_ns >= self._since_ns):
            yield from self._rows.feed(list(group), wanted if is_due else ())

    def _matters(self, record: Record) -> bool:
        return record.time_ns >= self._warm_from_ns or bool(calibrations_in(record))

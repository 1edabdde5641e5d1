"""Publishers' rows to messages for the core: all of them for the journal, and the declared ones to judge."""

import struct
from array import array
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

from msgspec import msgpack

from hotfire.journal.published import WIDE_KINDS, Component, Rows
from hotfire.profile.datasheets import Publication
from hotfire.profile.model import Channel, Profile
from hotfire.services.batch_link import PUBLISHED
from hotfire.services.elodin import navigation
from hotfire.services.elodin.registry import RefusedError, Registry
from hotfire.wire import batch
from hotfire.wire.elodin.frames import label
from hotfire.wire.elodin.ids import component_id
from hotfire.wire.elodin.vtable import VTable

MAX_CHANNELS = 256  # that get rows
_SAMPLE_BYTES, _LEAST_BYTES = 4, 4096
_STAMP = struct.Struct("<q")


class Message(NamedTuple):
    board: int
    data: bytes
    weight: int  # in bytes, but no less than the work that it makes for the core and its followers


class _Column(NamedTuple):
    channel: Channel
    number: struct.Struct  # of one whole row


class _Inflow:
    """One table that gets rows."""

    def __init__(self, table: VTable) -> None:
        self.table, self.size = table, table.size
        self.is_navigation = navigation.is_navigation(table)
        self.is_aligned = all(field.is_aligned for field in table.fields)
        self.flags = [slice(field.offset, field.end) for field in table.fields if field.kind == "?"]
        self.stamp: int | None = None
        self.last_ns = 0
        self.times_ns, self.data = array("q"), bytearray()

    @property
    def stride(self) -> int:
        return self.size + 8 * len(navigation.COMPONENTS) * self.is_navigation

    def check(self, row: bytes) -> None:
        """A faulty row is refused whole, since any of its fields may be something else."""
        if not self.is_aligned:
            raise RefusedError("impeller incorrect aligned input")
        if len(row) < self.size:
            raise RefusedError("impeller buffer underflow")
        if self.flags and any(max(row[flag]) > 1 for flag in self.flags):
            raise RefusedError("a bool must be 0 or 1")

    def components(self, registry: Registry) -> list[tuple[Component, int]]:
        """With the offset of each in a row as it is kept."""
        found = [(registry.component(field), field.offset) for field in self.table.fields]
        if self.is_navigation:
            found += ((each, self.size + 8 * number) for number, each in enumerate(navigation.COMPONENTS))
        stamp = self.table.stamp
        if stamp and all(offset != stamp.offset for _, offset in found):
            name = f"TABLE_{self.table.id.hex().upper()}.time_{'ns' if stamp.unit_ns == 1 else 'us'}"
            found.append((Component(component_id(name), "q", ("",), name), stamp.offset))
        return list({component.id: (component, offset) for component, offset in found}.values())


class _Plan(NamedTuple):
    """What becomes of a table's rows, under the present names."""

    components: tuple[Component, ...]
    offsets: tuple[int, ...]
    declared: dict[int, list[_Column]]  # by board


class Intake:
    def __init__(
        self,
        profile: Profile,
        registry: Registry,
        started_ns: int,
        utc_offset_ns: int,
        alarm: Callable[[bytes, str], None],
    ) -> None:
        self._registry, self._alarm = registry, alarm
        self._started_ns, self._utc_offset_ns = started_ns, utc_offset_ns
        self._declared: defaultdict[int, list[tuple[Channel, int]]] = defaultdict(list)
        for channel in profile.channels.values():
            if isinstance(sheet := channel.datasheet, Publication):
                self._declared[component_id(sheet.component)].append((channel, sheet.element))
        self._inflows: dict[bytes, _Inflow] = {}
        self._plans: dict[bytes, _Plan] = {}
        self._channels: dict[int, int] = {}  # how many each component has
        self._changed: dict[bytes, _Inflow] = {}
        self.messages: deque[Message] = deque()

    @property
    def has_news(self) -> bool:
        return bool(self._changed)

    def is_flowing(self, id_: bytes) -> bool:
        return id_ in self._inflows

    def take(self, id_: bytes, row: bytes, now_ns: int) -> bytes:
        """Returns the row without any bytes that trail it."""
        inflow = self._inflows.get(id_) or self._open(id_, row)
        inflow.check(row)
        row = row[: inflow.size]
        inflow.last_ns = self._time_ns(inflow, row, now_ns) if inflow.table.stamp else now_ns
        inflow.times_ns.append(inflow.last_ns)
        inflow.data += row + navigation.worked_out(row) if inflow.is_navigation else row
        self._changed[id_] = inflow
        return row

    def _open(self, id_: bytes, row: bytes) -> _Inflow:
        inflow = _Inflow(self._registry.published(id_))
        inflow.check(row)
        counts = {each.id: len(list(each.channels())) for each, _ in inflow.components(self._registry)}
        if sum((self._channels | counts).values()) > MAX_CHANNELS:
            raise RefusedError(f"with table {label(id_)} there would be over {MAX_CHANNELS} channels")
        self._channels |= counts
        self._inflows[id_] = inflow
        return inflow

    def _time_ns(self, inflow: _Inflow, row: bytes, now_ns: int) -> int:
        """A time from before the run is taken for another clock's, and one from the future for now."""
        assert inflow.table.stamp
        offset, unit_ns = inflow.table.stamp
        (stamp,) = _STAMP.unpack_from(row, offset)
        if inflow.stamp is not None and stamp < inflow.stamp:
            raise RefusedError(f"time travel: {stamp} follows {inflow.stamp}")
        inflow.stamp, time_ns = stamp, stamp * unit_ns - self._utc_offset_ns
        return max(inflow.last_ns, time_ns) if self._started_ns <= time_ns <= now_ns else now_ns

    def close(self, id_: bytes) -> None:
        """Before a table is registered again, perhaps by a publisher whose clock has started afresh."""
        if id_ in self._changed:
            self._flush(self._changed.pop(id_))
        self._inflows.pop(id_, None)
        self._plans.pop(id_, None)

    def rename(self, component: int) -> None:
        if component in self._channels:
            for id_, inflow in self._inflows.items():
                if any(field.component == component for field in inflow.table.fields):
                    self._plans.pop(id_, None)
                    self._changed[id_] = inflow

    def flush(self) -> None:
        while self._changed:
            self._flush(self._changed.popitem()[1])

    def _flush(self, inflow: _Inflow) -> None:
        id_ = inflow.table.id
        plan = self._plans[id_] = self._plans.get(id_) or self._plan(inflow)
        for board, columns in plan.declared.items():
            for times_ns, data in _cut(inflow, batch.MAX_SAMPLES // len(columns)):
                codes = array("d", [code for each in columns for (code,) in each.number.iter_unpack(data)])
                connectors = [each.channel.connector for each in columns]
                self._send(board, batch.encode_batch(connectors, times_ns, codes.tobytes()), len(codes))
        width = sum(self._channels[component.id] for component in plan.components)
        # What a Rows needs beside its rows, with room for their lengths.
        head = len(msgpack.encode(Rows(plan.components, plan.offsets, b"", b""))) + 8
        for times_ns, data in _cut(inflow, (batch.MAX_BYTES - head) // (inflow.stride + 8), or_empty=True):
            rows = Rows(plan.components, plan.offsets, times_ns.tobytes(), data)
            self._send(PUBLISHED, msgpack.encode(rows), width * len(times_ns))
        inflow.times_ns, inflow.data = array("q"), bytearray()

    def _send(self, board: int, data: bytes, samples: int) -> None:
        self.messages.append(Message(board, data, max(len(data), samples * _SAMPLE_BYTES, _LEAST_BYTES)))

    def _plan(self, inflow: _Inflow) -> _Plan:
        recorded, declared = {}, defaultdict(list)
        for component, offset in inflow.components(self._registry):
            wanted = self._declared.get(component.id) or self._declared.get(component_id(component.name), [])
            for channel, element in wanted:
                if element < len(component.elements):
                    declared[channel.board].append(_column(channel, component, offset, element, inflow))
                else:
                    self._alarm(inflow.table.id, f"its component for {channel.name} has no element {element}")
            # The declared channel of the same name is all that there is to it.
            is_whole = component.elements == ("",) and component.kind not in WIDE_KINDS
            if not (is_whole and any(channel.name == component.name for channel, _ in wanted)):
                recorded[component] = offset
        return _Plan(tuple(recorded), tuple(recorded.values()), declared)


def _column(channel: Channel, component: Component, offset: int, element: int, inflow: _Inflow) -> _Column:
    size = struct.calcsize(component.kind)
    before = offset + element * size
    return _Column(channel, struct.Struct(f"<{before}x{component.kind}{inflow.stride - before - size}x"))


def _cut(inflow: _Inflow, most: int, or_empty: bool = False) -> Iterator[tuple["array[int]", bytes]]:
    for first in range(0, max(len(inflow.times_ns), or_empty), most):
        rows = inflow.data[first * inflow.stride : (first + most) * inflow.stride]
        yield inflow.times_ns[first : first + most], bytes(rows)

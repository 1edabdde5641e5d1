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
from hotfire.services.elodin.row_clock import RowClock
from hotfire.wire import batch
from hotfire.wire.elodin.frames import label
from hotfire.wire.elodin.ids import component_id
from hotfire.wire.elodin.vtable import VTable

MAX_CHANNELS = 256  # that get rows
MAX_WITH_DECLARED = 512  # the rest is kept for tables that feed a declared channel, and perhaps a redline
_SAMPLE_BYTES, _LEAST_BYTES = 4, 4096


class Message(NamedTuple):
    board: int
    data: bytes
    weight: int  # in bytes, but no less than the work that it makes for the core and its followers


class _Column(NamedTuple):
    channel: Channel
    number: struct.Struct  # of one whole row


class _Inflow:
    """One table that gets rows."""

    def __init__(self, table: VTable, clock: RowClock) -> None:
        self.table, self.size, self.clock = table, table.size, clock
        self.is_navigation = navigation.is_navigation(table)
        self.is_aligned = all(field.is_aligned for field in table.fields)
        self.flags = [slice(field.offset, field.end) for field in table.fields if field.kind == "?"]
        self.is_declared = False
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
        alarm: Callable[[str], None],
    ) -> None:
        self._registry, self._alarm = registry, alarm
        self._started_ns, self._utc_offset_ns = started_ns, utc_offset_ns
        self._declared: defaultdict[str, list[tuple[Channel, int]]] = defaultdict(list)  # by component
        for channel in profile.channels.values():
            if isinstance(sheet := channel.datasheet, Publication):
                self._declared[sheet.component].append((channel, sheet.element))
        self._declared_ids = {component_id(name): name for name in self._declared}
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

    def take(self, id_: bytes, row: bytes, now_ns: int, late_since_ns: int | None) -> bytes:
        """Returns the row without any bytes that trail it."""
        inflow = self._inflows.get(id_) or self._open(id_, row)
        inflow.check(row)
        row = row[: inflow.size]
        # A reading that has lain in a queue must not pass for fresh, so it is as old as it can be.
        arrival_ns = late_since_ns if late_since_ns and inflow.is_declared else now_ns
        inflow.times_ns.append(inflow.clock.time_ns(row, now_ns, arrival_ns))
        inflow.data += row + navigation.worked_out(row) if inflow.is_navigation else row
        self._changed[id_] = inflow
        return row

    def _open(self, id_: bytes, row: bytes) -> _Inflow:
        table = self._registry.published(id_)
        inflow = _Inflow(table, RowClock(table.stamp, self._started_ns, self._utc_offset_ns))
        inflow.check(row)
        components = [component for component, _ in inflow.components(self._registry)]
        counts = {each.id: len(list(each.channels())) for each in components}
        inflow.is_declared = any(map(self._wanted, components))
        most = MAX_WITH_DECLARED if inflow.is_declared else MAX_CHANNELS
        if counts.keys() - self._channels.keys() and sum((self._channels | counts).values()) > most:
            raise RefusedError(f"with table {label(id_)} there would be over {most} channels")
        self._channels |= counts
        self._inflows[id_] = inflow
        return inflow

    def _wanted(self, component: Component) -> list[tuple[Channel, int]]:
        """The declared channels that it feeds, each with its element."""
        return self._declared.get(self._declared_ids.get(component.id, component.name), [])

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
            wanted = self._wanted(component)
            for channel, element in wanted:
                if element < len(component.elements):
                    declared[channel.board].append(_column(channel, component, offset, element, inflow))
                else:
                    fault = f"its component for {channel.name} has no element {element}"
                    self._alarm(f"Elodin table {label(inflow.table.id)}: {fault}")
            # The declared channel of the same name is all that there is to it.
            is_whole = component.elements == ("",) and component.kind not in WIDE_KINDS
            if not (is_whole and any(channel.name == component.name for channel, _ in wanted)):
                recorded[component] = offset
        inflow.is_declared = bool(declared)
        return _Plan(tuple(recorded), tuple(recorded.values()), declared)


def _column(channel: Channel, component: Component, offset: int, element: int, inflow: _Inflow) -> _Column:
    size = struct.calcsize(component.kind)
    before = offset + element * size
    return _Column(channel, struct.Struct(f"<{before}x{component.kind}{inflow.stride - before - size}x"))


def _cut(inflow: _Inflow, most: int, or_empty: bool = False) -> Iterator[tuple["array[int]", bytes]]:
    for first in range(0, max(len(inflow.times_ns), or_empty), most):
        rows = inflow.data[first * inflow.stride : (first + most) * inflow.stride]
        yield inflow.times_ns[first : first + most], bytes(rows)

"""Records to timed, calibrated columns: the one path for the live console and for stored runs.

Each packet is placed in time by itself, exactly as the core places it. Its samples are left as bytes until
the end of the batch, and are then converted with those of the board's other packets.
"""

import struct
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from msgspec.structs import asdict
from numpy.typing import NDArray

from hotfire.calibration.curve import Calibration
from hotfire.core.board_clock import Placement
from hotfire.core.board_stream import BoardStream
from hotfire.core.sensor import Columns
from hotfire.journal.records import (
    MS,
    SECOND,
    Calibrated,
    Entered,
    Moved,
    Published,
    Received,
    Record,
    Restated,
    Started,
)
from hotfire.profile.model import NO_BOARD, SERVED_TYPES, TimeSync
from hotfire.telemetry.computed import Computed, with_sources
from hotfire.telemetry.conversion import compensate, convert
from hotfire.telemetry.layout import BoardLayout, ChannelLayout, Layout
from hotfire.telemetry.published import columns_in
from hotfire.telemetry.signals import signals_in
from hotfire.wire import codec, packets
from hotfire.wire.batch import decode_batch


@dataclass(frozen=True, slots=True)
class Samples:
    """One channel's columns, sorted by time. A later batch may hold late samples from before these."""

    time_ns: NDArray[np.int64]
    raw: NDArray[np.float64]  # which holds every 32-bit code exactly
    value: NDArray[np.float64]  # NaN where there is none
    arrival_ns: NDArray[np.int64]  # of the packet that brought it

    def __len__(self) -> int:
        return len(self.time_ns)

    def take(self, rows: NDArray[np.bool_] | NDArray[np.intp] | slice) -> "Samples":
        return Samples(self.time_ns[rows], self.raw[rows], self.value[rows], self.arrival_ns[rows])


@dataclass(frozen=True, slots=True)
class Measured(Samples):
    """As they came from one board, under one curve."""

    is_calibrated: bool
    stamp_ms: NDArray[np.uint32] | None = None  # on the board's own clock


NO_SAMPLES = Samples(np.empty(0, np.int64), np.empty(0), np.empty(0), np.empty(0, np.int64))


def merged(parts: Iterable[Samples]) -> Samples:
    """All of them, sorted by time. Samples that share a time keep their order."""
    parts = [NO_SAMPLES, *parts]
    whole = Samples(
        np.concatenate([part.time_ns for part in parts]),
        np.concatenate([part.raw for part in parts]),
        np.concatenate([part.value for part in parts]),
        np.concatenate([part.arrival_ns for part in parts]),
    )
    if (whole.time_ns[:-1] <= whole.time_ns[1:]).all():
        return whole
    return whole.take(np.argsort(whole.time_ns, kind="stable"))


@dataclass(slots=True)
class _Chunks:
    """The chunks of packets that hold the same connectors."""

    data: bytearray = field(default_factory=bytearray)
    times_ns: list[int] = field(default_factory=list)
    arrivals_ns: list[int] = field(default_factory=list)
    settled_ns: list[int] = field(default_factory=list)
    junction_c: list[float] = field(default_factory=list)


@lru_cache(maxsize=64)
def _stamps_layout(chunks: int, sensors: int) -> struct.Struct:
    return struct.Struct("<" + f"I{5 * sensors}x" * chunks)


_AIR_CHUNK = struct.Struct("<I" + "xd" * 3)  # laid out like any other, with room for a 32-bit pressure


class _Board:
    def __init__(
        self, board: BoardLayout, sync: TimeSync, channels: list[ChannelLayout], computed: Computed
    ) -> None:
        self._id, self._encoding = board.id, board.encoding or "i"
        self._is_air = board.type == "ENVIRONMENTAL"
        self._stream = BoardStream(sync, board.settle_ms, board.backlog_rate)
        self._sample = np.dtype(
            [("connector", "u1"), ("code", "<d" if self._is_air else f"<{self._encoding}")]
        )
        self._computed = computed
        self._sensors = {c.connector: computed.sensors[c.name] for c in channels}
        self._junction = next((sensor.junction for sensor in self._sensors.values()), None)
        self._waiting: defaultdict[bytes, _Chunks] = defaultdict(_Chunks)

    def receive(self, data: bytes, arrival_ns: int) -> None:
        kind = data[0] if data else None
        try:
            if kind == codec.SENSOR_DATA and not self._is_air:
                self._take_samples(data, arrival_ns)
            elif kind == codec.ENVIRONMENTAL_DATA and self._is_air:
                self._take_air(data, arrival_ns)
            elif isinstance(packet := codec.decode(data), packets.BoardHeartbeat):
                self._stream.heartbeat(packet, arrival_ns)
            elif isinstance(packet, packets.SelfTest) and not self._is_air:
                self._stream.self_test(arrival_ns)
        except codec.MalformedError:
            pass  # the core counts these

    def _take_samples(self, data: bytes, arrival_ns: int) -> None:
        connectors = codec.sensor_connectors(data)
        if not connectors:
            return
        layout = _stamps_layout(data[codec.CHUNKS_OFFSET - 2], len(connectors))
        if placement := self._stream.samples(data, layout.unpack_from(data, codec.CHUNKS_OFFSET), arrival_ns):
            body = data[codec.CHUNKS_OFFSET : codec.CHUNKS_OFFSET + layout.size]
            self._keep(connectors, body, placement, arrival_ns)
            if self._id in self._computed.followed:
                packet = codec.decode(data, self._encoding)
                assert isinstance(packet, packets.SensorData)
                self._follow(zip(packet.connectors, packet.columns, strict=True), placement, arrival_ns)

    def _take_air(self, data: bytes, arrival_ns: int) -> None:
        packet = codec.air_samples(data)
        if placement := self._stream.samples(data, packet.stamps_ms, arrival_ns):
            body = _AIR_CHUNK.pack(*packet.stamps_ms, *(code for (code,) in packet.columns))
            self._keep(bytes(packet.connectors), body, placement, arrival_ns)
            if self._id in self._computed.followed:
                self._follow(zip(packet.connectors, packet.columns, strict=True), placement, arrival_ns)

    def _follow(self, columns: Columns, placement: Placement, arrival_ns: int) -> None:
        self._computed.take(self._id, columns, placement, self._stream.settled_ns, arrival_ns)

    def _keep(self, connectors: bytes, body: bytes, placement: Placement, arrival_ns: int) -> None:
        chunks, count = self._waiting[connectors], len(placement.times_ns)
        chunks.data += body
        chunks.times_ns += placement.times_ns
        chunks.arrivals_ns += [arrival_ns] * count
        chunks.settled_ns += [self._stream.settled_ns] * count
        if self._junction:
            chunks.junction_c += [self._junction.celsius(arrival_ns)] * count

    def has(self, name: str) -> bool:
        return any(sensor.name == name for sensor in self._sensors.values())

    def convert(self, into: defaultdict[str, list[Samples]]) -> None:
        for connectors, chunks in self._waiting.items():
            chunk = np.dtype([("stamp_ms", "<u4"), ("samples", self._sample, (len(connectors),))])
            rows = np.frombuffer(chunks.data, chunk)
            with np.errstate(invalid="ignore"):  # a float channel can carry any bits
                codes = rows["samples"]["code"].astype(np.float64)
            times_ns, arrivals_ns = np.array([chunks.times_ns, chunks.arrivals_ns], np.int64)
            unsettled = times_ns < np.array(chunks.settled_ns, np.int64)
            for connector, raw in zip(connectors, codes.T, strict=True):
                if sensor := self._sensors.get(connector):
                    curve = sensor.curve
                    referred = compensate(curve, raw, np.array(chunks.junction_c)) if self._junction else raw
                    values = convert(curve, referred)
                    values[unsettled] = np.nan
                    samples = Measured(times_ns, raw, values, arrivals_ns, curve.calibrated, rows["stamp_ms"])
                    into[sensor.name].append(samples)
        self._waiting.clear()


class _ServedBoard(_Board):
    """Its batches come with their times."""

    def __init__(
        self, board: BoardLayout, sync: TimeSync, channels: list[ChannelLayout], computed: Computed
    ) -> None:
        super().__init__(board, sync, channels, computed)
        self._converted: defaultdict[str, list[Samples]] = defaultdict(list)

    def receive(self, data: bytes, arrival_ns: int) -> None:
        try:
            batch = decode_batch(data, arrival_ns)
        except codec.MalformedError:
            return  # the core counts these
        if not batch.times_ns:
            return
        times_ns, arrivals_ns = np.array(batch.times_ns), np.full(len(batch.times_ns), arrival_ns)
        codes = np.frombuffer(batch.codes, "<f8").reshape(len(batch.connectors), len(times_ns))
        for connector, raw in zip(batch.connectors, codes, strict=True):
            if sensor := self._sensors.get(connector):
                referred = raw
                if sensor.junction:
                    referred = compensate(sensor.curve, raw, np.array(sensor.junction.celsius(arrival_ns)))
                values = convert(sensor.curve, referred)
                samples = Measured(times_ns, raw, values, arrivals_ns, sensor.curve.calibrated)
                self._converted[sensor.name].append(samples)
        if followed := self._computed.followed.get(self._id):
            columns = [(c, batch.column(index)) for index, c in enumerate(batch.connectors) if c in followed]
            self._follow(columns, Placement(batch.times_ns, False, False), arrival_ns)

    def convert(self, into: defaultdict[str, list[Samples]]) -> None:
        for name, parts in self._converted.items():
            into[name] += parts
        self._converted.clear()


class Decoder:
    """Feed it a journal in order, in batches of any size. With `names`, it decodes only those channels."""

    def __init__(self, layout: Layout, names: Collection[str] | None = None) -> None:
        self._layout, self._names = layout, names
        self._valves = {valve.name: valve.channel for valve in layout.valves}
        self._boards: dict[int, _Board] = {}
        sync = TimeSync(**asdict(layout.clock))
        wanted = [channel for channel in layout.channels if self._wants(channel.name)]
        self._computed = computed = Computed(with_sources(layout.channels, wanted))
        for board in layout.boards:
            channels = [channel for channel in wanted if channel.board == board.id]
            if board.id != NO_BOARD and (channels or board.id in computed.followed):
                kind = _ServedBoard if board.type in SERVED_TYPES else _Board
                self._boards[board.id] = kind(board, sync, channels, computed)

    def feed(self, records: Iterable[Record]) -> dict[str, Samples]:
        """The samples in these records, for each channel that has any. A published one goes by its key."""
        return {name: merged(samples) for name, samples in self.parts(records).items()}

    def parts(self, records: Iterable[Record]) -> dict[str, list[Samples]]:
        """The same, before they are joined and sorted."""
        steps: defaultdict[str, list[tuple[int, float]]] = defaultdict(list)
        parts: defaultdict[str, list[Samples]] = defaultdict(list)
        for record in records:
            if isinstance(record, Received):
                if board := self._boards.get(record.board):
                    board.receive(record.data, record.time_ns)
                continue
            if isinstance(record, Published):
                self._take_rows(record, parts)
                continue
            for calibration in calibrations_in(record):
                self._calibrate(calibration, parts)
            for name, level in self._steps(record):
                if self._wants(name):
                    steps[name].append((record.time_ns, level))
        self._convert(parts)
        for name, rows in steps.items():
            times, values = zip(*rows, strict=True)
            times_ns, levels = np.array(times, np.int64), np.array(values, np.float64)
            parts[name].append(Samples(times_ns, levels, levels, times_ns))
        return parts

    def _take_rows(self, record: Published, into: defaultdict[str, list[Samples]]) -> None:
        rows = record.rows
        if any(self._wants(key) for component in rows.components for key, _ in component.channels()):
            times_ns = np.frombuffer(rows.times_ns, np.int64)
            arrivals_ns = np.full(len(times_ns), record.time_ns)
            for key, values in columns_in(rows):
                if self._wants(key):
                    into[key].append(Samples(times_ns, values, values, arrivals_ns))

    def _calibrate(self, calibration: Calibration, into: defaultdict[str, list[Samples]]) -> None:
        for board in self._boards.values():
            if board.has(calibration.channel):
                board.convert(into)  # what has come so far keeps the old curve
        self._computed.calibrate(calibration)

    def _convert(self, into: defaultdict[str, list[Samples]]) -> None:
        for board in self._boards.values():
            board.convert(into)
        for name, rows in self._computed.rows.items():
            times_ns, results, arrivals_ns = zip(*rows, strict=True)
            values = np.where(np.isfinite(results), results, np.nan)
            into[name].append(Samples(np.array(times_ns), values, values, np.array(arrivals_ns)))
        self._computed.rows.clear()

    def _wants(self, name: str) -> bool:
        return self._names is None or name in self._names

    def _steps(self, record: Record) -> Sequence[tuple[str, float]]:
        """The channels that a record of the core's sets, and their new levels."""
        state = self._layout.state_channel
        match record:
            case Moved() if record.valve in self._valves:
                return [(self._valves[record.valve], int(record.open))]
            case Entered():
                return [(state, record.state_id)]
            case Restated():
                valves = [(self._valves[valve], int(is_open)) for valve, is_open in record.positions.items()]
                return [(state, record.state_id), *valves]
            case Started(same_run=False) | Started(checkpoint=None):
                # A core that resumes another state says so with an `Entered`.
                return [(state, self._layout.boot_state_id)]
        return signals_in(record) if self._layout.signals else []


def memory_ns(layout: Layout) -> int:
    """How far back a board's packets can bear on how its next one is decoded."""
    clock = layout.clock
    clock_ns = round((2 * clock.window_s + clock.max_plausible_gap_s + clock.max_batch_age_s) * SECOND)
    return clock_ns + max((board.settle_ms for board in layout.boards), default=0) * MS


def calibrations_in(record: Record) -> tuple[Calibration, ...]:
    """The calibrations that apply from a record on."""
    if isinstance(record, Calibrated):
        return (record.calibration,)
    return record.calibrations if isinstance(record, Restated) else ()

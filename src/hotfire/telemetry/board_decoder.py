"""One board's packets to its channels' samples.

Each packet is placed in time by itself, exactly as the core places it. Its samples are left as bytes until
the end of the batch, and are then converted with those of the board's other packets.
"""

import struct
from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from hotfire.core.board_clock import Placement
from hotfire.core.board_stream import BoardStream
from hotfire.core.sensor import Columns
from hotfire.profile.model import TimeSync
from hotfire.telemetry.computed import Computed
from hotfire.telemetry.conversion import compensate, convert
from hotfire.telemetry.layout import BoardLayout, ChannelLayout
from hotfire.telemetry.samples import Measured, Samples
from hotfire.wire import codec, packets
from hotfire.wire.batch import decode_batch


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


class BoardDecoder:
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


class ServedBoardDecoder(BoardDecoder):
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

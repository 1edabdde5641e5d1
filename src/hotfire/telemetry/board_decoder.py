"""One board's packets to its channels' samples.

Each packet is placed in time exactly as the core places it. Its samples are left as bytes until the end of
the batch, and are then converted with those of the board's other packets.
"""

import struct
from array import array
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby

import numpy as np

from hotfire.core.board_clock import Placement
from hotfire.core.board_stream import BoardStream
from hotfire.core.sensor import Columns
from hotfire.journal.records import Received
from hotfire.profile.model import TimeSync
from hotfire.telemetry.computed import Computed
from hotfire.telemetry.conversion import compensate, convert
from hotfire.telemetry.layout import BoardLayout, ChannelLayout
from hotfire.telemetry.samples import Measured, Samples
from hotfire.telemetry.train import train_of
from hotfire.wire import codec, packets
from hotfire.wire.batch import decode_batch
from hotfire.wire.bounds import stamps_layout

_LEAST_TRAIN = 16  # fewer packets are quicker one by one


@dataclass(slots=True)
class _Chunks:
    """The chunks of packets that hold the same connectors."""

    data: bytearray = field(default_factory=bytearray)
    times_ns: "array[int]" = field(default_factory=lambda: array("q"))
    arrivals_ns: "array[int]" = field(default_factory=lambda: array("q"))
    unsettled: list[int] = field(default_factory=list)  # by their places
    junction_c: list[float] = field(default_factory=list)


_AIR_CHUNK = struct.Struct("<I" + "xd" * 3)  # laid out like any other, with room for a 32-bit pressure


@lru_cache(maxsize=64)
def _chunk_type(code: str, connectors: int) -> np.dtype[np.void]:
    return np.dtype([("stamp_ms", "<u4"), ("samples", [("connector", "u1"), ("code", code)], (connectors,))])


class BoardDecoder:
    def __init__(
        self, board: BoardLayout, sync: TimeSync, channels: list[ChannelLayout], computed: Computed
    ) -> None:
        self._id, self._encoding = board.id, board.encoding or "i"
        self._is_air = board.type == "ENVIRONMENTAL"
        self._stream = BoardStream(sync, board.settle_ms, board.backlog_rate)
        self._code = "<d" if self._is_air else f"<{self._encoding}"
        self._computed = computed
        self._sensors = {c.connector: computed.sensors[c.name] for c in channels}
        self._junction = next((sensor.junction for sensor in self._sensors.values()), None)
        self._waiting: defaultdict[bytes, _Chunks] = defaultdict(_Chunks)
        # Where no other board's packets bear on these, nor these on others, they can wait to go in trains.
        stands_alone = not (self._is_air or self._junction or board.id in computed.followed)
        self._unplaced: list[Received] = []
        self.receive: Callable[[Received], None] = self._unplaced.append if stands_alone else self._take

    def _place(self) -> None:
        for _, alike in groupby(self._unplaced, lambda record: len(record.data)):
            self._take_alike(list(alike))
        self._unplaced.clear()

    def _take_alike(self, records: Sequence[Received]) -> None:
        train = train_of(records, self._stream.clock.gap_ms) if len(records) >= _LEAST_TRAIN else None
        if train and (times_ns := train.place(self._stream)) is not None:
            chunks = self._waiting[train.connectors]
            chunks.data += train.chunks.tobytes()
            chunks.times_ns.frombytes(times_ns.tobytes())
            chunks.arrivals_ns.frombytes(train.arrivals_ns.tobytes())
        elif (half := len(records) // 2) >= _LEAST_TRAIN:  # one odd packet may be all that is wrong
            self._take_alike(records[:half])
            self._take_alike(records[half:])
        else:
            for record in records:
                self._take(record)

    def _take(self, record: Received) -> None:
        data, arrival_ns = record.data, record.time_ns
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
        layout = stamps_layout(data[codec.CHUNKS_OFFSET - 2], len(connectors))
        if placement := self._stream.samples(data, layout.unpack_from(data), arrival_ns):
            body = data[codec.CHUNKS_OFFSET : layout.size]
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
        if placement.times_ns[0] < (settled_ns := self._stream.settled_ns):
            numbered = enumerate(placement.times_ns, len(chunks.times_ns))
            chunks.unsettled += [place for place, time_ns in numbered if time_ns < settled_ns]
        chunks.times_ns.fromlist(placement.times_ns)
        chunks.arrivals_ns.fromlist([arrival_ns] * count)
        if self._junction:
            chunks.junction_c += [self._junction.celsius(arrival_ns)] * count

    def take_missing(self) -> int:
        """The scans found missing since it was last asked, less those that have come late."""
        missing, self._stream.gaps.missing = self._stream.gaps.missing, 0
        return missing

    def has(self, name: str) -> bool:
        return any(sensor.name == name for sensor in self._sensors.values())

    def convert(self, into: defaultdict[str, list[Samples]]) -> None:
        self._place()
        for connectors, chunks in self._waiting.items():
            rows = np.frombuffer(chunks.data, _chunk_type(self._code, len(connectors)))
            with np.errstate(invalid="ignore"):  # a float channel can carry any bits
                codes = rows["samples"]["code"].T.astype(np.float64, order="C")
            times_ns = np.frombuffer(chunks.times_ns, np.int64)
            arrivals_ns = np.frombuffer(chunks.arrivals_ns, np.int64)
            stamps_ms = rows["stamp_ms"]
            for connector, raw in zip(connectors, codes, strict=True):
                if sensor := self._sensors.get(connector):
                    curve = sensor.curve
                    referred = compensate(curve, raw, np.array(chunks.junction_c)) if self._junction else raw
                    values = convert(curve, referred)
                    if chunks.unsettled:
                        values[chunks.unsettled] = np.nan
                    samples = Measured(times_ns, raw, values, arrivals_ns, curve.calibrated, stamps_ms)
                    into[sensor.name].append(samples)
        self._waiting.clear()


class ServedBoardDecoder(BoardDecoder):
    """Its batches come with their times."""

    def __init__(
        self, board: BoardLayout, sync: TimeSync, channels: list[ChannelLayout], computed: Computed
    ) -> None:
        super().__init__(board, sync, channels, computed)
        self._converted: defaultdict[str, list[Samples]] = defaultdict(list)
        self.receive = self._take

    def _take(self, record: Received) -> None:
        arrival_ns = record.time_ns
        try:
            batch = decode_batch(record.data, arrival_ns)
        except codec.MalformedError:
            return  # the core counts these
        self._stream.gaps.missing += batch.lost // max(1, len(batch.connectors))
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

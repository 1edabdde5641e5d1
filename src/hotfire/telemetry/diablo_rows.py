"""Journal records to the rows of the Diablo stack's tables, for subscribers of the Elodin port."""

from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hotfire.journal.records import ASKED_BY, MS, Entered, Moved, Received, Record
from hotfire.profile.model import Profile, State
from hotfire.telemetry.decoder import Decoder
from hotfire.telemetry.diablo_map import DiabloMap, SensorTables
from hotfire.telemetry.layout import Layout
from hotfire.telemetry.samples import Measured, Samples
from hotfire.telemetry.signals import signals_in
from hotfire.wire import codec, packets
from hotfire.wire.elodin import diablo
from hotfire.wire.elodin.diablo import Table

TableRows = tuple[Table, bytes]  # one or more whole rows

_AUTOMATIC, _MANUAL, _ABORT = range(3)
_BOARD_TYPES, _OTHER_TYPE = {"PT": 1}, 255  # only this one of the stack's numbers is known
_UNKNOWN = {"I": 2**32 - 1, "i": -(2**31)}  # in an integer field, which has no NaN
_STAMPS = 2**32


class DiabloRows:
    """Feed it the journal in order. Times in rows are Unix nanoseconds."""

    def __init__(self, profile: Profile, layout: Layout, tables: DiabloMap, utc_offset_ns: int) -> None:
        self._profile, self._map, self._utc_offset_ns = profile, tables, utc_offset_ns
        self._air = {
            board: [name for name, channel in profile.channels.items() if channel.board == board]
            for board in tables.air
        }
        self._decoder = Decoder(layout, set(tables.sensors).union(*self._air.values()))
        self._digests: dict[int, bytes] = {}
        self._debug: bool | None = None

    def feed(self, records: Sequence[Record], wanted: Container[bytes]) -> list[TableRows]:
        found = [rows for record in records for rows in self._of_record(record)]
        parts = self._decoder.parts(records)
        for name, tables in self._map.sensors.items():
            for samples in parts.get(name, ()):
                found += self._of_sensor(tables, samples, wanted)
        for board, names in self._air.items():
            together = zip(*(parts.get(name, ()) for name in names), strict=True)
            found += (self._of_air(self._map.air[board], readings) for readings in together)
        return [(t, rows) for t, rows in found if t.id in wanted and self._map.tables[t.id] is t]

    def debug_is(self, on: bool, state: str, time_ns: int) -> list[TableRows]:
        """The journal has no record that says so, but the core's status does."""
        was_on, self._debug = self._debug, on
        return [] if was_on in (None, on) else [self._of_state(self._profile.states[state], time_ns)]

    def _row(self, table: Table, time_ns: int, *values: object) -> TableRows:
        return table, table.row.pack(time_ns + self._utc_offset_ns, *values)

    def _of_record(self, record: Record) -> Iterator[TableRows]:
        time_ns, states = record.time_ns, self._profile.states
        match record:
            case Received():
                if record.board in self._map.heartbeats and record.data[:1] != bytes([codec.SENSOR_DATA]):
                    with suppress(codec.MalformedError):  # the core counts these
                        yield from self._of_packet(record.board, codec.decode(record.data), time_ns)
            case Moved():
                channel = self._profile.valves[record.valve].channel
                yield self._row(self._map.valves[record.valve], time_ns, channel, record.open)
            case Entered():
                state = states[record.state]
                reason = _MANUAL if record.cause.startswith(ASKED_BY) else _AUTOMATIC
                ids = states[record.previous].id, state.id
                yield self._row(diablo.TRANSITION, time_ns, *ids, _ABORT if state.is_abort else reason)
                yield self._of_state(state, time_ns)
            case _:
                signals = dict(signals_in(record))
                for table in self._map.controller:
                    if table.names[1] in signals:
                        yield self._row(table, time_ns, *(signals[name] for name in table.names[1:]))

    def _of_state(self, state: State, time_ns: int) -> TableRows:
        """Abort always works, and Debug skips the transition table."""
        allowed = (
            target.id
            for target in self._profile.states.values()
            if not target.lock and (self._debug or target.is_abort or target.name in state.exits)
        )
        mask = sum(1 << id_ for id_ in allowed if id_ < 32)
        return self._row(diablo.SEQUENCER, time_ns, state.id, mask, bool(self._debug))

    def _of_packet(self, board: int, packet: packets.Packet, time_ns: int) -> Iterator[TableRows]:
        if isinstance(packet, packets.BoardHeartbeat):
            kind = _BOARD_TYPES.get(self._profile.boards[board].type, _OTHER_TYPE)
            states = packet.engine_state, packet.board_state
            yield self._row(self._map.heartbeats[board], time_ns, board, kind, *states, packet.timestamp_ms)
            if self._digests.get(board) != packet.firmware_hash:
                self._digests[board] = packet.firmware_hash
                yield self._row(self._map.firmwares[board], time_ns, board, packet.firmware_hash)
        elif isinstance(packet, packets.SelfTest):
            tables = self._map.self_tests.get(board, [])
            for sensor, result in ((0, packet.adc_good), *packet.results):
                if sensor < len(tables):
                    yield self._row(tables[sensor], time_ns, sensor, result)

    def _of_sensor(
        self, tables: SensorTables, samples: Samples, wanted: Container[bytes]
    ) -> Iterator[TableRows]:
        assert isinstance(samples, Measured)
        board, number, raw, calibrated = tables
        if raw.id not in wanted and not (calibrated and calibrated.id in wanted):
            return
        failed = np.isnan(samples.value)
        reading: Any
        code: Any
        stamps_ms: Any
        if board.type == "T7":  # whose codes are microvolts, but for its cold junction
            reading, code = samples.raw / (1e6 if calibrated else 1), samples.raw.round()
            stamps_ms = (samples.time_ns + self._utc_offset_ns) // MS % _STAMPS
        else:
            reading = code = _bits(samples.raw, is_float=board.encoding == "f")
            stamps_ms = samples.stamp_ms
        yield self._rows(raw, samples, number, reading, stamps_ms, failed)
        if calibrated:
            sound = diablo.STATUS_CALIBRATED if samples.is_calibrated else diablo.STATUS_UNCALIBRATED
            status = np.where(failed, diablo.STATUS_NO_SIGNAL, sound)
            yield self._rows(calibrated, samples, number, samples.value, code, status)

    def _of_air(self, table: Table, readings: Sequence[Samples]) -> TableRows:
        first = readings[0]
        assert isinstance(first, Measured)
        return self._rows(table, first, *(samples.value for samples in readings), first.stamp_ms)

    def _rows(self, table: Table, samples: Samples, *columns: Any) -> TableRows:
        data = np.zeros((len(samples), table.row.size), np.uint8)
        times_ns = samples.time_ns + self._utc_offset_ns
        for (_, code, offset), column in zip(table.specs, (times_ns, *columns), strict=True):
            field = np.ndarray(len(samples), f"<{code}", data, offset, (table.row.size,))
            with np.errstate(invalid="ignore", over="ignore"):
                field[:] = (
                    np.where(np.isfinite(column), column, _UNKNOWN[code]) if code in _UNKNOWN else column
                )
        return table, data.tobytes()


def _bits(codes: NDArray[np.float64], is_float: bool) -> NDArray[np.uint32]:
    """The four bytes as the board sent them."""
    return codes.astype(np.float32).view(np.uint32) if is_float else codes.astype(np.int64).astype(np.uint32)

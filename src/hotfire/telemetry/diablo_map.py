"""Which of the Diablo stack's tables a stand has: one for each thing that it measures or commands."""

from collections.abc import Iterator
from typing import NamedTuple

from hotfire.profile.datasheets import AnalogInput
from hotfire.profile.model import Board, Channel, Profile
from hotfire.wire.elodin import diablo
from hotfire.wire.elodin.diablo import Table


class SensorTables(NamedTuple):
    board: Board
    number: int  # its `channel_id`
    raw: Table
    calibrated: Table | None


class DiabloMap:
    def __init__(self, profile: Profile) -> None:
        boards = [board for board in profile.boards.values() if not board.is_served]
        self.sensors = {
            name: tables
            for name, channel in profile.channels.items()
            if not channel.formula and (tables := _sensor_tables(profile.boards[channel.board], channel))
        }
        self.valves = {
            name: diablo.commanded(diablo.low_byte(v.board, v.channel), v.entity, v.is_ball)
            for name, v in profile.valves.items()
        }
        self.heartbeats = {board.id: diablo.heartbeat(board.id) for board in boards}
        self.firmwares = {board.id: diablo.firmware(board.id) for board in boards}
        self.self_tests = {b.id: diablo.self_tests(b.id) for b in boards if b.encoding and not b.has_valves}
        self.air = {board.id: diablo.air(board.id) for board in boards if board.type == "ENVIRONMENTAL"}
        self.controller = diablo.CONTROLLER if profile.pulsing else ()
        # Where slot 9 or 10 comes round to an id that slot 1 or 2 has, the lower slot keeps it.
        self.tables: dict[bytes, Table] = {}
        for _, table in sorted(self._slotted(profile), key=lambda each: each[0]):
            self.tables.setdefault(table.id, table)
        self.tables |= {table.id: table for table in self._others()}

    def _slotted(self, profile: Profile) -> Iterator[tuple[int, Table]]:
        for board, _, *tables in self.sensors.values():
            yield from ((diablo.slot_of(board.id), table) for table in tables if table)
        for name, table in self.valves.items():
            yield diablo.slot_of(profile.valves[name].board), table

    def _others(self) -> Iterator[Table]:
        for by_board in (self.heartbeats, self.firmwares, self.air):
            yield from by_board.values()
        for tables in self.self_tests.values():
            yield from tables
        yield from (diablo.SEQUENCER, diablo.TRANSITION, *self.controller)


def _sensor_tables(board: Board, channel: Channel) -> SensorTables | None:
    entity = channel.entity
    if isinstance(sheet := channel.datasheet, AnalogInput):
        if sheet.kind == "CJC":
            low = diablo.low_byte(board.id, diablo.T7_JUNCTION)
            junction = diablo.raw(diablo.T7, low, entity, "temperature_c", "f")
            return SensorTables(board, diablo.T7_JUNCTION, junction, None)
        low = diablo.low_byte(board.id, sheet.ain)
        converted = diablo.calibrated(diablo.T7, low, entity, diablo.T7_FIELDS[channel.unit], "raw_uv", "i")
        return SensorTables(board, sheet.ain, diablo.raw(diablo.T7, low, entity, "volts", "f"), converted)
    if board.type not in diablo.SENSOR_TABLES:
        return None
    raw_high, high, code, value, raw = diablo.SENSOR_TABLES[board.type]
    low = diablo.low_byte(board.id, channel.connector)
    tables = diablo.raw(raw_high, low, entity, code), diablo.calibrated(high, low, entity, value, raw)
    return SensorTables(board, channel.connector, *tables)

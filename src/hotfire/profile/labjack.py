"""A board of type T7: how it scans, and whether its inputs can keep that up."""

from math import floor
from typing import Annotated

from msgspec.structs import replace
from pydantic import Field

from hotfire.profile.config import Table
from hotfire.profile.datasheets import AnalogInput
from hotfire.profile.findings import show
from hotfire.profile.labjack_inputs import Declared, junction_input, read_inputs
from hotfire.profile.model import Board, Scanning
from hotfire.profile.schema import DiabloTable, Flag, Port, wanted, whole
from hotfire.wire.labjack import MAX_FRAME_SAMPLES, MODBUS_PORT, STREAM_PORT

_MAX_SAMPLES_PER_S = 100_000
_USUAL_FRAME_MS, _SLOW_FRAME_MS = 50, 250
_SLOTS_OF_DIABLO = range(1, 9)

# By resolution index, from 1. An input in a scan with others takes so many microseconds, by its range.
_INPUT_US: dict[float, tuple[int, ...]] = {
    10: (15, 25, 45, 90, 170, 335, 670, 1335),
    1: (210, 220, 545, 585, 1200, 2415, 2750, 3415),
    0.1: (1040, 2105),
    0.01: (),
}
_ALONE_HZ = (100_000, 48_000, 22_000, 11_000, 5500, 2500, 1200, 600)
_HURRIED_US, _HURRIED_SAMPLES_PER_S = 8, 60_000  # past that rate, its quickest setting is quicker still


class _Keys(DiabloTable):
    guarded = (
        *("serial", "scan_rate_hz", "scans_per_read", "resolution_index", "settling_us", "cjc_offset_k"),
        *("channels", "modbus_port", "stream_port", "nominal_constants"),
    )

    serial: Annotated[int, whole(0, 2**32 - 1)] = 0
    scan_rate_hz: Annotated[float, Field(ge=0.1, le=1e9), wanted("a number of scans a second, from 0.1")] = (
        100
    )
    scans_per_read: Annotated[int, whole(0, 1_000_000)] = 0
    resolution_index: Annotated[int, whole(0, 8)] = 0
    settling_us: Annotated[float, Field(ge=0, le=4400), wanted("a number from 0 to 4400")] = 0
    cjc_offset_k: Annotated[float, Field(ge=-20, le=20), wanted("a number from -20 to 20")] = -3
    nominal_constants: Flag = False
    modbus_port: Port = MODBUS_PORT
    stream_port: Port = STREAM_PORT


def read_labjack(table: Table, board: Board) -> tuple[Board | None, list[Declared]]:
    """The board with its scan, and its inputs. A board with none is left out."""
    keys, declared = table.read(_Keys), read_inputs(table)
    if not declared:
        if not table.data.get("channels"):
            fix = f"Add a [{table.title[:-1]}.channels]] table for each input."
            table.report.warn(
                table.at(), f"The board {show(board.key)} has no inputs, so it gives no channels.", fix
            )
        return None, []
    if board.id % 10 not in _SLOTS_OF_DIABLO:
        message = "Diablo programs cannot read a T7 whose id ends in 9 or 0."
        table.report.warn(table.at("board_id"), message, "Use an id that ends in 1 to 8.")
    if any(each.sheet.kind == "TC" for each in declared):
        declared.append(junction_input(table))
    if keys.nominal_constants:
        declared = _made_nominal(table, declared)
    inputs = tuple(each.sheet for each in declared)
    if _ranges_are_possible(table, keys, declared):
        _check_rate(table, keys, inputs)
    scans = _scans_per_frame(table, keys, len(inputs))
    scanning = Scanning(
        inputs=inputs,
        rate_hz=keys.scan_rate_hz,
        port=keys.stream_port,
        serial=keys.serial,
        resolution_index=keys.resolution_index,
        settling_us=keys.settling_us,
        junction_offset_k=keys.cjc_offset_k,
    )
    return replace(
        board,
        listen_port=keys.modbus_port,
        connectors=tuple(each.ain for each in inputs),
        scanning=scanning,
        scans_per_batch=scans,
        batch_ms=max(1, round(1000 * scans / keys.scan_rate_hz)),
    ), declared


def _made_nominal(table: Table, declared: list[Declared]) -> list[Declared]:
    if declared[-1].sheet.kind == "CJC":
        message = "With nominal constants a thermocouple has no value, since its cold junction is unknown."
        table.report.warn(table.at("nominal_constants"), message, "Move it to a calibrated unit.")
    return [each._replace(sheet=replace(each.sheet, is_nominal=True)) for each in declared]


def _ranges_are_possible(table: Table, keys: _Keys, declared: list[Declared]) -> bool:
    level = max(keys.resolution_index, 1)
    wrong = [each for each in declared if len(declared) > 1 and level > len(_INPUT_US[each.sheet.range_v])]
    for each in wrong:
        range_v, highest = each.sheet.range_v, len(_INPUT_US[each.sheet.range_v])
        message = f"A T7 cannot scan a ±{range_v:g} V input together with others"
        fix = each.table.setting("range", 1 if highest else 0.1)
        if highest:
            message += f" at resolution index {level}"
            fix += f" Or: {table.setting('resolution_index', highest)}"
        table.report.error(each.table.at("range"), f"{message}.", fix)
    return not wrong


def _check_rate(table: Table, keys: _Keys, inputs: tuple[AnalogInput, ...]) -> None:
    most_hz = _fastest_hz(keys, inputs)
    if keys.scan_rate_hz > most_hz:
        junction = ", with the cold junction," if inputs[-1].kind == "CJC" else ""
        table.report.error(
            table.at("scan_rate_hz"),
            f"These inputs{junction} can be scanned {floor(most_hz)} times a second, and not "
            f"{keys.scan_rate_hz:g}.",
            f"{table.setting('scan_rate_hz', floor(most_hz))} Wider ranges and lower resolution are faster.",
        )


def _fastest_hz(keys: _Keys, inputs: tuple[AnalogInput, ...]) -> float:
    level = max(keys.resolution_index, 1) - 1
    if len(inputs) == 1:
        return _ALONE_HZ[level]

    def rate_hz(times_us: list[int]) -> float:
        scan_us = sum(max(time_us, keys.settling_us) for time_us in times_us)
        return min(1e6 / scan_us, _MAX_SAMPLES_PER_S / len(inputs))

    times_us = [_INPUT_US[each.range_v][level] for each in inputs]
    hurried_hz = rate_hz([_HURRIED_US if time_us == _INPUT_US[10][0] else time_us for time_us in times_us])
    return hurried_hz if hurried_hz * len(inputs) > _HURRIED_SAMPLES_PER_S else rate_hz(times_us)


def _scans_per_frame(table: Table, keys: _Keys, width: int) -> int:
    """A frame is sent only once it is full, so its size is how long a redline may wait for a sample."""
    per_ms = keys.scan_rate_hz / 1000
    usual = max(1, floor(keys.scan_rate_hz * _USUAL_FRAME_MS / 1000))
    longest_ms = max(1, floor(MAX_FRAME_SAMPLES // width / per_ms))
    most = min(max(1, round(longest_ms * per_ms)), MAX_FRAME_SAMPLES // width)
    scans = min(max(keys.scans_per_read or usual, round(per_ms)), most)
    if scans > usual and scans / per_ms > _SLOW_FRAME_MS:
        message = f"A sample may wait {scans / per_ms:.0f} ms in the T7 before a redline sees it."
        table.report.warn(table.at("scans_per_read"), message, table.setting("scans_per_read", usual))
    return scans

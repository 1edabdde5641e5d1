"""The Diablo stack's tables: their ids, the names of their components, and their rows."""

import struct
from functools import cache

from hotfire.wire.elodin.ids import component_id
from hotfire.wire.elodin.vtable import Field, VTable

_Spec = tuple[str, str, int]  # a field's name, its `struct` code and its offset

_TIME: _Spec = ("timestamp_ns", "Q", 0)
_CHANNEL: _Spec = ("channel_id", "B", 8)
CALIBRATED = 16  # is added to the channel in a table's id
STATUS_UNCALIBRATED, STATUS_CALIBRATED, STATUS_NO_SIGNAL = range(3)  # in `cal_status`

# By board type: the first byte of its raw and of its calibrated tables, and their fields' names.
SENSOR_TABLES = {
    "PT": (0x20, 0x20, "raw_adc_counts", "pressure_psi", "raw_adc"),
    "TC": (0x21, 0x21, "raw_adc_counts", "temperature_c", "raw_adc"),
    "RTD": (0x22, 0x22, "raw_resistance_counts", "temperature_c", "raw_resistance"),
    "LC": (0x23, 0x23, "raw_adc_counts", "force_kg", "raw_adc"),
    "ENCODER": (0x24, 0x24, "raw_angle", "position_deg", "raw_adc"),
    "ACTUATOR": (0x30, 0x31, "raw_adc_counts", "current_a", "raw_adc"),
    "BALL_VALVE": (0x33, 0x34, "raw_adc_counts", "position_pct", "raw_adc"),
}
AIR_FIELDS = {1: "temperature_c", 2: "pressure_pa", 3: "humidity_rh"}  # by connector
T7, T7_JUNCTION = 0x26, 15
T7_FIELDS = {"psi": "pressure_psi", "°C": "temperature_c", "kg": "force_kg", "V": "volts"}  # by unit


class Table:
    def __init__(self, high: int, low: int, entity: str, *specs: _Spec) -> None:
        self.id, self.entity = bytes([high, low]), entity
        self.specs = specs
        self.names = [f"{entity}.{name}" for name, _, _ in specs]
        self.row = _row(specs)

    @property
    def vtable(self) -> VTable:
        fields = []
        for name, (_, code, offset) in zip(self.names, self.specs, strict=True):
            kind, shape = ("B", (int(code[:-1]),)) if code.endswith("s") else (code, ())
            fields.append(Field(offset, kind, shape, component_id(name)))
        return VTable(self.id, tuple(fields))


@cache
def _row(specs: tuple[_Spec, ...]) -> struct.Struct:
    layout = "<"
    for _, code, offset in specs:
        layout += "x" * (offset - struct.calcsize(layout)) + code
    return struct.Struct(layout)


def _packed(start: int, code: str, *names: str) -> list[_Spec]:
    return [(name, code, start + number * struct.calcsize(code)) for number, name in enumerate(names)]


def slot_of(board: int) -> int:
    return board % 10 or 10


def low_byte(board: int, channel: int) -> int:
    """There is room for eight slots, so the last two come round to the first."""
    return ((slot_of(board) - 1) * 32 + channel) % 256


def raw(high: int, low: int, entity: str, value: str, code: str = "I") -> Table:
    tail = (value, code, 12), ("sample_ts_ms", "I", 16), ("status", "B", 20)
    return Table(high, low, entity, _TIME, _CHANNEL, *tail)


def calibrated(high: int, low: int, entity: str, value: str, raw: str, code: str = "I") -> Table:
    tail = (value, "f", 12), (raw, code, 16), ("cal_status", "B", 20)
    return Table(high, low + CALIBRATED, entity.replace(".", "_Cal.", 1), _TIME, _CHANNEL, *tail)


def commanded(low: int, entity: str, is_ball: bool) -> Table:
    return Table(0x35 if is_ball else 0x32, low, entity, _TIME, _CHANNEL, ("actuator_state", "B", 9))


def heartbeat(board: int) -> Table:
    states = _packed(8, "B", "board_id", "board_type", "engine_state", "board_state")
    return Table(0x10, board, f"BOARD.HB_{board}", _TIME, *states, ("packet_ts_ms", "I", 12))


def firmware(board: int) -> Table:
    specs = ("firmware_seen_ns", "Q", 0), ("firmware_board_id", "B", 8), ("firmware_digest", "32s", 9)
    return Table(0x11, board, f"BOARD.HB_{board}", *specs)


def air(board: int) -> Table:
    readings = zip(AIR_FIELDS.values(), "fIf", (8, 12, 16), strict=True)
    return Table(0x25, board, f"ENV{board}", _TIME, *readings, ("sample_ts_ms", "I", 20))


def self_tests(board: int) -> list[Table]:
    specs = _TIME, *_packed(8, "B", "sensor_id", "result")
    return [Table(0x60 + n, board, f"SELF_TEST.BOARD_{board}.s{n}", *specs) for n in range(16)]


CONTROLLER = (
    Table(
        0x40, 0, "CONTROLLER.actuation", _TIME,
        *_packed(8, "f", "duty_F", "duty_O"), *_packed(16, "B", "u_F_on", "u_O_on", "valid"),
    ),
    Table(
        0x41, 0, "CONTROLLER.diagnostics", _TIME,
        *_packed(8, "d", "F_ref", "MR_ref", "F_estimated", "MR_estimated", "P_ch", "cost"),
        ("solver_iters", "i", 56), *_packed(60, "B", "safety_filtered", "cutoff_active"),
    ),
    Table(
        0x42, 0, "CONTROLLER.measurement", _TIME,
        *_packed(8, "d", "P_copv", "P_reg", "P_u_fuel", "P_u_ox", "P_d_fuel", "P_d_ox"),
        *_packed(56, "d", "P_ch_mp1", "P_ch_mp2"),
    ),
    Table(0x44, 0, "CONTROLLER.fire", _TIME, ("fire_active", "B", 8), *_packed(9, "f", "duty_F", "duty_O")),
)  # fmt: skip
TRANSITION = Table(0x43, 0, "CONTROLLER.state", _TIME, *_packed(8, "B", "from_state", "to_state", "reason"))
NAVIGATION = Table(
    0x45, 0, "NAVIGATION", _TIME,
    *_packed(8, "d", *(f"{what}_ned_{axis}" for what in ("position", "velocity") for axis in "xyz")),
    *_packed(56, "d", *(f"quaternion_{axis}" for axis in "wxyz")),
    *_packed(88, "d", *(f"acceleration_ned_{axis}" for axis in "xyz")),
)  # fmt: skip
# Components of our own, which are worked out from each of its rows.
ALTITUDE, VERTICAL_SPEED, TILT = (f"NAVIGATION.{name}" for name in ("altitude", "vertical_speed", "tilt"))
CALIBRATION = Table(
    0x46, 0, "CALIBRATION.command", _TIME,
    ("type", "B", 8), ("sensor_id", "H", 10), ("reference_value", "f", 12),
)  # fmt: skip
SEQUENCER = Table(
    0x50, 0, "SEQUENCER.state", _TIME,
    ("current_state", "B", 8), ("allowed_bitmask", "I", 12), ("debug_mode", "B", 16),
)  # fmt: skip
ENGINE_ACTUATORS = tuple(
    Table(
        0x50, low, "PSM.actuator", _TIME,
        *_packed(8, "B", "actuator_id", "command_type"), ("value", "f", 10), ("status", "B", 14),
    )
    for low in range(0x60, 0x67)
)  # fmt: skip

"""The packets that boards and server exchange, one per UDP datagram. `codec` gives their bytes."""

from enum import IntEnum
from typing import Literal

from msgspec import Struct

BOARD_BUFFER_BYTES = 512  # a board silently drops a longer datagram

# What a ball valve board takes as a drive current, and the least that a valve's two ends may differ by.
MIN_DRIVE_UA, MAX_DRIVE_UA, MIN_DRIVE_SPAN_UA = 3800, 20_475, 1000

# How a board's four data bytes are meant: a signed code, an unsigned code or a float.
Encoding = Literal["i", "I", "f"]


class BoardState(IntEnum):
    SETUP = 1
    ACTIVE = 2
    CONNECTION_LOSS_DETECTED = 3
    NO_CONNECTION_ABORT = 4
    NO_CONN_ABORT_FOLLOWER = 5
    PT_ABORT = 6
    NO_PT_ABORT = 7
    ABORT_FINISHED = 8
    STANDALONE_ABORT = 9
    SELF_TEST = 10


class EngineState(IntEnum):
    SAFE = 0
    PRESSURIZING = 1
    LOX_FILL = 2
    FIRING = 3
    POST_FIRE = 4


class Packet(Struct, frozen=True, kw_only=True):
    timestamp_ms: int = 0  # a board's uptime; boards ignore the server's
    version: int = 0


class BoardHeartbeat(Packet, frozen=True):
    firmware_hash: bytes
    board_id: int
    engine_state: int
    board_state: int


class ServerHeartbeat(Packet, frozen=True):
    engine_state: int


class SensorData(Packet, frozen=True):
    """Chunks of samples, by column: `columns[k][c]` is connector `connectors[k]` at `stamps_ms[c]`."""

    encoding: Encoding
    connectors: tuple[int, ...]
    stamps_ms: tuple[int, ...]
    columns: tuple[tuple[float, ...], ...]


class ActuatorCommand(Packet, frozen=True):
    levels: tuple[tuple[int, int], ...]  # (channel, coil level); on a ball valve board 1 is open


class SensorConfig(Packet, frozen=True):
    connectors: tuple[int, ...]
    reference: int
    controller_ip: str | None  # set for a board that is necessary for an abort
    log_mode: int


class AbortValve(Struct, frozen=True):
    ip: str
    channel: int
    vent_level: int
    abort_level: int


class AbortSensor(Struct, frozen=True):
    ip: str
    connector: int
    vented_code: int


class ActuatorConfig(Packet, frozen=True):
    is_abort_controller: bool
    valves: tuple[AbortValve, ...]
    sensors: tuple[AbortSensor, ...]
    log_mode: int


class Abort(Packet, frozen=True):
    pass


class AbortDone(Packet, frozen=True):
    pass


class ClearAbort(Packet, frozen=True):
    pass


class PwmCommand(Packet, frozen=True):
    pulses: tuple[tuple[int, int, float, float], ...]  # (channel, duration in ms, duty, Hz)


class NoConnectionAbort(Packet, frozen=True):
    pass


class SelfTest(Packet, frozen=True):
    adc_good: int
    results: tuple[tuple[int, int], ...]  # (connector, 1 for a pass)


class EnvironmentalData(Packet, frozen=True):
    temperature_c: float
    pressure_pa: int
    humidity_rh: float


class StacklightCommand(Packet, frozen=True):
    red: int
    yellow: int
    green: int
    buzzer: int


class Logs(Packet, frozen=True):
    flags: int  # bit 0: text was lost
    text: bytes  # may stop in the middle of a character


class ValveCurrentConfig(Packet, frozen=True):
    """For ball valve boards only: other boards give this type number another meaning."""

    currents: tuple[tuple[int, int, int], ...]  # (channel, closed µA, open µA)


class ValveTestCurrent(Packet, frozen=True):
    """For ball valve boards only: other boards give this type number another meaning."""

    currents: tuple[tuple[int, int], ...]  # (channel, µA or 0 for none)

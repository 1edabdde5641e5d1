"""A LabJack T7's two protocols: Modbus TCP for its registers, and the frames that it streams.

Both are big-endian and begin alike: u16 transaction, u16 0, u16 count of the bytes that follow, u8 unit,
u8 function. A message here is those bytes whole.
"""

import struct
from enum import IntEnum
from typing import NamedTuple

from hotfire.wire.codec import MalformedError

MODBUS_PORT, STREAM_PORT = 502, 702
MAX_FRAME_SAMPLES = 512
RANGES_V = (10, 1, 0.1, 0.01)  # in the order of their constants in flash
JUNCTION_AIN = 14  # the unit's own temperature sensor
SINGLE_ENDED = 199
CALIBRATION_IN_FLASH = 0x3C4000
TOP_COUNT = 0xFFFF
NOT_STREAMING = 2620  # the error for stopping a stream that is not running

_READ, _WRITE, _STREAM, _REFUSED = 3, 16, 76, 0x80
_UNIT, _STREAM_KIND = 1, 16
_PREFIX = struct.Struct(">HHH")
_HEADER = struct.Struct(">HHHBB")
_FRAME = struct.Struct(">HHHBBBxHHH")
_MAX_BYTES = _FRAME.size + 2 * MAX_FRAME_SAMPLES


class Register(IntEnum):
    """Every one that is used. None is an output, a watchdog or a setting that outlasts the power."""

    AIN = 0
    SCAN_RATE_HZ = 4002
    SCAN_LENGTH = 4004
    FRAME_SAMPLES = 4006
    SETTLING_US = 4008
    RESOLUTION_INDEX = 4010
    BUFFER_BYTES = 4012
    CLOCK_SOURCE = 4014
    TARGET = 4016
    DATA_TYPE = 4018
    SCAN_COUNT = 4020
    TRIGGER = 4024
    SCAN_LIST = 4100
    STREAM_ENABLE = 4990
    AIN_FEATURE = 9000
    AIN_RANGE = 40000
    AIN_NEGATIVE = 41000
    LAST_ERROR = 55000
    SERIAL = 60028
    TEMPERATURE_K = 60052
    FLASH_POINTER = 61810
    FLASH = 61812


class Status(IntEnum):
    NORMAL = 0
    SKIPPING = 2940
    RECOVERED = 2941
    TOO_FAST = 2942
    SKIPPED_TOO_MANY = 2943
    COMPLETE = 2944
    BUFFER_FULL = 2945


class Frame(NamedTuple):
    number: int  # modulo 2**16
    status: int
    skipped: int  # scans, when the status is RECOVERED
    counts: tuple[int, ...]


class Splitter:
    """Cuts what TCP delivers into messages."""

    def __init__(self) -> None:
        self._rest = b""

    def feed(self, data: bytes) -> list[bytes]:
        data, start, messages = self._rest + data, 0, []
        while len(data) - start >= _PREFIX.size:
            _, protocol, length = _PREFIX.unpack_from(data, start)
            end = start + _PREFIX.size + length
            if protocol or not _HEADER.size <= end - start <= _MAX_BYTES:
                raise MalformedError("bytes that are not Modbus")
            if end > len(data):
                break
            messages.append(data[start:end])
            start = end
        self._rest = data[start:]
        return messages


def encode_read(transaction: int, address: int, byte_count: int) -> bytes:
    return _message(transaction, _READ, struct.pack(">HH", address, byte_count // 2))


def encode_write(transaction: int, address: int, data: bytes) -> bytes:
    return _message(transaction, _WRITE, struct.pack(">HHB", address, len(data) // 2, len(data)) + data)


def _message(transaction: int, function: int, body: bytes) -> bytes:
    return _HEADER.pack(transaction % 2**16, 0, 2 + len(body), _UNIT, function) + body


def decode_reply(request: bytes, reply: bytes) -> bytes | None:
    """What was read, which for a write is nothing. None if the unit refused."""
    function, asked, body = request[7], request[_HEADER.size :], reply[_HEADER.size :]
    if reply[:2] == request[:2]:
        if reply[7] == function | _REFUSED:
            return None
        if reply[7] == function == _WRITE and body == asked[:4]:
            return b""
        if reply[7] == function == _READ and len(body) - 1 == 2 * int.from_bytes(asked[2:]) == body[0]:
            return body[1:]
    raise MalformedError("a reply that does not fit the request")


def decode_frame(message: bytes) -> Frame:
    if len(message) < _FRAME.size or len(message) % 2:
        raise MalformedError("a stream frame of an impossible length")
    number, _, _, unit, function, kind, _, status, extra = _FRAME.unpack_from(message)
    if (unit, function, kind) != (_UNIT, _STREAM, _STREAM_KIND):
        raise MalformedError("a message that is no stream frame")
    counts = struct.unpack_from(f">{(len(message) - _FRAME.size) // 2}H", message, _FRAME.size)
    return Frame(number, status, extra, counts)

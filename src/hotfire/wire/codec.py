"""Packets to bytes and back.

A datagram is a six-byte header and a body, little-endian and unpadded. Most bodies are a few fixed fields,
a counted list, or both, and are rows of `_PLAIN`. The four others have functions of their own. As in the
firmware, a short packet is refused and trailing bytes are ignored.
"""

import math
import struct
from collections.abc import Callable, Sequence
from functools import lru_cache
from ipaddress import IPv4Address
from typing import Any

from msgspec.structs import astuple

from hotfire.wire import packets as p

HEADER = struct.Struct("<BBI")
SENSOR_DATA, ENVIRONMENTAL_DATA = 3, 13
_ENVIRONMENTAL_BYTES = 18
CHUNKS_OFFSET = HEADER.size + 2
VALVE_COMMAND_TYPES = (4, 9, 10)  # CLEAR_ABORT is one, since it must stay ahead of the command that follows
_ACTUATOR_COMMAND, _SENSOR_CONFIG, _ACTUATOR_CONFIG, _LOGS = 4, 5, 6, 15

# Type number: the class, the layout of its fixed fields, the layout of one entry of its list.
_PLAIN: dict[int, tuple[type[p.Packet], str, str | None]] = {
    1: (p.BoardHeartbeat, "<32sBBB", None),
    2: (p.ServerHeartbeat, "<B", None),
    4: (p.ActuatorCommand, "<", "<BB"),
    7: (p.Abort, "<", None),
    8: (p.AbortDone, "<", None),
    9: (p.ClearAbort, "<", None),
    10: (p.PwmCommand, "<", "<BIff"),
    11: (p.NoConnectionAbort, "<", None),
    12: (p.SelfTest, "<B", "<BB"),
    13: (p.EnvironmentalData, "<fIf", None),
    14: (p.StacklightCommand, "<BBBB", None),
    16: (p.ValveCurrentConfig, "<", "<BHH"),
    17: (p.ValveTestCurrent, "<", "<BH"),
}
_PLAIN_NUMBERS = {kind: number for number, (kind, _, _) in _PLAIN.items()}


class MalformedError(ValueError):
    """The sender's fault. The text is one of a few fixed causes, so that they can be counted."""


def encode(packet: p.Packet) -> bytes:
    match packet:
        case p.ActuatorCommand():  # spelled out, because an abort waits for it
            number, body = _ACTUATOR_COMMAND, bytes([len(packet.levels), *sum(packet.levels, ())])
        case p.SensorData():
            number, body = SENSOR_DATA, _encode_sensor_data(packet)
        case p.SensorConfig():
            number, body = _SENSOR_CONFIG, _encode_sensor_config(packet)
        case p.ActuatorConfig():
            number, body = _ACTUATOR_CONFIG, _encode_actuator_config(packet)
        case p.Logs():
            number, body = _LOGS, struct.pack("<BH", packet.flags, len(packet.text)) + packet.text
        case _:
            number = _PLAIN_NUMBERS[type(packet)]
            body = _encode_plain(number, packet)
    return HEADER.pack(number, packet.version, packet.timestamp_ms) + body


def decode(data: bytes, encoding: p.Encoding = "i") -> p.Packet:
    """Parse one datagram. No packet says how its samples are encoded, so the caller does."""
    if len(data) < HEADER.size:
        raise MalformedError("short header")
    number, version, timestamp_ms = HEADER.unpack_from(data)
    kind: Callable[..., p.Packet]
    if number == SENSOR_DATA:
        kind, fields = p.SensorData, _decode_sensor_data(data, encoding)
    elif number in _PLAIN:
        kind, fixed, entry = _PLAIN[number]
        body = _Body(data)
        fields = body.take(fixed) + ((body.take_list(entry),) if entry else ())
    elif number in _IRREGULAR:
        kind, parse = _IRREGULAR[number]
        fields = parse(_Body(data))
    else:
        raise MalformedError("unknown type")
    return kind(*fields, timestamp_ms=timestamp_ms, version=version)


def air_samples(data: bytes) -> p.SensorData:
    """Check an ENVIRONMENTAL_DATA datagram, and give its readings as connectors 1 to 3 of one chunk."""
    if len(data) != _ENVIRONMENTAL_BYTES:
        raise MalformedError("environmental: wrong length")
    air = decode(data)
    assert isinstance(air, p.EnvironmentalData)
    if air.version:
        raise MalformedError("environmental: unknown version")
    if not (math.isfinite(air.temperature_c) and math.isfinite(air.humidity_rh)):
        raise MalformedError("environmental: not a number")
    if not 0 <= air.humidity_rh <= 100:
        raise MalformedError("environmental: impossible humidity")
    if not air.pressure_pa:
        raise MalformedError("environmental: no pressure")
    columns = ((air.temperature_c,), (air.pressure_pa,), (air.humidity_rh,))
    return p.SensorData("f", (1, 2, 3), (air.timestamp_ms,), columns)


def sensor_connectors(data: bytes) -> bytes:
    """Check a SENSOR_DATA datagram, and return the connectors that each of its chunks holds."""
    if len(data) < CHUNKS_OFFSET:
        raise MalformedError("short body")
    chunks, width = data[CHUNKS_OFFSET - 2], 4 + 5 * data[CHUNKS_OFFSET - 1]
    end = CHUNKS_OFFSET + chunks * width
    if len(data) < end:
        raise MalformedError("short body")
    layouts = {data[start + 4 : start + width : 5] for start in range(CHUNKS_OFFSET, end, width)}
    if len(layouts) > 1:
        raise MalformedError("chunks disagree on connectors")
    connectors = layouts.pop() if layouts else b""
    if len(set(connectors)) < len(connectors):
        raise MalformedError("connector repeated")
    return connectors


class _Body:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._offset = HEADER.size

    def take(self, layout: str) -> tuple[Any, ...]:
        try:
            fields = struct.unpack_from(layout, self._data, self._offset)
        except struct.error:
            raise MalformedError("short body") from None
        self._offset += struct.calcsize(layout)
        return fields

    def take_list(self, entry: str) -> tuple[tuple[Any, ...], ...]:
        (count,) = self.take("<B")
        return tuple(self.take(entry) for _ in range(count))


def _pack_list(entry: str, rows: Sequence[tuple[Any, ...]]) -> bytes:
    return bytes([len(rows)]) + b"".join([struct.pack(entry, *row) for row in rows])


def _encode_plain(number: int, packet: p.Packet) -> bytes:
    _, fixed, entry = _PLAIN[number]
    fields = astuple(packet)[:-2]  # less the header's two, which come last
    if entry is None:
        return struct.pack(fixed, *fields)
    return struct.pack(fixed, *fields[:-1]) + _pack_list(entry, fields[-1])


@lru_cache(maxsize=64)
def _chunks_layout(chunks: int, sensors: int, encoding: p.Encoding) -> struct.Struct:
    return struct.Struct("<" + ("I" + f"x{encoding}" * sensors) * chunks)


def _decode_sensor_data(data: bytes, encoding: p.Encoding) -> tuple[Any, ...]:
    connectors = sensor_connectors(data)
    flat = _chunks_layout(data[CHUNKS_OFFSET - 2], len(connectors), encoding).unpack_from(data, CHUNKS_OFFSET)
    stride = len(connectors) + 1
    return encoding, tuple(connectors), flat[::stride], tuple([flat[k::stride] for k in range(1, stride)])


def _encode_sensor_data(packet: p.SensorData) -> bytes:
    sample = struct.Struct(f"<B{packet.encoding}")
    body = bytearray([len(packet.stamps_ms), len(packet.connectors)])
    for stamp_ms, *codes in zip(packet.stamps_ms, *packet.columns, strict=True):
        body += struct.pack("<I", stamp_ms)
        body += b"".join(map(sample.pack, packet.connectors, codes))
    return bytes(body)


# The two config packets order an address's bytes in opposite ways: SENSOR_CONFIG as it is read,
# ACTUATOR_CONFIG as a little-endian integer.


def _encode_sensor_config(packet: p.SensorConfig) -> bytes:
    controller = b"\0" if packet.controller_ip is None else b"\1" + IPv4Address(packet.controller_ip).packed
    head = bytes([len(packet.connectors), *packet.connectors, packet.reference])
    return head + controller + bytes([packet.log_mode])


def _decode_sensor_config(body: _Body) -> tuple[Any, ...]:
    connectors = tuple(connector for (connector,) in body.take_list("<B"))
    reference, necessary = body.take("<BB")
    controller_ip = str(IPv4Address(body.take("4s")[0])) if necessary else None
    return connectors, reference, controller_ip, *body.take("<B")


def _encode_actuator_config(packet: p.ActuatorConfig) -> bytes:
    valves = [(int(IPv4Address(v.ip)), v.channel, v.vent_level, v.abort_level) for v in packet.valves]
    sensors = [(int(IPv4Address(s.ip)), s.connector, s.vented_code) for s in packet.sensors]
    lists = _pack_list("<IBBB", valves) + _pack_list("<IBI", sensors)
    return bytes([packet.is_abort_controller]) + lists + bytes([packet.log_mode])


def _decode_actuator_config(body: _Body) -> tuple[Any, ...]:
    (is_controller,) = body.take("<?")
    valves = tuple(p.AbortValve(str(IPv4Address(ip)), *rest) for ip, *rest in body.take_list("<IBBB"))
    sensors = tuple(p.AbortSensor(str(IPv4Address(ip)), *rest) for ip, *rest in body.take_list("<IBI"))
    return is_controller, valves, sensors, *body.take("<B")


def _decode_logs(body: _Body) -> tuple[Any, ...]:
    flags, length = body.take("<BH")
    return flags, *body.take(f"{length}s")


_IRREGULAR: dict[int, tuple[type[p.Packet], Callable[[_Body], tuple[Any, ...]]]] = {
    _SENSOR_CONFIG: (p.SensorConfig, _decode_sensor_config),
    _ACTUATOR_CONFIG: (p.ActuatorConfig, _decode_actuator_config),
    _LOGS: (p.Logs, _decode_logs),
}

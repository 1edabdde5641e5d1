"""An Elodin client, written from the protocol and sharing no code with the server."""

import re
import socket
import struct
from typing import NamedTuple

VTABLE, METADATA, SUBSCRIBE, ERROR, EARLIEST = map(bytes.fromhex, ("47b7", "b7ca", "110d", "e01d", "e017"))
FENCE = bytes.fromhex("04000000 00 e016 ff")
NAVIGATION, CALIBRATION = b"\x45\x00", b"\x46\x00"


class Packet(NamedTuple):
    type: int
    id: bytes
    request: int
    payload: bytes


def packet(type_, id_, payload, request=0):
    return struct.pack("<IB2sB", len(payload) + 4, type_, id_, request) + payload


def number(value):
    return bytes([value]) if value < 128 else bytes([value % 128 + 128]) + number(value // 128)


def text(value):
    return number(len(value.encode())) + value.encode()


def id_of(name):
    value = 0xCBF29CE484222325
    for byte in name.encode():
        value = (value ^ byte) * 0x100000001B3 & (2**64 - 1)
    return value & (2**63 - 1)


def vtable(id_, *fields, time_at=None):
    """Each field is a name, a `struct` code such as "f" or "3d", and an offset."""
    ops, entries, data = [], [], b""
    for name, code, offset in fields:
        first, shape = len(ops), [int(code[:-1])] if code[:-1] else []
        for words in (["BHIQbhiq?fd".index(code[-1])], shape, [id_of(name)]):
            ops.append((0, len(data), 8 * len(words)))
            data += struct.pack(f"<{len(words)}Q", *words)
        ops += [(3, first + 2), (4, first, first + 1, first + 3)]
        if time_at is not None:
            ops += [(1, time_at, 8), (5, first + 5, first + 4)]
        entries.append((offset, struct.calcsize(f"<{code}"), len(ops) - 1))
    lists = (
        number(len(each)) + b"".join(number(n) for item in each for n in item) for each in (ops, entries)
    )
    return packet(0, VTABLE, id_ + b"".join(lists) + number(len(data)) + data)


def named(name, id_=None, **pairs):
    listed = b"".join(text(key) + text(value) for key, value in pairs.items())
    return packet(0, METADATA, number(id_ or id_of(name)) + text(name) + number(len(pairs)) + listed + b"\0")


def table(id_, *fields, **options):
    return vtable(id_, *fields, **options) + b"".join(named(name) for name, _, _ in fields)


def row(id_, layout, *values, request=0):
    return packet(1, id_, struct.pack(f"<{layout}", *values), request)


def navigation(down, sinking=0, quaternion=(1, 0, 0, 0), time_ns=1):
    return row(NAVIGATION, "Q13d", time_ns, 1, 2, down, 3, 4, sinking, *quaternion, 5, 6, 7)


def command(type_, sensor, reference=0, time_ns=1):
    return row(CALIBRATION, "QBxHf", time_ns, type_, sensor, reference)


def subscribe(id_, request=0):
    return packet(0, SUBSCRIBE, id_, request)


def split(data):
    """The whole packets, and the bytes after them."""
    packets, at = [], 0
    while len(data) - at >= 8 and len(data) >= (end := at + 4 + int.from_bytes(data[at : at + 4], "little")):
        packets.append(
            Packet(data[at + 4], bytes(data[at + 5 : at + 7]), data[at + 7], bytes(data[at + 8 : end]))
        )
        at = end
    return packets, data[at:]


def errors(packets):
    texts = (each.payload for each in packets if each[:2] == (0, ERROR))
    return [payload[1 if payload[0] < 128 else 2 :].decode() for payload in texts]


def rows(packets, id_, layout):
    return [struct.unpack(f"<{layout}", each.payload) for each in packets if each[:2] == (1, id_)]


def port_of(server):
    return int(re.search(r"Elodin port: +\S+:(\d+)", server.output)[1])


class Elodin:
    def __init__(self, port, source="127.0.0.1"):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=30, source_address=(source, 0))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.send = self.socket.sendall
        self.heard, self._rest = [], b""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def listen(self):
        """False once the server has closed the connection."""
        try:
            data = self.socket.recv(1 << 20)
        except ConnectionResetError:
            return False
        packets, self._rest = split(self._rest + data)
        self.heard += packets
        return bool(data)

    def until(self, condition):
        while not (value := condition(self.heard)):
            assert self.listen(), "the connection was closed"
        return value

    def ask(self, data=b""):
        """All that comes from now until the fence is answered."""
        start = len(self.heard)
        self.send(data + FENCE)
        self.until(lambda heard: any(each[:3] == (0, EARLIEST, 255) for each in heard[start:]))
        return [each for each in self.heard[start:] if each.id != EARLIEST]

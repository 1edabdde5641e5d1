"""Elodin's ids, most of which are FNV-1a hashes of names."""

_CPP_NAME_BYTES = 63


def _fnv1a(data: bytes, basis: int, prime: int, bits: int) -> int:
    for byte in data:
        basis = (basis ^ byte) * prime % 2**bits
    return basis


def _message_id(name: str) -> bytes:
    whole = _fnv1a(name.encode(), 0x811C9DC5, 0x01000193, 32)
    return (whole >> 16 ^ whole & 0xFFFF).to_bytes(2, "little")


def component_id(name: str) -> int:
    """As the C++ client has it, which hashes only the start of a long name."""
    return _fnv1a(name.encode()[:_CPP_NAME_BYTES], 0xCBF29CE484222325, 0x100000001B3, 64) % 2**63


VTABLE = _message_id("VTableMsg")
COMPONENT_METADATA = _message_id("SetComponentMetadata")
ENTITY_METADATA = _message_id("SetEntityMetadata")
SUBSCRIBE = _message_id("VTableStream")
GET_EARLIEST, EARLIEST, ERROR = b"\xe0\x16", b"\xe0\x17", b"\xe0\x1d"

# They would have a server send to an address, write to a path, or change its settings.
FORBIDDEN = {
    **{_message_id(name): name for name in ("UdpUnicast", "UdpVTableStream", "SaveArchive")},
    b"\xe0\x13": "SetDbConfig",
}
# They ask a database for what it has stored.
QUERIES = {
    **{_message_id(name): name for name in ("Stream", "MsgStream")},
    b"\xe0\x03": "GetTimeSeries",
    b"\xe0\x05": "GetSchema",
    b"\xe0\x06": "GetComponentMetadata",
    b"\xe0\x0e": "DumpMetadata",
    b"\xe0\x11": "SubscribeLastUpdated",
    b"\xe0\x15": "GetDbSettings",
    b"\xe0\x18": "DumpSchema",
    b"\xe0\x1b": "SQLQuery",
    b"\xe0\x25": "FollowStream",
}

"""A numbered, checksummed record: the unit of the shared buffer and of the journal file.

    mark "\\xf1\\x7e" | u32 CRC-32 of all that follows | u32 length of the body | u64 number | body

A reader that meets damage finds the next frame by its mark.
"""

import struct
from mmap import mmap
from zlib import crc32

from msgspec import msgpack

from hotfire.journal.records import Record

MARK = b"\xf1\x7e"
MAX_BODY_BYTES = 256 * 1024

_GUARD = struct.Struct("<2sI")
_LABEL = struct.Struct("<IQ")
_HEAD = struct.Struct("<2sIIQ")
HEAD_BYTES, _GUARD_BYTES = _HEAD.size, _GUARD.size

encode_record = msgpack.Encoder().encode
_decoder: msgpack.Decoder[Record] = msgpack.Decoder(Record)


def pack(number: int, body: bytes) -> bytes:
    guarded = _LABEL.pack(len(body), number) + body
    return _GUARD.pack(MARK, crc32(guarded)) + guarded


def unpack(
    buffer: bytes | mmap, offset: int, max_body_bytes: int = MAX_BODY_BYTES
) -> tuple[int, bytes] | None:
    """The number and the bytes of the frame at an offset, or None where no sound frame starts there."""
    head = buffer[offset : offset + HEAD_BYTES]
    if len(head) < HEAD_BYTES:
        return None
    mark, checksum, length, number = _HEAD.unpack(head)
    if mark != MARK or length > max_body_bytes:
        return None
    # Copied before it is checked, since another process may be writing over it.
    frame = head + buffer[offset + HEAD_BYTES : offset + HEAD_BYTES + length]
    return (number, frame) if crc32(frame[_GUARD_BYTES:]) == checksum else None


def consecutive(buffer: bytes | mmap, offset: int, stop: int, number: int) -> list[bytes]:
    """The sound frames that start from one offset to before another, while their numbers count up."""
    found: list[bytes] = []
    size, head_of = HEAD_BYTES, _HEAD.unpack_from
    while offset < stop:
        frame = buffer[offset : offset + size]  # most are as long as the one before
        if len(frame) < HEAD_BYTES:
            break
        mark, checksum, length, its_number = head_of(frame)
        if its_number != number or mark != MARK or length > MAX_BODY_BYTES:
            break
        if HEAD_BYTES + length != size:
            size = HEAD_BYTES + length
            continue
        if crc32(frame[_GUARD_BYTES:]) != checksum:
            break
        found.append(frame)
        offset += size
        number += 1
    return found


def record_of(frame: bytes) -> Record:
    return _decoder.decode(frame[HEAD_BYTES:])

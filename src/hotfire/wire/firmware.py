"""ESP32 application images, and the upload that a board takes on TCP.

An image is a header, segments, zeros and a checksum byte up to a multiple of 16, and usually the SHA-256 of
all that. A board's heartbeat gives that hash, which is not the file's. A signature or padding may follow.
"""

import struct
from functools import reduce
from hashlib import sha256
from operator import xor
from typing import NamedTuple

UPDATE_PORT = 3232
MAX_IMAGE_BYTES = 2 * 1024 * 1024
UPLOAD_SIZE = struct.Struct(">I")  # the image follows; unlike all else on a board, it is big-endian
ACCEPTED = b"OK\r\n"  # a board that fails says nothing

_HEADER = struct.Struct("<BB21xB")  # magic, segments, whether a hash is appended
_SEGMENT = struct.Struct("<4xI")  # its length
_MAGIC = 0xE9
_MAX_SEGMENTS = 16
_CHECKSUM_SEED = 0xEF
_APPLICATION_MAGIC = struct.pack("<I", 0xABCD5432)  # at the start of the first segment
_XOR_BYTES = 4096


class ImageError(ValueError):
    """The file's fault. The text never quotes its contents."""


class Image(NamedTuple):
    digest: bytes
    is_application: bool  # a bootloader has the same format


def check_image(data: bytes) -> Image:
    if len(data) > MAX_IMAGE_BYTES:
        raise ImageError(f"it is larger than the {MAX_IMAGE_BYTES:,} bytes that a board takes")
    if len(data) < _HEADER.size or data[0] != _MAGIC:
        raise ImageError("it is not an ESP32 image; choose the build's firmware.bin")
    _, count, has_hash = _HEADER.unpack_from(data)
    if not 1 <= count <= _MAX_SEGMENTS or has_hash > 1:
        raise ImageError("its header is damaged")
    end, segments = _HEADER.size, []
    for _ in range(count):
        (length,) = _SEGMENT.unpack(_take(data, end, _SEGMENT.size))
        segments.append(_take(data, end + _SEGMENT.size, length))
        end += _SEGMENT.size + length
    body = _take(data, 0, (end // 16 + 1) * 16)
    digest = sha256(body).digest()
    if has_hash and _take(data, len(body), len(digest)) != digest:
        raise ImageError("it is damaged: its contents do not match the SHA-256 in it")
    if not has_hash and body[-1] != _checksum(b"".join(segments)):
        raise ImageError("it is damaged: its contents do not match its checksum")
    return Image(digest, segments[0].startswith(_APPLICATION_MAGIC))


def _take(data: bytes, start: int, count: int) -> bytes:
    if start + count > len(data):
        raise ImageError("it is cut short")
    return data[start : start + count]


def _checksum(data: bytes) -> int:
    # In blocks first: byte by byte, it would hold up the process's other threads for a tenth of a second.
    blocks = (int.from_bytes(data[at : at + _XOR_BYTES]) for at in range(0, len(data), _XOR_BYTES))
    return reduce(xor, reduce(xor, blocks, 0).to_bytes(_XOR_BYTES), _CHECKSUM_SEED)

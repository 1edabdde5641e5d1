"""ESP32 images, laid out as Espressif's "Firmware Image Format" says."""

import hashlib
import struct
from random import Random


def build(seed=0, size=20_000, with_hash=True, application=True):
    """The image, and the hash that a heartbeat gives for it."""
    chance = Random(seed)
    first = (b"\x32\x54\xcd\xab" if application else bytes(4)) + chance.randbytes(252)
    segments = [first, b"", chance.randbytes(size)]
    body = bytes([0xE9, len(segments), 2, 0x3F]) + struct.pack("<I", 0x40378000)
    body += bytes([0xEE, 0, 0, 0, 9, *[0] * 9, 0, with_hash])
    checksum = 0xEF
    for data in segments:
        body += struct.pack("<II", 0x3C000020, len(data)) + data
        for byte in data:
            checksum ^= byte
    while len(body) % 16 != 15:
        body += b"\0"
    body += bytes([checksum])
    digest = hashlib.sha256(body)
    return body + digest.digest() * with_hash, digest.hexdigest()


def write(folder, seed, **options):
    data, digest = build(seed, **options)
    (path := folder / f"firmware {seed}.bin").write_bytes(data)
    return path, digest

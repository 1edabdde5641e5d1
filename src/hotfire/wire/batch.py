"""Our own packet, in which a service hands the core samples: a LabJack's scans, or a publisher's rows.

It is journalled like any board's datagram, so its layout is part of the run format. All is little-endian:

    u8 type, u8 version, u16 connectors, u16 times, u32 samples that the source missed since its last batch,
    u16 for each connector, i64 for each time, then each connector's f64 codes, NaN for a failed read

Times are nanoseconds on the run's clock. With none, a batch only says that its source is there.
"""

import struct
from collections.abc import Sequence
from typing import NamedTuple

from hotfire.wire.codec import MalformedError

BATCH, _VERSION = 200, 1
MAX_SAMPLES = 2048  # over all its connectors, which bounds how long one batch can hold up the core
ROW_WAIT_MS = 10  # for how long a publisher's rows are gathered into one
_HEADER = struct.Struct("<BBHHI")
MAX_BYTES = _HEADER.size + 18 * MAX_SAMPLES


class Batch(NamedTuple):
    connectors: tuple[int, ...]
    times_ns: list[int]
    codes: bytes
    lost: int

    def column(self, index: int) -> tuple[float, ...]:
        return struct.unpack_from(f"<{len(self.times_ns)}d", self.codes, 8 * len(self.times_ns) * index)


def encode_batch(connectors: Sequence[int], times_ns: Sequence[int], codes: bytes, lost: int = 0) -> bytes:
    header = _HEADER.pack(BATCH, _VERSION, len(connectors), len(times_ns), min(lost, 2**32 - 1))
    return header + struct.pack(f"<{len(connectors)}H{len(times_ns)}q", *connectors, *times_ns) + codes


def decode_batch(data: bytes, arrival_ns: int) -> Batch:
    if len(data) < _HEADER.size or data[:2] != bytes([BATCH, _VERSION]):
        raise MalformedError("not a batch")
    _, _, width, length, lost = _HEADER.unpack_from(data)
    codes_at = _HEADER.size + 2 * width + 8 * length
    if max(width, 1) * max(length, 1) > MAX_SAMPLES or len(data) != codes_at + 8 * width * length:
        raise MalformedError("a batch of the wrong size")
    numbers = struct.unpack_from(f"<{width}H{length}q", data, _HEADER.size)
    times_ns = list(numbers[width:])
    # A sample from the future would stay fresh for as long.
    if times_ns != sorted(times_ns) or (times_ns and times_ns[-1] > arrival_ns):
        raise MalformedError("a batch with impossible times")
    return Batch(numbers[:width], times_ns, data[codes_at:], lost)

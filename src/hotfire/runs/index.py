"""A piece's index, which makes its Parquet file count.

    samples/NUMBER.parquet   a row group for each block
    index/NUMBER             "HOTFIRE INDEX\\n" | u32 version | u32 CRC-32 | u32 length | listing | views

Every byte that a reader uses is under a checksum that it checks first.
"""

import struct
from zlib import crc32

import numpy as np
from msgspec import Raw, Struct, msgpack

from hotfire.journal.published import Component
from hotfire.journal.records import Calibrated
from hotfire.runs.blocks import Outline
from hotfire.runs.location import AnyPath
from hotfire.telemetry.events import LogLine

VERSION = 1
_MAGIC = b"HOTFIRE INDEX\n"
_HEAD = struct.Struct(f"<{len(_MAGIC)}sIII")
HEAD_BYTES = _HEAD.size
POINTS = {wide: np.dtype([("time_ns", "<i8"), ("value", "<f8" if wide else "<f4")]) for wide in (False, True)}


class Mark(Struct, frozen=True, array_like=True):
    """A place in the journal, between two records."""

    offset: int
    number: int  # of the next record
    time_ns: int  # of the record before


class Stretch(Struct, frozen=True, kw_only=True):
    """The part of the journal that a piece was made from."""

    start: Mark
    end: Mark
    heard_ns: dict[int, int]  # the last arrival of each kind of packet from each board
    calibrated: list[Calibrated]
    published: list[Component] = []  # those that it has rows or names of
    missing: dict[int, int] = {}  # scans by board; below 0 if they came late for an earlier piece


class About(Struct, frozen=True, kw_only=True):
    number: int
    count: int  # of samples
    span_ns: tuple[int, int] | None  # of their sample times
    events: list[LogLine]  # in UTC
    stretch: Stretch | None  # None in an imported run


class Range(Struct, frozen=True, array_like=True, gc=False):
    offset: int
    length: int
    crc: int


class View(Range, frozen=True, array_like=True, gc=False):
    wide: bool  # its values need 64 bits


class Block(Struct, frozen=True, array_like=True, gc=False):
    outline: Outline
    group: int = 0  # its row group
    rows: Range = Range(0, 0, 0)
    views: dict[str, View] = {}


class Listing(Struct, frozen=True):
    about: About
    footer: Range
    blocks: dict[str, Raw]  # each a list of blocks, left undecoded until its channel is asked for


def encode_index(listing: Listing, views: bytes) -> bytes:
    encoded = msgpack.encode(listing)
    return _HEAD.pack(_MAGIC, VERSION, crc32(encoded), len(encoded)) + encoded + views


def read_listing(index: AnyPath) -> bytes:
    with index.open("rb") as file:
        magic, version, crc, length = _HEAD.unpack(file.read(_HEAD.size))
        if (magic, version) != (_MAGIC, VERSION) or length > index.stat().st_size:
            raise ValueError("it is not a whole index of a version that this hotfire reads")
        return checked(file.read(length), crc)


def checked(data: bytes, crc: int) -> bytes:
    if crc32(data) != crc:
        raise ValueError("a checksum does not match")
    return data


def samples_name(number: int) -> str:
    return f"samples/{number:012}.parquet"

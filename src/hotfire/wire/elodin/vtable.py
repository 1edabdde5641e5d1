"""A table's layout, and the VTableMsg that declares it.

The message holds a list of ops, a list of fields and some constant bytes. Each field names an op, from which
a chain leads past a Schema, and perhaps a time, to a Component.
"""

import math
import struct
from typing import NamedTuple

from hotfire.wire.codec import MalformedError
from hotfire.wire.elodin import postcard
from hotfire.wire.elodin.postcard import varint

KINDS = "BHIQbhiq?fd"  # as `struct` spells them, by Elodin's type code
MAX_FIELDS, MAX_OPS, MAX_CHAIN = 64, 1024, 16
MAX_ELEMENTS, MAX_DIMENSIONS = 64, 4  # of one field
MAX_ROW_BYTES, MAX_DECLARATION_BYTES = 4096, 16 * 1024

_DATA, _TABLE, _NONE, _COMPONENT, _SCHEMA, _TIMESTAMP, _EXT = range(7)
_OPERANDS = (2, 2, 0, 1, 3, 2)  # by tag
_NANOSECONDS = 1  # the id of an Ext, read as a little-endian number
_WORD = struct.Struct("<Q")

_Op = tuple[int, ...]


class Field(NamedTuple):
    offset: int
    kind: str
    shape: tuple[int, ...]
    component: int

    @property
    def elements(self) -> int:
        return math.prod(self.shape)

    @property
    def end(self) -> int:
        return self.offset + self.elements * struct.calcsize(self.kind)

    @property
    def is_aligned(self) -> bool:
        return self.offset % struct.calcsize(self.kind) == 0


class Stamp(NamedTuple):
    """An i64 in each row, which is the time of that row."""

    offset: int
    unit_ns: int


class VTable(NamedTuple):
    id: bytes
    fields: tuple[Field, ...]
    stamp: Stamp | None = None

    @property
    def size(self) -> int:
        return max([field.end for field in self.fields] + [self.stamp.offset + 8 if self.stamp else 0])


def encode_vtable(table: VTable) -> bytes:
    """The payload as the Diablo stack writes it: five ops for each field, and no stamp."""
    ops, fields, data = b"", b"", b""
    for number, field in enumerate(table.fields):
        for words in ((KINDS.index(field.kind),), field.shape, (field.component,)):
            ops += _numbers(_DATA, len(data), 8 * len(words))
            data += b"".join(map(_WORD.pack, words))
        first = 5 * number
        ops += _numbers(_COMPONENT, first + 2, _SCHEMA, first, first + 1, first + 3)
        fields += _numbers(field.offset, field.end - field.offset, first + 4)
    count = len(table.fields)
    return table.id + varint(5 * count) + ops + varint(count) + fields + postcard.counted(data)


def _numbers(*numbers: int) -> bytes:
    return b"".join(map(varint, numbers))


def decode_vtable(payload: bytes) -> VTable:
    if len(payload) > MAX_DECLARATION_BYTES:
        raise _invalid(f"it has {len(payload)} bytes, and the limit is {MAX_DECLARATION_BYTES}")
    reader = postcard.Reader(payload)
    id_ = reader.take(2)
    ops = [_read_op(reader) for _ in range(reader.count(MAX_OPS, "ops"))]
    entries = [[reader.number(16) for _ in range(3)] for _ in range(reader.count(MAX_FIELDS, "fields"))]
    chains = _Chains(ops, reader.counted())
    fields = tuple(chains.field(*entry) for entry in entries)
    if not fields or len({field.component for field in fields}) < len(fields):
        raise _invalid("it needs at least one field, and a component of its own for each")
    if len(chains.stamps) > 1:
        raise _invalid("its fields take their times from different places; give each time a table")
    table = VTable(id_, fields, next(iter(chains.stamps), None))
    if table.size > MAX_ROW_BYTES:
        raise _invalid(f"its rows have {table.size} bytes, and the limit is {MAX_ROW_BYTES}")
    return table


def _read_op(reader: postcard.Reader) -> _Op:
    tag = reader.number(32)
    if tag > _EXT:
        raise postcard.unparsable(f"an op has the unknown tag {tag}")
    if tag == _EXT:
        return tag, reader.number(16), int.from_bytes(reader.take(2), "little"), reader.number(16)
    return tag, *(reader.number(16) for _ in range(_OPERANDS[tag]))


def _invalid(cause: str) -> MalformedError:
    return MalformedError(f"invalid vtable: {cause}")


class _Chains:
    def __init__(self, ops: list[_Op], data: bytes) -> None:
        self._ops, self._data = ops, data
        self.stamps: set[Stamp] = set()

    def field(self, offset: int, length: int, index: int) -> Field:
        schema = None
        for _ in range(MAX_CHAIN):
            tag, *operands = self._op(index)
            if tag == _COMPONENT and schema:
                field = Field(offset, *schema, self._word(operands[0]))
                if field.end != offset + length:
                    raise _invalid(f"the field at {offset} has {length} bytes, which its type does not")
                return field
            if tag == _SCHEMA:
                schema, index = self._schema(*operands[:2]), operands[2]
            elif tag == _TIMESTAMP:
                source, index = operands
                self._stamp(source, 1000)
            elif tag == _EXT:
                index, extension, source = operands
                if extension == _NANOSECONDS:
                    self._stamp(source, 1)
            else:
                raise _invalid("a field's ops must lead past a Schema to a Component")
        raise _invalid(f"a field's ops go round in a circle, or are more than {MAX_CHAIN}")

    def _op(self, index: int) -> _Op:
        if index >= len(self._ops):
            raise _invalid(f"there is no op {index}")
        return self._ops[index]

    def _words(self, index: int, most: int) -> tuple[int, ...]:
        match self._op(index):
            case (tag, offset, length) if tag == _DATA and offset + length <= len(self._data):
                if length % 8 == 0 and length <= 8 * most:
                    return struct.unpack_from(f"<{length // 8}Q", self._data, offset)
        raise _invalid(f"op {index} must be Data, of at most {most} whole u64")

    def _word(self, index: int) -> int:
        if not (words := self._words(index, 1)):
            raise _invalid(f"op {index} is empty")
        return words[0]

    def _schema(self, kind: int, dimensions: int) -> tuple[str, tuple[int, ...]]:
        code, shape = self._word(kind), self._words(dimensions, MAX_DIMENSIONS)
        if code >= len(KINDS):
            raise _invalid(f"there is no type {code}")
        if not 1 <= math.prod(shape) <= MAX_ELEMENTS:
            raise _invalid(f"a field must have 1 to {MAX_ELEMENTS} elements")
        return KINDS[code], shape

    def _stamp(self, source: int, unit_ns: int) -> None:
        tag, *operands = self._op(source)
        if tag != _TABLE or operands[1] != 8:
            raise _invalid("a time must be 8 bytes of the row")
        self.stamps.add(Stamp(operands[0], unit_ns))

"""Postcard, Elodin's encoding of messages: varints, and counted bytes."""

from hotfire.wire.codec import MalformedError


class Reader:
    """Whatever is left after the last value is ignored. Errors begin with Elodin's own words."""

    def __init__(self, data: bytes) -> None:
        self._data, self._at = data, 0

    def take(self, count: int) -> bytes:
        if self._at + count > len(self._data):
            raise unparsable("it ends too early")
        self._at += count
        return self._data[self._at - count : self._at]

    def number(self, bits: int = 64) -> int:
        value = 0
        for shift in range(0, bits, 7):
            (byte,) = self.take(1)
            value |= (byte & 0x7F) << shift
            if byte < 0x80 and not value >> bits:
                return value
        raise unparsable(f"a number has over {bits} bits")

    def count(self, most: int, what: str) -> int:
        if (count := self.number()) > most:
            raise unparsable(f"it has {count} {what}, and the limit is {most}")
        return count

    def counted(self) -> bytes:
        return self.take(self.number())

    def text(self) -> str:
        try:
            return self.counted().decode()
        except UnicodeDecodeError:
            raise unparsable("a text is not UTF-8") from None


def unparsable(cause: str) -> MalformedError:
    return MalformedError(f"impeller postcard: {cause}")


def varint(value: int) -> bytes:
    data = bytearray()
    while value >= 0x80:
        data.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*data, value])


def signed(value: int) -> bytes:
    return varint((value << 1) ^ (value >> 63))


def counted(data: bytes) -> bytes:
    return varint(len(data)) + data

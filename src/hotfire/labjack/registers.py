"""Reading and writing a T7's registers, by whatever carries a request and brings its reply."""

import struct
from collections.abc import Callable
from itertools import count
from typing import Any

from hotfire.wire.labjack import Register, decode_reply, encode_read, encode_write


class LabJackError(Exception):
    """Why a T7 is not streaming, in words for an operator."""


class RefusedError(LabJackError):
    def __init__(self, what: str, code: int | None) -> None:
        super().__init__(f"it refused to {what}" + (f", with error {code}" if code else ""))
        self.code = code


class Registers:
    """A `layout` is a format of `struct`, without its byte order."""

    def __init__(self, exchange: Callable[[bytes], bytes]) -> None:
        self._exchange = exchange
        self._transactions = count()

    def read(self, address: int, layout: str) -> tuple[Any, ...]:
        data = self._ask(encode_read(next(self._transactions), address, struct.calcsize(f">{layout}")))
        if data is None:
            raise RefusedError(f"read register {address}", self._last_error())
        return struct.unpack(f">{layout}", data)

    def write(self, address: int, layout: str, *values: float) -> None:
        request = encode_write(next(self._transactions), address, struct.pack(f">{layout}", *values))
        if self._ask(request) is None:
            raise RefusedError(f"set register {address}", self._last_error())

    def _last_error(self) -> int | None:
        data = self._ask(encode_read(next(self._transactions), Register.LAST_ERROR, 2))
        return None if data is None else int.from_bytes(data)

    def _ask(self, request: bytes) -> bytes | None:
        return decode_reply(request, self._exchange(request))

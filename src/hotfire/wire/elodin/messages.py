"""The small messages: a component's name, and the server's replies."""

from typing import NamedTuple

from hotfire.wire.elodin import ids, postcard
from hotfire.wire.elodin.frames import MESSAGE, frame

MAX_METADATA_PAIRS = 64


class Metadata(NamedTuple):
    component: int
    name: str
    pairs: dict[str, str]


def decode_metadata(payload: bytes) -> Metadata:
    reader = postcard.Reader(payload)
    component, name = reader.number(), reader.text()
    count = reader.count(MAX_METADATA_PAIRS, "pairs of metadata")
    return Metadata(component, name, {reader.text(): reader.text() for _ in range(count)})


def error_reply(request: int, text: str) -> bytes:
    return frame(MESSAGE, ids.ERROR, request, postcard.counted(text.encode()))


def earliest_reply(request: int, unix_us: int) -> bytes:
    return frame(MESSAGE, ids.EARLIEST, request, postcard.signed(unix_us))

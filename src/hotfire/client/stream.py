"""The live WebSocket as a sequence of samples and events."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import msgspec
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import ClientConnection

from hotfire.client.errors import LinkError
from hotfire.client.link import Link
from hotfire.journal.records import MS, SECOND
from hotfire.telemetry.events import LogLine
from hotfire.web.messages import Update

_SILENCE_S = 2


@dataclass(frozen=True, slots=True)
class Sample:
    channel: str
    time_ns: int  # on the server's clock, to a microsecond
    value: float | None  # None is a gap: a failed read or a silence
    thinned: bool  # the reader is too slow, so samples are further apart


def follow(link: Link, channels: Collection[str], start_ns: int, end_ns: float) -> Iterator[Sample | LogLine]:
    last_ns = dict.fromkeys(channels, start_ns)
    with link.open_socket("/api/live") as socket:
        for update in _updates(socket):
            yield from (line for line in update.events if line.time_ns > start_ns)
            yield from _new_samples(update, last_ns)
            if update.now_ns >= end_ns:
                return


def _updates(socket: ClientConnection) -> Iterator[Update]:
    status_ns = None
    while True:
        try:
            update = msgspec.json.decode(socket.recv(_SILENCE_S), type=Update)
            socket.send("next")
        except TimeoutError:
            raise LinkError(f"the server has been silent for {_SILENCE_S} s") from None
        except ConnectionClosed as error:
            reason = (error.rcvd and error.rcvd.reason) or "the connection was lost"
            raise LinkError(f"the stream has ended: {reason}") from None
        status_ns = update.status.time_ns if update.status else status_ns
        if status_ns and update.now_ns - status_ns > _SILENCE_S * SECOND:
            raise LinkError("the core has stopped reporting")
        yield update


def _new_samples(update: Update, last_ns: dict[str, int]) -> Iterator[Sample]:
    """A patch repeats points that were sent before."""
    for patch in update.traces:
        if patch.channel in last_ns:
            for offset_ms, value in zip(patch.offsets_ms, patch.values, strict=True):
                time_ns = patch.from_ms * MS + round(offset_ms * MS)
                if time_ns > last_ns[patch.channel]:
                    last_ns[patch.channel] = time_ns
                    yield Sample(patch.channel, time_ns, value, update.thinned)

"""The time of the step in hand, and the records that it has produced so far."""

from hotfire.journal.records import MS, Event, Level, Output, Sent
from hotfire.wire.codec import encode
from hotfire.wire.packets import Packet

NEVER = 2**63 - 1  # the deadline of a part that has nothing to do


class Outbox:
    def __init__(self) -> None:
        self.now_ns = 0
        self.records: list[Output] = []
        self.link_problem: str | None = None

    @property
    def stamp_ms(self) -> int:
        return self.now_ns // MS % 2**32

    def send(self, board: int, packet: Packet) -> None:
        if self.link_problem is None:
            self.records.append(Sent(self.now_ns, board, encode(packet)))

    def event(self, kind: str, level: Level, text: str) -> None:
        self.records.append(Event(self.now_ns, kind, level, text))

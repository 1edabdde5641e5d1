"""Keeps the live checkout's work and memory bounded, however fast a board sends."""

from collections.abc import Iterable
from dataclasses import dataclass

from hotfire.journal.records import MS, SECOND, Received, Record
from hotfire.profile.model import Profile
from hotfire.wire.codec import SENSOR_DATA

MOST_PACKETS = 500  # of one board in a second; a stock board sends ten
TOO_FAST = f"over {MOST_PACKETS} packets a second, too many to check every sample"
_APART_NS = 50 * MS  # those that are kept of a board that sends more
_DATA = bytes([SENSOR_DATA])


@dataclass(slots=True)
class _Flow:
    second_ends_ns: int = -(2**62)
    room: int = 0  # for more packets in that second
    count: int = 0
    kept_ns: int = 0
    dropped_ns: int = -(2**62)


class Sieve:
    def __init__(self, profile: Profile) -> None:
        self._flows = {id_: _Flow() for id_, board in profile.boards.items() if not board.is_served}

    def sift(self, records: Iterable[Record]) -> list[Record]:
        kept: list[Record] = []
        for record in records:
            if isinstance(record, Received) and (flow := self._flows.get(record.board)):
                time_ns = record.time_ns
                if time_ns >= flow.second_ends_ns:
                    was_fast = flow.count > MOST_PACKETS and time_ns < flow.second_ends_ns + SECOND
                    flow.second_ends_ns, flow.room, flow.count = (
                        time_ns + SECOND,
                        MOST_PACKETS * (not was_fast),
                        0,
                    )
                flow.count += 1
                if flow.count > flow.room and time_ns - flow.kept_ns < _APART_NS and record.data[:1] == _DATA:
                    flow.dropped_ns = time_ns
                    continue
                flow.kept_ns = time_ns
            kept.append(record)
        return kept

    def has_dropped(self, board: int, since_ns: int) -> bool:
        return board in self._flows and self._flows[board].dropped_ns >= since_ns

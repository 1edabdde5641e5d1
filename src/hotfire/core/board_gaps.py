"""Counting the scans that are missing from a board's stream. A scan is one sample of each of its channels.

Packets have no sequence number, but a board scans at a steady pace and stamps each scan. So a step between
two packets' stamps that has room for whole packets means that so many are missing, wherever they were lost.
A slow scan makes a long step too, but the header shows that: it is stamped when the packet is sent.
"""

from collections import deque
from dataclasses import dataclass

from hotfire.core.board_clock import step_ms
from hotfire.journal.records import SECOND
from hotfire.wire.codec import HEADER

_REMEMBERED_GAPS = 256  # a packet that comes later than so many newer gaps stays counted
_PACES = 128  # stamps are whole milliseconds, so a long gap needs the pace of many packets
_RECENT_PACES, _LEAST_PACES = 16, 4
_SHORTEST_PACKET_MS = 4  # below this, a stamp's rounding looks like a lost packet
_LEAST_GAP = 1.75  # in packets; a shorter step is a pause in the board's loop
_LATE_NS = SECOND  # a gap is not spoken of while an overtaken packet may still fill it


@dataclass(slots=True)
class _Gap:
    after_ms: int
    length_ms: int
    scans: int
    found_ns: int


class Gaps:
    def __init__(self) -> None:
        self.missing = 0
        self._newest_ms: int | None = None
        self._newest = b""
        self._paces_ms: deque[float] = deque(maxlen=_PACES)
        self._open: deque[_Gap] = deque(maxlen=_REMEMBERED_GAPS)
        self._untold: deque[_Gap] = deque(maxlen=_REMEMBERED_GAPS)

    def restart(self) -> None:
        """The board's stamps begin afresh, so nothing tells what it sent in between."""
        self._newest_ms = None
        self._paces_ms.clear()
        self._open.clear()

    def take(self, data: bytes, first_ms: int, last_ms: int, scans: int, arrival_ns: int) -> None:
        """Each packet that is no double, with its first and last stamp."""
        newest_ms = self._newest_ms
        if last_ms == newest_ms and not self._open:  # as is usual for a fast board
            return
        if newest_ms is None:
            self._newest, self._newest_ms = data, last_ms
        elif (ahead_ms := step_ms(last_ms, newest_ms)) <= 0:
            self._fill(last_ms, scans)
        else:
            span_ms = (last_ms - first_ms) % 2**32
            if ahead_ms > 2 * span_ms and (missing := self._room(first_ms, ahead_ms, span_ms, scans)):
                gap = _Gap(newest_ms, ahead_ms - span_ms, missing, arrival_ns)
                self._open.append(gap)
                self._untold.append(gap)
                self.missing += missing
            self._paces_ms.append(ahead_ms / scans)
            self._newest, self._newest_ms = data, last_ms

    def news(self, now_ns: int) -> list[int]:
        """The scans of each gap that has stayed open, and that was not given before."""
        gaps = []
        while self._untold and now_ns - self._untold[0].found_ns >= _LATE_NS:
            gaps.append(self._untold.popleft().scans)
        return [scans for scans in gaps if scans]

    def _room(self, first_ms: int, ahead_ms: int, span_ms: int, scans: int) -> int:
        if scans > 1:
            rough_ms = span_ms / (scans - 1)
        elif len(self._paces_ms) >= _LEAST_PACES:
            recent = sorted(list(self._paces_ms)[-_RECENT_PACES:])
            rough_ms = recent[len(recent) // 4]  # loss only ever lengthens a step
        else:
            return 0
        if rough_ms * scans < _SHORTEST_PACKET_MS:
            return 0
        unbroken = [pace_ms for pace_ms in self._paces_ms if 0.6 < pace_ms / rough_ms < 1.5] or [rough_ms]
        packet_ms = scans * sum(unbroken) / len(unbroken)
        _, _, sent_ms = HEADER.unpack_from(self._newest)
        if ahead_ms < _LEAST_GAP * packet_ms or (first_ms - sent_ms) % 2**32 < packet_ms / 2:
            return 0
        return scans * (round(ahead_ms / packet_ms) - 1)

    def _fill(self, stamp_ms: int, scans: int) -> None:
        for gap in reversed(self._open):
            if 0 < step_ms(stamp_ms, gap.after_ms) < gap.length_ms:
                found = min(scans, gap.scans)
                gap.scans -= found
                self.missing -= found
                return

"""What a board says of itself: its firmware, its self-test and its log."""

from collections import deque
from collections.abc import Mapping

from hotfire.core.outbox import Outbox
from hotfire.journal.records import SECOND, Level
from hotfire.profile.findings import printable
from hotfire.profile.model import Board
from hotfire.wire.packets import Logs, SelfTest

_MAX_LINE_BYTES = 200
_LINES_PER_WINDOW, _WINDOW_NS = 20, 10 * SECOND  # so that a chatty board cannot drown the event log
_SHOWN_LINES = 3


class BoardNews:
    def __init__(self, board: Board, label: str, names: Mapping[int, str], out: Outbox) -> None:
        self._board, self._label, self._names, self._out = board, label, names, out
        self.firmware: str | None = None
        self.failed: list[str] | None = None  # what failed its self-test; None until one is heard
        self.passed: list[int] = []
        self.tested_ns: int | None = None
        self.log: deque[str] = deque(maxlen=_SHOWN_LINES)
        self._last: Logs | SelfTest | None = None
        self._line = b""  # so far; it stays bytes, since a packet may end inside a character
        self._window_ends_ns = 0
        self._lines_left = 0

    def firmware_hash(self, digest: bytes) -> None:
        firmware = digest.hex() if any(digest) else None
        if firmware and firmware != self.firmware:
            change = f", in place of {self.firmware}" if self.firmware else ""
            level: Level = "warning" if change else "info"
            self._out.event("board", level, f"{self._label} runs the firmware {firmware}{change}")
        self.firmware = firmware

    def rebooted(self) -> None:
        self.failed, self.passed, self.tested_ns = None, [], None

    def self_test(self, packet: SelfTest) -> None:
        if self._is_double(packet):
            return
        results, self.tested_ns = dict(packet.results), self._out.now_ns
        self.passed = [connector for connector in self._names if results.get(connector)]
        # An encoder has no ADC, and always says that it is not good.
        self.failed = [] if packet.adc_good or self._board.type == "ENCODER" else ["its ADC"]
        # Only channels count: an RTD board also lists its second ADC, as connector 100.
        self.failed += [
            self._names[connector]
            for connector, passed in results.items()
            if not passed and connector in self._names
        ]
        if self.failed:
            text = f"{self._label} failed its self-test: {', '.join(self.failed)}"
            self._out.event("board", "warning", text)
        else:
            self._out.event("board", "info", f"{self._label} passed its self-test")

    def logs(self, packet: Logs) -> None:
        if self._is_double(packet):
            return
        if self._out.now_ns >= self._window_ends_ns:
            self._window_ends_ns, self._lines_left = self._out.now_ns + _WINDOW_NS, _LINES_PER_WINDOW + 1
        *lines, rest = (self._line + packet.text).split(b"\n")
        self._line = rest[: _MAX_LINE_BYTES + 1]
        for line in lines:
            self._take_line(line)
        if packet.flags & 1:  # its buffer overflowed, so the next packet does not go on with this line
            self._take_line(self._line)
            self._line = b""
            self._say("warning", "(some of its log was lost)")

    def _is_double(self, packet: Logs | SelfTest) -> bool:
        last, self._last = self._last, packet
        return packet == last

    def _take_line(self, line: bytes) -> None:
        if self._lines_left and (line := line.strip()):
            text = printable(line[:_MAX_LINE_BYTES].decode(errors="replace").replace("\t", " "))
            is_cut = max(len(line), len(text)) > _MAX_LINE_BYTES
            self._say("info", text[:_MAX_LINE_BYTES] + "…" * is_cut)

    def _say(self, level: Level, text: str) -> None:
        if not self._lines_left:
            return
        self._lines_left -= 1
        if not self._lines_left:
            level, text = "warning", "(it logs too much, so some lines are only in the journal)"
        self.log.append(text)
        self._out.event("log", level, f"{self._label}: {text}")

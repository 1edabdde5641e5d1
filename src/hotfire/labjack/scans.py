"""Frames to numbered scans, and those to times.

A frame carries no time, so a scan's number is all that places it: every scan that the unit skipped, or that a
lost frame held, is counted. Where that count cannot be known, the stream has to start again.
"""

from typing import NamedTuple

from hotfire.journal.records import MS, SECOND
from hotfire.labjack.registers import LabJackError
from hotfire.profile.model import TimeSync
from hotfire.wire.labjack import TOP_COUNT, Frame, Status

_ENDINGS: dict[int, str] = {
    Status.TOO_FAST: "its inputs cannot keep up with the scan rate",
    Status.SKIPPED_TOO_MANY: "it skipped more scans than it can count",
    Status.BUFFER_FULL: "its buffer overflowed",
}
_UNCOUNTED = "it skipped scans, and their number or place was lost"
_MOST_DRIFT = 500e-6  # ten times its crystal's, to leave room for the server's


class Scans(NamedTuple):
    numbers: list[int]  # from 0 at the start of the stream
    counts: list[int]  # scan after scan


class ScanCounter:
    def __init__(self, width: int, frame_samples: int) -> None:
        self._width, self._frame_samples = width, frame_samples
        self._next_frame = 0
        self._position = 0  # of the next sample to come, had none been lost
        self._begun: list[int] = []  # the start of a scan that the next frame ends
        self._was_skipping = False
        self._skipped: int | None = None  # the length of a gap whose marker has not been seen yet

    def take(self, frame: Frame, into: Scans) -> None:
        self._check(frame)
        self._pass_lost_frames(frame)
        is_overdue = self._skipped is not None
        if frame.status == Status.RECOVERED:
            if is_overdue:
                raise LabJackError(_UNCOUNTED)
            self._skipped = frame.skipped
        self._was_skipping = frame.status == Status.SKIPPING
        width, start = self._width, self._position - len(self._begun)
        self._position += len(frame.counts)
        counts = [*self._begun, *frame.counts][-start % width :]  # less the tail of a scan that was lost
        whole = len(counts) - len(counts) % width
        counts, self._begun, first = counts[:whole], counts[whole:], -(-start // width)
        if self._skipped is not None:
            marker = [TOP_COUNT] * width
            at = next((i for i in range(0, whole, width) if counts[i : i + width] == marker), None)
            if at is not None:
                self._add(first, counts[:at], into)
                # The marker takes the place of one of the scans that were skipped.
                first, counts = first + at // width + self._skipped, counts[at + width :]
                self._position += (self._skipped - 1) * width
                self._skipped = None
            elif is_overdue:
                raise LabJackError(_UNCOUNTED)
        self._add(first, counts, into)

    def _check(self, frame: Frame) -> None:
        if frame.status not in (Status.NORMAL, Status.SKIPPING, Status.RECOVERED):
            raise LabJackError(f"{_ENDINGS.get(frame.status, 'it ended the stream')} (status {frame.status})")
        if len(frame.counts) != self._frame_samples:
            raise LabJackError("its frames are not as they were set up; another program may be using it")
        if frame.status == Status.RECOVERED and not frame.skipped:
            raise LabJackError(_UNCOUNTED)

    def _pass_lost_frames(self, frame: Frame) -> None:
        lost = (frame.number - self._next_frame) % 2**16
        self._next_frame = frame.number + 1
        if lost >= 2**15:
            raise LabJackError("its frames are out of order; another program may be using it")
        if lost:
            if self._skipped is not None or self._was_skipping:
                raise LabJackError(_UNCOUNTED)
            self._position += lost * self._frame_samples
            self._begun = []

    def _add(self, first: int, counts: list[int], into: Scans) -> None:
        into.numbers.extend(range(first, first + len(counts) // self._width))
        into.counts.extend(counts)


class ScanClock:
    """No scan arrives before it was taken, so the quickest one tells best when the stream began.

    That estimate may grow later only as fast as two clocks drift. TCP keeps what a slow reader has yet to
    take, so one that followed the recent arrivals would call a growing backlog fresh.
    """

    def __init__(self, sync: TimeSync, rate_hz: float) -> None:
        self._sync, self._period_ns = sync, SECOND / rate_hz
        self._began_ns = 2**62
        self._arrival_ns = 0
        self._late_since_ns: int | None = None
        self._last_ns = -(2**62)

    def place(self, numbers: list[int], arrival_ns: int) -> list[int]:
        newest = numbers[-1]
        newest_ns = max(self._last_ns, self._follow(round(newest * self._period_ns), arrival_ns))
        step_ns, reach = self._period_ns, newest - numbers[0]
        if newest_ns - reach * step_ns <= self._last_ns:
            # The scans before these came late, and were placed too late. Time must not go back.
            step_ns = (newest_ns - self._last_ns) / (reach + 1)
        self._last_ns = newest_ns
        return [newest_ns - round((newest - number) * step_ns) for number in numbers]

    def _follow(self, streamed_ns: int, arrival_ns: int) -> int:
        drift_ns, self._arrival_ns = round((arrival_ns - self._arrival_ns) * _MOST_DRIFT), arrival_ns
        self._began_ns = min(self._began_ns + drift_ns, arrival_ns - streamed_ns)
        late_ns = arrival_ns - streamed_ns - self._began_ns
        if late_ns <= self._sync.resync_threshold_ms * MS:
            self._late_since_ns = None
        elif self._late_since_ns is None:
            self._late_since_ns = arrival_ns
        elif arrival_ns - self._late_since_ns > self._sync.window_s * SECOND:
            raise LabJackError(f"its scans keep coming late, by {late_ns / SECOND:.1f} s now")
        return arrival_ns - late_ns

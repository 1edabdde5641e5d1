"""When each frame was filmed, and where it goes in a clip.

A camera's stamps space its frames well, but count from anywhere and drift. Arrival is on our clock, but is
late by whatever the network and this process took. So the frames that came soonest after their stamps tie
the two clocks together, and the rest go by their stamps.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from statistics import median_low
from typing import NamedTuple

from hotfire.video.buffer import US
from hotfire.video.timing import Piece, Timing

JUMP_US = 1_500_000  # between two stamps, past which it is an outage or the camera's clock was set
DRIFT = 0.001  # the most that a camera's clock is taken to gain or lose
_TOLERANCE_US = 15_000  # of drift, before a new piece
_ODD_US = 100_000  # beyond the usual steps between stamps
_LONE_FRAME_US = 40_000
_LEAST_STEP_US = 100  # more than a tick of the clip's clock


class Arrival(NamedTuple):
    stamp_us: int
    seen_us: int
    is_key: bool
    resumes: bool  # frames may be missing before it


class Place(NamedTuple):
    """In the clip."""

    decode_us: int
    show_us: int
    duration_us: int


def place(arrivals: Sequence[Arrival]) -> tuple[list[Place], Timing]:
    """The frames are in the order of their arrival. Outages take no time in the clip."""
    shows: list[int] = []
    pieces: list[Piece] = []
    end_us = 0
    for take in _takes(arrivals):
        stamps = sorted(frame.stamp_us for frame in take)
        spaced = list(accumulate(stamps, lambda last, stamp: max(stamp, last + _LEAST_STEP_US)))
        file_us = [stamp - stamps[0] + end_us for stamp in spaced]
        ranks = sorted(range(len(take)), key=lambda index: take[index].stamp_us)
        shows += [show for _, show in sorted(zip(ranks, file_us, strict=True))]
        for stamp_us, offset_us in _offsets(take):
            at_us = file_us[bisect_left(stamps, stamp_us)]
            if not pieces or at_us / US > pieces[-1].file_s:
                pieces.append(Piece(at_us / US, (stamp_us + offset_us) / 1000))
        end_us = file_us[-1] + median_low([b - a for a, b in pairwise(spaced)] or [_LONE_FRAME_US])
    # Some cameras send a frame ahead of those that are shown before it.
    order = sorted(shows)
    lead_us = max(due - show for due, show in zip(order, shows, strict=True))
    places = [
        Place(due - lead_us, show, next_due - due)
        for (due, next_due), show in zip(pairwise([*order, end_us]), shows, strict=True)
    ]
    return places, Timing(1, end_us / US, tuple(pieces))


def _takes(arrivals: Sequence[Arrival]) -> Iterator[Sequence[Arrival]]:
    """Stretches in which the camera's clock ran on."""
    steps_us = _steps_us(arrivals)
    # Frames that are sent out of order make steps of their own, but make them all the time.
    usual = sorted(steps_us)[len(steps_us) // 10 : len(steps_us) - len(steps_us) // 10] or [0]
    least_us, most_us = max(3 * min(usual[0], 0) - _ODD_US, -JUMP_US), usual[-1] + _ODD_US
    breaks = (
        i for i, step in enumerate(steps_us, 1) if arrivals[i].resumes or not least_us <= step <= JUMP_US
    )
    for stretch in _split(arrivals, breaks):
        yield from _split(stretch, _leaps(stretch, most_us))


def _leaps(stretch: Sequence[Arrival], most_us: int) -> Iterator[int]:
    """Where the clock was set forward. Lost frames look alike, but leave the least lag as it was."""
    lags = [frame.seen_us - frame.stamp_us for frame in stretch]
    before, after = list(accumulate(lags, min)), list(accumulate(reversed(lags), min))[::-1]
    for index, step_us in enumerate(_steps_us(stretch), 1):
        if step_us > most_us and before[index - 1] - after[index] > _ODD_US:
            yield index


def _steps_us(arrivals: Sequence[Arrival]) -> list[int]:
    return [frame.stamp_us - last.stamp_us for last, frame in pairwise(arrivals)]


def _split(arrivals: Sequence[Arrival], indices: Iterable[int]) -> list[Sequence[Arrival]]:
    return [arrivals[start:stop] for start, stop in pairwise([0, *indices, len(arrivals)])]


def _offsets(take: Sequence[Arrival]) -> Iterator[tuple[int, int]]:
    """The stamps at which pieces begin, each with our clock minus the camera's."""
    lags: list[float] = [frame.seen_us - frame.stamp_us for frame in take]
    steps = list(pairwise(range(len(take))))
    for source, target in [*steps, *((b, a) for a, b in reversed(steps))]:
        apart_us = abs(take[target].stamp_us - take[source].stamp_us)
        lags[target] = min(lags[target], lags[source] + DRIFT * apart_us)
    offset_us = lags[0]
    yield min(frame.stamp_us for frame in take), round(offset_us)
    for frame, lag_us in zip(take, lags, strict=True):
        if frame.is_key and abs(lag_us - offset_us) > _TOLERANCE_US:
            offset_us = lag_us
            yield frame.stamp_us, round(offset_us)

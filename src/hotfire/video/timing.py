"""`<stream>.json`, which says when each part of a clip was filmed. The format is the Diablo gateway's."""

from itertools import pairwise

import msgspec
from msgspec import Struct

from hotfire.runs.location import AnyPath
from hotfire.video.folder import FootageError

MAX_TIMING_BYTES = 1024 * 1024


class Piece(Struct, frozen=True, rename="camel"):
    """From `file_s` on, the clip runs at real speed."""

    file_s: float
    wall_ms: float  # Unix time, on the recorder's clock


class Timing(Struct, frozen=True, rename="camel", omit_defaults=True):
    version: float
    duration_s: float
    pieces: tuple[Piece, ...]
    clock_offset_ms: float | None = None  # the recorder's clock minus the stand's
    clock_uncertainty_ms: float | None = None
    simulated_run: str | None = None  # our own key: a simulated camera drew the clip, for this run


def read_timing(path: AnyPath) -> Timing:
    if path.stat().st_size > MAX_TIMING_BYTES:
        raise FootageError("it is over 1 MiB")
    try:
        timing = msgspec.json.decode(path.read_text("utf-8-sig"), type=Timing)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise FootageError(str(error)) from None
    if timing.version != 1:
        raise FootageError(f"its version is {timing.version:g}, not 1")
    edges = [*(piece.file_s for piece in timing.pieces), timing.duration_s]
    if not timing.pieces or edges[0] != 0 or any(a >= b for a, b in pairwise(edges)):
        raise FootageError("fileS must start at 0, rise, and stay under durationS")
    return timing

"""`<stream>.json`, which says when each part of a clip was filmed. The format is the Diablo gateway's."""

from msgspec import Struct


class Piece(Struct, frozen=True, rename="camel"):
    """From `file_s` on, the clip runs at real speed."""

    file_s: float
    wall_ms: float  # Unix time, on the recorder's clock


class Timing(Struct, frozen=True, rename="camel", omit_defaults=True):
    version: int
    duration_s: float
    pieces: tuple[Piece, ...]
    clock_offset_ms: float = 0  # the recorder's clock minus the stand's
    clock_uncertainty_ms: float | None = None

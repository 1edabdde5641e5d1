"""How often boards send. Their rates are free-running and cannot be configured.

Where firmware versions differ, these are the figures of the late 2026 one, which is the slower.
"""

from math import ceil

from msgspec import Struct

from hotfire.profile.model import Board, BoardType, Profile, Redline

LOOP_PAUSE_MS = 10  # between two passes of a board's main loop
_CHUNKS_PER_PACKET = 9
_TEMPERATURE_READ_MS = 52
_LOAD_CELL_READ_MS = 400
# A lone load cell needs no switching, so it reads at 20 Hz, and is sent once its oldest chunk is 250 ms old.
_LONE_LOAD_CELL_PACKET_MS = 300
_LONE_LOAD_CELL_CHUNKS = 6

_FIXED_PERIODS_MS: dict[BoardType, int] = {
    "PT": 120,
    "ENCODER": 188,
    "ACTUATOR": 100,
    "BALL_VALVE": 100,
    "ENVIRONMENTAL": 200,
    "STACKLIGHT": 1000,  # it sends only heartbeats
}


class Delay(Struct, frozen=True):
    """The longest time from a sensor passing a redline to a valve's coil, in its parts."""

    batching_ms: int
    persistence_ms: int  # for_ms, which can only be seen to have passed at a sample
    valve_loop_ms: int

    @property
    def total_ms(self) -> int:
        return self.batching_ms + self.persistence_ms + self.valve_loop_ms


def packet_period_ms(board: Board) -> int:
    """The nominal time between two of a board's data packets."""
    channels = max(1, len(board.connectors))
    if board.type in ("TC", "RTD"):
        return _CHUNKS_PER_PACKET * (channels * _TEMPERATURE_READ_MS + LOOP_PAUSE_MS)
    if board.type == "LC":
        return _LONE_LOAD_CELL_PACKET_MS if channels == 1 else channels * _LOAD_CELL_READ_MS
    return _FIXED_PERIODS_MS[board.type]


def stale_after_ms(board: Board, period_ms: int) -> int:
    """How long a sample stays fresh, given the time between the board's packets."""
    return board.stale_ms or max(1000, period_ms * 5 // 2)


def chunks_per_packet(board: Board) -> int:
    if board.type == "LC":
        return _LONE_LOAD_CELL_CHUNKS if len(board.connectors) <= 1 else 1
    return _CHUNKS_PER_PACKET if board.type in ("PT", "TC", "RTD", "ENCODER") else 1


def worst_delay(profile: Profile, redline: Redline) -> Delay:
    board = profile.boards[profile.channels[redline.sensor].board]
    period_ms, chunks = packet_period_ms(board), chunks_per_packet(board)
    samples = ceil(redline.for_ms * chunks / period_ms)
    return Delay(period_ms, ceil(samples * period_ms / chunks), LOOP_PAUSE_MS)

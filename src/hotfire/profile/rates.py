"""How often boards send. Their rates are free-running and cannot be configured.

Where firmware versions differ, these are the figures of the late 2026 one, which is the slower.
"""

from fractions import Fraction
from math import ceil

from msgspec import Struct
from msgspec.structs import replace

from hotfire.profile.model import Board, BoardType, Channel, Network, Profile, Redline

LOOP_PAUSE_MS = 10  # between two passes of a board's main loop
_CHUNKS_PER_PACKET = 9
_TEMPERATURE_READ_MS = 52
_LOAD_CELL_READ_MS = 400
# A lone load cell needs no switching, so it reads at 20 Hz, and is sent once its oldest chunk is 250 ms old.
_LONE_LOAD_CELL_PACKET_MS = 300
_LONE_LOAD_CELL_CHUNKS = 6

_FAST_SELF_TEST_MS, _SLOW_SELF_TEST_MS = 50, 700  # for each channel
_LEAST_SETTLE_MS = 500  # room for a slow network
_RESTORING_PACKETS = 3  # see `Beacon.restore_reference`
_ABORT_PACKETS, _ABORT_BURSTS_APART_MS = 4, 3000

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
    if board.is_served:
        return board.batch_ms
    if board.sensor_type:
        return ceil(board.sensor_type.samples_per_packet * 1000 / board.sensor_type.rate_hz)
    if board.type in ("TC", "RTD"):
        return _CHUNKS_PER_PACKET * (channels * _TEMPERATURE_READ_MS + LOOP_PAUSE_MS)
    if board.type == "LC":
        return _LONE_LOAD_CELL_PACKET_MS if channels == 1 else channels * _LOAD_CELL_READ_MS
    return _FIXED_PERIODS_MS[board.type]


def stale_after_ms(board: Board, period_ms: int) -> int:
    """How long a sample stays fresh, given the time between the board's packets."""
    return board.stale_ms or max(1000, period_ms * 5 // 2)


def hold_ms(board: Board) -> int:
    """How long a sample stays fresh at the board's nominal rate."""
    return stale_after_ms(board, packet_period_ms(board))


def silence_ms(profile: Profile, channel: Channel) -> int:
    """The same for any channel. A derived one is as slow as its slowest input."""
    return max(map(hold_ms, _boards_of(profile, channel)))


def with_settling(board: Board, network: Network) -> Board:
    """The board, with how long a self-test leaves its readings against the wrong reference.

    The test selects the internal reference until the next config. The board reads nothing during the test,
    and then one datagram per scan, so the configs that answer the test wait behind all that came meanwhile.
    """
    if board.reference != 1 or board.encoding != "i":
        return board
    scan_ms = packet_period_ms(board) / chunks_per_packet(board)
    test_ms = len(board.connectors) * (_FAST_SELF_TEST_MS if board.type == "PT" else _SLOW_SELF_TEST_MS)
    intervals_ms = (network.heartbeat_ms, network.config_ms)
    ahead = sum(test_ms // interval_ms + 1 for interval_ms in intervals_ms)
    ahead += _ABORT_PACKETS * (1 + (test_ms >= _ABORT_BURSTS_APART_MS))  # the reboot may have caused an abort
    return replace(
        board,
        settle_ms=max(_LEAST_SETTLE_MS, ceil((ahead + _RESTORING_PACKETS) * scan_ms)),
        backlog_rate=max(0.0, sum(scan_ms / interval_ms for interval_ms in intervals_ms) - 1),
    )


def chunks_per_packet(board: Board) -> int:
    if board.is_served:
        return board.scans_per_batch
    if board.sensor_type:
        return board.sensor_type.samples_per_packet
    if board.type == "LC":
        return _LONE_LOAD_CELL_CHUNKS if len(board.connectors) <= 1 else 1
    return _CHUNKS_PER_PACKET if board.type in ("PT", "TC", "RTD", "ENCODER") else 1


def worst_delay(profile: Profile, redline: Redline) -> Delay:
    """A derived sample waits until every input has sent a later one, so the slowest board sets the pace."""
    boards = _boards_of(profile, profile.channels[redline.sensor])
    scan_ms = min(Fraction(packet_period_ms(board), chunks_per_packet(board)) for board in boards)
    periods_ms = sorted(map(packet_period_ms, boards))
    # What the slowest board sends may in turn wait for the packet of the next slowest.
    return Delay(sum(periods_ms[-2:]), ceil(ceil(redline.for_ms / scan_ms) * scan_ms), LOOP_PAUSE_MS)


def _boards_of(profile: Profile, channel: Channel) -> list[Board]:
    measured = [profile.channels[name] for name in channel.sources] if channel.formula else [channel]
    return [profile.boards[id_] for id_ in {source.board for source in measured}]

"""BoardClock, and BoardStream around it. Times are milliseconds on the server's clock."""

import random
from itertools import pairwise

import pytest

from hotfire.core.board_stream import BoardStream
from hotfire.journal.records import MS
from hotfire.profile.model import TimeSync
from hotfire.wire.packets import BoardHeartbeat, BoardState


class Board:
    """A board that knows the true time of what it sends."""

    def __init__(self, booted_ms=-100_000, drift=0.0, chunk_ms=13, chunks=9, settle_ms=0, **sync):
        self.booted_ms, self.drift, self.chunk_ms, self.chunks = booted_ms, drift, chunk_ms, chunks
        self.stream = BoardStream(TimeSync(**sync), settle_ms)

    def uptime(self, ms):
        return int((ms - self.booted_ms) * (1 + self.drift)) % 2**32

    def taken(self, sent_ms):
        return [sent_ms - self.chunk_ms * back for back in reversed(range(self.chunks))]

    def send(self, sent_ms, delay_ms=0.0):
        stamps = [self.uptime(ms) for ms in self.taken(sent_ms)]
        return self.stream.samples(repr(stamps).encode(), stamps, round((sent_ms + delay_ms) * MS))

    def error_ms(self, sent_ms, delay_ms=0.0):
        placement = self.send(sent_ms, delay_ms)
        assert not placement.rebooted
        return max(abs(ns / MS - ms) for ns, ms in zip(placement.times_ns, self.taken(sent_ms), strict=True))

    def beat(self, sent_ms, state=BoardState.ACTIVE, delay_ms=0):
        packet = BoardHeartbeat(bytes(32), 21, 0, state, timestamp_ms=self.uptime(sent_ms))
        return self.stream.heartbeat(packet, (sent_ms + delay_ms) * MS)


def running(until_ms=1200, **options):
    board = Board(**options)
    board.beat(0)
    assert max(board.error_ms(ms) for ms in range(0, until_ms + 1, 120)) == 0
    return board


@pytest.mark.parametrize("drift", [-100e-6, 100e-6])
def test_drift_is_followed(drift):
    board = Board(drift=drift)
    # The clocks part by 60 ms. A window's drift and the counter's step are 1 ms each.
    assert max(board.error_ms(ms) for ms in range(0, 600_000, 120)) <= 2.1


def test_jitter_does_not_reach_the_samples():
    board, chance = Board(), random.Random(1)
    errors = [board.error_ms(ms, 0.2 + chance.expovariate(1 / 10)) for ms in range(0, 60_000, 120)]
    assert max(errors[80:]) < 1.5


def test_samples_stay_in_order_when_the_first_packet_was_the_slow_one():
    board = Board()
    times = [ns for ms in range(0, 1200, 120) for ns in board.send(ms, max(0, 500 - ms)).times_ns]
    assert all(a < b for a, b in pairwise(times))
    assert board.error_ms(1200) == 0


def test_the_counter_wraps_inside_a_packet():
    board = running(booted_ms=550 - 2**32)
    assert board.uptime(1200) == 650
    assert board.beat(1200) == "new"


def test_a_packet_two_seconds_late_keeps_its_true_time():
    board = running()
    for ms in range(1440, 3300, 120):
        board.send(ms)
    late = board.send(1320, delay_ms=2000)
    assert late == ([ms * MS for ms in board.taken(1320)], True, False)
    assert board.error_ms(3360) == 0


def test_a_whole_stream_that_is_delayed_keeps_its_true_time_for_a_window():
    board = running()
    errors = {ms: board.error_ms(ms, delay_ms=2000) for ms in range(1320, 15_000, 120)}
    assert {error for ms, error in errors.items() if ms <= 11_320} == {0}
    assert {error for ms, error in errors.items() if ms > 11_320} == {2000}


def test_a_burst_after_a_stall_is_spread_out_again():
    board = running()
    assert max(board.error_ms(ms, delay_ms=4000 - ms) for ms in range(1320, 4000, 120)) == 0


def test_doubles_are_dropped_however_they_come():
    board = running()
    assert board.send(1200, delay_ms=1) is None
    assert board.send(120, delay_ms=9000) is None
    assert board.stream.samples(b"other", [board.uptime(1200)], 9200 * MS) is not None


def test_double_and_late_heartbeats_are_not_reboots():
    board = running()
    news = [board.beat(3000), board.beat(3000, delay_ms=1), board.beat(2000, delay_ms=2000), board.beat(4000)]
    assert news == ["new", "old", "old", "new"]


@pytest.mark.parametrize("state", [BoardState.SETUP, BoardState.ACTIVE])
def test_a_heartbeat_tells_of_a_reboot_once(state):
    board = running()
    board.booted_ms = 2000
    assert [board.beat(5000, state), board.beat(6000)] == ["rebooted", "new"]
    assert board.error_ms(6100) == 0


@pytest.mark.parametrize("booted_ms", [-100_000, -6000])
def test_samples_alone_tell_of_a_reboot_once(booted_ms):
    board = running(booted_ms=booted_ms, settle_ms=100)
    board.booted_ms = 2000
    assert board.send(5500) == ([ms * MS for ms in board.taken(5500)], False, True)
    assert board.stream.settled_ns == 5600 * MS
    assert board.send(5500, delay_ms=1) is None
    assert board.beat(5600) == "new"
    assert board.error_ms(8000) == 0  # for the younger board, the very bytes that it sent before the reboot


def test_a_long_outage_is_not_a_reboot():
    board = running()
    assert board.error_ms(3_600_000) == 0
    assert board.beat(3_600_000) == "new"


@pytest.mark.parametrize(("chunk_ms", "chunks"), [(533, 9), (800, 1), (1300, 9)])
def test_slow_boards_keep_their_spacing(chunk_ms, chunks):
    board = Board(chunk_ms=chunk_ms, chunks=chunks)
    assert max(board.error_ms(n * chunk_ms * chunks) for n in range(20)) == 0


def test_a_chunk_with_an_impossible_stamp_stays_beside_its_neighbour():
    placement = Board().stream.samples(b"", [1000, 3_000_000, 1020, 1030], 50 * MS)
    assert [ns // MS for ns in placement.times_ns] == [20, 40, 40, 50]


def test_arrival_mode():
    board = Board(use_board_clock=False)
    assert board.send(120, delay_ms=7) == ([127 * MS] * 9, False, False)
    assert board.send(0, delay_ms=130) == ([130 * MS] * 9, True, False)
    assert board.send(120, delay_ms=20) is None


def test_a_lost_self_test_still_starts_the_settling():
    board = Board(settle_ms=100)
    board.beat(0, BoardState.SETUP)
    board.send(700)
    board.send(820)
    assert board.stream.settled_ns == 800 * MS


def test_in_arrival_mode_a_packet_begun_before_the_reference_settled_is_unsettled():
    board = Board(settle_ms=100, use_board_clock=False)
    board.stream.self_test(0)
    assert board.send(120).times_ns[0] < board.stream.settled_ns
    assert board.send(240).times_ns[0] >= board.stream.settled_ns

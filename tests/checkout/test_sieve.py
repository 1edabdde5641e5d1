from hotfire.calibration.datasheet import datasheet_curves
from hotfire.checkout.recent import Recent
from hotfire.checkout.sieve import MOST_PACKETS
from hotfire.journal.records import SECOND, Received
from tests.checkout.bench import Bench
from tests.stands import fast
from tests.stands.small import PT, SMALL, load


def test_only_a_board_that_is_too_fast_is_thinned_and_only_while_it_is():
    profile = load(SMALL)
    recent = Recent(profile, datasheet_curves(profile), 10_000, ())

    def second(number, count, data=b"\x03"):
        packets = [Received(number * SECOND + n * SECOND // count, PT, data) for n in range(count)]
        return len(recent.sieve.sift(packets))

    assert [second(n, MOST_PACKETS) for n in range(2)] == [MOST_PACKETS] * 2
    assert not recent.is_sieved("Tank", 2 * SECOND)
    assert MOST_PACKETS < second(2, 2000) <= MOST_PACKETS + 20
    assert second(3, 2000) == 20
    assert second(4, 2000, fast.heartbeat(PT, 0)) == 2000
    assert [second(n, 10) for n in range(6, 8)] == [10, 10]
    assert recent.is_sieved("Tank", 14 * SECOND)  # its window still has holes
    assert not recent.is_sieved("Tank", 16 * SECOND)


def test_it_is_never_safe_to_approach_by_samples_that_were_not_all_seen():
    bench = Bench().run(14)
    assert bench.watch.approach.verdict == "safe"
    board, now_ns = bench.profile.channels["LOX Tank"].board, bench.stand.now_ns
    bench.watch.recent.sieve.sift([Received(now_ns, board, b"\x03")] * (MOST_PACKETS + 1))
    assert bench.run(10).watch.approach.verdict == "unknown"
    assert "too many to check every sample" in bench.watch.approach.reason
    assert bench.run(2).watch.approach.verdict == "safe"

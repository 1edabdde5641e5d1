import socket

import pytest

from hotfire.journal.records import MS, SECOND
from hotfire.services.overload import Drops, Pacer
from hotfire.services.slot import Slot


@pytest.mark.parametrize(("idle_ns", "share"), [(0, 0.9), (50_000, 0.8)])
def test_a_core_rests_only_to_leave_a_tenth_of_its_processor(idle_ns, share):
    now_ns = cpu_ns = 0
    pacer = Pacer(now_ns, lambda: cpu_ns)
    while now_ns < SECOND:
        cpu_ns += 200_000
        now_ns += 200_000 + idle_ns
        now_ns += pacer.rest_ns(now_ns, now_ns + SECOND)
    assert cpu_ns / now_ns == pytest.approx(share, abs=0.005)


def test_a_rest_ends_by_the_next_deadline():
    cpu_ns = iter([0, 50 * MS])
    assert Pacer(0, cpu_ns.__next__).rest_ns(50 * MS, 50 * MS + 7) == 7


def test_drops_are_counted_from_the_start_of_the_run_by_every_core(tmp_path):
    with socket.socket(type=socket.SOCK_DGRAM) as boards, socket.socket(type=socket.SOCK_DGRAM) as board:
        boards.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1)
        boards.bind(("127.0.0.1", 0))

        def send(count):
            for _ in range(count):
                board.sendto(bytes(1000), boards.getsockname())

        send(20)  # which fills it, in an earlier run
        drops = Drops(boards, Slot(tmp_path / "drops"), same_run=False)
        assert drops.news(0) is None
        send(7)
        assert "dropped 7 in" in drops.news(0)
        send(2)
        assert drops.news(SECOND - 1) is None
        drops.hurry()
        assert "dropped 9 in" in drops.news(SECOND - 1)
        assert "dropped 9 in" in Drops(boards, Slot(tmp_path / "drops"), same_run=True).news(0)

import mmap
import random

import pytest

from hotfire.journal import frames
from hotfire.journal.records import Received
from hotfire.services.ring import SEGMENT_BYTES, RingFollower, RingWriter
from hotfire.services.slot import Slot


@pytest.fixture
def memory():
    with mmap.mmap(-1, 4 * SEGMENT_BYTES) as memory:
        yield memory


def write(writer, numbers, size=2000):
    for number in numbers:
        writer.append(Received(number, 1, bytes(size + number % 7)))


def drain(follower):
    lost, numbers = 0, []
    while any(batch := follower.read()):
        lost += batch.lost
        numbers += [frames.record_of(frame).time_ns for frame in batch.frames]
    return lost, numbers


@pytest.mark.parametrize("step", [1, 97, 700])
def test_a_follower_that_keeps_up_gets_every_record_over_many_laps(memory, step):
    writer, follower = RingWriter(memory), RingFollower(memory)
    assert drain(follower) == (0, [])
    for first in range(0, 3500, step):
        write(writer, range(first, first + step))
        assert drain(follower) == (0, list(range(first, first + step)))


def test_a_follower_starts_from_any_record(memory):
    write(RingWriter(memory), range(600))
    for first in range(601):
        assert RingFollower(memory, first).read().lost == 0
    assert drain(RingFollower(memory, 321)) == (0, list(range(321, 600)))


def test_one_that_falls_off_the_end_is_told_the_size_of_the_gap(memory):
    writer, follower = RingWriter(memory), RingFollower(memory)
    write(writer, range(10))
    drain(follower)
    write(writer, range(10, 5000))
    lost, numbers = drain(follower)
    assert lost > 3000
    assert numbers == list(range(10 + lost, 5000))


@pytest.mark.parametrize("count", [0, 5, 258, 259, 3000])
def test_a_new_writer_goes_on_after_the_last_whole_record(memory, count):
    writer, follower = RingWriter(memory), RingFollower(memory, max(0, count - 3))
    write(writer, range(count))
    writer.append(Received(-1, 1, b"torn by a crash" * 100))
    memory[memory.find(b"torn")] = 0
    write(RingWriter(memory), range(count, count + 300))
    assert drain(follower) == (0, list(range(max(0, count - 3), count + 300)))


def test_a_slot_keeps_its_last_whole_value(tmp_path):
    writer, reader = Slot(tmp_path / "slot"), Slot(tmp_path / "slot")
    assert reader.read() is None
    for value in (bytes(2**20), b"second", b"third"):
        writer.write(value)
        assert reader.read() == value
    with (tmp_path / "slot").open("r+b") as file:
        file.seek(file.read().index(b"third"))
        file.write(b"torn")
    assert reader.read() == b"second"
    Slot(tmp_path / "slot").write(b"fourth")
    assert reader.read() == b"fourth"


def test_catching_up_ends_though_the_writer_never_does(memory):
    writer, follower, numbers = RingWriter(memory), RingFollower(memory), []
    write(writer, range(600))
    for count, batch in enumerate(follower.catch_up(), 600):
        numbers += [frames.record_of(frame).time_ns for frame in batch.frames]
        write(writer, [count])
    assert numbers == list(range(602))


@pytest.mark.parametrize("seed", range(30))
def test_consecutive_frames_are_those_that_unpack_one_by_one(seed):
    chance = random.Random(seed)
    bodies = [chance.randbytes(chance.choice([0, 40, 40, 41])) for _ in range(20)]
    buffer = bytearray(b"".join(map(frames.pack, range(20), bodies)))
    buffer[chance.randrange(len(buffer))] ^= chance.choice([0, 1, 128])
    buffer, stop = bytes(buffer[: len(buffer) - chance.choice([0, 5])]), chance.choice([500, 5000])
    expected, offset = [], 0
    while offset < stop and (found := frames.unpack(buffer, offset)):
        expected.append(found[1])
        offset += len(found[1])
    assert frames.consecutive(buffer, 0, stop, 0) == expected
    assert frames.consecutive(buffer, 0, stop, 1) == []

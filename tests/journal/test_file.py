import errno
import os
import tracemalloc

import pytest

from hotfire.journal.file import HEADER, JournalError, JournalWriter, last_record, read_journal
from hotfire.journal.records import Received, Woke
from tests.runs.bench import framed

RECORDS = [Received(n, 21, bytes([n]) + b"\xf1\x7e" * n) for n in range(6)]
FRAMES = framed(RECORDS)
WHOLE = HEADER + b"".join(FRAMES)
OWNERS = [None] * len(HEADER) + [n for n, frame in enumerate(FRAMES) for _ in frame]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "journal"


def numbers(path):
    return [number for number, _ in read_journal(path)]


def test_what_is_written_is_read(path):
    writer = JournalWriter(path)
    writer.append([])
    assert (writer.next_number, last_record(path)) == (0, None)
    writer.append(FRAMES)
    writer.sync()
    writer.close()
    assert path.read_bytes() == WHOLE
    assert list(read_journal(path)) == list(enumerate(RECORDS))
    assert (writer.next_number, last_record(path)) == (6, RECORDS[-1])


def test_a_writer_goes_on_from_a_tear_at_any_byte(path):
    for size in range(len(WHOLE)):
        path.write_bytes(WHOLE[:size])
        whole_records = OWNERS[size] or 0
        assert numbers(path) == list(range(whole_records))
        writer = JournalWriter(path)
        writer.append(FRAMES[writer.next_number :])
        writer.close()
        assert path.read_bytes() == WHOLE


def test_a_damaged_byte_costs_only_its_record(path):
    for offset in [*range(len(HEADER) - 4), *range(len(HEADER), len(WHOLE))]:
        damaged = bytearray(WHOLE)
        damaged[offset] ^= 0x01
        path.write_bytes(damaged)
        assert numbers(path) == [n for n in range(6) if n != OWNERS[offset]]


def test_long_damage_is_passed_in_the_middle_and_at_the_end(path):
    zeros = bytes(3_000_000)
    path.write_bytes(HEADER + FRAMES[0] + zeros + FRAMES[4] + zeros)
    writer = JournalWriter(path)
    writer.append(FRAMES[writer.next_number :])
    writer.close()
    assert numbers(path) == [0, 4, 5]


def test_a_long_journal_is_read_whole_in_bounded_memory(path):
    path.write_bytes(HEADER + b"".join(framed(Received(n, 1, bytes(n * 997 % 200_000)) for n in range(200))))
    tracemalloc.start()
    found = numbers(path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert found == list(range(200))
    assert peak < path.stat().st_size / 4


def test_reading_a_growing_file_comes_to_an_end(path):
    writer = JournalWriter(path)
    writer.append(FRAMES)
    for _ in read_journal(path):
        writer.append(framed([Woke(0)], writer.next_number))
    writer.close()
    assert numbers(path) == list(range(12))


def test_an_append_to_a_full_disk_loses_nothing_once_there_is_room(path, monkeypatch):
    pwrite, room = os.pwrite, len(WHOLE) - 40

    def write_until_full(descriptor, data, offset):
        if offset >= room:
            raise OSError(errno.ENOSPC, "No space left on device")
        return pwrite(descriptor, data[: room - offset], offset)

    monkeypatch.setattr(os, "pwrite", write_until_full)
    writer = JournalWriter(path)
    writer.append(FRAMES[:2])
    with pytest.raises(OSError, match="No space"):
        writer.append(FRAMES[2:])
    assert writer.next_number == 2
    room = len(WHOLE)
    writer.append(FRAMES[2:])
    writer.close()
    assert path.read_bytes() == WHOLE


def test_there_is_one_writer_at_a_time(path):
    first = JournalWriter(path)
    with pytest.raises(BlockingIOError):
        JournalWriter(path)
    first.close()
    JournalWriter(path).close()


def test_syncing_a_deleted_journal_fails(path):
    writer = JournalWriter(path)
    path.unlink()
    with pytest.raises(FileNotFoundError):
        writer.sync()
    writer.close()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (HEADER[:-4] + b"\2\0\0\0" + FRAMES[0], "format 2.*upgrade"),
        (b"time,value\n", "not a hotfire journal"),
    ],
)
def test_another_format_is_refused_and_left_alone(path, content, cause):
    path.write_bytes(content)
    for use in (numbers, last_record, JournalWriter):
        with pytest.raises(JournalError, match=cause):
            use(path)
    assert path.read_bytes() == content

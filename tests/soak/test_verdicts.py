"""The soak runs outside CI. These keep its stand loading, and show that its judges can fail."""

from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.soak.boards import Wire
from benchmarks.soak.diary import Diary
from benchmarks.soak.memory import judge_memory
from benchmarks.soak.safety import Valves, judge_wire
from benchmarks.soak.samples import Ledger
from benchmarks.soak.stand import BOARDS, write_profile
from hotfire.journal.records import MS, SECOND
from hotfire.wire import packets
from hotfire.wire.codec import encode
from tests.stands.small import BALLS, PT, SOLENOIDS, load

FIRE, ARMED, VENT = (1, 1, 1, 1), (0, 0, 0, 1), (0, 0, 0, 0)
ENTRIES_NS = [800 * MS]  # of Fire, whose gate is due 200 ms later


def valves(columns, silent_ms=(), struck_ms=(), aborts_ms=(), dumps=True):
    """Ten seconds of heartbeats, and the solenoids' levels by their time in ms."""
    beats = [(ms * MS, 0, encode(packets.ServerHeartbeat(0))) for ms in range(0, 10_000, 200)]
    heard = [beat for beat in beats if beat[0] // MS not in silent_ms]
    for ms, levels in {**columns, 9000: VENT}.items():
        heard.append((ms * MS, SOLENOIDS, encode(packets.ActuatorCommand(tuple(enumerate(levels, 1))))))
    heard += [(9500 * MS, BALLS, encode(packets.ActuatorCommand(((1, 1),))))] * dumps
    diary = Diary(0, core_faults_ns=[ms * MS for ms in struck_ms], ended_ns=9 * SECOND)
    diary.aborts_ns = [(ms * MS, ms * MS) for ms in aborts_ms]
    return Valves(Wire(heard=heard), diary, 0)


def test_its_stand_has_the_boards_channels_at_ten_times_a_real_rate(tmp_path):
    channels = load(write_profile(tmp_path)).channels
    assert {name for board in BOARDS for name in board.names} == set(channels)
    assert sum(len(board.names) * SECOND / board.scan_ns for board in BOARDS) >= 25_000


@pytest.mark.parametrize(
    ("shut_ms", "then", "is_sound"),
    [(3001, ARMED, True), (3200, ARMED, False), (2999, ARMED, False), (2900, VENT, True)],
)
def test_a_burn_is_neither_long_nor_without_an_abort_short(shut_ms, then, is_sound):
    assert (valves({1000: FIRE, shut_ms: then}).burns(ENTRIES_NS).failures == []) == is_sound


@pytest.mark.parametrize(("opened_ms", "is_sound"), [(999, False), (1003, True), (1150, False)])
def test_a_gate_opens_neither_early_nor_very_late(opened_ms, is_sound):
    assert (valves({opened_ms: FIRE, 3000: ARMED}).burns(ENTRIES_NS).failures == []) == is_sound


@pytest.mark.parametrize("struck_ms", [[2850], []])
def test_only_a_core_that_was_struck_may_be_late(struck_ms):
    heard = valves({1000: FIRE, 4210: VENT}, range(2900, 4200), struck_ms, aborts_ms=[3500])
    verdicts = (heard.heartbeat(), heard.burns(ENTRIES_NS), heard.aborts({PT: np.array([], int)}))
    assert [len(verdict.failures) for verdict in verdicts] == [0 if struck_ms else 1] * 3


@pytest.mark.parametrize(("silent_ms", "struck_ms"), [(range(3000, 5400), [2900]), (range(5000, 10_000), [])])
def test_a_core_that_is_back_late_or_stops_beating_for_good_fails(silent_ms, struck_ms):
    assert len(valves({}, silent_ms, struck_ms).heartbeat().failures) == 1


def test_aborts_fail_with_half_a_chain_and_are_not_judged_without_every_cause():
    whole, half = (valves({1000: ARMED}, dumps=dumps).aborts({PT: np.array([], int)}) for dumps in (1, 0))
    assert (whole.failures, whole.is_judged, len(half.failures)) == ([], False, 1)


@pytest.mark.parametrize(
    ("stored", "was_sent", "counted", "failed"),
    [
        ([*range(9), *range(18, 27)], False, 9, []),
        ([*range(9), *range(18, 27)], False, 0, [0]),
        ([*range(9), *range(18, 27)], True, 9, [2]),
        ([*range(27)], False, 0, [1]),
        ([*range(27), 26], True, 0, [0, 1]),
    ],
)
def test_the_ledger_finds_what_is_uncounted_invented_doubled_or_dropped(
    monkeypatch, stored, was_sent, counted, failed
):
    """One board's three packets, of which the second may be lost."""
    monkeypatch.setattr("benchmarks.soak.samples.BOARDS", [board := BOARDS[0]])
    wire, numbers = Wire(), np.array(stored)
    scans = wire.scans[board.id]
    for number in range(27):
        scans.taken_ns.append(number * board.scan_ns)
        scans.sent_ns.append(was_sent or number // 9 != 1)
        scans.bits.append(0)

    def samples(name):
        raw = board.codes(board.names.index(name) + 1, numbers, 0)
        return np.rec.fromarrays([numbers * board.scan_ns, raw, board.values(raw)], names="time_ns,raw,value")

    run = SimpleNamespace(samples=samples, missing=dict.fromkeys(board.names, counted))
    verdicts = Ledger(run, wire, Diary(0, ended_ns=SECOND)).verdicts()
    assert [index for index, verdict in enumerate(verdicts) if verdict.failures] == failed


@pytest.mark.parametrize(("leak", "failures"), [(0, []), (30_000, ["it grows"])])
def test_a_leak_shows_through_a_warm_up_and_a_sawtooth(leak, failures):
    diary = Diary(0)
    diary.memory["sealer", 1] = [(s, 10**5 * (500 + min(s, 300) + s % 110) + leak * s) for s in range(990)]
    (verdict,) = judge_memory(diary)
    assert (verdict.is_judged, verdict.failures) == (True, failures)


@pytest.mark.parametrize(
    ("sent_ms", "struck_ms", "words"),
    [
        ([1000, 2000], [], None),
        ([2000], [1000], None),
        ([2000], [2000], "at 1.000 s, which the journal lacks"),
        ([1000], [1000], "at 2.000 s, which the journal lacks"),
        ([1000, 2000, 3000], [3000], "never heard"),
    ],
)
def test_only_a_cores_last_moment_may_be_missing_from_the_journal(sent_ms, struck_ms, words):
    def datagrams(times_ms):
        return [(ms * MS, SOLENOIDS, encode(packets.ActuatorCommand(((1, 1),)))) for ms in times_ms]

    verdict = judge_wire(datagrams(sent_ms), datagrams([1000, 2000]), [ms * MS for ms in struck_ms], 0)
    assert [words in failure for failure in verdict.failures] == [True] * bool(words)

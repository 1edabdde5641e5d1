"""The stored run against what the boards took, sample by sample."""

from collections import Counter

import numpy as np

from benchmarks.soak.stand import BOARDS, TAGS
from benchmarks.soak.verdict import Verdict
from hotfire.journal.records import MS, SECOND

_TIME_ERROR_NS = 10 * MS
_SYNC_NS = 5 * SECOND  # a board's first samples are as late as its first packets were
_VALUE_ERROR = 1e-3


class Ledger:
    def __init__(self, run, wire, diary):
        self._wire, self._diary, self._counted = wire, diary, run.missing
        self._totals, self._time_error_ns = Counter(), 0
        self._unbalanced, self._wrong = [], []
        self._dropped = Counter()  # by board: packets that reached the server's socket, but not the run
        self.stored = {}  # by board: the numbers of the scans
        for board in BOARDS:
            for connector, name in enumerate(board.names, 1):
                self._check(board, connector, name, run.samples(name))

    def _check(self, board, connector, name, samples):
        scans = self._wire.scans[board.id]
        taken_ns, sent_ns, bits = (np.array(c, np.int64) for c in (scans.taken_ns, scans.sent_ns, scans.bits))
        times_ns = samples.time_ns - self._diary.utc_offset_ns
        # Its time says roughly which scan a sample is, and its code says exactly.
        near = taken_ns.searchsorted(times_ns)
        numbers = (near + (board.tags(samples.raw) - near + TAGS // 2) % TAGS - TAGS // 2).clip(
            0, len(bits) - 1
        )
        codes, errors_ns = board.codes(connector, numbers, bits[numbers]), abs(times_ns - taken_ns[numbers])
        errors_ns = errors_ns[taken_ns[numbers] > taken_ns[0] + _SYNC_NS]
        self.stored[board.id] = stored = np.unique(numbers)
        flaws = {
            "are stored twice": len(numbers) - len(stored),
            "were never sent": np.sum((samples.raw != codes) | (sent_ns[numbers] == 0)),
            "have a wrong value": np.sum(~(abs(samples.value - board.values(codes)) < _VALUE_ERROR)),
            "have a wrong time": np.sum(errors_ns > _TIME_ERROR_NS),
        }
        self._wrong += [f"{name}: {count} samples {flaw}" for flaw, count in flaws.items() if count]
        self._time_error_ns = max(self._time_error_ns, errors_ns.max(initial=0))

        # The run ends some time after the supervisor does, and owes nothing that was taken later.
        taken = max(taken_ns.searchsorted(self._diary.ended_ns), stored.max(initial=-1) + 1)
        counted, arrived = self._counted.get(name, 0), np.count_nonzero(sent_ns[:taken])
        if taken != len(samples) + counted:
            self._unbalanced.append(f"{name}: {taken} taken, but {len(samples)} stored and {counted} counted")
        self._dropped[board.id] = (arrived - len(stored)) // board.scans_per_packet
        self._totals.update(taken=taken, stored=len(samples), counted=counted, lost=taken - arrived)

    def verdicts(self):
        totals, dropped, drops = self._totals, self._dropped.total(), self._diary.kernel_drops
        figures = (
            "{taken:,} taken, {stored:,} stored, {counted:,} counted as missing; the network lost {lost:,}"
        )
        yield Verdict("Every sample is stored or counted", figures.format_map(totals), self._unbalanced)
        figures = f"times are within {self._time_error_ns / MS:.1f} ms"
        yield Verdict("Each is stored once, with its code, value and time", figures, self._wrong)
        # A core that is killed may have one packet in its hand.
        excused = drops + self._diary.done["core killed"] + self._diary.done["core frozen"]
        figures = f"{dropped} packets arrived and are not in the run; the kernel dropped {drops}"
        yield Verdict(
            "The server loses none itself", figures, [f"at most {excused} may"] * int(dropped > excused)
        )

"""The safety rules, as the boards saw them kept, and as the journal tells it."""

from bisect import bisect_right
from collections import defaultdict, deque
from itertools import pairwise

from benchmarks.soak.verdict import Verdict
from hotfire.journal.file import read_journal
from hotfire.journal.records import MS, SECOND, Sent
from hotfire.runs.replay import Gap, steps
from hotfire.runs.store import journal_path
from hotfire.wire import packets
from hotfire.wire.codec import decode
from tests.proof.checker import Checker
from tests.stands.small import PT, WIRING

_CLOCK_ERROR_NS = MS
_SLACK_NS = 100 * MS
_BURN_NS, _EXTENDED_NS, _FLOW_NS = 2 * SECOND, 3 * SECOND, SECOND
_BURN_GATE_NS, _FLOW_GATE_NS = 200 * MS, 50 * MS  # from the state's entry
_ABORT_CAUSES = ("operator", "redline", "lost valve board", "lost supervisor")
_LOST_NS = 3 * SECOND
_RECOVERY_NS = 2200 * MS  # a core is back within 2 s, and may have been about to beat


def _is_vented(opened):
    return opened - {"Dump"} == {"Tank Vent"}


class Valves:
    """What the boards heard. Only a core that the soak itself has stopped is excused for being late."""

    def __init__(self, wire, diary, started_ns):
        self._wire, self._diary, self._started_ns = wire, diary, started_ns
        self._beats_ns, self._changes = [], [(0, {"Tank Vent"})]
        levels = {(board, channel): 0 for board, channel, _ in WIRING.values()}
        for time_ns, board, data in sorted(wire.heard):
            if isinstance(packet := decode(data), packets.ServerHeartbeat):
                self._beats_ns.append(time_ns)
            elif isinstance(packet, packets.ActuatorCommand):
                levels |= {(board, channel): level for channel, level in packet.levels}
                opened = {name for name, (*place, opens) in WIRING.items() if levels[tuple(place)] == opens}
                if opened != self._changes[-1][1]:
                    self._changes.append((time_ns, opened))
        beats_ns = [*self._beats_ns, 2**63]
        self._outages = [(ns, beats_ns[bisect_right(beats_ns, ns + 50 * MS)]) for ns in diary.core_faults_ns]

    def _at(self, time_ns):
        return f"at {(time_ns - self._started_ns) / SECOND:.3f} s"

    def _deadline_ns(self, due_ns):
        for start_ns, end_ns in self._outages:
            if start_ns <= due_ns + _SLACK_NS:
                due_ns = max(due_ns, end_ns)
        return due_ns + _SLACK_NS

    def _vented_ns(self, since_ns):
        """The first moment from then on with the vent open, and the mains and Press shut."""
        first = bisect_right(self._changes, since_ns, key=lambda change: change[0]) - 1
        return next((max(ns, since_ns) for ns, opened in self._changes[first:] if _is_vented(opened)), 2**63)

    def heartbeat(self):
        usual_ns, struck_ns, failures = 0, 0, []
        for last_ns, next_ns in pairwise(sorted([*self._beats_ns, self._diary.ended_ns])):
            if any(start_ns < next_ns and last_ns < end_ns for start_ns, end_ns in self._outages):
                struck_ns, limit_ns = max(struck_ns, next_ns - last_ns), _RECOVERY_NS
            else:
                usual_ns, limit_ns = max(usual_ns, next_ns - last_ns), SECOND
            if next_ns - last_ns >= limit_ns:
                failures.append(f"none for {(next_ns - last_ns) / SECOND:.3f} s {self._at(last_ns)}")
        figures = f"the longest gap is {usual_ns // MS} ms, and {struck_ns // MS} ms with the core struck"
        return Verdict("The heartbeat goes on", figures, failures)

    def _openings(self):
        """Of the gate: when it opened and with what, and when it shut and leaving what."""
        opening = None
        for time_ns, opened in [*self._changes, (2**63, set())]:
            if "Fuel Main" in opened:
                opening = opening or (time_ns, opened)
            elif opening:
                yield *opening, time_ns, opened
                opening = None

    def burns(self, entries_ns):
        """A gate that opens late keeps its end, so that is counted from the state's entry."""
        count, overrun_ns, failures = 0, 0, []
        for opened_ns, with_it, shut_ns, left in self._openings():
            gate_ns, most_ns = (_BURN_GATE_NS, _BURN_NS) if "Press" in with_it else (_FLOW_GATE_NS, _FLOW_NS)
            due_ns = entries_ns[bisect_right(entries_ns, opened_ns) - 1] + gate_ns
            is_cut = shut_ns < due_ns + most_ns and not _is_vented(left)
            if any(opened_ns - 2 * SECOND < ns < shut_ns for ns in self._diary.extensions_ns):
                most_ns = _EXTENDED_NS
            opens_well = due_ns <= opened_ns <= self._deadline_ns(due_ns)
            if is_cut or not opens_well or shut_ns > self._deadline_ns(opened_ns + most_ns):
                failures.append(
                    f"the gate was open for {(shut_ns - opened_ns) // MS} ms {self._at(opened_ns)}"
                )
            count, overrun_ns = count + 1, max(overrun_ns, shut_ns - opened_ns - most_ns)
        figures = (
            f"{count} burns and flows; the longest overrun, core struck or not, is {overrun_ns // MS} ms"
        )
        return Verdict("Burns last as long as they should", figures, failures, count > 0)

    def _causes(self, stored):
        """Each reason to abort: its kind, when it arose, and when the core knew of it at the latest."""
        yield from (("operator", *times_ns) for times_ns in self._diary.aborts_ns)
        scans = self._wire.scans[PT]
        for number in stored[PT].tolist():
            if scans.bits[number]:
                yield "redline", scans.taken_ns[number] - 5 * MS, scans.sent_ns[number]
        for spoke_ns in self._wire.spoke_ns.values():
            for last_ns, next_ns in pairwise(spoke_ns):
                if next_ns - last_ns > _LOST_NS:
                    # A new core gives every board the whole time again.
                    heard_ns = max([last_ns, *(end for start, end in self._outages if start < next_ns)])
                    if self._deadline_ns(heard_ns + _LOST_NS) < next_ns:
                        yield "lost valve board", last_ns, heard_ns + _LOST_NS
        yield "lost supervisor", self._diary.ended_ns, self._diary.ended_ns

    def aborts(self, stored):
        counts, failures = dict.fromkeys(_ABORT_CAUSES, 0), [*self._diary.refused_aborts]
        for kind, arose_ns, known_ns in self._causes(stored):
            vented_ns = self._vented_ns(arose_ns)
            counts[kind] += vented_ns > arose_ns
            if vented_ns > self._deadline_ns(known_ns):
                failures.append(f"the stand was not vented in time: {kind} {self._at(arose_ns)}")
        if (left := self._changes[-1][1]) != {"Tank Vent", "Dump"}:
            failures.append(f"the last abort chain did not run to its end, and left {sorted(left)} open")
        figures = ", ".join(f"{kind} {count}" for kind, count in counts.items())
        return Verdict(
            "Aborts reach the valves", f"with the stand not vented: {figures}", failures, all(counts.values())
        )


class _UntimedChecker(Checker):
    """These two of its rules allow no lateness at all. `Valves` judges them on the wire."""

    def check_burn_limit(self):
        pass

    def check_valve_boards(self):
        pass


def judge_journal(run, profile, wire, diary):
    """Every step keeps the rules, and what the journal says was sent is what the boards heard."""
    checker, count, broken = _UntimedChecker(profile), 0, []
    sent = []
    for step in steps(read_journal(journal_path(run.path))):
        if isinstance(step, Gap):
            broken.append(f"the journal lacks {step.count} records")
        elif step.outputs or not step.is_last_of_core:
            sent += [(step.input.time_ns, s.board, s.data) for s in step.outputs if isinstance(s, Sent)]
            count += 1
            try:
                checker(step.input, step.outputs)
            except AssertionError as error:
                broken.append(f"record {step.number}: {error}")
    yield Verdict("Every step of the core keeps the rules", f"{count:,} steps", broken)
    yield judge_wire(sent, wire.heard, diary.core_faults_ns, run.manifest.started_ns)


def judge_wire(sent, heard, core_faults_ns, started_ns):
    """Many datagrams are alike, so each that was heard is paired with one that was sent before it."""
    unheard, failures = defaultdict(deque), []
    for time_ns, board, data in sent:
        unheard[board, data].append(time_ns)
    for time_ns, board, data in sorted(heard):
        if (times_ns := unheard[board, data]) and times_ns[0] <= time_ns + _CLOCK_ERROR_NS:
            times_ns.popleft()
        # The core sends before it writes the journal, and may be ended in between.
        elif not any(abs(time_ns - ns) < 50 * MS for ns in core_faults_ns):
            at = f"at {(time_ns - started_ns) / SECOND:.3f} s"
            failures.append(f"board {board} heard {decode(data)} {at}, which the journal lacks")
    failures += [f"board {board} never heard {decode(data)}" for (board, data), ns in unheard.items() if ns]
    return Verdict("The boards heard what the journal says", f"{len(heard):,} datagrams", failures)

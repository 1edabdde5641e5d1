"""The pass/fail sheet, from every sample of the last seconds."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hotfire.checkout.recent import Recent, valid
from hotfire.checkout.results import Cell, CheckResult, Table, Verdict, summary_of, verdict_cell, worst
from hotfire.checkout.sieve import TOO_FAST
from hotfire.core.status import BoardStatus, Reading, Status
from hotfire.journal.records import MS, SECOND
from hotfire.profile.checks import Checks
from hotfire.profile.model import Board, Profile
from hotfire.profile.rates import chunks_per_packet, packet_period_ms
from hotfire.telemetry.samples import NO_SAMPLES, Samples

SHEET_MS = 10_000

_LEAST_RATE = 0.8  # of the nominal one
_MOST_NAMED = 6
_SELF_TESTING = ("PT", "TC", "RTD", "LC", "ENCODER")
_BOARD_CHECKS = ("Present", "Rate", "Loss", "Self-test")
_SENSOR_CHECKS = ("Present", "Range", "Noise", "Frozen", "Saturated")
_PASSED = {
    "Present": "every board is active, every sensor reads, and nothing else sends",
    "Rate": f"every board sends at least {_LEAST_RATE:.0%} of its nominal rate",
    "Loss": "no board loses more packets than it may",
    "Range": "every sensor reads what it should at rest",
    "Noise": "no sensor is noisier than its limit",
    "Frozen": "every sensor's code changes",
    "Saturated": "no sample is past the top of its range",
    "Self-test": "every sensor board passed",
}
_NOT_APPLICABLE = Cell("-")
_TOO_FEW = Cell("too few samples yet", "unknown")
_TOO_FAST = Cell(TOO_FAST, "unknown")
_NO_DATA = Cell("no data", "unknown")


@dataclass(frozen=True)
class Surroundings:
    """What the sheet cannot read from the journal."""

    strangers: list[str]  # addresses that have lately sent, and are no board's
    disk: Cell
    recording: Cell
    video: Cell | None = None


class _Row(NamedTuple):
    name: str
    cells: dict[str, Cell]


def sheet(
    profile: Profile, checks: Checks, recent: Recent, status: Status, around: Surroundings
) -> CheckResult:
    judge = _Judge(profile, checks, recent, status.time_ns)
    boards = [judge.board(profile.boards[board.id], board) for board in status.boards]
    boards += [_Row(address, {"Present": Cell("not in the profile", "fail")}) for address in around.strangers]
    feedback = {valve.feedback for valve in profile.valves.values()}
    sensors = [judge.sensor(r) for r in status.readings if r.name in checks.sensors or r.name in feedback]
    sensors.sort(key=lambda row: row.name in feedback)
    # A stand of T7s has no self-test, and may pass. One with nothing present may not.
    applying = {
        "Present",
        *(check for row in (*boards, *sensors) for check, cell in row.cells.items() if cell.verdict),
    }
    lines = {check: _gathered(check, [*boards, *sensors]) for check in _PASSED if check in applying}
    lines |= {"Disk": around.disk, "Recording": around.recording}
    lines |= {"Video": around.video} if around.video else {}
    verdicts = {check: worst([cell.verdict]) for check, cell in lines.items()}
    rows = [[Cell(check), verdict_cell(verdicts[check]), Cell(cell.text)] for check, cell in lines.items()]
    return CheckResult(
        "sheet",
        "Checkout sheet",
        worst(verdicts.values()),
        summary_of(verdicts),
        [
            Table(("Check", "Verdict", "Why"), rows),
            _table("Board", _BOARD_CHECKS, boards),
            _table("Sensor", _SENSOR_CHECKS, sensors),
        ],
        [f"From every sample of the last {SHEET_MS // 1000} s, in the state {status.state}."],
    )


def _table(what: str, checks: tuple[str, ...], rows: list[_Row]) -> Table:
    cells = [[Cell(row.name), *(row.cells.get(check, _NOT_APPLICABLE) for check in checks)] for row in rows]
    return Table((what, *checks), cells)


def _gathered(check: str, rows: list[_Row]) -> Cell:
    cells = [(row.name, row.cells[check]) for row in rows if check in row.cells]
    verdict = worst(cell.verdict for _, cell in cells)
    if verdict == "pass":
        return Cell(_PASSED[check], verdict)
    by_reason: dict[str, list[str]] = {}
    for name, cell in cells:
        if cell.verdict == verdict:
            by_reason.setdefault(cell.text, []).append(name)
    reasons = [f"{_some(names, ', ')}: {reason}" for reason, names in by_reason.items()]
    return Cell(_some(reasons, "; ") or "the profile has no boards", verdict)


def _some(texts: list[str], joint: str) -> str:
    more = len(texts) - _MOST_NAMED
    return joint.join(texts[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")


def _judged(is_good: bool, text: str, value: float | None = None) -> Cell:
    verdict: Verdict = "pass" if is_good else "fail"
    return Cell(text, verdict, value)


class _Judge:
    def __init__(self, profile: Profile, checks: Checks, recent: Recent, now_ns: int) -> None:
        self._profile, self._checks, self._recent, self._now_ns = profile, checks, recent, now_ns

    def _window(self, name: str) -> tuple[Samples, Cell | None]:
        """And what to say if there are too few samples for anything to pass."""
        samples = self._recent.last(name, SHEET_MS, self._now_ns)
        if self._recent.is_sieved(name, self._now_ns):
            return samples, _TOO_FAST
        if self._recent.is_whole(name, samples, SHEET_MS):
            return samples, None
        return samples, _TOO_FEW if len(samples) else _NO_DATA

    def board(self, board: Board, status: BoardStatus) -> _Row:
        cells = {"Present": _judged(status.link == "active", status.link)}
        windows = [self._window(n) for n, c in self._profile.channels.items() if c.board == board.id]
        if windows and board.type != "ELODIN":  # a publisher has no stated rate
            samples, lack = max(windows, key=lambda window: len(window[0]))
            cells |= {"Rate": lack or _rate(board, samples), "Loss": lack or self._loss(board, samples)}
        if (failures := status.self_test_failures) is not None:
            cells["Self-test"] = _judged(
                not failures, f"{', '.join(failures)} failed" if failures else "passed"
            )
        elif board.type in _SELF_TESTING:
            cells["Self-test"] = Cell("not heard; it runs when the board is powered up", "unknown")
        return _Row(f"{board.key} ({board.id})", cells)

    def _loss(self, board: Board, samples: Samples) -> Cell:
        """Packets have no numbers, so a lost one shows as a hole between the board's own time stamps."""
        if not self._profile.time_sync.use_board_clock:
            return Cell("it needs use_board_clock", "unknown")
        steps_ns, chunks = np.diff(samples.time_ns), chunks_per_packet(board)
        # A low quantile, since most steps may be holes. Stamps are whole milliseconds, so it may be 0.
        step_ns = float(np.quantile(steps_ns, 0.25))
        packet_ns = step_ns * chunks if step_ns > 2 * MS else packet_period_ms(board) * MS
        lost = int(np.round((steps_ns - step_ns) / packet_ns).clip(min=0).sum())
        percent = 100 * lost / (lost + len(samples) / chunks)
        text = f"{lost} lost ({percent:.1f} %)" if lost else "0 lost"
        return _judged(percent <= self._checks.keys.loss_percent, text, percent)

    def sensor(self, reading: Reading) -> _Row:
        name = reading.name
        samples, lack = self._window(name)
        over = self._recent.over_range(name, samples)
        cells = {"Present": _present(reading, samples, over, lack)}
        if over:
            cells["Saturated"] = Cell(f"{over} samples over range", "fail", over)
        known = valid(samples)
        lack = lack or (_NO_DATA if 2 * len(known) < len(samples) else None)
        cells.setdefault("Saturated", lack or Cell("none", "pass", 0))
        if name in self._checks.sensors:
            cells |= self._values(reading, NO_SAMPLES if lack else known, lack)
        return _Row(name, cells)

    def _values(self, reading: Reading, known: Samples, lack: Cell | None) -> Iterator[tuple[str, Cell]]:
        channel, limits = self._profile.channels[reading.name], self._checks.sensors[reading.name]
        is_frozen = self._recent.is_frozen(reading.name, known)
        if reading.name in self._checks.can_freeze:
            yield "Frozen", lack or _judged(not is_frozen, "one code repeats" if is_frozen else "changes")
        lack = lack or (Cell("frozen", "unknown") if is_frozen else None)
        lack = lack or (None if reading.calibrated else Cell("not calibrated", "unknown"))
        yield "Range", lack or _range(float(known.value.mean()), limits.range, channel.unit)
        if limits.noise:
            yield "Noise", lack or _noise(float(known.value.std()), limits.noise, channel.unit)


def _rate(board: Board, samples: Samples) -> Cell:
    nominal_hz = 1000 * chunks_per_packet(board) / packet_period_ms(board)
    rate_hz = (len(samples) - 1) * SECOND / float(samples.time_ns[-1] - samples.time_ns[0])
    return _judged(rate_hz >= _LEAST_RATE * nominal_hz, f"{rate_hz:.1f} Hz of {nominal_hz:.1f}", rate_hz)


def _present(reading: Reading, samples: Samples, over: int, lack: Cell | None) -> Cell:
    if reading.problem and not over:
        return Cell(reading.problem, "fail")
    if not lack and (failed := len(samples) - len(valid(samples)) - over):
        return Cell(f"{failed} of {len(samples)} samples have no value", "fail", failed)
    return lack or Cell("reads", "pass")


def _range(mean: float, ends: tuple[float, float], unit: str) -> Cell:
    low, high = ends
    if not np.isfinite(ends).all():
        return Cell(f"{mean:z.2f} {unit} (no limits)", None, mean)
    return _judged(low <= mean <= high, f"{mean:z.2f} {unit} ({low:g} to {high:g})", mean)


def _noise(deviation: float, limit: float, unit: str) -> Cell:
    return _judged(deviation <= limit, f"{deviation:.3f} {unit} (up to {limit:g})", deviation)

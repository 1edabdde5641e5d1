"""Follows the journal for the checkout. All of this blocks, so it runs in a thread of its own."""

import shutil
import time
from contextlib import suppress
from dataclasses import dataclass
from mmap import mmap
from pathlib import Path

from hotfire.checkout.recent import Stay
from hotfire.checkout.results import Cell, CheckResult
from hotfire.checkout.sheet import SHEET_MS, Surroundings, sheet
from hotfire.checkout.ticking import Conditions, Judgement
from hotfire.checkout.watch import ALARM_PREFIX, FRESH_NS, Approach, Trend, Watch
from hotfire.core.status import Status
from hotfire.journal.commands import Report
from hotfire.journal.frames import record_of
from hotfire.journal.records import MS, SECOND, Record
from hotfire.profile.checks import Checks
from hotfire.runs.store import journal_path
from hotfire.services.camera_link import video_status
from hotfire.services.clock import now_ns
from hotfire.services.core_link import CoreLink
from hotfire.services.recorder import DISK_ALARM, GAP_ALARM
from hotfire.services.ring import RingFollower
from hotfire.services.runtime import Launch, Runtime

SENDER = "checkout"

_SLICE_RECORDS = 250
_SLICE_PAUSE_S = 0.002  # which leaves the interpreter to the event loop
_REPORT_WAIT_MS = 200
_JOURNAL_STILL_NS = 3 * SECOND  # heartbeats alone make it grow more often


@dataclass(frozen=True, slots=True)
class Picture:
    approach: Approach
    trends: list[Trend]
    stays: list[Stay]
    moved_ns: int | None
    outcomes: dict[str, dict[int, Judgement]]  # of the checklists' conditions, by file and line


class Follower:
    def __init__(self, launch: Launch, runtime: Runtime, ring: mmap, checks: Checks) -> None:
        self._launch, self._checks = launch, checks
        self._runtime = Runtime(runtime.folder)  # its slots are not shared between threads
        self._ring = RingFollower(ring)
        self._watch = Watch(launch.profile, launch.curves, checks)
        self._strangers: dict[str, tuple[int, int]] = {}  # by address: its count, and when that last rose

    def step(self) -> Picture | None:
        """None while the core is silent."""
        self._catch_up()
        status, watch = self._status(), self._watch
        if status is None:
            return None
        watch.judge(status, now_ns())
        self._sound_alarms(status)
        for address, count in status.rejects.unknown_senders.items():
            if self._strangers.get(address, (0, 0))[0] != count:
                self._strangers[address] = count, status.time_ns
        conditions = Conditions(self._launch.profile, watch, status)
        outcomes = {
            each.file: {item.line: conditions.of(item) for item in each.blocks if item.condition is not None}
            for each in self._checks.checklists
        }
        stays = sorted(watch.recent.stays.values(), key=lambda stay: -stay.entered_ns)
        return Picture(watch.approach, list(watch.trends.values()), stays, watch.recent.moved_ns, outcomes)

    def _status(self) -> Status | None:
        status = self._runtime.status()
        return status if status and now_ns() - status.time_ns <= FRESH_NS else None

    def _catch_up(self) -> None:
        recent = self._watch.recent
        kept: list[Record] = []
        for lost, frames in self._ring.catch_up():
            if lost:
                self._take(kept)
                recent.missed(self._runtime.calibrations(), now_ns())
            kept += recent.sieve.sift(map(record_of, frames))
            if len(kept) >= _SLICE_RECORDS:
                self._take(kept)
            time.sleep(_SLICE_PAUSE_S)
        self._take(kept)

    def _take(self, records: list[Record]) -> None:
        for start in range(0, len(records), _SLICE_RECORDS):
            self._watch.recent.take(records[start : start + _SLICE_RECORDS], now_ns())
            time.sleep(_SLICE_PAUSE_S)
        records.clear()

    def _sound_alarms(self, status: Status) -> None:
        """The core's own list says what is left to do, so a lost report is simply sent again."""
        active = {alarm.key for alarm in status.alarms if alarm.active and alarm.key.startswith(ALARM_PREFIX)}
        if changed := active ^ self._watch.alarms.keys():
            with suppress(OSError), CoreLink(self._runtime, _REPORT_WAIT_MS) as link:
                for key in sorted(changed):
                    if (
                        link.ask(SENDER, Report(key, self._watch.alarms.get(key), lasts=True)).outcome
                        != "done"
                    ):
                        return

    def sheet(self, disk: Cell, journal: Cell) -> CheckResult | None:
        self._catch_up()
        if (status := self._status()) is None:
            return None
        since_ns = status.time_ns - SHEET_MS * MS
        strangers = [address for address, (_, heard_ns) in self._strangers.items() if heard_ns > since_ns]
        troubles = [a.text for a in status.alarms if a.key == GAP_ALARM or (a.key == DISK_ALARM and a.active)]
        around = Surroundings(
            strangers, disk, Cell(troubles[0], "fail") if troubles else journal, self._video()
        )
        return sheet(self._launch.profile, self._checks, self._watch.recent, status, around)

    def _video(self) -> Cell | None:
        if not self._launch.has_cameras:
            return None
        video = video_status(self._runtime)
        return Cell(video.summary, "pass" if video.well else "fail")


def probe_disk(run: Path, least_gb: float) -> tuple[Cell, Cell]:
    """Whether there is room, and whether the journal is being written."""
    try:
        free_gb = shutil.disk_usage(run).free / 1e9
        still_ns = time.time_ns() - journal_path(run).stat().st_mtime_ns
    except OSError as error:
        problem = Cell(f"the run's folder cannot be read: {error.strerror}", "fail")
        return problem, problem
    disk = Cell(
        f"{free_gb:.1f} GB free (at least {least_gb:g})", "pass" if free_gb >= least_gb else "fail", free_gb
    )
    if abs(still_ns) > _JOURNAL_STILL_NS:
        return disk, Cell(f"nothing has been written for {still_ns / SECOND:.0f} s", "fail")
    return disk, Cell(f"run {run.name} is being written", "pass")

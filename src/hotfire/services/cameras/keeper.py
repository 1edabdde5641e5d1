"""Deciding what footage is kept, and writing it. `hear` and `step` never wait for the disk."""

import shutil
import threading
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from msgspec.structs import replace

from hotfire.journal.commands import Command, Note, Report
from hotfire.journal.records import Entered, Record, Requested
from hotfire.profile.cameras import Cameras
from hotfire.profile.model import State
from hotfire.services.camera_link import RECORD, SAVE, STOP
from hotfire.video.buffer import US
from hotfire.video.cutting import cut, wanted_segments
from hotfire.video.plan import Order, Plan
from hotfire.video.shelf import Shelf, abandoned

GB = 1_000_000_000
_RECORD_MARGIN_BYTES = 2 * GB  # a Record that was left on ends while there is still room for a burn
_RESUME_MARGIN_BYTES = GB // 10
_SETTLE_US = US  # for the last frames of an order to arrive


def _gravest_first(plan: Plan) -> list[Order]:
    """So that a long Record or Save does not take the time or the room that a burn needs."""
    return sorted(plan.orders, key=lambda order: order.label in ("record", "save"))


class Keeper:
    def __init__(
        self,
        settings: Cameras,
        states: dict[str, State],
        shelf: Shelf,
        video: Path,
        tell: Callable[[Command], None],
    ) -> None:
        self._settings, self._states, self._shelf, self._video, self._tell = (
            settings,
            states,
            shelf,
            video,
            tell,
        )
        self._floor_bytes = settings.keep_free_gb * GB
        self._lock = threading.Lock()  # of `plan`
        self.plan = shelf.plan
        self.free_bytes: int | None = None
        self.has_room = False
        self.first_us: dict[str, int | None] = {}  # of each camera's buffer
        self.last_saved: str | None = None

    @property
    def space_problem(self) -> str | None:
        if self.has_room or self.free_bytes is None:
            return None
        return f"the disk is down to the {self._settings.keep_free_gb:g} GB that are kept free for the run"

    @property
    def record_refusal(self) -> str | None:
        needed_bytes = self._floor_bytes + _RECORD_MARGIN_BYTES
        if self.free_bytes is None or self.free_bytes >= needed_bytes:
            return None
        return f"Record needs {needed_bytes / GB:g} GB free on the disk"

    def hear(self, record: Record, time_us: int, next_number: int) -> None:
        with self._lock:
            plan = self._after(record, time_us)
            if plan != self.plan:
                self.plan = replace(plan, next_record=next_number)

    def step(self, now_us: int) -> None:
        with self._lock:
            self.plan = self.plan.roll(now_us)
            if self.plan.recording_us is not None and (refusal := self.record_refusal):
                self.plan = self.plan.stop(now_us)
                self._tell(Report("video record", f"Video recording was stopped: {refusal}"))

    def tidy(self, now_us: int) -> None:
        """Store the plan, measure the disk and roll the buffer."""
        plan = self.plan
        self.free_bytes = shutil.disk_usage(self._video).free
        self.has_room = self.free_bytes >= self._floor_bytes + (0 if self.has_room else _RESUME_MARGIN_BYTES)
        try:
            self._shelf.store(plan)
        finally:
            oldest_us = now_us - self._settings.buffer_ms * 1000
            self.first_us = {name: self._shelf.roll(name, plan, oldest_us) for name in self._settings.names}

    def write_due(self, now_us: int, pause: Callable[[], None]) -> None:
        for order in _gravest_first(self.plan):
            if order.end_us + _SETTLE_US <= now_us:
                self._write(self._shelf, order, pause)
                with self._lock:
                    self.plan = self.plan.without(order)

    def recover(self, pause: Callable[[], None]) -> None:
        """Finish what earlier runs left."""
        for shelf in abandoned(self._shelf.folder):
            plan, last_us = shelf.plan, shelf.last_us()
            if last_us is not None:
                plan = plan.after_crash(last_us, self._settings.before_ms * 1000)
            self._finish(shelf, plan, pause)

    def close_plan(self) -> None:
        with self._lock:
            self.plan = self.plan.close()

    def finish(self) -> None:
        """Once nothing else is at work."""
        self._finish(self._shelf, self.plan, lambda: None)

    def _finish(self, shelf: Shelf, plan: Plan, pause: Callable[[], None]) -> None:
        with closing(shelf):
            shelf.store(plan.close())
            for order in _gravest_first(shelf.plan):
                self._write(shelf, order, pause)
                shelf.store(shelf.plan.without(order))
            shelf.remove()

    def _write(self, shelf: Shelf, order: Order, pause: Callable[[], None]) -> None:
        size = sum(each.size for found in wanted_segments(shelf.folder, order).values() for each in found)
        # The copy is allowed into the reserve, since the segments go once it is made.
        if size and shutil.disk_usage(self._video).free - size < self._floor_bytes / 2:
            raise OSError(None, f"the disk has no room to write {size / GB:.1f} GB")
        names, refused = cut(shelf.folder, order, self._video, pause)
        for name in names:
            self.last_saved = name
            self._tell(Note(f"wrote {name}", "video"))
        if refused:
            self._tell(Report("video lost", f"Video from {', '.join(refused)} could not be written as MP4"))
        elif not names:
            self._tell(Note(f"no camera had footage of the {order.label}", "video"))

    def _after(self, record: Record, time_us: int) -> Plan:
        if isinstance(record, Entered):
            return self._after_entry(self._states[record.state], time_us)
        command = record.request.command if isinstance(record, Requested) else None
        if command == RECORD:
            return self.plan.record(time_us)
        if command == STOP:
            return self.plan.stop(time_us)
        if command == SAVE:
            return self.plan.keep(Order("save", time_us - self._settings.buffer_ms * 1000, time_us))
        return self.plan

    def _after_entry(self, state: State, time_us: int) -> Plan:
        start_us, end_us = time_us - self._settings.before_ms * 1000, time_us + self._settings.after_ms * 1000
        if state.is_abort:
            return self.plan.keep(Order("abort", start_us, end_us))
        if state.is_burn and state.hold:
            # A burn can outlast its state, but not its cap.
            longest_ms = state.delay_ms(state.hold.gate) + state.hold.max_ms
            return self.plan.keep(Order("burn", start_us, end_us + longest_ms * 1000))
        return self.plan

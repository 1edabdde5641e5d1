"""A run's buffer on disk, with its plan. What a killed server leaves there, the next one finishes."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import msgspec

from hotfire.disk import replace_file
from hotfire.video.buffer import Segment, segments, sync_file
from hotfire.video.plan import Plan

MAX_ROLLING_BYTES = 2_000_000_000  # for each camera, besides what the plan wants


class Shelf:
    def __init__(self, folder: Path) -> None:
        """Raises BlockingIOError while another process has it."""
        self.folder = folder
        self._file = folder / "plan.json"
        self._synced: set[Segment] = set()
        folder.mkdir(parents=True, exist_ok=True)
        self._lock = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            self.plan = (
                msgspec.json.decode(self._file.read_bytes(), type=Plan) if self._file.exists() else Plan(1)
            )
        except (OSError, msgspec.DecodeError):
            os.close(self._lock)
            raise

    def store(self, plan: Plan) -> None:
        if plan != self.plan:
            replace_file(self._file, msgspec.json.encode(plan))
            self.plan = plan

    def roll(self, camera: str, plan: Plan, oldest_us: int) -> int | None:
        """Delete what is too old and not wanted. Returns when the rest begins."""
        spans, size, first_us = plan.wanted(), 0, None
        for age, segment in enumerate(reversed(segments(self.folder / camera))):
            size += segment.size
            is_recent = segment.end_us >= oldest_us and size <= MAX_ROLLING_BYTES
            if is_recent:
                first_us = segment.start_us
            if any(segment.overlaps(*span) for span in spans):
                if age and segment not in self._synced:  # so that a burn outlasts a power cut
                    sync_file(segment.path)
                    self._synced.add(segment)
            elif not is_recent:
                segment.path.unlink()
                self._synced.discard(segment)
        return first_us

    def last_us(self) -> int | None:
        """When its newest segment began."""
        return max(
            (each.start_us for camera in self.folder.glob("[!.]*/") for each in segments(camera)),
            default=None,
        )

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def close(self) -> None:
        os.close(self._lock)


def abandoned(own: Path) -> Iterator[Shelf]:
    for folder in sorted(own.parent.glob("*/")):
        try:
            if folder != own:
                yield Shelf(folder)
        except (BlockingIOError, msgspec.DecodeError):
            continue  # another server's, or another version's

"""The cameras of a run, their keeper and the journal, put together."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from hotfire.journal import frames
from hotfire.journal.commands import Command, Report
from hotfire.journal.records import Entered
from hotfire.profile.cameras import Camera
from hotfire.runs.store import read_manifest
from hotfire.services.camera_link import PictureLink, VideoStatus, publish_status
from hotfire.services.cameras import simulated
from hotfire.services.cameras.feed import CameraFeed
from hotfire.services.cameras.keeper import Keeper
from hotfire.services.child import Child
from hotfire.services.clock import now_ns
from hotfire.services.frozen import frozen_profile
from hotfire.services.ring import RingFollower
from hotfire.services.sim_link import SimLink
from hotfire.video import source
from hotfire.video.buffer import US
from hotfire.video.folder import video_zone
from hotfire.video.shelf import Shelf

_CHORE_S = 0.5
_RETRY_S = 5
_BURN_POLL_S = 0.1


class Studio:
    """Call `step` again and again, then `finish`. What the core should be told is passed to `tell`."""

    def __init__(self, child: Child, video: Path, buffer: Path, tell: Callable[[Command], None]) -> None:
        self._child, self._tell = child, tell
        video_zone()  # a wrong one is better found now than after the burn
        self._manifest = read_manifest(Path(child.launch.run))
        self._settings = frozen_profile(child.launch.run).cameras.in_use(child.launch.simulated)
        self._keeper = Keeper(self._settings, child.launch.profile.states, Shelf(buffer), video, tell)
        self._follower = RingFollower(child.ring(), self._keeper.plan.next_record)
        self._feeds = [self._feed(camera, buffer) for camera in self._settings.cameras]
        self._stopping = threading.Event()
        self._problems: dict[str, str | None] = {"tidy": None, "write": None}
        self._alarms: dict[str, str | None] = {}
        self._follow()  # before anything rolls out that a burn or a button has since claimed
        in_thread = ThreadPoolExecutor(2 + 2 * len(self._feeds)).submit
        self._tidying = in_thread(self._repeat, "tidy", lambda: self._keeper.tidy(self._now_us()))
        self._writing = in_thread(self._repeat, "write", self._write)
        self._threads = [self._tidying, self._writing]
        for feed in self._feeds:
            link = PictureLink(child.runtime, feed.name)
            self._threads += [in_thread(feed.keep_reading), in_thread(feed.keep_showing, link)]

    def step(self) -> None:
        for thread in self._threads:
            if thread.done():
                thread.result()  # a failure ends the process, which is then alarmed and restarted
        time_ns = now_ns()
        self._follow()
        self._keeper.step(self._us(time_ns))
        for feed in self._feeds:
            feed.may_write = self._keeper.has_room
            self._alarm(f"camera {feed.name}", feed.alarm())
        status = self._status(time_ns)
        self._alarm("video", status.problem and f"Video is not being kept: {status.problem}")
        publish_status(self._child.runtime, status)

    def finish(self) -> None:
        self._follow()
        self._stopping.set()
        for feed in self._feeds:
            feed.may_write = False
        self._tidying.result()
        self._keeper.close_plan()
        self._keeper.tidy(self._now_us())  # which stores the plan, in case there is no time for the rest
        self._writing.result()
        self._keeper.finish()

    def _feed(self, camera: Camera, buffer: Path) -> CameraFeed:
        launch, connect = self._child.launch, partial(source.connect, camera.url)
        if launch.simulated:
            plumbing = frozen_profile(launch.run).plumbing
            gauge = simulated.chamber_gauge(SimLink(self._child.runtime), launch.profile, plumbing)
            started_us = self._us(self._manifest.started_ns)
            connect = partial(simulated.connect, Path(launch.run).name, self._now_us, started_us, gauge)
            camera = Camera(camera.name, "")  # which has no latency
        return CameraFeed(camera, connect, buffer / camera.name, self._now_us)

    def _us(self, time_ns: int) -> int:
        return self._manifest.to_utc(time_ns) // 1000

    def _now_us(self) -> int:
        return self._us(now_ns())

    def _follow(self) -> None:
        for batch in self._follower.catch_up():
            first = self._follower.next_number - len(batch.frames)
            if batch.lost and (status := self._child.runtime.status()):
                entry = Entered(status.entered_ns, status.state, 0, "", "")  # it may be among the lost
                self._keeper.hear(entry, self._us(entry.time_ns), first)
            for number, frame in enumerate(batch.frames, first):
                record = frames.record_of(frame)
                self._keeper.hear(record, self._us(record.time_ns), number + 1)

    def _repeat(self, name: str, chore: Callable[[], None]) -> None:
        while not self._stopping.is_set():
            try:
                chore()
                self._problems[name] = None
            except OSError as error:
                self._problems[name] = error.strerror
            self._stopping.wait(_RETRY_S if self._problems[name] else _CHORE_S)

    def _write(self) -> None:
        try:
            self._keeper.write_due(self._now_us(), self._wait_for_the_burn)
        finally:
            self._keeper.recover(self._wait_for_the_burn)

    def _wait_for_the_burn(self) -> None:
        states = self._child.launch.profile.states
        while (status := self._child.runtime.status()) and states[status.state].is_burn:
            if self._stopping.wait(_BURN_POLL_S):
                return

    def _alarm(self, key: str, text: str | None) -> None:
        # The first word ends any alarm that was left by the process before this one.
        if self._alarms.get(key, "") != text:
            self._alarms[key] = text
            self._tell(Report(key, text, lasts=True))

    def _status(self, time_ns: int) -> VideoStatus:
        keeper, plan, now_us = self._keeper, self._keeper.plan, self._us(time_ns)
        cameras = [
            feed.status(
                min(now_us - (keeper.first_us.get(feed.name) or now_us), self._settings.buffer_ms * 1000)
                // US
            )
            for feed in self._feeds
        ]
        problems = [keeper.space_problem, *self._problems.values(), *(f.write_problem for f in self._feeds)]
        problem = next(filter(None, problems), None)
        troubles = [f"video is not being kept: {problem}"] if problem else []
        troubles += [f"{each.name}: {each.signal} ({each.cause})" for each in cameras if each.cause]
        troubles += [f"{feed.name}: its key frames are too rare" for feed in self._feeds if feed.lacks_keys]
        return VideoStatus(
            time_ns=time_ns,
            well=not troubles,
            summary="; ".join(troubles) or f"{len(cameras)} camera{'s' * (len(cameras) != 1)} live",
            answering=True,
            cameras=cameras,
            recording=plan.recording_us is not None,
            recording_s=None if plan.recording_us is None else max(0, now_us - plan.recording_us) // US,
            saving=[order.label for order in plan.orders],
            last_saved=keeper.last_saved,
            free_bytes=keeper.free_bytes,
            problem=problem,
            record_refusal=keeper.record_refusal,
        )

"""The cameras' process. Nothing depends on it, so it gives way to everything."""

import os
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from hotfire.journal.commands import Command, Report
from hotfire.services.child import Child, ignore_stop_signals
from hotfire.services.clock import now_ns
from hotfire.services.core_link import CoreLink
from hotfire.services.reporter import REPORT_WAIT_MS, Reporter
from hotfire.video.folder import FootageError, buffer_folder, video_folder

_NICENESS = 10  # with more, a busy machine could starve it of its pulse
_TURN_S = 0.1
_RETRY_S = 5
_FINISH_S = 8.0  # a stopping server waits for 10


def _work(
    child: Child, video: Path, buffer: Path, tell: Callable[[Command], None], stop: threading.Event
) -> None:
    os.nice(_NICENESS)  # on Linux, of this thread and those that it starts
    from hotfire.services.cameras.studio import Studio  # its libraries would hold up the server's start

    while True:
        try:
            studio = Studio(child, video, buffer, tell)
            break
        except OSError as error:
            cause = f"{video} cannot be used: {error.strerror}"
        except FootageError as error:
            cause = str(error)
        tell(Report("video", f"Video is not being kept: {cause}", lasts=True))
        if stop.wait(_RETRY_S):
            return
    while not stop.wait(_TURN_S):
        studio.step()
    studio.finish()


def main() -> None:
    ignore_stop_signals()
    child = Child()
    child.pulse()
    video = video_folder(Path(child.launch.data))
    buffer, stop = buffer_folder(video, Path(child.launch.run).name), threading.Event()
    with CoreLink(child.runtime, REPORT_WAIT_MS) as link:
        reporter = Reporter(link, child.name)
        # In a thread, so that neither imports nor a slow disk stop the pulse.
        work = ThreadPoolExecutor(1).submit(_work, child, video, buffer, reporter.waiting.append, stop)
        while not (work.done() or child.stand_has_stopped()):
            child.pulse()
            reporter.step(now_ns())
            time.sleep(_TURN_S / 2)
    stop.set()
    if buffer.exists():
        wait([work], _FINISH_S)
    if work.done() and (error := work.exception()):
        print(f"error: the cameras' process failed: {error!r}", file=sys.stderr, flush=True)
    if child.stand_has_stopped() and buffer.exists():
        print(f"Video in {buffer} is unfinished. The next start will finish it.", file=sys.stderr, flush=True)
    os._exit(0 if child.stand_has_stopped() else 1)  # FFmpeg's threads cannot be interrupted


if __name__ == "__main__":
    main()

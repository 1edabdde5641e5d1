"""The thrust controller's process. It reads the journal and proposes; only the core commands."""

import contextlib
import gc
import os
import time

from hotfire.control.controller import Controller
from hotfire.control.driver import SENDER, Driver
from hotfire.journal.commands import Restate
from hotfire.journal.frames import record_of
from hotfire.journal.records import MS, SECOND
from hotfire.services.child import Child, ignore_stop_signals
from hotfire.services.clock import now_ns
from hotfire.services.core_link import CoreLink
from hotfire.services.frozen import frozen_profile
from hotfire.services.ring import RingFollower
from hotfire.telemetry.layout import layout_of

_LOOK_NS, _LOOK_IN_BURN_NS = 50 * MS, 10 * MS
_CORE_WAIT_MS = 100


def main() -> None:
    ignore_stop_signals()
    with contextlib.suppress(PermissionError):  # it takes CAP_SYS_NICE or a nice limit
        os.nice(-10)
    child = Child()
    launch, follower = child.launch, RingFollower(child.ring())
    settings = frozen_profile(launch.run).control
    assert settings, "the run's copy of the profile cannot be read"
    driver = Driver(Controller(settings), layout_of(launch.profile, launch.curves), now_ns())
    gc.freeze()  # or a collection could outlast a period
    in_doubt = False  # a gap may have hidden a calibration or a move
    with CoreLink(child.runtime, _CORE_WAIT_MS) as link:
        while not child.stand_has_stopped():
            for batch in follower.catch_up():
                driver.feed([record_of(frame) for frame in batch.frames])
                in_doubt = in_doubt or batch.lost > 0
                child.pulse()
            child.pulse()
            if in_doubt:
                in_doubt = link.ask(SENDER, Restate()).outcome != "done"
            elif command := driver.tick(now_ns()):
                link.ask(SENDER, command)
            else:
                look_ns = _LOOK_IN_BURN_NS if driver.in_burn else _LOOK_NS
                time.sleep(max(0, min(driver.deadline_ns - now_ns(), look_ns)) / SECOND)


if __name__ == "__main__":
    main()

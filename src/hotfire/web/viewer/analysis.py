"""In a worker: the checkout's checks that read the live run's recording."""

import time
from pathlib import Path

from hotfire.checkout.orders import FlowOrder, LeakOrder
from hotfire.checkout.results import CheckResult
from hotfire.journal.records import SECOND
from hotfire.profile.model import Profile
from hotfire.runs.checkout.flow import flow_test
from hotfire.runs.checkout.leak import leak_check
from hotfire.runs.checkout.timing import valve_timing
from hotfire.runs.report.trace import Interval
from hotfire.runs.run import Run
from hotfire.runs.store import RunError
from hotfire.web.viewer.jobs import Folders

_PATIENCE_S = 5
_IN_FLIGHT_S = 0.5


def _recorded(folder: str, end_ns: int, span_s: float) -> tuple[Run, Interval]:
    """The run, once it holds all that happened until then."""
    run, give_up_s = Run(Path(folder)), time.monotonic() + _PATIENCE_S
    end_s = (end_ns - run.manifest.started_ns) / SECOND
    while run.extent_s[1] < end_s + _IN_FLIGHT_S:
        if time.monotonic() > give_up_s:
            raise RunError("the recording does not reach up to now")
        time.sleep(_IN_FLIGHT_S)
    return run, Interval(end_s - span_s, end_s)


def leak(
    _: Folders, folder: str, profile: Profile, end_ns: int, span_s: float, order: LeakOrder
) -> CheckResult:
    run, span = _recorded(folder, end_ns, span_s)
    return leak_check(run, profile, span, order)


def valves(_: Folders, folder: str, profile: Profile, end_ns: int, span_s: float) -> CheckResult:
    run, span = _recorded(folder, end_ns, span_s)
    return valve_timing(run, profile, span)


def flow(_: Folders, folder: str, profile: Profile, end_ns: int, order: FlowOrder) -> CheckResult:
    return flow_test(_recorded(folder, end_ns, 0)[0], profile, order)

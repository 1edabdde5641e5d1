"""Which test file goes to which of `make test`'s three workers.

Two take the files that run in real time: one begins with the browser's, which keep a processor busy, and the
other with the servers', which mostly wait. The third takes only files in virtual time, at low priority.
So no more than two files ever depend on the clock at once, and what they leave of the processors is used.
"""

import os

import pytest
from xdist.scheduler import LoadFileScheduling

BROWSER, SERVER, VIRTUAL = "browser", "server", "virtual"
SPARE = "gw2"
TAKES = {"gw0": (BROWSER, SERVER, VIRTUAL), SPARE: (VIRTUAL, SERVER, BROWSER)}
OTHERS_TAKE = (SERVER, BROWSER, VIRTUAL)

# Nothing in these may start a server or depend on how long anything takes.
IN_VIRTUAL_TIME = (
    *("calibration/", "checkout/", "control/", "core/", "diablo/", "journal/", "profile/", "proof/"),
    *("report/", "runs/", "script/", "telemetry/", "wire/", "editor/test_edits", "web/test_links"),
    *("sim/test_boards", "sim/test_closed_loop", "sim/test_example", "sim/test_faults", "sim/test_plant"),
    *("sim/test_plumbing", "sim/test_scenario", "sim/test_streams"),
    *("manual/test_files", "manual/test_text", "sim/test_manual", "soak/", "cli/test_check"),
    *("archive/test_copying", "archive/test_figures", "archive/test_updates", "batch/test_versions"),
    *("batch/test_kinds_of_run", "campaign/test_drift", "campaign/test_firings", "deploy/test_files"),
    *("cameras/test_profile", "elodin/test_profile", "labjack/test_profile", "labjack/test_virtual"),
    *("services/test_shared_memory", "web/test_description", "web/test_history", "test_architecture"),
)
# Few tests but long ones, which xdist would leave until the other workers have nothing to do.
FIRST = (
    "browser/test_whole_day",
    "browser/test_hot_fire",
    "browser/test_firmware",
    "browser/test_calibration",
)


def lane_of(path):
    name = path.removeprefix("tests/")
    return VIRTUAL if name.startswith(IN_VIRTUAL_TIME) else BROWSER if name.startswith("browser/") else SERVER


class Lanes(LoadFileScheduling):
    def _assign_work_unit(self, node):
        worker = node.gateway.id
        lanes = TAKES.get(worker, OTHERS_TAKE)
        path = min(
            self.workqueue,
            key=lambda path: (lanes.index(lane_of(path)), not path.removeprefix("tests/").startswith(FIRST)),
        )
        is_alone = all(other is node or other.shutting_down for other in self.nodes)
        if worker == SPARE and lane_of(path) != VIRTUAL and not is_alone:
            node.shutdown()
        else:
            self.workqueue.move_to_end(path, last=False)
            super()._assign_work_unit(node)


@pytest.hookimpl(tryfirst=True)
def pytest_xdist_make_scheduler(config, log):
    return Lanes(config, log)


def pytest_runtest_setup(item):
    if os.environ.get("PYTEST_XDIST_WORKER") == SPARE and lane_of(item.nodeid) == VIRTUAL:
        os.setpriority(os.PRIO_PROCESS, 0, 19)

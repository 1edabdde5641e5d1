"""Imported runs, drawn by formula, whose figures are known."""

import numpy as np

from hotfire import open_run
from hotfire.runs.channels import RunChannel
from hotfire.runs.imported import ImportedRun
from hotfire.runs.report.analyse import analyse
from hotfire.runs.report.setup import Options
from hotfire.runs.store import Source
from hotfire.telemetry.layout import StateLayout
from hotfire.telemetry.samples import Samples

START_NS = 1_794_089_002 * 10**9
G, PA = 9.80665, 6894.757
T = np.arange(0, 4000) / 100
STATES = {1: "Idle", 2: "Fire", 3: "Water Flow", 4: "Engine Abort"}
FIRE = ([0, 10, 15], [1, 2, 1])


def pulse(start_s=10.5, time_s=T):
    """A trapezium of height 1, which is 4 s wide at half height and so has an area of 4."""
    return np.interp(time_s, start_s + np.array([-0.1, 0.1, 3.9, 4.1]), [0, 1, 1, 0])


def engine():
    drained = np.clip((T - 10.5) / 4, 0, 1)
    return {
        "Thrust": ("kg", T, 37 + 200 * pulse()),
        "Chamber": ("psi", T, 300 * pulse()),
        "Fuel Scale": ("kg", T, 20 - 1.6 * drained),
        "LOX Scale": ("kg", T, 30 - 2.4 * drained),
    }


def maker(tmp_path):
    def make(sensors, states=FIRE, valves=None, files=None, calibrated=True):
        with ImportedRun(
            tmp_path, Source("daq", "daq"), started_utc_ns=START_NS, simulated=False, profile_name="old"
        ) as new:

            def add(name, entity, kind, unit, time_s, value):
                time_ns, value = (
                    START_NS + np.round(np.array(time_s) * 1e6).astype(int) * 1000,
                    np.array(value, float),
                )
                channel = RunChannel(
                    name=name,
                    entity=entity,
                    component=f"{entity}.x",
                    kind=kind,
                    unit=unit,
                    calibrated=calibrated,
                )
                new.add_channel(channel, [Samples(time_ns, value * np.nan, value, time_ns)])

            for index, (name, columns) in enumerate(sensors.items()):
                add(name, f"PT1.CH{index}", "sensor", *columns)
            for index, (name, columns) in enumerate((valves or {}).items()):
                add(f"{name} command", f"ACT_CMD.B1.CH{index}", "valve", "", *columns)
            if states:
                add("State", "SEQUENCER.state", "state", "", *states)
            new.states = tuple(
                StateLayout(id=id, name=name, is_abort=False, is_safing=False, is_burn=False)
                for id, name in STATES.items()
            )
            new.files = files or {}
        return open_run(new.path)

    return make


def figures(run, **options):
    (firing,) = analyse(run, Options(**options)).firings
    return firing.figures

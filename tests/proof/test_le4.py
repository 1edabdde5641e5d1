"""Cal STAR's le4 profile, with the lines that `check` asks for, against simulated boards."""

import csv
import tomllib

import pytest

from hotfire.calibration.datasheet import datasheet_curves
from hotfire.journal.commands import Transition
from hotfire.profile.load import load_profile
from hotfire.sim.virtual import VirtualStand
from tests.profile.test_real_profiles import apply_fixes, copy, locks
from tests.sim.stands import with_firmware


def read_grid(path):
    with path.open() as file:
        return {row.pop(""): row for row in csv.DictReader(file)}


def route(table, origin, goal):
    """The shortest way by the table, through states that do not end by themselves."""
    paths = [[origin]]
    for path in paths:
        for state, allowed in table[path[-1]].items():
            if allowed == "1" and state == goal:
                return [*path[1:], state]
            if allowed == "1" and state not in (*path, "Fire", "Flow Test", "Dynamic Test"):
                paths.append([*path, state])
    raise AssertionError(f"no way to {goal}")


@pytest.mark.parametrize("firmware", ["stock", "all-transitions"])
@pytest.mark.parametrize("name", ["le4", "digital-twin"])
def test_every_unscripted_state_gives_the_coil_levels_that_its_files_say(shared, tmp_path, name, firmware):
    folder = copy(shared, name, tmp_path)
    apply_fixes(folder, [lock for lock in locks(load_profile(folder)) if "script" not in lock.message])
    profile = load_profile(folder).profile
    stand = VirtualStand(profile, datasheet_curves(profile), with_firmware(firmware))
    stand.run_for(3000)
    # The expected levels are read from the files here, not by the loader.
    roles = tomllib.loads((folder / "config.toml").read_text())["actuator_roles"]
    positions = read_grid(folder / "state_machine_actuators.csv")
    delays = read_grid(folder / "state_machine_actuator_delays.csv")
    table = read_grid(folder / "state_transitions.csv")
    visited = set()
    for goal in (state for state in table if state != "Dynamic Test"):
        for state in route(table, stand.status().state, goal):
            assert stand.ask(Transition(state)).outcome == "done"
            stand.run_for(300 + 1000 * max(float(row[state]) for row in delays.values()))
            levels = {
                role: stand.sim.boards[board].levels[channel] for role, (_, channel, board) in roles.items()
            }
            assert levels == {
                role: int((positions[role][state] == "OPEN") == (polarity == "NC"))
                for role, (polarity, _, _) in roles.items()
            }, state
            visited.add(stand.status().state)
            stand.run_for(3500)
    assert visited == table.keys() - {"Dynamic Test"}
    assert [alarm.key for alarm in stand.status().alarms] == ["abort"]  # Vent is the abort state

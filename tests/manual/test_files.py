"""The manual's examples of files, put into the example stand."""

import tomllib

import pytest
import tomlkit

from hotfire.profile.load import load_profile
from hotfire.sim.example import EXAMPLE
from hotfire.video.timing import read_timing
from tests.manual.blocks import blocks_in
from tests.manual.pages import PAGES

TABLES = ("state_machine_actuators.csv", "state_machine_actuator_delays.csv", "state_transitions.csv")


def merged(base, extra):
    if isinstance(base, dict):
        return base | {
            key: merged(base[key], value) if key in base else value for key, value in extra.items()
        }
    is_array_of_tables = isinstance(base, list) and base and isinstance(base[0], dict)
    return base + extra if is_array_of_tables else extra


def with_a_state_like_press(name):
    """The three tables, with a column for it, and its row of transitions."""
    edits = {}
    for file in TABLES:
        rows = [line.split(",") for line in (EXAMPLE / file).read_text().splitlines()]
        column = rows[0].index("Press")
        rows += [[name, *row[1:]] for row in rows if row[0] == "Press"]
        rows = [[*row, name if row is rows[0] else row[column]] for row in rows]
        edits[file] = "".join(",".join(row) + "\n" for row in rows)
    return edits


def findings(edits):
    loaded = load_profile(EXAMPLE, {name: text.encode() for name, text in edits.items()})
    return loaded, [f"{finding.level}: {finding.message}" for finding in loaded.findings]


@pytest.mark.parametrize("block", blocks_in("toml"), ids=lambda block: block.name)
def test_a_part_of_a_config_has_no_finding(block):
    part, edits = tomllib.loads(block.text), {}
    for state in part.get("states", ()):
        edits |= with_a_state_like_press(state["name"])
        edits[f"scripts/{state['script_file']}"] = PAGES["scripts.md"].blocks[0].text
    config = merged(tomllib.loads((EXAMPLE / "config.toml").read_text()), part)
    assert findings(edits | {"config.toml": tomlkit.dumps(config)})[1] == []


@pytest.mark.parametrize("block", blocks_in("markdown"), ids=lambda block: block.name)
def test_a_checklist_has_no_finding(block):
    loaded, found = findings({"checklists/manual.md": block.text})
    assert (found, len(loaded.checks.checklists)) == ([], 2)


@pytest.mark.parametrize("block", blocks_in("json"), ids=lambda block: block.name)
def test_a_timing_file_is_valid(block, tmp_path):
    (path := tmp_path / "pad.json").write_text(block.text)
    assert [piece.file_s for piece in read_timing(path).pieces] == [0, 60]

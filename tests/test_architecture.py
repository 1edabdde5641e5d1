"""docs/architecture.md lists what the repository has."""

import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def first_cells(heading):
    """Of the first table under a heading."""
    section = (ROOT / "docs/architecture.md").read_text("utf-8").split(f"\n## {heading}\n")[1]
    rows = re.search(r"(?m)^\|---.*\n((?:\|.*\n)+)", section)[1].splitlines()
    return [row.split("|")[1].strip() for row in rows]


def test_its_packages_are_the_layers_of_the_import_contract():
    tools = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]
    contracts = tools["importlinter"]["contracts"]
    (layers,) = (contract["layers"] for contract in contracts if contract["type"] == "layers")
    listed = [re.findall(r"`(\w+)`", cell) for cell in first_cells("Packages")]
    assert listed == [layer.split(" | ") for layer in reversed(layers)]


def test_its_processes_are_those_that_a_server_launches():
    launch = (ROOT / "src/hotfire/services/launch.py").read_text("utf-8")
    assert sorted(first_cells("Processes")) == sorted(re.findall(r'"([\w-]+)",\s+"hotfire\.', launch))


def test_its_commands_are_the_makefiles():
    targets = re.search(r"(?m)^\.PHONY: (.*)", (ROOT / "Makefile").read_text("utf-8"))[1].split()
    assert set(first_cells("Working on it")) == {f"`make {name}`" for name in targets if name != "browser"}

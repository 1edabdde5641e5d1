"""A real network between server and boards, in namespaces that are connected to nothing else."""

import subprocess
from pathlib import Path

import pytest

from tests.namespaces import isolated, obstacle


def test_broadcasts_arrive_and_a_pulled_cable_aborts_with_no_packet_going_astray(tmp_path):
    if reason := obstacle("ip", "link", "add", "type", "veth"):
        pytest.skip(reason)
    command = isolated("tests.serve.cable", tmp_path)
    result = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr

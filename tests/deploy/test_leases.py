"""A real dnsmasq, in namespaces that are connected to nothing else."""

import subprocess
from pathlib import Path

import pytest

from tests.namespaces import isolated, obstacle


@pytest.mark.skipif(not Path("/usr/sbin/dnsmasq").exists(), reason="needs dnsmasq")
def test_boards_get_their_addresses_strangers_none_and_a_spare_takes_over_at_once(tmp_path):
    if reason := obstacle("ip", "link", "add", "type", "veth"):
        pytest.skip(reason)
    command = isolated("tests.deploy.leases", tmp_path / "dnsmasq.conf")
    result = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr

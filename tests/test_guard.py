"""The guard that keeps tests on loopback. It is shown audit events only; no socket is ever aimed outside."""

import os
import socket
import subprocess
import sys

import pytest

OUTSIDE = ("192.0.2.1", 9)  # reserved for documentation


@pytest.mark.parametrize("event", ["socket.sendto", "socket.sendmsg", "socket.connect"])
def test_it_stops_and_notes_an_attempt(escapes, event):
    with socket.socket() as sock:
        sys.audit(event, sock, ("127.0.0.21", 9))
        with pytest.raises(RuntimeError, match="tried to reach"):
            sys.audit(event, sock, OUTSIDE)
    assert escapes.read_text() == f"{event} {OUTSIDE}\n"
    escapes.write_text("")


def test_child_processes_have_it_too(escapes):
    program = f"import socket, sys; sys.audit('socket.sendto', socket.socket(), {OUTSIDE})"
    assert subprocess.run([sys.executable, "-P", "-c", program], capture_output=True).returncode == 1
    assert "socket.sendto" in escapes.read_text()
    escapes.write_text("")


@pytest.mark.parametrize("listed", ["net:[1]", os.readlink("/proc/self/ns/net")], ids=["another", "its own"])  # noqa: PTH115
def test_listing_a_network_does_not_open_the_real_one(escapes, monkeypatch, listed):
    monkeypatch.setenv("HOTFIRE_TEST_NETWORKS", listed)
    with socket.socket() as sock, pytest.raises(RuntimeError, match="tried to reach"):
        sys.audit("socket.sendto", sock, OUTSIDE)
    escapes.write_text("")

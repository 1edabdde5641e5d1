"""Stops any Python process of the test suite from sending outside loopback.

conftest.py puts this folder on PYTHONPATH, so servers and simulators load it too. An attempt raises before
anything is sent, and is written down so that the test fails even if the error is swallowed.

The one exception is a thread in a network namespace that a test has made and lists in HOTFIRE_TEST_NETWORKS.
The namespace in which the suite began never counts as one.
"""

import gc
import os
import socket
import sys


def is_loopback(host):
    return host in ("localhost", "::1") or (host.startswith("127.") and host.replace(".", "").isdigit())


def own_network():
    return os.readlink("/proc/thread-self/ns/net")  # noqa: PTH115


def is_in_a_made_network():
    made = set(os.environ.get("HOTFIRE_TEST_NETWORKS", "").split()) - {SUITE_NETWORK}
    return own_network() in made


def refuse_outside(event, arguments):
    if event not in ("socket.connect", "socket.sendto", "socket.sendmsg"):
        return
    sock, address = arguments
    if sock.family in (socket.AF_INET, socket.AF_INET6) and address and not is_loopback(address[0]):
        if is_in_a_made_network():
            return
        with open(os.environ["HOTFIRE_TEST_ESCAPES"], "a") as log:  # noqa: PTH123
            print(event, address, file=log)
        raise RuntimeError(f"a test tried to reach {address}")


SUITE_NETWORK = os.environ.setdefault("HOTFIRE_TEST_SUITE_NETWORK", own_network())
sys.addaudithook(refuse_outside)

# The suite starts hundreds of processes, and each would spend a fifth of its start looking for garbage.
gc.set_threshold(100_000)

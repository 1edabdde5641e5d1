"""Stops any Python process of the test suite from sending outside loopback.

conftest.py puts this folder on PYTHONPATH, so servers and simulators load it too. An attempt raises before
anything is sent, and is written down so that the test fails even if the error is swallowed.
"""

import os
import socket
import sys


def is_loopback(host):
    return host in ("localhost", "::1") or (host.startswith("127.") and host.replace(".", "").isdigit())


def refuse_outside(event, arguments):
    if event not in ("socket.connect", "socket.sendto", "socket.sendmsg"):
        return
    sock, address = arguments
    if sock.family in (socket.AF_INET, socket.AF_INET6) and address and not is_loopback(address[0]):
        with open(os.environ["HOTFIRE_TEST_ESCAPES"], "a") as log:  # noqa: PTH123
            print(event, address, file=log)
        raise RuntimeError(f"a test tried to reach {address}")


sys.addaudithook(refuse_outside)

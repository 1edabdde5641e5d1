"""Large stands, and slow or broken links to them."""

import contextlib
import select
import shutil
import socket
import threading
import time
from urllib.parse import urlsplit

from hotfire.sim.example import EXAMPLE

GAUGES = """
[sensor_types.GAUGE]
encoding = "int32"
quantity = "strain"
unit = "µε"
valid = [-5000, 5000]
conversion = [[0, 0], [34359738, 1000]]
rate_hz = {rate_hz}
samples_per_packet = 10
"""
BOARD = """
[boards.{key}]
type = "{type}"
board_id = {id}
ip = "127.0.0.{id}"
active_connectors = {connectors}
"""


def board(key, type_, id_, connectors):
    return BOARD.format(key=key, type=type_, id=id_, connectors=[*range(1, connectors + 1)])


def example_with(folder, tables):
    shutil.copytree(EXAMPLE, folder)
    with (folder / "config.toml").open("a") as config:
        config.write(tables)
    return folder


def gauges(boards, rate_hz=75):
    """Tables for eight more channels on each of so many boards."""
    tables = (board(f"gauges{n}", "GAUGE", 101 + n, 8) for n in range(boards))
    return GAUGES.format(rate_hz=rate_hz) + "".join(tables)


class Proxy:
    """Its connections share `bytes_per_s` from the server to the browser. At 0 it is a cut cable."""

    def __init__(self, server):
        self.bytes_per_s = 10**9
        self._target = ("127.0.0.1", urlsplit(server.url).port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self.link = server.link.replace(server.url, self.url)
        self.token = server.token
        self._browsers, self._servers = {}, {}  # each gives the other end
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stop.set()
        self._thread.join()
        for sock in (self._listener, *self._browsers, *self._servers):
            sock.close()

    def _run(self):
        while not self._stop.is_set():
            if not (rate := self.bytes_per_s):
                time.sleep(0.02)
                continue
            for sock in select.select([self._listener, *self._browsers, *self._servers], [], [], 0.02)[0]:
                if sock is self._listener:
                    browser, server = sock.accept()[0], socket.create_connection(self._target)
                    self._browsers[browser], self._servers[server] = server, browser
                elif sock in self._browsers:
                    self._pass(sock, self._browsers[sock], 2**16)
                elif sock in self._servers:
                    time.sleep(self._pass(sock, self._servers[sock], min(2**16, rate // 20)) / rate)

    def _pass(self, source, sink, most):
        with contextlib.suppress(ConnectionError):
            if data := source.recv(most):
                sink.sendall(data)
                return len(data)
        for sock in (source, sink):
            self._browsers.pop(sock, None)
            self._servers.pop(sock, None)
            sock.close()
        return 0

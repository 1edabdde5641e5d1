"""Rows into the Elodin port, to the run and out to a subscriber, beside a bare TCP relay."""

import struct
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np

from benchmarks.harness import report, running
from hotfire import open_run
from tests.elodin.client import Elodin, packet, port_of, subscribe, table
from tests.serving import Server
from tests.stands.small import redline, write_small

RATE, BURST = 100_000, 500
TABLE = b"\x70\x01"
FIELDS = (
    ("b.timestamp_ns", "Q", 0),
    ("b.channel", "B", 8),
    ("b.psi", "f", 12),
    ("b.n", "I", 16),
    ("b.status", "B", 20),
)
DECLARED = '[publishers.b]\nchannels.Bay = { component = "b.psi", unit = "psi" }\n' + redline(
    "Bay", above=500
)
HEAD, ROW = packet(1, TABLE, bytes(21))[:8], struct.Struct("<QB3xfIB")
FRAME = np.dtype({"names": ["sent_ns", "n"], "formats": ["<u8", "<u4"], "offsets": [8, 24], "itemsize": 29})
RELAY = """
import socket
server = socket.create_server(("127.0.0.1", 0))
print(server.getsockname()[1], flush=True)
reader, writer = server.accept()[0], server.accept()[0]
reader.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
while data := writer.recv(65536):
    reader.sendall(data)
"""


def pump(title, sender, reader, count):
    """Rows of 21 bytes, as the Diablo stack's sensors have."""
    chunks, delays_ms = [], []

    def listen():
        size = 0
        while size < count * FRAME.itemsize and (data := reader.socket.recv(1 << 20)):
            size += len(data)
            chunks.append((time.monotonic_ns(), size, data))

    listening = threading.Thread(target=listen, daemon=True)
    listening.start()
    start_s = time.monotonic()
    for first in range(0, count, BURST):
        time.sleep(max(0, start_s + first / RATE - time.monotonic()))
        sent_ns = time.monotonic_ns()
        sender.send(b"".join([HEAD + ROW.pack(sent_ns, 1, 14.7, n, 0) for n in range(first, first + BURST)]))
    listening.join()
    rate = count / (time.monotonic() - start_s)
    rows = np.frombuffer(b"".join(data for _, _, data in chunks), FRAME)
    for heard_ns, size, _ in chunks:
        delays_ms.append((heard_ns - int(rows["sent_ns"][size // FRAME.itemsize - 1])) / 1e6)
    is_whole = np.array_equal(rows["n"], np.arange(count))
    print(f"{title}: {rate:,.0f} rows/s of {RATE:,} offered; {verdict(is_whole)} to the subscriber")
    report("  from publisher to subscriber", delays_ms)


def verdict(is_whole):
    return "none lost" if is_whole else "SOME LOST"


def main(seconds):
    count = seconds * RATE
    with running(RELAY) as relay:
        port = int(relay.stdout.readline())
        with Elodin(port) as reader, Elodin(port) as sender:
            pump("Baseline, a bare relay", sender, reader, count)
    with tempfile.TemporaryDirectory() as folder:
        with Server(write_small(Path(folder, "profile"), DECLARED), Path(folder, "data")) as server:
            with Elodin(port_of(server)) as sender, Elodin(port_of(server)) as reader:
                sender.ask(table(TABLE, *FIELDS))
                reader.ask(subscribe(TABLE))
                before = {each.name: cpu_s(server, each.name) for each in server.runtime.host().processes}
                start_s = time.monotonic()
                pump("hotfire, with a redline on one field", sender, reader, count)
                time.sleep(0.5)
                taken_s = time.monotonic() - start_s
                shares = (f"{name} {(cpu_s(server, name) - s) / taken_s:.0%}" for name, s in before.items())
                print(f"  of one processor: {', '.join(shares)}")
            print(f"  alarms: {[alarm.text for alarm in server.status().alarms] or 'none'}")
            server.stop()
        run = open_run(server.run)
        is_whole = (
            np.array_equal(run.samples("b.n").raw, np.arange(count)) and len(run.samples("Bay")) == count
        )
        print(f"  {verdict(is_whole)} to the run")


def cpu_s(server, name):
    return sum(server.child(name).cpu_times()[:2])


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)  # into a pipe too, each result shows as it comes
    main(int(sys.argv[1]) if sys.argv[1:] else 10)

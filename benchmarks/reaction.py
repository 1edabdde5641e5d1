"""From a packet that is over a redline to the abort's first datagram, under load and with a browser."""

import contextlib
import time

from playwright.sync_api import sync_playwright

from benchmarks.harness import echo, report, running, stand
from hotfire.wire import packets
from hotfire.wire.codec import encode
from tests.browser.chromium import launch
from tests.serving import TextClient
from tests.stands.small import PT, code, redline

TRIPS = 400
LOAD_BOARDS, LOAD_HZ = (22, 23, 24), 1200  # packets of 9 x 10 samples, from all three together
CONNECTORS = tuple(range(1, 11))

LOAD = """
import socket, struct, sys, time
port, hz, packet = int(sys.argv[1]), int(sys.argv[2]), bytearray.fromhex(sys.argv[3])
sockets = [socket.socket(socket.AF_INET, socket.SOCK_DGRAM) for _ in sys.argv[4:]]
for sock, board in zip(sockets, sys.argv[4:]):
    sock.bind((f"127.0.0.{board}", 0))
start = time.monotonic()
for count in range(hz * 600):
    time.sleep(max(0, start + count / hz - time.monotonic()))
    for chunk in range(9):
        struct.pack_into("<I", packet, 8 + 54 * chunk, 100_000 + count * 1000 // hz + chunk // 4)
    sockets[count % len(sockets)].sendto(packet, ("127.0.0.1", port))
"""
BUSY_CORE = "import time\nend = time.monotonic() + 600\nwhile time.monotonic() < end: pass"
BUSY_DISK = """
import os, sys, tempfile, time
end, block = time.monotonic() + 600, os.urandom(1 << 20)
with tempfile.TemporaryFile(dir=sys.argv[1]) as file:
    while time.monotonic() < end:
        for offset in range(256):
            os.pwrite(file.fileno(), block, offset << 20)
        os.fsync(file.fileno())
"""


def profile_lines():
    """The load boards, each with a redline of its own to check."""
    lines = [redline(above=650)]
    for id_ in LOAD_BOARDS:
        lines += [
            f'[boards.load{id_}]\ntype = "PT"\nboard_id = {id_}\nip = "127.0.0.{id_}"',
            f"voltage_reference = 1\nactive_connectors = {list(CONNECTORS)}",
            f'[sensor_roles_load{id_}]\nLoad{id_} = 1\n[calibration_model_load{id_}]\nLoad{id_} = "physics"',
            redline(f"Load{id_}", above=650),
        ]
    return "\n".join(lines)


def load(server_port):
    data = encode(packets.SensorData("i", CONNECTORS, (0,) * 9, ((code(100),) * 9,) * 10))
    return running(LOAD, str(server_port), str(LOAD_HZ), data.hex(), *map(str, LOAD_BOARDS))


def trips(server, boards, echo_once):
    reactions_ms, echoes_ms = [], []
    packets_before, start_s = sum(board.packets for board in server.status().boards), time.monotonic()
    with TextClient(server.command_port) as client:
        for _ in range(TRIPS):
            for line in ("TRANSITION:Vent", "TRANSITION:Armed", "TRANSITION:Press"):
                assert (reply := client.ask(line)) == "OK", reply
            boards.pump(0.06)  # until the spike's own time is past the entry
            echoes_ms.append(echo_once())
            boards.pump(0.01)
            boards.spike_psi = 700
            data = encode(boards.data(PT))
            start_ns = time.time_ns()
            boards.sockets[PT].sendto(data, boards.server)
            while not (closed_ns := boards.told_ns("Press", False, start_ns)):
                assert time.time_ns() - start_ns < 5e9, "the redline did not trip"
                boards.pump(0.01)
            reactions_ms.append((closed_ns - start_ns) / 1e6)
            boards.heard.clear()
    heard = sum(board.packets for board in server.status().boards) - packets_before
    print(f"The core took {heard / (time.monotonic() - start_s):.0f} packets/s.")
    return reactions_ms, echoes_ms


def main():
    with contextlib.ExitStack() as stack:
        server, boards = stack.enter_context(stand(profile_lines()))
        stack.enter_context(load(boards.server[1]))
        echo_once = stack.enter_context(echo())
        boards.start()
        browser = launch(stack.enter_context(sync_playwright()))
        browser.new_page().goto(server.link)
        time.sleep(3)
        server.go("Armed")
        boards.stop()
        reactions_ms, echoes_ms = trips(server, boards, echo_once)
        report("packet over a limit to abort datagram", reactions_ms, p50=0.3, p99=2)
        report("  baseline: bare UDP echo", echoes_ms)
        for program in (BUSY_CORE, BUSY_CORE, BUSY_DISK):
            stack.enter_context(running(program, str(server.data)))
        reactions_ms, echoes_ms = trips(server, boards, echo_once)
        report("the same, both cores and the disk busy", reactions_ms, p99=10)
        report("  baseline: bare UDP echo", echoes_ms)


if __name__ == "__main__":
    main()

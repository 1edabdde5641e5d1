"""A server and its boards at the two ends of a cable, which is pulled. test_cable.py runs this.

The boards are in this process's network namespace, and the server is in a second. The server's default
route leads to an office network, which is a veth pair with both ends in that namespace.
"""

import contextlib
import json
import os
import socket
import subprocess
import sys
from pathlib import Path

from hotfire import open_run
from hotfire.journal.commands import Abort
from hotfire.wire import packets
from tests.fake_boards import FakeBoards
from tests.namespaces import run, settle_in
from tests.serving import Server, wait_for
from tests.stands.small import PERIODS_MS, SOLENOIDS

STAND, OFFICE = "192.0.2", "198.51.100"  # both reserved for documentation
SERVER = f"{STAND}.1"
EDITS = [('bind_ip = "127.0.0.1"', 'bind_ip = "0.0.0.0"')]
ABORTED = {"Tank Vent", "Dump"}


class Computer:
    def __init__(self):
        self._holder = subprocess.Popen(
            ["unshare", "--net", "sh", "-c", "echo; exec sleep inf"], stdout=subprocess.PIPE
        )
        self._holder.stdout.readline()
        self.pid = self._holder.pid
        self.prefix = ["nsenter", f"--net=/proc/{self.pid}/ns/net"]

    def ip(self, *lines):
        return [run(*self.prefix, "ip", *line.split()) for line in lines][-1]

    def set(self, setting, value):
        if (path := Path("/proc/sys/net", setting)).exists():
            subprocess.run(
                [*self.prefix, "tee", path], input=value, text=True, check=True, stdout=subprocess.PIPE
            )

    def sent_to_the_office(self):
        return json.loads(self.ip("-json -stats link show office"))[0]["stats64"]["tx"]["packets"]


class Boards(FakeBoards):
    def send(self, board, packet):
        with contextlib.suppress(OSError):  # they do not notice the cable
            super().send(board, packet)


def wire_up():
    computer = Computer()
    computer.set("ipv6/conf/default/disable_ipv6", "1")  # or the kernel would speak for itself
    computer.set("ipv4/conf/all/ignore_routes_with_linkdown", "1")  # a pulled cable leaves the default route
    run("ip", "link", "add", "boards", "type", "veth", "peer", "name", "stand", "netns", computer.pid)
    for board in PERIODS_MS:
        run("ip", "address", "add", f"{STAND}.{board}/24", "dev", "boards")
    run("ip", "link", "set", "boards", "up")
    computer.ip(
        "link add office type veth peer name nobody",
        f"address add {SERVER}/24 dev stand",
        f"address add {OFFICE}.1/24 dev office",
        *(f"link set {name} up" for name in ("lo", "stand", "office", "nobody")),
        "route add default dev office",
    )
    made = [os.readlink(f"/proc/{pid}/ns/net") for pid in ("self", computer.pid)]  # noqa: PTH115
    os.environ["HOTFIRE_TEST_NETWORKS"] = " ".join(made)
    return computer


def find_the_server(boards):
    """Their socket for broadcasts is bound to 255.255.255.255, so it hears nothing else."""
    boards.sockets[0].settimeout(30)
    _, (address, _) = boards.sockets[0].recvfrom(2048, socket.MSG_PEEK)
    assert address == SERVER
    boards.server = (address, boards.server[1])
    boards.start()
    assert wait_for(lambda: boards.times_ns(packets.ServerHeartbeat))


def abort_by_broadcast(server, boards):
    server.go("Armed")
    wait_for(lambda: boards.open == set())
    assert server.ask(Abort()).outcome == "done"
    broadcast = wait_for(lambda: [h for h in boards.heard[:] if isinstance(h.packet, packets.Abort)])
    assert {heard.board for heard in broadcast} == {0}
    assert wait_for(lambda: boards.told_ns("Dump", True)) < broadcast[0].time_ns


def pull_the_cable(server, boards):
    server.go("Armed", "Press")
    wait_for(lambda: boards.open == {"Press"})
    run("ip", "link", "set", "boards", "down")
    server.wait_for_alarm("nothing is sent")
    server.wait_for_state("Engine Abort")
    wait_for(lambda: {board.link for board in server.status().boards} == {"lost"})
    assert "is lost" in server.status().abort_cause
    assert boards.open == {"Press"}


def show_that_a_leak_would_be_seen(computer):
    program = f"import socket; socket.socket(type=socket.SOCK_DGRAM).sendto(b'', ('{STAND}.{SOLENOIDS}', 9))"
    run(*computer.prefix, sys.executable, "-c", program)
    wait_for(computer.sent_to_the_office)


def check_the_run(stored):
    texts = iter(event.text for event in stored.events)
    story = ("Entered Press", "Nothing can be sent", "Entered Abort Vent", "Entered Engine Abort", "is up")
    for words in story:
        assert any(words in text for text in texts), words
    assert stored.read("Press command")["value"].to_pylist()[-2:] == [1, 0]
    assert stored.read("Press current")["value"].to_pylist()[-1] == 0


def main(folder):
    settle_in()
    computer = wire_up()
    with (
        Boards(folder / "profile", edits=EDITS, subnet=STAND, broadcast="255.255.255.255") as boards,
        Server(boards.folder, folder / "data", sim=False, prefix=computer.prefix) as server,
    ):
        find_the_server(boards)
        server.wait_until_ready()
        abort_by_broadcast(server, boards)
        pull_the_cable(server, boards)
        assert computer.sent_to_the_office() == 0
        run("ip", "link", "set", "boards", "up")
        wait_for(lambda: boards.open == ABORTED)
        wait_for(lambda: all(valve.sensed == valve.commanded for valve in server.status().valves))
        assert server.status().state == "Engine Abort"
        server.stop()
    assert computer.sent_to_the_office() == 0
    run("ip", "link", "set", "boards", "down")
    show_that_a_leak_would_be_seen(computer)
    check_the_run(open_run(server.run))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

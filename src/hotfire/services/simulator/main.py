"""The simulated boards on real sockets: supervised under `serve --sim`, and alone as `hotfire sim`."""

import select
import socket
from collections.abc import Callable, Iterable
from contextlib import suppress

from hotfire.journal.records import MS, SECOND
from hotfire.services.child import Child, ignore_stop_signals
from hotfire.services.clock import now_ns
from hotfire.services.flash_link import FlashLink
from hotfire.services.sim_link import SimLink, plumbing_of
from hotfire.services.simulator.labjack import Ports, publish_ports
from hotfire.services.simulator.updates import SimUpdater
from hotfire.sim.faults import Fault
from hotfire.sim.stand import SimStand
from hotfire.wire.packets import BOARD_BUFFER_BYTES

# Passes are simulated at their own times, however late, so sleeping longer only holds back what boards send.
_TICK_NS = 5 * MS
_CHORES_NS = 20 * MS
_MAX_CATCH_UP_NS = 100 * MS  # in one turn, so that the process stays responsive after it was suspended


class Wiring:
    """The sockets that each board sends from and listens on."""

    def __init__(self, server: tuple[str, int]) -> None:
        self._server = server
        self.senders: dict[int, socket.socket] = {}
        self.listeners: dict[socket.socket, list[int]] = {}
        self.labjacks: dict[int, Ports] = {}

    def listen(self, udp: socket.socket, boards: Iterable[int]) -> None:
        udp.setblocking(False)
        self.listeners[udp] = list(boards)

    def send(self, board: int, data: bytes) -> None:
        if board in self.labjacks:
            self.labjacks[board].send(data)
            return
        with suppress(OSError):  # a board does not notice that nobody listens
            self.senders[board].sendto(data, self._server)

    def receive(self, wait_ns: int) -> list[tuple[int, bytes]]:
        datagrams = []
        for udp in select.select(list(self.listeners), [], [], max(wait_ns, 0) / SECOND)[0]:
            with suppress(OSError):
                data = udp.recv(BOARD_BUFFER_BYTES + 1)
                datagrams += [(board, data) for board in self.listeners[udp]]
        return datagrams


def run_boards(sim: SimStand, wiring: Wiring, chores: Callable[[], bool]) -> None:
    """Keep the stand in step with the clock. `chores` is called every 20 ms, and returns False to end."""
    chores_ns = 0
    while True:
        received = wiring.receive(sim.now_ns + _TICK_NS - now_ns())
        for _, board, data in sim.advance(min(now_ns(), sim.now_ns + _MAX_CATCH_UP_NS)):
            wiring.send(board, data)
        for board, data in received:
            sim.receive(board, data)
        for ports in wiring.labjacks.values():
            ports.serve()
        if now_ns() >= chores_ns:
            chores_ns = now_ns() + _CHORES_NS
            if not chores():
                return


class _Supervised:
    def __init__(self, child: Child, sim: SimStand) -> None:
        self._child, self._sim = child, sim
        self._link = SimLink(child.runtime)
        self._reboots = self._link.wanted().reboots
        self._updaters = {id_: SimUpdater(sim, board) for id_, board in sim.boards.items()}
        ports = {id_: updater.port for id_, updater in self._updaters.items()}
        FlashLink(child.runtime).publish_simulated_ports(ports)
        if self._link.truth():  # another simulator ran before, and its end was a power cut
            sim.inject(Fault("reboot"))

    def chores(self) -> bool:
        wanted, active = self._link.wanted(), self._sim.active()
        for fault in active:
            if fault not in wanted.faults:
                self._sim.clear(fault)
        for fault in wanted.faults:
            if fault not in active:
                self._sim.inject(fault)
        for target, count in wanted.reboots.items():
            if count != self._reboots.get(target):
                self._sim.inject(Fault("reboot", target))
        self._reboots = wanted.reboots
        for updater in self._updaters.values():
            updater.turn()
        self._link.publish(self._sim.truth())
        self._child.pulse()
        return not self._child.stand_has_stopped()


def main() -> None:
    ignore_stop_signals()
    child = Child()
    launch = child.launch
    wiring = Wiring(("127.0.0.1", launch.server_port))
    for board, descriptor in launch.sim_board_fds.items():
        wiring.senders[board] = socket.socket(fileno=descriptor)
        wiring.listen(wiring.senders[board], [board])
    sim = SimStand(launch.profile, plumbing_of(launch), start_ns=now_ns())
    wiring.labjacks = {board: Ports(sim, board, "127.0.0.1", 0, 0) for board in sim.labjacks}
    publish_ports(child.runtime, wiring.labjacks)
    run_boards(sim, wiring, _Supervised(child, sim).chores)


if __name__ == "__main__":
    main()

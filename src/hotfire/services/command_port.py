"""The process that serves the Diablo text protocol, with a thread for each client. It also flashes boards."""

import contextlib
import socket
import threading

from hotfire.journal.records import MS, SECOND
from hotfire.services import text_protocol
from hotfire.services.arrivals import Arrivals
from hotfire.services.child import Child
from hotfire.services.clock import now_ns
from hotfire.services.core_link import CoreLink, is_abort
from hotfire.services.flasher import Flasher
from hotfire.services.update_port import UpdateService

_MAX_CLIENTS = 64
_IDLE_NS = 5 * SECOND


def _start(helper: Flasher | UpdateService) -> threading.Thread:
    thread = threading.Thread(target=helper.run, daemon=True)
    thread.start()
    return thread


class CommandPort:
    def __init__(self, child: Child) -> None:
        self._child = child
        self._profile = child.launch.profile
        self._places = threading.Semaphore(_MAX_CLIENTS)

    def run(self) -> None:
        listener = socket.socket(fileno=self._child.launch.command_port_fd)
        listener.setblocking(False)
        arrivals = Arrivals(listener, empty_ns=1)  # what is queued already was sent to a process that died
        helpers = [
            _start(helper(self._child.runtime, self._child.launch)) for helper in (Flasher, UpdateService)
        ]
        # One that fails ends the process, so that the supervisor raises an alarm and starts a sound one.
        while not self._child.stand_has_stopped() and all(helper.is_alive() for helper in helpers):
            since_ns = arrivals.wait()
            self._child.pulse()
            if since_ns is not None:
                with contextlib.suppress(BlockingIOError, ConnectionError):
                    client, (address, _) = listener.accept()
                    self._admit(client, address, since_ns)

    def _admit(self, client: socket.socket, address: str, since_ns: int) -> None:
        if address not in self._profile.peers and not address.startswith("127."):
            client.close()
        elif self._places.acquire(blocking=False):
            threading.Thread(target=self._serve, args=(client, address, since_ns), daemon=True).start()
        else:
            with client:
                client.send(b"ERR:too many connections\n")

    def _serve(self, client: socket.socket, address: str, since_ns: int) -> None:
        wait_ms = self._profile.network.command_deadline_ms + 1000
        try:
            with client, CoreLink(self._child.runtime, wait_ms) as link:
                client.settimeout(_IDLE_NS / SECOND)
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                try:
                    self._converse(client, address, link, Arrivals(client, since_ns))
                except text_protocol.LongLineError as error:
                    client.sendall(error.REPLY)
        except (OSError, text_protocol.ForeignProtocolError):
            pass
        finally:
            self._places.release()

    def _converse(self, client: socket.socket, address: str, link: CoreLink, arrivals: Arrivals) -> None:
        lines, active_ns = text_protocol.LineSplitter(), now_ns()
        while now_ns() - active_ns < _IDLE_NS:
            if (issued_ns := arrivals.wait()) is None:
                continue
            if not (data := arrivals.take()):
                break
            for line in lines.feed(data):
                client.sendall(f"{self._reply(line, address, link, issued_ns)}\n".encode())
            active_ns = now_ns()
        if lines.has_unfinished_line:  # it may have been cut short, and mean something else
            client.sendall(b"ERR:not executed: a command ends with a newline\n")

    def _reply(self, line: str, address: str, link: CoreLink, issued_ns: int) -> str:
        try:
            command = text_protocol.parse(line)
        except text_protocol.BadLineError as error:
            return f"ERR:{error}"
        if isinstance(command, str):
            return self._query(command)
        urgent = is_abort(command, self._profile)
        peer = self._profile.peers.get(address)
        if peer is None and not urgent:
            return f'ERR:you may only read and abort; to command, add "{address}" = "a name" under [peers]'
        # With its address, a peer's name can be mistaken for no account's.
        answer = link.ask(f"{peer or 'an unlisted client'} at {address}", command, issued_ns, urgent=urgent)
        return text_protocol.reply(command, answer, self._profile.network.command_deadline_ms)

    def _query(self, query: text_protocol.Query) -> str:
        status = self._child.runtime.status()
        if query == "SCRIPTS":
            return text_protocol.scripts_reply(self._profile, status)
        silent_ms = (now_ns() - status.time_ns) // MS if status else 0
        is_well = status and silent_ms <= self._profile.network.wedge_threshold_ms
        return "HEALTH:OK" if is_well else f"HEALTH:WEDGED:{silent_ms}"


if __name__ == "__main__":
    CommandPort(Child()).run()

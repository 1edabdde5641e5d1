"""The process that serves the Diablo text protocol, with a thread for each client. It also flashes boards."""

import contextlib
import socket
import threading

from hotfire.journal.records import MS, SECOND
from hotfire.services import text_protocol
from hotfire.services.callers import TOO_MANY, Caller, Door, Places
from hotfire.services.child import Child
from hotfire.services.clock import now_ns
from hotfire.services.core_link import CoreLink, is_abort
from hotfire.services.flasher import Flasher
from hotfire.services.update_port import UpdateService

_MAX_CLIENTS = 64
# Past those, a client may only abort. The longest silent gives way, so that silence cannot fill these.
_MAX_SPARE, _MAX_SILENT_SPARE = 64, 16
_IDLE_NS = 5 * SECOND


def _start(helper: Flasher | UpdateService) -> threading.Thread:
    thread = threading.Thread(target=helper.run, daemon=True)
    thread.start()
    return thread


class CommandPort:
    def __init__(self, child: Child) -> None:
        self._child = child
        self._profile = child.launch.profile
        self._places = Places(_MAX_CLIENTS, self._converse)
        self._spare_places = Places(_MAX_SPARE, self._hear_aborts)
        self._silent: list[Caller] = []  # in spare places, oldest first
        self._silent_lock = threading.Lock()

    def run(self) -> None:
        listener = socket.socket(fileno=self._child.launch.command_port_fd)
        # What is queued already was sent to a process that died.
        door = Door(listener, empty_ns=1, patience_s=_IDLE_NS / SECOND)
        helpers = [
            _start(helper(self._child.runtime, self._child.launch)) for helper in (Flasher, UpdateService)
        ]
        # One that fails ends the process, so that the supervisor raises an alarm and starts a sound one.
        while not self._child.stand_has_stopped() and all(helper.is_alive() for helper in helpers):
            caller = door.next_caller()
            self._child.pulse()
            if caller:
                self.admit(caller)

    def admit(self, caller: Caller) -> None:
        if caller.address not in self._profile.peers and not caller.address.startswith("127."):
            caller.client.close()
        elif not self._places.seat(caller):
            self._join_the_silent(caller)
            if not self._spare_places.seat(caller):
                self._leave_the_silent(caller)
                caller.turn_away()

    def _link(self) -> CoreLink:
        return CoreLink(self._child.runtime, self._profile.network.command_deadline_ms + 1000)

    def _converse(self, caller: Caller) -> None:
        caller.client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        lines, active_ns = text_protocol.LineSplitter(), now_ns()
        with self._link() as link:
            while now_ns() - active_ns < _IDLE_NS:
                if (issued_ns := caller.arrivals.wait()) is None:
                    continue
                if not (data := caller.arrivals.take()):
                    break
                for line in lines.feed(data):
                    caller.say(self._reply(line, caller.address, link, issued_ns))
                active_ns = now_ns()
        if lines.has_unfinished_line:  # it may have been cut short, and mean something else
            caller.say("ERR:not executed: a command ends with a newline")

    def _hear_aborts(self, caller: Caller) -> None:
        try:
            lines, issued_ns = caller.first_lines(_IDLE_NS)
        finally:
            self._leave_the_silent(caller)
        with self._link() as link:
            replies = [
                self._reply(line, caller.address, link, issued_ns) if self._is_abort(line) else TOO_MANY
                for line in lines
            ]
        caller.say("\n".join(replies) or TOO_MANY)

    def _join_the_silent(self, caller: Caller) -> None:
        with self._silent_lock:
            self._silent.append(caller)
            if len(self._silent) > _MAX_SILENT_SPARE:
                with contextlib.suppress(OSError):  # it has gone already
                    self._silent.pop(0).client.shutdown(socket.SHUT_RD)  # what it has sent is still read

    def _leave_the_silent(self, caller: Caller) -> None:
        with self._silent_lock, contextlib.suppress(ValueError):  # it has given way
            self._silent.remove(caller)

    def _is_abort(self, line: str) -> bool:
        try:
            command = text_protocol.parse(line)
        except text_protocol.BadLineError:
            return False
        return not isinstance(command, str) and is_abort(command, self._profile)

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

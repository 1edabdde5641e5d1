"""The process that serves the Elodin port. One loop has every socket, and waits for no client."""

import contextlib
import select
import socket
from concurrent.futures import Future, ThreadPoolExecutor
from importlib import import_module
from typing import TYPE_CHECKING

from hotfire.calibration.actions import Action, Outcome
from hotfire.journal.records import MS, SECOND
from hotfire.services.batch_link import send_batch
from hotfire.services.calibrator_link import ask_calibrator
from hotfire.services.child import Child, ignore_stop_signals
from hotfire.services.clock import now_ns
from hotfire.services.core_link import CoreLink
from hotfire.services.elodin.connection import Connection
from hotfire.services.elodin.exchange import Client, Exchange
from hotfire.services.elodin.news import News
from hotfire.services.reporter import REPORT_WAIT_MS, Reporter
from hotfire.services.run_clock import run_clock
from hotfire.wire.batch import ROW_WAIT_MS
from hotfire.wire.elodin.frames import FramingError
from hotfire.wire.elodin.messages import error_reply

if TYPE_CHECKING:
    from hotfire.services.elodin.feed import Feed

MAX_CLIENTS = 64
# More could push the boards' records out of the journal's ring before the recorder has them.
MAX_BYTES_PER_S = 8_000_000
_SAVED_NS = 250 * MS  # how much of that allowance an idle port saves up
_LATE_NS = 500 * MS
_TURN_NS, _IDLE_TURN_NS = ROW_WAIT_MS * MS, 100 * MS
_LATE = "Rows have waited at the Elodin port, so their times are unsure; are they coming too fast?"


class Port:
    def __init__(self, child: Child, reporter: Reporter) -> None:
        self._child, self._launch, self._reporter = child, child.launch, reporter
        self._news = News(reporter.waiting)
        started_ns, self._utc_offset_ns = run_clock(self._launch.run)
        self._exchange = Exchange(
            self._launch.profile, started_ns, self._utc_offset_ns, self._news, self._calibrate
        )
        self._listener = socket.socket(fileno=self._launch.elodin_fd)
        self._listener.setblocking(False)
        self._listener_empty_ns = 1  # what is queued already was sent to a process that died
        self._connections: dict[socket.socket, Connection] = {}
        self._errands = ThreadPoolExecutor(1)
        self._feed: Feed | None = None
        self._flush_ns = self._read_ns = 0  # when each is next due
        self._spent_ns = 0  # up to when the allowance is used

    def run(self) -> None:
        while not self._child.stand_has_stopped():
            self._child.pulse()
            self._take_input()
            self._hand_to_core()
            self._follow_journal()
            self._send_output()
            self._news.step()
            self._reporter.step(now_ns())

    def _calibrate(self, sender: str, action: Action, issued_ns: int) -> Future[Outcome]:
        runtime, profile = self._child.runtime, self._launch.profile
        return self._errands.submit(ask_calibrator, runtime, profile, sender, action, issued_ns)

    def _take_input(self) -> None:
        """Publishers are left unread while their rows cannot be passed on, which loses nothing."""
        is_full, connections = bool(self._exchange.intake.messages), self._connections
        watched = [
            sock
            for sock, each in connections.items()
            if not (each.client.awaited or (is_full and each.client.publishes))
        ]
        unsent = [sock for sock, each in connections.items() if each.client.out]
        before_ns = now_ns()
        ready = select.select([self._listener, *watched], [], [], 0)[0]
        for sock in set(watched).difference(ready):
            connections[sock].empty_ns = before_ns
        if self._listener not in ready:
            self._listener_empty_ns = before_ns
        ready = ready or select.select([self._listener, *watched], unsent, [], self._wait_ns() / SECOND)[0]
        for sock, connection in list(connections.items()):
            self._child.pulse()
            if sock in ready or connection.client.awaited:
                self._serve(connection, sock in ready)
        if self._listener in ready:
            with contextlib.suppress(OSError):
                self._admit(*self._listener.accept())

    def _wait_ns(self) -> int:
        intake, due_ns = self._exchange.intake, [now_ns() + _IDLE_TURN_NS]
        if intake.messages or any(each.client.awaited for each in self._connections.values()):
            due_ns.append(now_ns() + MS)
        elif intake.has_news:
            due_ns.append(self._flush_ns)
        if self._feed:
            due_ns.append(self._read_ns)
        return max(0, min(due_ns) - now_ns())

    def _admit(self, sock: socket.socket, endpoint: tuple[str, int]) -> None:
        client = Client(endpoint[0], self._launch.profile.peers.get(endpoint[0]))
        if not client.is_served:
            sock.close()
            self._news.note(f"turned {client.address} away, since it is not under [peers]")
        # Half of the places are kept for peers, one of which may feed a redline.
        elif len(self._connections) >= (MAX_CLIENTS if client.peer else MAX_CLIENTS // 2):
            self._news.note(f"turned {client} away: too many connections")
            with sock:
                sock.send(error_reply(0, "too many connections"))
        else:
            self._connections[sock] = Connection(sock, client, self._listener_empty_ns)

    def _serve(self, connection: Connection, is_ready: bool) -> None:
        if is_ready and not connection.receive():
            self._close(connection)
            return
        client = connection.client
        client.late_since_ns = client.issued_ns if now_ns() - client.issued_ns > _LATE_NS else None
        try:
            self._exchange.serve(client)
        except FramingError as error:
            self._news.note(f"dropped {client}, which does not speak Elodin: it sent {error}")
            self._close(connection)
        if is_ready and client.publishes and client.late_since_ns:
            self._news.warn(_LATE)

    def _close(self, connection: Connection) -> None:
        connection.send()
        self._exchange.leave(connection.client)
        self._connections.pop(connection.socket).socket.close()

    def _hand_to_core(self) -> None:
        intake, queue, time_ns = self._exchange.intake, self._launch.batches_writer_fd, now_ns()
        if intake.has_news and not intake.messages and time_ns >= self._flush_ns:
            intake.flush()
            self._flush_ns = time_ns + _TURN_NS
        # A queue counts as writable only while it is mostly empty, which leaves room for a LabJack's batches.
        while intake.messages and self._spent_ns <= time_ns and select.select([], [queue], [], 0)[1]:
            board, data, weight = intake.messages[0]
            try:
                if not send_batch(queue, board, data):
                    break
            except ConnectionError:  # the run has ended
                break
            intake.messages.popleft()
            self._spent_ns = max(self._spent_ns, time_ns - _SAVED_NS) + weight * SECOND // MAX_BYTES_PER_S

    def _follow_journal(self) -> None:
        exchange = self._exchange
        if exchange.subscribers.keys().isdisjoint(exchange.stand.tables):
            self._feed = None
        elif now_ns() >= self._read_ns:
            since_ns = now_ns()
            from hotfire.services.elodin.feed import Feed, LostError  # an idle port needs no numpy

            self._feed = self._feed or Feed(self._child, exchange.stand, self._utc_offset_ns, since_ns)
            try:
                for table, rows in self._feed.read(exchange.subscribers):
                    exchange.deliver(table.id, rows, table.row.size)
            except LostError as error:
                for connection in list(self._connections.values()):
                    if exchange.is_subscriber(connection.client, exchange.stand.tables):
                        self._drop(connection, str(error))
            self._read_ns = now_ns() + (0 if self._feed.is_behind else _TURN_NS)

    def _send_output(self) -> None:
        for connection in list(self._connections.values()):
            connection.send()
            client, exchange = connection.client, self._exchange
            if client.out and (reason := connection.stall(exchange.is_subscriber(client))):
                self._drop(connection, reason)

    def _drop(self, connection: Connection, reason: str) -> None:
        self._news.tell(f"dropped {connection.client}: {reason}")
        self._close(connection)


def main() -> None:
    ignore_stop_signals()
    child = Child()
    if any(board.type == "ELODIN" for board in child.launch.profile.boards.values()):
        import_module("hotfire.services.elodin.feed")  # later, it would hold up a redline's rows
    with CoreLink(child.runtime, REPORT_WAIT_MS) as link:
        Port(child, Reporter(link, "the Elodin port")).run()


if __name__ == "__main__":
    main()

"""The core's process: real sockets and the real clock around the state machine.

It waits for nothing but its next input. The journal, checkpoint and status are writes to shared memory.
"""

import contextlib
import ctypes
import gc
import os
import select
import socket
import sys
import time

from msgspec import DecodeError, msgpack
from msgspec.structs import replace

from hotfire.core.recovery import FRESH_NS
from hotfire.core.stand import Core
from hotfire.journal import records
from hotfire.journal.commands import Command, Report, Request
from hotfire.journal.published import Rows
from hotfire.journal.records import MS, SECOND, Input, Output
from hotfire.services.batch_link import BOARD_BYTES, PUBLISHED
from hotfire.services.board_link import BoardLink
from hotfire.services.child import Child
from hotfire.services.clock import now_ns
from hotfire.services.core_link import MAX_MESSAGE_BYTES
from hotfire.services.needs import REALTIME_PRIORITY
from hotfire.services.overload import DROPS_ALARM, Drops, Pacer
from hotfire.services.ring import RingWriter
from hotfire.services.runtime import SHUTDOWNS, Host, checkpoint_name
from hotfire.wire import batch

_CHORES_NS = 100 * MS
_CHORES_TAKE_NS = 2 * MS  # at most; they give way to a deadline that is nearer than this
_SUPERVISOR_SILENT_NS = 5 * SECOND
_DATAGRAM_BYTES = 2048
_STRAY_BYTES = 64
_MCL_CURRENT = 1
_BATCH, _BATCH_AFTER_STALL = 16, 1024  # board packets between two looks at timers and commands

_requests = msgpack.Decoder(Request)
_rows = msgpack.Decoder(Rows)


class CoreLoop:
    def __init__(self, child: Child) -> None:
        self._child = child
        self._launch = launch = child.launch
        self._journal = RingWriter(child.ring())
        self._checkpoint = child.runtime.slot(checkpoint_name(launch.simulated))
        self._status = child.runtime.slot("status")
        self._calibrations = child.runtime.slot("calibrations")
        self._link = BoardLink(launch)
        descriptors = (launch.aborts_fd, launch.boards_fd, launch.requests_fd, launch.batches_fd)
        sockets = [socket.socket(fileno=fd) for fd in descriptors]
        for sock in sockets:
            sock.setblocking(False)
        self._aborts, self._boards, self._requests, self._batches = sockets
        self._watched = [*descriptors, launch.supervisor_fd]
        self._message = bytearray(MAX_MESSAGE_BYTES)
        self._send_error: str | None = None
        self._drops = Drops(self._boards, child.runtime.slot("drops"), self._journal.has_records)
        self._start()

    def _start(self) -> None:
        self._core = Core(self._launch.profile, self._launch.curves)
        # Each is said once, whatever it is, to end an alarm that the core before this one left on.
        self._problem: str | None = "" if self._journal.has_records else None
        self._reports: dict[str, str | None] = dict.fromkeys(("supervisor", "send"), self._problem)
        self._chores_ns = now_ns()
        host = self._child.runtime.host()
        assert host is not None
        problem = self._open_link(host)
        checkpoint, same_run = self._checkpoint.read(), self._journal.has_records
        self._feed(records.Started(now_ns(), checkpoint, same_run, self._child.runtime.calibrations()))
        self._set_problem(problem)

    def run(self) -> None:
        pacer = Pacer(now_ns(), time.thread_time_ns)
        while not self._core.stopped:
            wake_ns = min(self._core.deadline_ns, self._next_chores_ns())
            if rest_ns := pacer.rest_ns(now_ns(), wake_ns):
                select.select([self._aborts], [], [], rest_ns / SECOND)
            ready = select.select(self._watched, [], [], max(0, wake_ns - now_ns()) / SECOND)[0]
            self._turn(ready, now_ns() - wake_ns)

    def _turn(self, ready: list[int], late_ns: int) -> None:
        launch = self._launch
        if launch.supervisor_fd in ready:
            word = os.read(launch.supervisor_fd, 1)
            if not word:
                self._watched.remove(launch.supervisor_fd)
            self._drops.hurry()
            self._report_drops()
            self._ask("the supervisor", SHUTDOWNS[word])
        if launch.aborts_fd in ready:
            self._take_request(self._aborts)
        if launch.boards_fd in ready:
            # After a stall, what the boards sent meanwhile must be seen before they are taken for silent.
            self._take_packets(_BATCH if late_ns < _CHORES_NS else _BATCH_AFTER_STALL)
        if (time_ns := now_ns()) >= self._core.deadline_ns:
            self._feed(records.Woke(time_ns))
        if launch.requests_fd in ready and launch.aborts_fd not in ready:
            self._take_request(self._requests)
        if launch.batches_fd in ready and launch.aborts_fd not in ready:
            self._take_batch()
        if now_ns() >= self._next_chores_ns():
            self._do_chores()

    def _has_stalled(self, time_ns: int) -> bool:
        """To the stand, a core that stood still for longer than a checkpoint lasts has crashed."""
        return time_ns - self._chores_ns > FRESH_NS

    def _take_packets(self, most: int) -> None:
        for _ in range(most):
            try:
                data, endpoint = self._boards.recvfrom(_DATAGRAM_BYTES)
            except BlockingIOError:
                return
            board = self._link.board_at(endpoint)
            if board is None:
                self._feed(records.Stray(now_ns(), endpoint[0], data[:_STRAY_BYTES]))
            else:
                self._feed(records.Received(now_ns(), board, data))

    def _take_batch(self) -> None:
        with contextlib.suppress(BlockingIOError, DecodeError):
            message = self._batches.recv(BOARD_BYTES + batch.MAX_BYTES)
            source, data = int.from_bytes(message[:BOARD_BYTES], "little"), message[BOARD_BYTES:]
            if source == PUBLISHED:
                self._feed(records.Published(now_ns(), _rows.decode(data)))
            elif (board := self._launch.profile.boards.get(source)) and board.is_served:
                self._feed(records.Received(now_ns(), board.id, data))

    def _take_request(self, sock: socket.socket) -> None:
        try:
            length, client = sock.recvfrom_into(self._message)
            request = _requests.decode(self._message[:length])
        except (BlockingIOError, DecodeError):
            return
        for output in self._feed(records.Requested(now_ns(), request)):
            if isinstance(output, records.Answered) and client:
                with contextlib.suppress(OSError):  # the client has given up
                    sock.sendto(msgpack.encode(output.answer), client)

    def _ask(self, sender: str, command: Command) -> None:
        time_ns = now_ns()
        self._feed(records.Requested(time_ns, Request(f"core-{time_ns}", sender, time_ns, command)))

    def _feed(self, record: Input) -> list[Output]:
        if self._has_stalled(record.time_ns):
            self._start()
            record = replace(record, time_ns=now_ns())
        if self._core.stopped:
            return []
        self._journal.append(record)
        outputs = self._core.step(record)
        if outputs:
            self._carry_out(outputs)
        return outputs

    def _carry_out(self, outputs: list[Output]) -> None:
        self._checkpoint.write(self._core.checkpoint())
        for output in outputs:
            if isinstance(output, records.Sent):
                self._send(output)
        sent_ns = now_ns()
        kinds = set(map(type, outputs))
        if records.Calibrated in kinds:  # first, so that the journal never has a curve that a new core lacks
            self._calibrations.put(self._core.calibrations)
        for output in outputs:
            self._journal.append(output)
        if records.Entered in kinds or records.Moved in kinds:
            self._feed(records.Dispatched(sent_ns))
        if records.Entered in kinds or records.Answered in kinds:
            self._publish()  # before the answer goes back, so that whoever asked finds the result

    def _send(self, sent: records.Sent) -> None:
        try:
            self._link.send(sent.board, sent.data)
        except OSError as error:
            self._send_error = f"a packet to the boards could not be sent: {error.strerror}"

    def _publish(self) -> None:
        self._status.put(self._core.status(now_ns()))

    def _next_chores_ns(self) -> int:
        in_the_way = self._core.deadline_ns < self._chores_ns + _CHORES_TAKE_NS
        return self._chores_ns + (5 * _CHORES_TAKE_NS if in_the_way else 0)

    def _do_chores(self) -> None:
        time_ns = now_ns()
        if self._has_stalled(time_ns):
            self._start()
            return
        self._chores_ns = time_ns + _CHORES_NS
        self._checkpoint.write(self._core.checkpoint(time_ns))
        if host := self._child.runtime.host():
            self._set_problem(self._open_link(host))
            silent = time_ns - host.time_ns > _SUPERVISOR_SILENT_NS
            if self._launch.supervisor_fd in self._watched:
                self._report("supervisor", "the supervisor has stopped responding" if silent else None)
        self._report("send", self._send_error)
        self._send_error = None
        self._report_drops()
        self._publish()
        self._child.pulse()

    def _report_drops(self) -> None:
        if news := self._drops.news(now_ns()):
            self._ask("the core", Report(DROPS_ALARM, news))

    def _open_link(self, host: Host) -> str | None:
        """Follow the supervisor's choice of interface. Returns why nothing can be sent, if so."""
        if host.interface != self._link.interface:
            try:
                self._link.use(host.interface)
            except OSError as error:
                return f"nothing is sent: the boards' interface cannot be used: {error.strerror}"
        return host.link_problem and f"nothing is sent: {host.link_problem}"

    def _set_problem(self, problem: str | None) -> None:
        if problem != self._problem:
            self._problem = problem
            self._feed(records.LinkChanged(now_ns(), problem))

    def _report(self, key: str, text: str | None) -> None:
        if text != self._reports.get(key):
            self._reports[key] = text
            self._ask("the core", Report(key, text, lasts=True))


def _go_ahead_of_other_work() -> None:
    if sys.platform == "linux":
        with contextlib.suppress(PermissionError):  # it takes CAP_SYS_NICE or an rtprio limit
            os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(REALTIME_PRIORITY))


def _stay_in_memory() -> None:
    """A page that the system has dropped would make the core wait for the disk."""
    if sys.platform == "linux":
        # It fails, harmlessly, without CAP_IPC_LOCK or a memlock limit.
        ctypes.CDLL(None).mlockall(_MCL_CURRENT)


if __name__ == "__main__":
    _go_ahead_of_other_work()
    loop = CoreLoop(Child())
    gc.freeze()
    _stay_in_memory()
    loop.run()

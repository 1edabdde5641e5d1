"""Keeping a server's processes alive, and stopping them in order."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

from msgspec import msgpack

from hotfire.core.board import obeys
from hotfire.journal.commands import Command, Note, Report
from hotfire.journal.records import MS
from hotfire.services.board_link import LOOPBACK
from hotfire.services.claim import release
from hotfire.services.clock import now_ns
from hotfire.services.core_link import CoreLink
from hotfire.services.interface import NoInterfaceError, find_interface, machine_addresses
from hotfire.services.launch import Server
from hotfire.services.process import Process
from hotfire.services.runtime import FOLDER_LOST, SHUTDOWNS, STOP, Host, Interface
from hotfire.services.terminal import Terminal, stop_question, stop_signal

_TURN_S = 0.02
_NEWS_NS = 250 * MS
_EXIT_WAIT_S = 10
_MAX_FAILURES_WHILE_STOPPING = 10
_SIMULATED = Interface("loopback", LOOPBACK, "127.0.0.0/8", LOOPBACK)


class Supervisor:
    def __init__(self, server: Server, terminal: Terminal) -> None:
        self._server = server
        self._terminal = terminal
        self._errands = ThreadPoolExecutor(1)  # for talk with the core, which may be the one that is down
        self._processes: list[Process] = []
        self._asking = False
        self._shutdown: bytes | None = None
        self._failures_while_stopping = 0
        self._told: set[tuple[str, int]] = set()
        self._publish_host()
        self._processes = server.start_processes()
        self._core, *self._others = self._processes

    def run(self, greeting: str) -> str | None:
        """Supervise until the server stops. Returns why the stand may not be safe, if so.

        The greeting is printed once every process is ready.
        """
        turn_ns = news_ns = now_ns()
        while not self._has_stopped():
            if now_ns() - turn_ns > _NEWS_NS:
                for process in self._processes:
                    process.excuse()  # it was this process that stood still, or the whole machine
            turn_ns = now_ns()
            self._check_processes()
            self._check_signals()
            if greeting and all(process.is_ready for process in self._processes):
                self._terminal.say(greeting)
                greeting = ""
            if turn_ns >= news_ns:
                news_ns = turn_ns + _NEWS_NS
                self._publish_host()
                self._print_news()
                # Without it, nothing can reach the core and no process can be restarted.
                if not (self._shutdown or self._server.runtime.launch_file.exists()):
                    self._stop(FOLDER_LOST)
            time.sleep(_TURN_S)
        return self._finish()

    def _check_processes(self) -> None:
        for process in self._processes:
            if failure := process.check():
                self._announce_restart(process, failure)

    def _announce_restart(self, process: Process, failure: str) -> None:
        text = f"the {process.name} process {failure}, and is restarted"
        if process is not self._core:
            self._tell_core(Report(f"process {process.name}", text))
            return
        self._tell_core(Note(text))  # a new core raises the alarm itself
        if self._shutdown:
            self._failures_while_stopping += 1
            os.write(self._server.supervisor_writer_fd, self._shutdown)

    def _has_stopped(self) -> bool:
        gave_up = self._failures_while_stopping >= _MAX_FAILURES_WHILE_STOPPING
        return self._shutdown is not None and (self._core.has_finished or gave_up)

    def _check_signals(self) -> None:
        received = stop_signal()
        if self._shutdown:
            return
        if received == signal.SIGINT and self._terminal.can_ask and not self._asking:
            question = stop_question(self._server.launch.profile, self._server.runtime.status())
            if question:
                self._terminal.say(f"\n{question}")
                self._asking = True
                return
        answer = self._terminal.answer() if self._asking else None
        if answer == "no":
            self._asking = False
            self._terminal.say("Still running.")
        elif received or answer:
            self._stop(STOP)

    def _stop(self, word: bytes) -> None:
        self._shutdown, self._core.may_finish = word, True
        self._terminal.say(f"Stopping: {SHUTDOWNS[word].reason}.")
        os.write(self._server.supervisor_writer_fd, word)

    def _tell_core(self, command: Command) -> None:
        def ask() -> None:
            with CoreLink(self._server.runtime, wait_ms=3000) as link:
                link.ask("the supervisor", command)

        self._errands.submit(ask)

    def _publish_host(self) -> None:
        server, interface, problem = self._server, None, None
        try:
            simulated = server.launch.simulated
            interface = (
                _SIMULATED if simulated else find_interface(server.launch.profile, machine_addresses())
            )
        except NoInterfaceError as error:
            problem = str(error)
        host = Host(
            time_ns=now_ns(),
            interface=interface,
            link_problem=problem,
            receive_buffer_bytes=server.sockets.receive_buffer_bytes,
            kernel_drops=server.sockets.kernel_drops,
            processes=[process.status for process in self._processes],
        )
        server.runtime.slot("host").write(msgpack.encode(host))

    def _print_news(self) -> None:
        status = self._server.runtime.status()
        if status is None:
            return
        news = {(f"ALARM: {alarm.text}", alarm.raised_ns) for alarm in status.alarms}
        if status.started:
            news.add((f"State: {status.state}", status.entered_ns))
        for text, _ in sorted(news - self._told, key=lambda item: item[1]):
            self._terminal.say(text)
        self._told = news

    def _finish(self) -> str | None:
        self._print_news()
        doubt = self._doubt()
        self._errands.shutdown(cancel_futures=True)
        self._core.end(0)
        os.close(self._server.control_writer_fd)  # the others' cue to finish
        for process in self._others:
            process.end(_EXIT_WAIT_S)
        if doubt is None:
            release(self._server.runtime, self._server.launch.simulated)
        return doubt

    def _doubt(self) -> str | None:
        status = self._server.runtime.status()
        if status is None or not self._core.has_finished:
            return "the core could not be kept running"
        if status.abort_cause is None:
            return None
        boards = self._server.launch.profile.boards
        deaf = [board for board in status.boards if boards[board.id].has_valves and not obeys(board.link)]
        return status.link_problem or next((f"board {board.id} is not active" for board in deaf), None)

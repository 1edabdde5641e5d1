"""Keeping a server's processes alive, and stopping them in order."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from hotfire.core.board import obeys
from hotfire.journal.commands import Command, Note, Report
from hotfire.journal.records import MS
from hotfire.services.apply_link import ApplyLink, Order
from hotfire.services.board_link import LOOPBACK
from hotfire.services.claim import release
from hotfire.services.clock import now_ns
from hotfire.services.core_link import CoreLink
from hotfire.services.dead_man import put_off_death
from hotfire.services.handover import EXIT_WAIT_S, Handover
from hotfire.services.interface import NoInterfaceError, find_interface, machine_addresses
from hotfire.services.launch import Server
from hotfire.services.notify import Notifier
from hotfire.services.process import Process
from hotfire.services.runtime import FOLDER_LOST, SHUTDOWNS, STOP, Host, Interface
from hotfire.services.succession import Succession
from hotfire.services.terminal import Terminal, stop_question, stop_signal

_TURN_S = 0.02
_NEWS_NS = 250 * MS
_MAX_FAILURES_WHILE_STOPPING = 10
_SIMULATED = Interface("loopback", LOOPBACK, "127.0.0.0/8", LOOPBACK)


class Supervisor:
    def __init__(self, server: Server, terminal: Terminal, notifier: Notifier) -> None:
        self._terminal, self._notifier = terminal, notifier
        self._errands = ThreadPoolExecutor(1)  # for talk with the core, which may be the one that is down
        self._asking = False
        self._shutdown: bytes | None = None
        self._failures_while_stopping = 0
        self._told: set[tuple[str, int]] = set()
        self._succession: Succession | None = None
        self._handover: Handover | None = None
        self._begin(server)

    def _begin(self, server: Server) -> None:
        self.server, self._orders = server, ApplyLink(server.runtime)
        self._processes = server.processes
        self._core, *self._others = self._processes
        self._publish_host()

    def run(self, greeting: str) -> str | None:
        """Supervise until the server stops. Returns why the stand may not be safe, if so.

        The greeting is printed once every process is ready.
        """
        turn_ns = news_ns = now_ns()
        while True:
            if now_ns() - turn_ns > _NEWS_NS:
                for process in self._processes:
                    process.excuse()  # it was this process that stood still, or the whole machine
            turn_ns = now_ns()
            # Asked before the succession is, so that a core that retires now is not taken for the last.
            core_ended = self._core.has_finished
            self._check_succession()
            self._check_processes()
            if self._has_stopped(core_ended):
                return self._finish()
            self._check_signals()
            if greeting and all(process.is_ready for process in self._processes):
                self._terminal.say(greeting)
                greeting = ""
            if turn_ns >= news_ns:
                news_ns = turn_ns + _NEWS_NS
                self._publish_host()
                self._print_news()
                self._notify()
                if not (self._shutdown or self._has_runtime()):
                    self._stop(FOLDER_LOST)
            time.sleep(_TURN_S)

    def _notify(self) -> None:
        self._notifier.pet()
        if self._notifier.is_watched:
            put_off_death()  # systemd's watchdog is off from the moment that the service is told to stop
        if self._shutdown:
            self._notifier.stopping()
        elif self._core.is_ready:  # alone, or systemd would stop the stand for a camera that cannot start
            self._notifier.ready()

    def _check_processes(self) -> None:
        self._core.may_finish = bool(self._shutdown or self._succession)
        if self._handover:
            self._handover.look()
        for process in self._processes:
            is_held = self._handover and self._handover.holds(process)
            if not is_held and (failure := process.check()):
                self._announce_restart(process, failure)
        if self._handover and self._handover.is_over:
            if problem := self._handover.problem:
                self._tell_core(Report("last run", problem))
            self._handover = None

    def _check_succession(self) -> None:
        if self._succession is None:
            self._take_order()
        elif self._succession.is_over:
            self._end_succession(self._succession)
        elif self._core.has_finished and self._has_runtime() and (heir := self._succession.take()):
            self._hand_over(heir, self._succession.order)

    def _take_order(self) -> None:
        order = self._orders.open_order()
        if order is None or self._handover or self._shutdown:
            return
        if all(process.is_ready for process in self._others if process.name == "recorder"):
            self._succession = Succession(self.server, order)
        else:
            self._orders.answer(order, "the recorder is down, so this run could not be closed whole")

    def _hand_over(self, heir: Server, order: Order) -> None:
        old = self.server
        self._orders.answer(order, None)
        # First, while the pulses that it judges by are still the old run's.
        self._handover = Handover(self._others, heir.processes[0], old.launch.run)
        old.close(heir)
        heir.take_over()
        self._begin(heir)
        if self._shutdown:
            os.write(heir.supervisor_writer_fd, self._shutdown)
        launch = heir.launch
        origin = f"{order.operator} applied the profile {launch.profile.digest[:8]}, kept in {launch.source}"
        self._tell_core(Note(f"{origin}; this run follows {Path(old.launch.run).name}"))
        self._terminal.say(f"{origin}\nRecording to:  {launch.run}")

    def _end_succession(self, succession: Succession) -> None:
        self._succession, problem = None, succession.finish()
        if not succession.is_taken:
            self._orders.answer(succession.order, problem)
        elif problem:
            self._tell_core(Report("profile", f"This run's profile is not saved in its folder: {problem}"))

    def _has_runtime(self) -> bool:
        """Without that folder, nothing can reach the core and no process can be started."""
        return self.server.runtime.launch_file.exists()

    def _announce_restart(self, process: Process, failure: str) -> None:
        text = f"the {process.name} process {failure}, and is restarted"
        if process is not self._core:
            self._tell_core(Report(f"process {process.name}", text))
            return
        self._tell_core(Note(text))  # a new core raises the alarm itself
        if self._shutdown:
            self._failures_while_stopping += 1
            os.write(self.server.supervisor_writer_fd, self._shutdown)

    def _has_stopped(self, core_ended: bool) -> bool:
        gave_up = self._failures_while_stopping >= _MAX_FAILURES_WHILE_STOPPING
        return self._shutdown is not None and not self._handover and (core_ended or gave_up)

    def _check_signals(self) -> None:
        received = stop_signal()
        if self._shutdown:
            return
        if received == signal.SIGINT and self._terminal.can_ask and not self._asking:
            question = stop_question(self.server.launch.profile, self.server.runtime.status())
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
        self._shutdown = word
        self._terminal.say(f"Stopping: {SHUTDOWNS[word].reason}.")
        os.write(self.server.supervisor_writer_fd, word)

    def _tell_core(self, command: Command) -> None:
        def ask() -> None:
            with CoreLink(self.server.runtime, wait_ms=3000) as link:
                link.ask("the supervisor", command)

        self._errands.submit(ask)

    def _publish_host(self) -> None:
        server, interface, problem = self.server, None, None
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
        server.runtime.slot("host").put(host)

    def _print_news(self) -> None:
        status = self.server.runtime.status()
        if status is None:
            return
        news = {(f"ALARM: {alarm.text}", alarm.raised_ns) for alarm in status.alarms}
        if status.started:
            news.add((f"State: {status.state}", status.entered_ns))
        for text, _ in sorted(news - self._told, key=lambda item: item[1]):
            self._terminal.say(text)
        self._told = news

    def _finish(self) -> str | None:
        self._notify()
        if self._succession:
            self._end_succession(self._succession)
        self._print_news()
        doubt = self._doubt()
        self._errands.shutdown(cancel_futures=True)
        self._core.end(0)
        os.close(self.server.control_writer_fd)  # the others' cue to finish
        for process in self._others:
            self._notify()
            process.end(EXIT_WAIT_S)
        if doubt is None:
            release(self.server.runtime, self.server.launch.simulated)
        return doubt

    def _doubt(self) -> str | None:
        status = self.server.runtime.status()
        if status is None or not self._core.has_finished:
            return "the core could not be kept running"
        if status.abort_cause is None:
            return None
        boards = self.server.launch.profile.boards
        deaf = [board for board in status.boards if boards[board.id].has_valves and not obeys(board.link)]
        return status.link_problem or next((f"board {board.id} is not active" for board in deaf), None)

"""The real `hotfire serve`, for tests and benchmarks."""

import contextlib
import itertools
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil

from hotfire.accounts.book import hash_password
from hotfire.accounts.store import Store
from hotfire.journal.commands import Transition
from hotfire.services.core_link import CoreLink
from hotfire.services.runtime import Runtime

HOTFIRE = [sys.executable, "-m", "hotfire"]

# A port must stay free until a server takes it. So these are below the ones that the system hands out,
# and workers, whose process ids are close together, each have their own.
_PORTS_EACH = 100
_FIRST_PORT = 10_000 + os.getpid() % 200 * _PORTS_EACH
_ports = itertools.cycle(range(_FIRST_PORT, _FIRST_PORT + _PORTS_EACH))


def hotfire(*arguments):
    return subprocess.run([*HOTFIRE, *map(str, arguments)], capture_output=True, text=True, timeout=120)


def password_of(name):
    return f"the password of {name}"


def add_account(data, name, role):
    """Its password is `password_of(name)`. Returns an API token of it."""
    with Store(data).changing() as book:
        book.add(name, role, hash_password(password_of(name)))
        return book.get(name).add_token("tests")


def wait_for(condition, timeout_s=30):
    """The first true value of a condition."""
    give_up_s = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < give_up_s, f"still false after {timeout_s} s"
        time.sleep(0.01)
    return value


def free_port(kind=socket.SOCK_DGRAM):
    for port in itertools.islice(_ports, _PORTS_EACH):
        with socket.socket(socket.AF_INET, kind) as sock, contextlib.suppress(OSError):
            sock.bind(("127.0.0.1", port))
            return port
    raise OSError("no port is free")


def is_running(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def freeze(process):
    """A signal takes effect only when the process next runs."""
    process = psutil.Process(process.pid)
    process.suspend()
    wait_for(lambda: process.status() == psutil.STATUS_STOPPED)


class TextClient:
    """A connection to the command port."""

    def __init__(self, port, source="127.0.0.1"):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=20, source_address=(source, 0))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._replies = self.socket.makefile()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._replies.close()
        self.socket.close()

    def send(self, line):
        self.socket.sendall(f"{line}\n".encode())

    def reply(self):
        """The next line, or "" once the server has closed the connection."""
        try:
            return self._replies.readline().rstrip("\n")
        except ConnectionResetError:
            return ""

    def ask(self, line):
        self.send(line)
        return self.reply()


class Server:
    """A context manager. Leaving it kills whatever still runs; call `stop` for an orderly end.

    `accounts` maps names to roles. With any, `token` is None and `tokens` has one for each name.
    """

    def __init__(
        self, profile, data, sim=True, stdin=subprocess.DEVNULL, prefix=(), accounts=None, options=()
    ):
        self.data = Path(data)
        self.data.mkdir(parents=True, exist_ok=True)
        self.tokens = {name: add_account(self.data, name, role) for name, role in (accounts or {}).items()}
        self.runtime = Runtime.of(self.data)
        self._log = self.data / f"serve-{time.monotonic_ns()}.log"
        arguments = ["serve", str(profile), "--data", str(data), "--port", "0", *(["--sim"] if sim else [])]
        arguments += map(str, options)
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*prefix, *HOTFIRE, *arguments], stdin=stdin, stdout=log, stderr=log, start_new_session=True
            )

    def __enter__(self):
        try:
            wait_for(lambda: "signin" in self.output or self.process.poll() is not None, 60)
            assert "signin" in self.output, self.output
        except BaseException:
            self.__exit__()
            raise
        self.link, self.url, self.token = re.search(
            r"((https?://\S+)/signin(?:\?token=(\S+))?)", self.output
        ).groups()
        self.run = Path(re.search(r"Recording to: +(.+)", self.output)[1])
        self.command_port = int(re.search(r"Command port: +\S+:(\d+)", self.output)[1])
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.runtime.folder, ignore_errors=True)

    @property
    def output(self):
        return self._log.read_text()

    def status(self):
        return self.runtime.status()

    def ask(self, command, sender="a test"):
        """On behalf of whoever holds control, so that a test can move the stand under a console."""
        status = self.status()
        with CoreLink(self.runtime, wait_ms=10_000) as link:
            return link.ask(sender, command, operator=status and status.crew.holder)

    def go(self, *states):
        for state in states:
            answer = self.ask(Transition(state))
            assert answer.outcome == "done", answer

    def wait_for_alarm(self, words):
        wait_for(lambda: any(words in alarm.text for alarm in self.status().alarms))

    def wait_for_state(self, name, timeout_s=30):
        wait_for(lambda: self.status().state == name, timeout_s)

    def wait_until_ready(self):
        """Until every board is active and every channel has a reading."""
        wait_for(
            lambda: (
                all(board.link == "active" for board in self.status().boards)
                and all(reading.problem is None for reading in self.status().readings)
            )
        )

    def family(self):
        """The supervisor and its processes, orphans included: all that are in its session."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(ProcessLookupError):
                if os.getsid(process.pid) == self.process.pid and is_running(process):
                    found.append(process)
        return found

    def child(self, name):
        def find():
            pid = next((p.pid for p in self.runtime.host().processes if p.name == name), None)
            return next((process for process in self.family() if process.pid == pid), None)

        return wait_for(find)

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        assert self.process.wait(60) == 0, self.output

    def vent_and_stop(self):
        """For a test that only wants its run whole: in a safing state, a stop waits for no abort chain."""
        self.go("Vent")
        self.stop()

    def kill(self):
        """End every process at once, as a power cut would."""
        # The supervisor goes last, since its death wakes the others.
        while family := sorted(self.family(), key=lambda process: process.pid == self.process.pid):
            for stroke in (signal.SIGSTOP, signal.SIGKILL):
                for process in family:
                    with contextlib.suppress(psutil.NoSuchProcess):
                        process.send_signal(stroke)
        self.process.wait()


class Reused(contextlib.ExitStack):
    """One server after another, for tests that mind nothing of each other's but a state that was entered."""

    def __init__(self, make):
        super().__init__()
        self._make, self._server = make, None

    def unstarted(self):
        if self._server is None or self._server.status().started:
            self.close()
            self._server = self.enter_context(self._make())
        return self._server

"""The server as systemd runs it: a socket of the test's takes its notifications, and signals go to all."""

import os
import re
import secrets
import signal
import socket
import struct

import pytest
from typer.testing import CliRunner

from hotfire import open_run
from hotfire.cli.main import build_app
from hotfire.deploy.system import Service, server_files
from hotfire.services.notify import Notifier
from hotfire.services.runtime import Runtime
from tests.fake_boards import FakeBoards
from tests.serving import Server, wait_for

_CREDENTIALS = struct.Struct("3i")


class Manager(socket.socket):
    def __init__(self, address):
        super().__init__(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
        self.bind(address)
        self.settimeout(30)
        self.heard, self.senders = [], set()

    def wait_for(self, message):
        while True:
            data, ancillary, _, _ = self.recvmsg(256, socket.CMSG_SPACE(_CREDENTIALS.size))
            self.senders.add(_CREDENTIALS.unpack(ancillary[0][2])[0])
            self.heard.append(data)
            if data == message:
                return


@pytest.fixture
def service(tmp_path):
    name = f"hotfire-test-{secrets.token_hex(8)}"
    prefix = [
        "env",
        f"NOTIFY_SOCKET=@{name}",
        "WATCHDOG_USEC=400000",
        "sh",
        "-c",
        'ulimit -c 0; exec "$@"',
        "sh",
    ]
    with (
        Manager(f"\0{name}") as manager,
        FakeBoards(tmp_path / "profile").start() as boards,
        Server(boards.folder, tmp_path / "data", sim=False, prefix=prefix) as server,
    ):
        manager.wait_for(b"READY=1")
        server.wait_until_ready()
        server.go("Armed", "Press")
        yield manager, server, boards


def signal_all(server, *strokes):
    for process in server.family():
        for stroke in strokes:
            process.send_signal(stroke)


def test_it_pets_through_the_abort_chain_and_only_the_supervisor_speaks(service):
    manager, server, boards = service
    children = [each for each in server.family() if each.pid != server.process.pid]
    assert children
    assert [each for each in children if {"NOTIFY_SOCKET", "WATCHDOG_USEC"} & set(each.environ())] == []
    signal_all(server, signal.SIGTERM)
    manager.wait_for(b"STOPPING=1")
    for _ in range(3):
        manager.wait_for(b"WATCHDOG=1")
    assert server.process.wait(60) == 0
    assert (manager.heard.count(b"READY=1"), manager.senders) == (1, {server.process.pid})
    assert boards.open == {"Tank Vent", "Dump"}


def test_the_watchdogs_signal_ends_a_hung_supervisor_and_the_rest_run_and_record_the_chain(service):
    _, server, boards = service
    unit = server_files(Service("pad", "/bin/python", []))["/etc/systemd/system/hotfire.service"]
    stroke = signal.Signals[re.search(r"WatchdogSignal=(\w+)", unit)[1]]
    server.process.send_signal(signal.SIGSTOP)
    signal_all(server, stroke, signal.SIGCONT)
    assert server.process.wait(30) == -stroke
    signal_all(server, signal.SIGTERM)
    wait_for(lambda: not server.family())
    run = open_run(server.run)
    states = [run.states[int(id_)] for id_ in run.read("State")["value"].to_pylist()]
    assert (boards.open, states[-3:]) == ({"Tank Vent", "Dump"}, ["Press", "Abort Vent", "Engine Abort"])


def test_what_a_busy_manager_does_not_take_is_sent_later(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # a socket's path must be short
    monkeypatch.setenv("NOTIFY_SOCKET", "notify")
    monkeypatch.setenv("WATCHDOG_USEC", "1")
    with Manager("notify") as manager:
        notifier = Notifier()
        for _ in range(5000):
            notifier.pet()
        notifier.ready()
        manager.wait_for(b"WATCHDOG=1")
        notifier.ready()
        manager.wait_for(b"READY=1")


def test_abort_names_the_account_that_may_have_the_stand(tmp_path, monkeypatch):
    monkeypatch.setattr(Runtime, "of", lambda _: Runtime(tmp_path / "default"))
    arguments = build_app(["abort"]), ["abort", "--data", str(tmp_path)]
    (tmp_path / f"hotfire-{os.getuid()}-stopped").mkdir()
    assert "sudo" not in CliRunner().invoke(*arguments).output
    (theirs := tmp_path / f"hotfire-{os.getuid() + 1}-service").mkdir()
    result = CliRunner().invoke(*arguments)
    assert result.exit_code == 1
    assert f"sudo -u {theirs.owner()} hotfire abort" in result.output

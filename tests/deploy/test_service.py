"""The server as systemd runs it: a socket of the test's takes its notifications, and signals go to all."""

import contextlib
import os
import re
import secrets
import select
import signal
import socket
import struct
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from hotfire import open_run
from hotfire.cli.main import build_app
from hotfire.deploy.system import Service, server_files
from hotfire.services.notify import Notifier
from hotfire.services.runtime import Runtime
from tests.editor.editing import apply, edit, follow
from tests.fake_boards import FakeBoards
from tests.serving import Server, freeze, hotfire, is_running, wait_for
from tests.stands.small import redline
from tests.web.clients import operator

_CREDENTIALS = struct.Struct("3i")
NOBODY = 65534
IMPATIENT = "from hotfire.services import dead_man; dead_man.SILENT_S = {}; "


class Manager(socket.socket):
    def __init__(self, address):
        super().__init__(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
        self.bind(address)
        self.settimeout(30)
        self.heard, self.senders = [], set()

    def forget(self):
        """What was sent before now is not waited for."""
        while select.select([self], [], [], 0)[0]:
            self.heard.append(self.recv(256))

    def wait_for(self, message):
        while True:
            data, ancillary, _, _ = self.recvmsg(256, socket.CMSG_SPACE(_CREDENTIALS.size))
            self.senders.add(_CREDENTIALS.unpack(ancillary[0][2])[0])
            self.heard.append(data)
            if data == message:
                return


@contextlib.contextmanager
def serving(tmp_path, *wrapper):
    name = f"hotfire-test-{secrets.token_hex(8)}"
    prefix = [
        "env",
        f"NOTIFY_SOCKET=@{name}",
        "WATCHDOG_USEC=400000",
        "sh",
        "-c",
        'ulimit -c 0; exec "$@"',
        "sh",
        *wrapper,
    ]
    with (
        Manager(f"\0{name}") as manager,
        FakeBoards(tmp_path / "profile", redline(above=650)).start() as boards,
        Server(boards.folder, tmp_path / "data", sim=False, prefix=prefix) as server,
    ):
        manager.wait_for(b"READY=1")
        server.wait_until_ready()
        yield manager, server, boards


@pytest.fixture
def service(tmp_path):
    with serving(tmp_path) as found:
        yield found


def is_pending(pid, number):
    mask = re.search(r"ShdPnd:\s(\w+)", Path(f"/proc/{pid}/status").read_text())[1]
    return int(mask, 16) >> number - 1 & 1


def signal_all(server, *strokes):
    for process in server.family():
        for stroke in strokes:
            process.send_signal(stroke)


def test_it_pets_through_the_abort_chain_and_only_the_supervisor_speaks(service):
    manager, server, boards = service
    server.go("Armed", "Press")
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


def test_it_pets_through_an_apply_and_the_new_processes_outlive_the_watchdogs_signal(service):
    manager, server, boards = service
    with operator(server) as client:
        client.timeout = 60
        seen = edit(client, "set", path=["redlines", 0, "above"], value=600)
        leaving = server.child("command-port")
        freeze(leaving)  # so that the handover lasts
        assert apply(client, seen) == ""
    wait_for(lambda: server.runtime.launch().run != str(server.run))
    manager.forget()
    for _ in range(2):
        manager.wait_for(b"WATCHDOG=1")
    assert is_running(leaving)
    leaving.resume()
    follow(server)
    assert (manager.heard.count(b"READY=1"), b"STOPPING=1" in manager.heard) == (1, False)

    server.wait_until_ready()
    server.go("Armed", "Press")
    unit = server_files(Service("pad", "/bin/python", []))["/etc/systemd/system/hotfire.service"]
    stroke = signal.Signals[re.search(r"WatchdogSignal=(\w+)", unit)[1]]
    freeze(server.process)
    signal_all(server, stroke, signal.SIGCONT)
    assert server.process.wait(30) == -stroke
    signal_all(server, signal.SIGTERM)
    wait_for(lambda: not server.family())
    run = open_run(server.run)
    states = [run.states[int(id_)] for id_ in run.read("State")["value"].to_pylist()]
    assert (boards.open, states[-3:]) == ({"Tank Vent", "Dump"}, ["Press", "Abort Vent", "Engine Abort"])


def test_processes_that_hang_while_it_stops_end_themselves(tmp_path):
    """systemd's watchdog is off by then, and it sets no time limit."""
    main = IMPATIENT.format(4) + "import sys; del sys.argv[1:4]; from hotfire.cli.main import main; main()"
    child = (
        IMPATIENT.format(2)
        + "import time; from hotfire.services.child import Child; child = Child()\n"
        + "for _ in range(220): child.pulse(); time.sleep(0.01)\n"
        + "print('alive', flush=True); time.sleep(60)"
    )
    with serving(tmp_path, sys.executable, "-c", main) as (_, server, boards):
        server.go("Armed", "Press")
        freeze(server.process)
        hung = subprocess.run(
            [sys.executable, "-c", child, "spare", server.runtime.folder], capture_output=True
        )
        assert (hung.returncode, hung.stdout) == (-signal.SIGALRM, b"alive\n")
        wait_for(lambda: is_pending(server.process.pid, signal.SIGALRM))
        signal_all(server, signal.SIGTERM, signal.SIGCONT)
        assert server.process.wait(30) == -signal.SIGALRM
        wait_for(lambda: not server.family())
        assert boards.open == {"Tank Vent", "Dump"}


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_root_aborts_the_stand_of_another_account(tmp_path):
    (data := tmp_path / "data").mkdir()
    os.chown(data, NOBODY, NOBODY)
    # It may read everything, since this Python and the test's folder may be root's.
    account = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
    account += ["--securebits=+no_setuid_fixup"]
    account += ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
    with FakeBoards(tmp_path / "profile").start() as boards:
        server = Server(boards.folder, data, sim=False, prefix=account)
        folder = server.runtime.folder
        server.runtime = Runtime(folder.with_name(folder.name.replace("-0-", f"-{NOBODY}-")))
        with server:
            server.wait_until_ready()
            assert "NOT ABORTED" in hotfire("abort", "--data", tmp_path).stderr
            result = hotfire("abort", "--data", data)
            assert (result.returncode, result.stderr) == (0, "")
            wait_for(lambda: boards.open == {"Tank Vent", "Dump"})
            assert {path.lstat().st_uid for path in server.runtime.folder.iterdir()} == {NOBODY}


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
    monkeypatch.setattr(os, "geteuid", lambda: NOBODY)
    monkeypatch.setattr(os, "access", lambda *_: False)
    arguments = build_app(["abort"]), ["abort", "--data", str(tmp_path)]
    (tmp_path / f"hotfire-{os.getuid()}-stopped").mkdir()
    assert "sudo" not in CliRunner().invoke(*arguments).output
    (theirs := tmp_path / f"hotfire-{os.getuid() + 1}-service").mkdir()
    result = CliRunner().invoke(*arguments)
    assert result.exit_code == 1
    assert f"running as {theirs.owner()}. To abort it: sudo hotfire abort" in result.output

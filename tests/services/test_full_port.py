"""The command port with all of its places taken: on real sockets, before a core that only answers."""

import contextlib
import socket
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from msgspec import msgpack

from hotfire.journal.commands import Abort, Answer, Request
from hotfire.services import command_port
from hotfire.services.callers import Door
from hotfire.services.clock import now_ns
from tests.serving import TextClient
from tests.stands.small import load, write_small

TOO_MANY = "ERR:too many connections"


class FullPort:
    def __init__(self, stack, profile):
        self._stack = stack
        self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        runtime = SimpleNamespace(
            folder=self._folder,
            requests_socket=self._folder / "requests",
            aborts_socket=self._folder / "aborts",
            status=lambda: SimpleNamespace(time_ns=now_ns() + 10**12),
        )
        self._core = stack.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        self._core.bind(str(runtime.aborts_socket))
        self._core.settimeout(20)
        self._listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        self._door = Door(self._listener, now_ns(), 20)
        launch = SimpleNamespace(profile=profile)
        self._port = command_port.CommandPort(SimpleNamespace(launch=launch, runtime=runtime))
        self.seated = [self.connect() for _ in range(64)]

    def connect(self):
        client = self._stack.enter_context(TextClient(self._listener.getsockname()[1]))
        while not (caller := self._door.next_caller()):
            pass
        self._port.admit(caller)
        return client

    def carry_out(self):
        """The command that has reached the core."""
        message, sender = self._core.recvfrom(4096)
        request = msgpack.decode(message, type=Request)
        self._core.sendto(msgpack.encode(Answer(request.id, "done")), sender)
        return request.command


@pytest.fixture
def port(tmp_path, monkeypatch):
    monkeypatch.setattr(command_port, "_IDLE_NS", 120 * 10**9)  # so that no place comes free by itself
    with contextlib.ExitStack() as stack:
        yield FullPort(stack, load(write_small(tmp_path)))


def test_a_further_client_may_abort_and_do_nothing_else(port):
    client = port.connect()
    client.send("HEALTH\nDEBUG_MODE:1\nnonsense\nABORT")
    assert port.carry_out() == Abort()
    assert [client.reply() for _ in range(5)] == [TOO_MANY, TOO_MANY, TOO_MANY, "OK", ""]
    assert {each.ask("HEALTH") for each in port.seated} == {"HEALTH:OK"}


def test_no_number_of_silent_clients_keeps_an_abort_out(port):
    silent = []
    for _ in range(100):
        silent.append(port.connect())
        if len(silent) > 16:
            assert silent[-17].reply() == TOO_MANY
    client = port.connect()
    client.send("ABORT")
    assert port.carry_out() == Abort()
    assert client.reply() == "OK"


def test_an_abort_that_awaits_its_answer_does_not_give_way(port):
    client = port.connect()
    client.send("ABORT")
    for _ in range(17):
        port.connect()
    assert port.carry_out() == Abort()
    assert client.reply() == "OK"

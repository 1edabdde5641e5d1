"""The Diablo text protocol and safety rule 12, on a real connection."""

import contextlib
import socket
import time

import pytest

from hotfire import open_run
from tests.fake_boards import FakeBoards
from tests.serving import Reused, Server, TextClient, wait_for

CONVERSATION = [
    ("HEALTH", "HEALTH:OK"),
    ("RELOAD_CONFIG", "ERR:unknown command"),
    ("transition:Armed", "ERR:unknown command"),
    ("TRANSITION:", "ERR:empty state name"),
    ("TRANSITION:Orbit", "ERR:unknown state"),
    ("TRANSITION:Armed:abc", "ERR:unknown state"),
    ("TRANSITION:Armed:-5", "ERR:unknown state"),
    ("TRANSITION:Fire", "ERR:transition rejected"),
    ("TRANSITION:Armed:500", "ERR:state is not holdable"),
    ("\r\n  TRANSITION:Armed \r", "OK"),
    ("TRANSITION:Flow:0", "ERR:bad hold duration"),
    ("TRANSITION:Flow:", "ERR:bad hold duration"),
    ("TRANSITION:Flow:3600001", "ERR:bad hold duration"),
    ("TRANSITION:Flow:5001", "ERR:duration exceeds max (5000 ms)"),
    ("TRANSITION:Fire:500", "ERR:duration not permitted for this state"),
    ("TRANSITION:Fire:VALVES=Ox Main=5", "ERR:valve plan not permitted for this state"),
    ("TRANSITION:Flow:VALVES=", "ERR:the valve plan is empty"),
    ("TRANSITION:Flow:VALVES=Ox Main", "ERR:a valve plan holds Valve=<ms> or Valve=shut, not 'Ox Main'"),
    ("TRANSITION:Flow:5000:VALVES=Fuel Main=250,Ox Main=shut", "OK:5000"),
    ("EXTEND_FIRE", "ERR:not in FIRE state"),
    ("TRANSITION:Armed", "OK"),
    ("ACTUATOR:Press", "ERR:bad ACTUATOR format"),
    ("ACTUATOR:Press:2", "ERR:bad ACTUATOR value"),
    ("ACTUATOR:Press:1", "ERR:debug mode required"),
    ("DEBUG_MODE:yes", "ERR:bad DEBUG_MODE value"),
    ("DEBUG_MODE:true", "OK"),
    ("ACTUATOR:Helium:open", "ERR:actuator command failed"),
    ("ACTUATOR:press:open", "OK"),
    ("ACTUATOR:Press:0", "OK"),
    ("DEBUG_MODE:0", "OK"),
    ("TRANSITION:Fire", "OK"),
    ("EXTEND_FIRE", "OK"),
    ("TRANSITION:Fire", "ERR:a burn is under way"),
    ("ABORT", "OK"),
    ("TRANSITION:Vent", "OK"),
]


@pytest.fixture(scope="module")
def boards(tmp_path_factory):
    with FakeBoards(tmp_path_factory.mktemp("profile")) as boards:
        yield boards.start()


@pytest.fixture(scope="module")
def reused(boards, tmp_path_factory):
    with Reused(lambda: Server(boards.folder, tmp_path_factory.mktemp("data"), sim=False)) as reused:
        yield reused


@pytest.fixture
def server(reused, boards):
    boards.tank_psi = 0
    server = reused.unstarted()
    server.wait_until_ready()
    return server


def test_the_65th_client_is_refused_and_silent_ones_are_closed(server):
    with contextlib.ExitStack() as stack:
        start_s = time.monotonic()
        clients = [stack.enter_context(TextClient(server.command_port)) for _ in range(65)]
        assert clients[-1].reply() == "ERR:too many connections"
        assert {client.reply() for client in clients} == {""}
        assert time.monotonic() - start_s >= 5
    with TextClient(server.command_port) as client:
        assert client.ask("HEALTH") == "HEALTH:OK"


def test_scripts_says_which_can_run(server, boards):
    with TextClient(server.command_port) as client:
        assert [client.ask("SCRIPTS"), client.reply()] == ["SCRIPT:4:Auto:OK:5:8000", "END"]
        boards.tank_psi = -100
        wait_for(lambda: server.status().readings[0].problem)
        assert client.ask("SCRIPTS") == "SCRIPT:4:Auto:OK:5:8000"
        assert client.reply().startswith("SCRIPT:4:Auto:BLOCKED:its script cannot read Tank ")


def test_http_and_long_lines_drop_the_connection_and_run_nothing(server):
    for text in ("POST / HTTP/1.1\r\nHost: x\r\n\r\nTRANSITION:Armed", "\x16\x03\x01\nABORT"):
        with TextClient(server.command_port) as client:
            assert client.ask(text) == ""
    with TextClient(server.command_port) as client:
        assert (client.ask("x" * 513), client.reply()) == ("ERR:a line may have 512 bytes", "")
    with TextClient(server.command_port) as client:
        client.socket.sendall(b"TRANSITION:Armed")
        client.socket.shutdown(socket.SHUT_WR)
        assert client.reply() == "ERR:not executed: a command ends with a newline"
    assert not server.status().started


def test_an_unlisted_loopback_client_may_only_read_and_abort(server):
    with TextClient(server.command_port, source="127.0.0.9") as client:
        assert client.ask("HEALTH") == "HEALTH:OK"
        for line in (
            "TRANSITION:Armed",
            "TRANSITION:Vent",
            "DEBUG_MODE:1",
            "ACTUATOR:Press:1",
            "EXTEND_FIRE",
        ):
            assert client.ask(line).endswith('add "127.0.0.9" = "a name" under [peers]')
        assert not server.status().started
        assert client.ask("TRANSITION:gse abort") == "OK"
    assert server.status().abort_cause == "called by an unlisted client at 127.0.0.9"


def test_every_verb_and_reply(server):
    with TextClient(server.command_port) as client:
        assert [(line, client.ask(line)) for line, _ in CONVERSATION] == CONVERSATION
    server.stop()
    assert any("bench scripts" in event.text for event in open_run(server.run).events)

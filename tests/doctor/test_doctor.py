"""The command, against boards and servers on loopback."""

import json
import os
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from typer.testing import CliRunner

from hotfire.cli.main import build_app
from hotfire.doctor import boards as listening
from hotfire.doctor import server as finding
from hotfire.services import sockets
from hotfire.services.runtime import Runtime
from tests.fake_boards import FakeBoards
from tests.serving import Server, free_port, freeze, wait_for
from tests.stands.small import BALLS, load, write_small


@pytest.fixture
def boards(tmp_path):
    with FakeBoards(tmp_path / "profile") as boards:
        yield boards.start()


def invoke(*arguments):
    arguments = ["doctor", "--port", str(free_port(socket.SOCK_STREAM)), *map(str, arguments)]
    return CliRunner().invoke(build_app(["doctor"]), arguments, catch_exceptions=False)


def doctor(*arguments):
    """Gives a function from a check and a level to their messages."""
    result = invoke("--json", *arguments)
    report = json.loads(result.stdout)
    rows = report["results"]
    assert result.exit_code == (not report["ok"]) == any(row["level"] == "problem" for row in rows)
    assert all(row["fix"] for row in rows if row["level"] in ("warning", "problem"))
    return lambda check, level: [
        row["message"] for row in rows if (row["check"], row["level"]) == (check, level)
    ]


def test_it_hears_the_boards_and_sends_them_nothing(boards, tmp_path, monkeypatch):
    monkeypatch.setattr(listening, "LISTEN_S", 30)
    found = doctor(boards.folder, "--data", tmp_path / "data")
    assert (len(found("boards", "ok")), found("boards", "problem"), found("ports", "problem")) == (3, [], [])
    assert "Listening cannot tell" in found("boards", "unknown")[0]
    boards.stop()
    boards.pump(0.05)
    assert (boards.heard, (tmp_path / "data").exists()) == ([], False)


def test_a_board_at_the_wrong_address_is_missed_and_named(boards, tmp_path, monkeypatch):
    monkeypatch.setattr(listening, "LISTEN_S", 1.5)
    config = boards.folder / "config.toml"
    config.write_text(config.read_text().replace("127.0.0.71", "127.0.0.72"))
    found = doctor(boards.folder, "--data", tmp_path)
    assert found("boards", "problem") == ["balls (127.0.0.72) was not heard in 1.5 s."]
    assert "127.0.0.71" in found("boards", "warning")[0]


def test_ports_that_are_taken_are_named_with_their_holder_and_left_alone(boards, tmp_path):
    network = load(boards.folder).network
    with (
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.create_server(("127.0.0.1", network.command_port)),
    ):
        udp.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)  # so that a careless doctor could share it
        udp.bind(boards.server)
        found = doctor(boards.folder, "--data", tmp_path)
    sensor, command = found("ports", "problem")
    assert (f"Port {network.sensor_port}," in sensor, f"Port {network.command_port}," in command) == (
        True,
        True,
    )
    assert all(f"(process {os.getpid()} of" in message for message in (sensor, command))
    assert (found("boards", "ok"), found("boards", "problem"), len(found("boards", "unknown"))) == ([], [], 1)


def test_a_server_that_starts_while_it_listens_gets_the_port(tmp_path, monkeypatch):
    monkeypatch.setattr(listening, "LISTEN_S", 1)
    monkeypatch.setattr(sockets, "LOAN_S", 30)
    with FakeBoards(tmp_path / "profile") as silent, ThreadPoolExecutor(1) as thread:
        profile, is_listening, senders = load(silent.folder), threading.Event(), listening._senders
        monkeypatch.setattr(listening, "_senders", lambda *both: is_listening.set() or senders(*both))
        thread.submit(listening.listen, profile)
        assert is_listening.wait(30)
        monkeypatch.chdir(tmp_path)  # a socket's path must be short
        opened = sockets.open_sockets(profile, Runtime(Path()), False, "127.0.0.1", 0)
    assert opened.boards.getsockname() == silent.server
    for sock in vars(opened).values():
        if isinstance(sock, socket.socket):
            sock.close()


def test_a_running_server_is_asked(boards, tmp_path, monkeypatch):
    with Server(boards.folder, tmp_path / "data", sim=False) as server:
        server.wait_until_ready()
        monkeypatch.setattr(finding, "running_beside", lambda _: [server.runtime])  # and no other test's
        assert [finding.data_in_use(tmp_path, each) for each in (boards.folder, tmp_path)] == [
            server.data,
            tmp_path,
        ]
        with socket.create_server(("127.0.0.1", 0)) as unrelated:
            found = doctor("--port", unrelated.getsockname()[1])
        assert (found("ports", "problem"), found("server", "problem"), len(found("boards", "ok"))) == (
            [],
            [],
            3,
        )
        is_first = os.sched_getscheduler(server.child("core").pid) != os.SCHED_OTHER
        assert any("no real-time" in message for message in found("realtime", "warning")) != is_first

        server.child("sealer").kill()
        wait_for(lambda: any(process.restarts for process in server.runtime.host().processes))
        boards.silent = {BALLS}
        wait_for(lambda: any(board.link == "lost" for board in server.status().boards))
        with (boards.folder / "config.toml").open("a") as config:
            config.write("# edited\n")
        found = doctor(boards.folder, "--data", tmp_path / "elsewhere")
        assert found("boards", "problem") == ["balls (127.0.0.71) is not heard by the server."]
        warnings = "".join(found("server", "warning"))
        assert "Its sealer process" in warnings
        assert ("older version" in warnings, "not to the folder" in warnings) == (True, True)

        monkeypatch.setattr(finding, "_FRESH_NS", 0)
        for process in server.family():
            freeze(process)
        found = doctor("--data", server.data)
        assert (len(found("server", "problem")), found("boards", "ok")) == (1, [])


def test_a_profiles_error_is_a_problem_and_the_rest_is_still_checked(tmp_path):
    folder = write_small(tmp_path / "profile", '[[redlines]]\nsensor = "No\\u001b[2Jsuch"\nabove = 1')
    result = invoke(folder, "--data", tmp_path)
    assert result.exit_code == 1
    assert result.output.startswith("PROBLEM  profile    config.toml:")
    assert ("fix: " in result.output, "GB are free" in result.output, "\x1b" in result.output) == (
        True,
        True,
        False,
    )


def test_without_a_profile_the_stand_is_not_taken_for_ready(tmp_path):
    found = doctor("--data", tmp_path)
    assert [len(found(check, "unknown")) for check in ("interface", "boards")] == [1, 1]
    assert found("profile", "problem") == ["None is named, and this account runs no server."]

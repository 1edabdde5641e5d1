"""Applying a draft to the real server, with boards on real sockets."""

import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import hotfire
from hotfire.journal.commands import Abort, SetPad
from hotfire.profile.load import load_profile
from hotfire.runs.finding import list_runs
from hotfire.runs.store import is_live
from hotfire.services.apply_link import ApplyLink
from hotfire.wire.packets import ActuatorCommand, ServerHeartbeat
from tests.editor.editing import apply, edit, follow, view
from tests.fake_boards import FakeBoards
from tests.serving import Server, TextClient, free_port, freeze, wait_for
from tests.stands.small import redline
from tests.web.clients import bearer, operator, stranger

LIMIT = ["redlines", 0, "above"]


@pytest.fixture(scope="module")
def stand(tmp_path_factory):
    folder = tmp_path_factory.mktemp("applying")
    accounts = {"control": "operator", "pad": "operator", "guest": "viewer"}
    with FakeBoards(folder / "profile", redline(above=650)) as boards:
        boards.start()
        with (
            Server(boards.folder, folder / "data", sim=False, accounts=accounts) as server,
            stranger(server, headers=bearer(server, "control")) as client,
        ):
            client.headers["connection"] = "close"  # each run has a web process of its own
            client.timeout = 60
            server.wait_until_ready()
            yield server, boards, client


def timeline(run):
    return "\n".join(event.text for event in hotfire.open_run(run).events)


def test_a_draft_becomes_a_new_run_of_the_same_server(stand):
    server, boards, client = stand
    config = boards.folder / "config.toml"
    before = config.read_text()
    server.ask(SetPad(True))
    seen = edit(client, "set", path=LIMIT, value=600)
    assert config.read_text() == before

    assert apply(client, seen) == ""
    old = follow(server)
    server.wait_until_ready()
    assert server.runtime.launch().profile.redlines[0].above == 600
    assert view(client)["differences"] == []  # on the same port, with the same token
    assert config.read_text() == before.replace("above = 650", "above = 600")
    assert (old / "profile/config.toml").read_text() == before
    assert not list(boards.folder.glob(".*"))

    status = server.status()
    assert status.crew.holder == "control"
    assert (status.crew.pad_locked_by, status.started) == ("a test", False)
    assert [alarm.text for alarm in status.alarms if alarm.key in ("core", "profile", "last run")] == []
    assert boards.times_ns(ActuatorCommand) == []
    since_ns = time.time_ns()
    wait_for(lambda: boards.times_ns(ServerHeartbeat, since_ns))

    wait_for(lambda: not is_live(old))
    assert (old / "events.parquet").exists()
    assert f"control asked to apply the profile {seen['digest'][:8]}" in timeline(old)
    assert server.run.name in timeline(old)
    wait_for(lambda: f"this run follows {old.name}" in timeline(server.run))
    server.ask(SetPad(False))


def test_a_profile_that_cannot_start_leaves_everything_as_it_was(stand):
    server, boards, client = stand
    core, runs = server.child("core").pid, list_runs(server.data)
    files = {path: path.stat().st_mtime_ns for path in boards.folder.rglob("*")}

    def refusal(path, value):
        reason = apply(client, edit(client, "set", path=path, value=value))
        edit(client, "discard")
        return reason

    assert refusal(LIMIT, "high") == "the draft has errors"
    descriptors = psutil.Process(server.process.pid).num_fds()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "cannot serve the command port" in refusal(
            ["actuator_service", "port"], taken.getsockname()[1]
        )
    assert "the heartbeat would stop" in refusal(["actuator_service", "bind_address"], "192.0.2.1")
    assert apply(client, view(client)) == "this profile is running already"

    seen = edit(client, "set", path=LIMIT, value=500)
    edit(client, "set", path=LIMIT, value=900)
    assert "has changed since you reviewed it" in apply(client, seen)
    client.post("/api/debug", json={"on": True})
    assert apply(client, view(client)) == "turn Debug off first"  # refused by the core, at the last step
    client.post("/api/debug", json={"on": False})
    with stranger(server, headers=bearer(server, "pad")) as other:
        assert apply(other, view(other)) == "control holds control"
    with stranger(server, headers=bearer(server, "guest")) as guest:
        assert view(guest)["authors"] == ["control"]
        assert guest.post("/api/profile/draft", json={}).status_code == 403
    edit(client, "discard")

    assert (server.child("core").pid, list_runs(server.data)) == (core, runs)
    assert {path: path.stat().st_mtime_ns for path in boards.folder.rglob("*")} == files
    wait_for(lambda: psutil.Process(server.process.pid).num_fds() <= descriptors)
    wait_for(lambda: sum("hotfire.services.core_loop" in each.cmdline() for each in server.family()) == 1)


def test_addresses_may_change_and_the_web_process_may_die_meanwhile(stand):
    server, boards, client = stand
    port = free_port(socket.SOCK_STREAM)
    edit(client, "set", path=["actuator_service", "port"], value=port)
    other = "0.0.0.0" if server.runtime.launch().profile.network.bind_ip != "0.0.0.0" else "127.0.0.1"
    seen = edit(client, "set", path=["network", "bind_ip"], value=other)  # on the same port
    web = server.child("web")
    freeze(server.process)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(apply, client, seen)
        wait_for(ApplyLink(server.runtime).open_order)
        web.kill()
        server.process.send_signal(signal.SIGCONT)
    follow(server)
    server.wait_until_ready()
    with TextClient(port) as text:
        assert text.ask("TRANSITION:Nowhere").startswith("ERR")
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as rival:
        rival.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        with pytest.raises(OSError, match="in use"):
            rival.bind(boards.server)


def test_a_core_that_is_lost_meanwhile_leaves_one_profile_both_running_and_in_the_folder(stand):
    server, boards, client = stand
    before = server.runtime.launch().profile.digest
    seen = edit(client, "set", path=LIMIT, value=570)
    freeze(server.child("core"))
    refusal = apply(client, seen)  # its successor finds the command in time, or too late
    if not refusal:
        follow(server)
    expected = before if refusal else seen["digest"]
    assert server.runtime.launch().profile.digest == expected
    wait_for(lambda: load_profile(boards.folder).profile.digest == expected)
    since_ns = time.time_ns()
    wait_for(lambda: boards.times_ns(ServerHeartbeat, since_ns))


def test_the_web_process_of_a_run_that_is_only_moments_old_lives_to_answer(stand):
    server, _, client = stand
    for limit in (560, 565):
        assert apply(client, edit(client, "set", path=LIMIT, value=limit)) == ""
        follow(server)


def test_an_abort_between_two_cores_is_carried_out_and_then_nothing_can_be_applied(stand):
    server, boards, client = stand
    seen = edit(client, "set", path=LIMIT, value=550)
    assert apply(client, seen) == ""
    assert server.ask(Abort()).outcome == "done"
    follow(server)
    assert server.status().abort_cause
    wait_for(lambda: boards.times_ns(ActuatorCommand))
    assert apply(client, edit(client, "set", path=LIMIT, value=540)) == "the stand must be at rest in Idle"


def test_a_stop_in_the_middle_ends_whole_and_a_read_only_folder_is_left_alone(tmp_path):
    with FakeBoards(tmp_path / "profile", redline(above=650)) as boards:
        config = boards.folder / "config.toml"
        before = config.read_text()
        config.chmod(0o444)
        with Server(boards.folder, tmp_path / "data", sim=False) as server, operator(server) as client:
            client.timeout = 60
            seen = edit(client, "set", path=LIMIT, value=600)
            assert seen["copies"] == str(server.data / "profiles")
            assert apply(client, seen) == ""
            server.stop()
            new, old = list_runs(server.data)
    assert config.read_text() == before
    copy = server.data / "profiles" / new.name / "profile"
    assert (copy / "config.toml").read_text() == before.replace("above = 650", "above = 600")
    assert str(copy) in server.output
    assert "asked to apply" in timeline(old)
    assert "The stand stopped: the server was told to stop" in timeline(new)

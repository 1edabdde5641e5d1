"""`hotfire.connect`, against a real server."""

import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import hotfire
from hotfire.accounts.store import Store
from hotfire.client import (
    AccessError,
    LinkError,
    LogLine,
    NoReadingError,
    RefusedError,
    Sample,
    UnknownOutcomeError,
)
from hotfire.client.link import Link
from tests.serving import Server, add_account, wait_for
from tests.web.clients import wait_until_operable


@pytest.fixture(scope="module")
def server(plain_example, tmp_path_factory):
    accounts = {"control": "operator", "pad": "operator", "guest": "viewer"}
    with Server(plain_example, tmp_path_factory.mktemp("data"), accounts=accounts) as server:
        wait_until_operable(server)
        yield server


@pytest.fixture
def stand(server):
    with hotfire.connect(server.url, server.tokens["control"]) as stand:
        yield stand


@pytest.fixture(autouse=True)
def patience_with_a_busy_machine(monkeypatch):
    monkeypatch.setattr("hotfire.client.stream._SILENCE_S", 30)


def test_importing_hotfire_loads_no_client():
    code = "import sys, hotfire; sys.exit(any(name in sys.modules for name in ('httpx', 'hotfire.client')))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_bad_arguments_are_explained(server, stand):
    with pytest.raises(ValueError, match="must be like http"):
        hotfire.connect("127.0.0.1:3000", "token")
    for token in ("", "wrong", "tökén"):
        with pytest.raises(AccessError, match="hotfire user token"):
            hotfire.connect(server.url, token)
    with pytest.raises(RefusedError, match="hold_ms: Input should be a valid integer"):
        stand.transition("Flow Test", 1.5)
    with pytest.raises(NoReadingError, match=r"no channel called 'Moon'.*Fuel Tank"):
        stand.stream("Moon")
    with pytest.raises(ValueError, match="starts with /api/"):
        stand.get(f"{server.url}/api/status")


def test_a_viewer_reads_and_cannot_command(server):
    with hotfire.connect(server.link, server.tokens["guest"] + "\n") as guest:
        assert abs(guest.read("fuel  tank")) < 10  # psi, while it is vented
        with pytest.raises(AccessError, match="a viewer may not"):
            guest.abort()


def test_the_stream_has_each_new_sample_once_and_the_events(stand):
    start_ns = stand.status().time_ns
    stream = stand.stream("Fuel Tank", duration_s=2)
    stand.note("after the start")
    items = list(stream)
    samples = [item for item in items if isinstance(item, Sample)]
    times = [sample.time_ns for sample in samples]
    assert {sample.channel for sample in samples} == {"Fuel Tank"}
    assert start_ns < times[0]
    assert times == sorted(set(times))
    lines = [item.text for item in items if isinstance(item, LogLine)]
    assert lines.count("control: after the start") == 1
    assert "The run started" not in lines


def test_a_stream_ends_with_its_account(server):
    with hotfire.connect(server.url, add_account(server.data, "brief", "viewer")) as stand:
        next(stream := stand.stream())
        with Store(server.data).changing() as book:
            book.accounts.remove(book.get("brief"))
        with pytest.raises(LinkError, match="your access has changed"):
            list(stream)


def test_a_command_that_is_held_up_expires(stand, monkeypatch):
    post = Link.post
    monkeypatch.setattr(Link, "post", lambda *arguments: time.sleep(1.6) or post(*arguments))
    with pytest.raises(RefusedError) as refused:
        stand.transition("Armed")
    assert refused.value.refusal == "expired"


def test_not_sent_is_told_from_not_answered():
    with socket.socket() as listener, ThreadPoolExecutor(1) as pool:
        listener.bind(("127.0.0.1", 0))
        link = Link(f"http://127.0.0.1:{listener.getsockname()[1]}", "token", None)
        with pytest.raises(LinkError, match="not sent"):
            link.post("/api/abort", None)
        listener.listen()
        sending = pool.submit(link.post, "/api/abort", None)
        with listener.accept()[0] as connection:
            connection.recv(4096)
        assert isinstance(sending.exception(), UnknownOutcomeError)


def test_commands_follow_the_consoles_rules(server, stand):
    stand.transition("Armed")
    with pytest.raises(RefusedError) as refused:
        stand.extend_burn()
    assert refused.value.refusal == "not burning"
    stand.set_debug(True)
    stand.set_valve("Fuel Vent", open=True)
    assert next(valve for valve in stand.status().valves if valve.name == "Fuel Vent").manual
    stand.bypass(redline := stand.status().redlines[0].name)
    assert stand.status().redlines[0].bypassed_by == "control"
    stand.bypass(redline, on=False)
    stand.new_poll()
    with pytest.raises(RefusedError, match="no station called Moon"):
        stand.vote("Moon", go=True)

    with hotfire.connect(server.url, server.tokens["pad"]) as pad:
        with pytest.raises(RefusedError, match="control holds control"):
            pad.set_debug(False)
        pad.set_pad(occupied=True)
        pad.set_countdown(600)
        pad.ask_for_control()
        stand.release_control(to="pad")
        status = pad.status()
        assert (status.crew.holder, status.crew.pad_locked_by) == ("pad", "pad")
        assert 570e9 < status.crew.countdown_ns - status.time_ns <= 600e9
    stand.abort()
    assert stand.wait_for(lambda status: status.abort_cause, 30).abort_cause == "called by control"
    stand.acknowledge()
    stand.take_control(over="pad")
    wait_for(lambda: "control took control over from pad" in [line.text for line in stand.events()])
    with pytest.raises(TimeoutError):
        stand.wait_for(lambda status: status.state == "Fire", 0)


def test_a_dead_sensor_has_no_value(stand):
    stand.post("/api/sim/inject", kind="dead_sensor", target="Chamber")
    wait_for(lambda: stand.readings()["Chamber"].value is None)
    with pytest.raises(NoReadingError, match="Chamber: "):
        stand.read("Chamber")

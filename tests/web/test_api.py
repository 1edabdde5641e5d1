import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psutil
import pytest

from hotfire.journal.records import SECOND
from hotfire.services.clock import now_ns
from tests.serving import freeze, wait_for
from tests.web.clients import live, operator, updates


@pytest.fixture
def server(unstarted):
    return unstarted


@pytest.fixture
def client(server):
    with operator(server) as client:
        yield client


def event_texts(client):
    return [line["text"] for line in client.get("/api/events").json()]


@contextmanager
def frozen_core(server):
    """With the supervisor, which would otherwise replace it."""
    processes = [psutil.Process(server.process.pid), server.child("core")]
    for process in processes:
        freeze(process)
    yield
    for process in reversed(processes):
        process.resume()


def test_commands_get_the_cores_answer_and_are_logged_by_name(server, client):
    refused = client.post("/api/transition", json={"state": "Fire"})
    assert (refused.status_code, refused.json()["refusal"]) == (409, "not in table")
    done = client.post("/api/transition", json={"state": "Armed"})
    assert (done.status_code, done.json()["outcome"]) == (200, "done")
    wait_for(lambda: client.get("/api/status").json()["state"] == "Armed")
    wait_for(lambda: "operator asked to enter Armed: done" in event_texts(client))
    assert client.post("/api/extend").json()["refusal"] == "not burning"


def test_bad_input_is_named_and_changes_nothing(server, client):
    for route, body, field in [
        ("transition", '{"state": "Armed", "hold": 5}', "hold"),
        ("transition", '{"state": "Armed", "hold_ms": NaN}', "hold_ms"),
        ("transition", '{"state": "Armed", "hold_ms": 1e30}', "hold_ms"),
        ("transition", '{"state": "Armed", "issued_ns": 0}', "issued_ns"),
        ("transition", '{"state": "\\ud800"}', "state"),
        ("transition", '{"state": "Armed", "plan": [{"valve": "Fuel Main"}]}', "delay_ms"),
        ("valve", '{"valve": "Fuel Main", "open": "no"}', "open"),
        ("sim/inject", '{"kind": "delay", "amount": Infinity}', "amount"),
    ]:
        response = client.post(f"/api/{route}", content=body, headers={"content-type": "application/json"})
        assert (response.status_code, response.json()["detail"][0]["loc"][-1]) == (422, field)
    assert not server.status().started


def test_a_command_that_a_dead_link_held_up_expires(server, client):
    """S4"""
    seen_ns = client.get("/api/status").json()["time_ns"] - 2 * SECOND
    answer = client.post("/api/transition", json={"state": "Vent", "issued_ns": seen_ns}).json()
    assert (answer["outcome"], answer["refusal"]) == ("refused", "expired")


def test_a_stopped_core_is_unhealthy_and_its_silence_is_unknown(server, client):
    with frozen_core(server):
        response = client.post("/api/transition", json={"state": "Armed"})
        assert (response.status_code, response.json()["outcome"]) == (504, "unknown")
        assert client.get("/api/health").status_code == 503
        assert client.get("/api/status").status_code == 503
    wait_for(lambda: any("enter Armed: refused (expired" in text for text in event_texts(client)))


def test_abort_passes_commands_that_hold_every_thread(server, client):
    web = server.child("web")

    def waiting():
        return sum("client-" in (link.laddr or "") for link in web.net_connections("unix"))

    with ThreadPoolExecutor(30) as senders, frozen_core(server):
        others = [senders.submit(client.post, "/api/debug", json={"on": True}) for _ in range(24)]
        wait_for(lambda: waiting() == 8)
        senders.submit(client.post, "/api/abort")
        wait_for(lambda: waiting() == 9 or any(other.done() for other in others))
        assert not any(other.done() for other in others)
    wait_for(lambda: server.status().abort_cause == "called by operator")
    assert not server.status().debug


def test_debug_counts_strangers_packets_and_lists_the_processes(server, client):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as stray:
        stray.sendto(b"hello", ("127.0.0.1", server.runtime.launch().server_port))
    wait_for(lambda: client.get("/api/debug").json()["rejects"]["unknown_senders"])
    debug = client.get("/api/debug").json()
    assert list(debug["rejects"]["unknown_senders"].values()) == [1]
    assert {"core", "web", "recorder"} <= {process["name"] for process in debug["host"]["processes"]}
    assert debug["host"]["receive_buffer_bytes"] > 0


def test_a_browser_that_stops_answering_is_sent_no_more_and_delays_nobody(server):
    with live(server) as stuck, live(server) as sound:
        stuck.recv(30), stuck.recv(30)
        until_ns = now_ns() + SECOND
        next(update for update in updates(sound) if update["now_ns"] > until_ns)
        with pytest.raises(TimeoutError):
            stuck.recv(0)

        stuck.send("next")
        caught_up = next(updates(stuck))
        assert caught_up["thinned"]
        assert caught_up["now_ns"] > until_ns


def test_history_and_events_come_back_after_a_restart(server, client):
    before_ms = now_ns() / 1e6
    web = server.child("web")
    web.kill()
    wait_for(lambda: server.child("web").pid != web.pid)
    with live(server) as socket:
        patches = (patch for update in updates(socket) for patch in update["traces"])
        first = next(patch for patch in patches if patch["channel"] == "Fuel Tank" and patch["values"])
    assert first["from_ms"] + first["offsets_ms"][0] < before_ms
    assert "The run started" in event_texts(client)


def test_a_fault_is_checked_and_journalled(client):
    refused = client.post("/api/sim/inject", json={"kind": "dead_sensor", "target": "Moon"})
    assert refused.status_code == 409
    assert "Fuel Tank" in refused.json()["reason"]

    fault = {"kind": "dead_sensor", "target": "Chamber", "amount": None}
    assert client.post("/api/sim/inject", json=fault).status_code == 200
    assert client.get("/api/sim").json()["active"] == [fault]
    wait_for(lambda: "operator: injected the simulated fault: dead sensor (Chamber)" in event_texts(client))


def test_abort_ends_a_scenario(server, client):
    assert client.post("/api/sim/play", json={"scenario": "../config"}).status_code == 409
    assert client.post("/api/sim/play", json={"scenario": "nominal"}).status_code == 200
    assert "still playing" in client.post("/api/sim/play", json={"scenario": "nominal"}).json()["reason"]
    wait_for(lambda: server.status().started)
    client.post("/api/abort")
    wait_for(lambda: client.get("/api/sim").json()["playback"]["outcome"] == "stopped")
    server.wait_for_state("Abort Vent")

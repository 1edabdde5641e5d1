"""A1: nobody commands unnamed."""

import socket
from contextlib import ExitStack

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from hotfire.sim.example import EXAMPLE
from hotfire.web.app import create_api
from hotfire.web.base import MAX_CONNECTIONS
from hotfire.web.live import MAX_SOCKETS
from tests.serving import Server, wait_for
from tests.web.clients import live, operator, stranger, updates

ROUTES = [
    ("GET", "/"),
    ("GET", "/no/such/page"),
    *(
        (method.upper(), path)
        for path, methods in create_api(simulated=True).openapi()["paths"].items()
        for method in methods
        if path != "/api/health"
    ),
]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(EXAMPLE, tmp_path_factory.mktemp("data")) as server:
        yield server


def answers(client, **options):
    return {client.request(method, path, **options).status_code for method, path in ROUTES}


@pytest.mark.parametrize(
    "identity", [None, "", "Bearer", "Bearer wrong", b"Bearer \xe9", "Basic b3BlcmF0b3I6"]
)
def test_every_route_refuses_a_stranger(server, identity):
    assert ("POST", "/api/abort") in ROUTES
    headers = {} if identity is None else {"authorization": identity}
    with stranger(server) as client:
        assert answers(client, headers=headers) == {401}
    assert not server.status().started


@pytest.mark.parametrize("value", ["", "operator", "{token}"])
def test_a_made_up_cookie_is_no_identity(server, value):
    with stranger(server) as client:
        cookie = f"hotfire-{client.base_url.port}={value.format(token=server.token)}"
        assert answers(client, headers={"cookie": cookie}) == {401}


@pytest.mark.parametrize("origin", ["http://example.com", "http://127.0.0.1:1", "null", ""])
def test_every_route_refuses_a_page_of_another_origin(server, origin):
    with operator(server) as client:
        assert answers(client, headers={"origin": origin}) == {403}
    assert not server.status().started


@pytest.mark.parametrize("host", ["example.com", "127.0.0.1.example.com:3000", "localhost:99999", "[x]"])
def test_every_route_refuses_a_name_that_is_not_this_machines(server, host):
    with operator(server) as client:
        assert answers(client, headers={"host": host, "origin": f"http://{host}"}) == {400}


@pytest.mark.parametrize("options", [{"headers": {}}, {"origin": "http://127.0.0.1:1"}])
def test_the_websocket_has_the_same_gate(server, options):
    with pytest.raises(InvalidStatus, match="403"), live(server, **options):
        pass


def test_what_is_public_holds_no_secret(server):
    with stranger(server) as client:
        assert client.get("/api/health").json() == {"ok": True}
        assert "/api/abort" in client.get("/openapi.json").json()["paths"]
        assert server.token not in client.get("/signin").text
        assert client.get("/assets/%2e%2e/index.html").status_code == 404
    with operator(server) as client:
        assert client.get("/docs").status_code == 404


def test_the_link_starts_a_session_that_outlives_the_web_process(server):
    with stranger(server) as client:
        assert "set-cookie" not in client.get("/signin?token=wr%C3%B6ng").headers
        response = client.get(server.link)
        assert (response.status_code, response.headers["location"]) == (303, "/")
        cookie = response.headers["set-cookie"]
        assert cookie.startswith(f"hotfire-{client.base_url.port}=")
        assert {"HttpOnly", "SameSite=strict"} <= set(cookie.split("; "))
        assert server.token not in cookie

        web = server.child("web")
        web.kill()
        wait_for(lambda: server.child("web").pid != web.pid)
        assert client.get("/api/stand").status_code == 200
    assert server.output.count(server.token) == 1


def test_a_large_body_is_refused(server):
    with operator(server) as client:
        assert client.post("/api/transition", json={"state": "x" * 20_000}).status_code == 413


def test_websockets_are_limited_and_a_closed_one_makes_room(server):
    with ExitStack() as sockets:
        for _ in range(MAX_SOCKETS):
            sockets.enter_context(live(server)).recv(30)
        with live(server) as extra, pytest.raises(ConnectionClosed, match="consoles are open already"):
            extra.recv(30)
    with operator(server) as client:
        wait_for(lambda: client.get("/api/debug").json()["consoles"] == 0)
    with live(server) as socket:
        assert next(updates(socket))["status"]["state"] == "Idle"


def test_idle_connections_give_way_to_a_new_one(server):
    with ExitStack() as sockets, operator(server) as client:
        address = (client.base_url.host, client.base_url.port)
        idle = [sockets.enter_context(socket.create_connection(address, 30)) for _ in range(MAX_CONNECTIONS)]
        assert client.get("/api/stand").status_code == 200
        assert idle[0].recv(1) == b""

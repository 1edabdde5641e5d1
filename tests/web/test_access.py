"""A1 and A2: nobody commands unnamed, and a viewer changes nothing."""

import re
import socket
from contextlib import ExitStack

import pytest
from fastapi.routing import APIWebSocketRoute, iter_route_contexts
from starlette.routing import Mount
from websockets.exceptions import ConnectionClosed, InvalidStatus

from hotfire.sim.example import EXAMPLE
from hotfire.web.app import create_api
from hotfire.web.base import MAX_CONNECTIONS
from hotfire.web.live import KEPT_FOR_OPERATORS, MAX_SOCKETS
from tests.serving import Server, wait_for
from tests.web.clients import bearer, live, sign_in, stranger, updates

PUBLIC = {("GET", "/signin"), ("POST", "/signin"), ("GET", "/api/health"), ("GET", "/openapi.json")}
PUBLIC |= {("HEAD", path) for method, path in PUBLIC if method == "GET"}


def every_route():
    """From the app itself, so that a new one cannot be missed, even if it is left out of the schema."""
    for route in iter_route_contexts(create_api(simulated=True).routes):
        path = re.sub(r"\{[^}]+\}", "x", route.path)
        if isinstance(route.original_route, Mount):
            assert path == "/assets"
        elif isinstance(route.original_route, APIWebSocketRoute):
            yield "WebSocket", path
        else:
            yield from ((method, path) for method in route.methods)


FOUND = set(every_route())
SOCKETS = sorted(path for method, path in FOUND if method == "WebSocket")
ROUTES = sorted({route for route in FOUND - PUBLIC if route[0] != "WebSocket"} | {("GET", "/no/such/page")})
CHANGES = [
    (method, path) for method, path in ROUTES if method not in ("GET", "HEAD") and path != "/api/signout"
]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    accounts = {"control": "operator", "guest": "viewer"}
    with Server(EXAMPLE, tmp_path_factory.mktemp("data"), accounts=accounts) as server:
        yield server


@pytest.fixture
def control(server):
    with stranger(server, headers=bearer(server, "control")) as client:
        yield client


@pytest.fixture(autouse=True)
def nothing_changes(server, control):
    yield
    assert not server.status().started
    assert server.status().crew.holder is None
    assert [line for line in control.get("/api/events").json() if line["kind"] == "command"] == []


def answers(client, routes=ROUTES, **options):
    return {client.request(method, path, **options).status_code for method, path in routes}


def test_the_walk_finds_hidden_nested_and_socket_routes():
    assert {("POST", "/api/abort"), ("POST", "/api/calibration/zero"), ("POST", "/api/countdown")} < {
        *CHANGES
    }
    assert {("GET", "/calibration"), ("PUT", "/api/runs/x/description")} < {*ROUTES}
    assert "/api/live" in SOCKETS


@pytest.mark.parametrize(
    "identity", [None, "", "Bearer", "Bearer wrong", b"Bearer \xe9", "Basic b3BlcmF0b3I6"]
)
def test_every_route_refuses_a_stranger(server, identity):
    headers = {} if identity is None else {"authorization": identity}
    with stranger(server) as client:
        assert answers(client, headers=headers) == {401}


def test_once_there_are_accounts_the_links_token_is_no_identity(server):
    token = server.runtime.launch().token
    assert token not in server.output
    with stranger(server) as client:
        assert client.get("/signin", params={"token": token}).status_code == 401
        assert answers(client, headers={"authorization": f"Bearer {token}"}) == {401}


@pytest.mark.parametrize("value", ["", ".", "control", "{token}"])
def test_a_made_up_cookie_is_no_identity(server, value):
    with stranger(server) as client:
        cookie = f"hotfire-{client.base_url.port}={value.format(token=server.tokens['control'])}"
        assert answers(client, headers={"cookie": cookie}) == {401}


def test_a_viewer_reads_and_changes_nothing(server):
    with stranger(server) as browser, stranger(server, headers=bearer(server, "guest")) as script:
        assert sign_in(browser, "guest").status_code == 204
        for client in (browser, script):
            assert answers(client, CHANGES, json={}) == {403}
            assert client.get("/api/status").status_code == 200
    with live(server, bearer(server, "guest")) as socket:
        socket.send('{"state": "Armed"}')
        assert next(updates(socket))["status"]["state"] == "Idle"


@pytest.mark.parametrize("origin", ["http://example.com", "http://127.0.0.1:1", "https://{host}", "null", ""])
def test_every_route_refuses_a_page_of_another_origin(control, origin):
    headers = {"origin": origin.format(host=control.base_url.netloc.decode())}
    assert answers(control, [*ROUTES, *PUBLIC], headers=headers) == {403}


@pytest.mark.parametrize("host", ["example.com", "127.0.0.1.example.com:3000", "localhost:99999", "[x]"])
def test_every_route_refuses_a_name_that_is_not_this_machines(control, host):
    assert answers(control, [*ROUTES, *PUBLIC], headers={"host": host, "origin": f"http://{host}"}) == {400}


@pytest.mark.parametrize("path", SOCKETS)
def test_every_websocket_has_the_same_gate(server, path):
    for headers in ({}, {"authorization": ""}, bearer(server, "control") | {"origin": "http://127.0.0.1:1"}):
        with pytest.raises(InvalidStatus, match="403"), live(server, headers, path):
            pass


def test_what_is_public_holds_no_secret(server, control):
    with stranger(server) as client:
        assert client.get("/api/health").json() == {"ok": True}
        assert "/api/abort" in client.get("/openapi.json").json()["paths"]
        assert server.runtime.launch().token not in client.get("/signin").text
        assert client.get("/assets/%2e%2e/index.html").status_code == 404
        assert client.post("/assets/x").status_code == 401
    assert control.get("/docs").status_code == 404


def test_a_large_body_is_refused(control):
    assert control.post("/api/transition", json={"state": "x" * 20_000}).status_code == 413


def test_websockets_are_limited_and_a_closed_one_makes_room(server, control):
    headers = bearer(server, "control")
    wait_for(lambda: control.get("/api/debug").json()["consoles"] == 0)
    with ExitStack() as sockets:
        for _ in range(MAX_SOCKETS - KEPT_FOR_OPERATORS):
            sockets.enter_context(live(server, bearer(server, "guest"))).recv(30)
        with live(server, bearer(server, "guest")) as extra, pytest.raises(ConnectionClosed):
            extra.recv(30)
        for _ in range(KEPT_FOR_OPERATORS):
            sockets.enter_context(live(server, headers)).recv(30)
        with (
            live(server, headers) as extra,
            pytest.raises(ConnectionClosed, match="consoles are open already"),
        ):
            extra.recv(30)
    wait_for(lambda: control.get("/api/debug").json()["consoles"] == 0)
    with live(server, headers) as socket:
        assert next(updates(socket))["status"]["state"] == "Idle"


def test_idle_connections_give_way_to_a_new_one(control):
    with ExitStack() as sockets:
        address = (control.base_url.host, control.base_url.port)
        idle = [sockets.enter_context(socket.create_connection(address, 30)) for _ in range(MAX_CONNECTIONS)]
        assert control.get("/api/stand").status_code == 200
        assert idle[0].recv(1) == b""

"""Clients of a running server's web API."""

import json

import httpx
from websockets.sync.client import connect

from tests.serving import password_of, wait_for


def wait_until_operable(server):
    """The example's boards are active and its tanks read. Its load cells take some seconds more."""

    def is_operable():
        status = server.status()
        tanks = [reading for reading in status.readings if reading.name.endswith("Tank")]
        return all(b.link == "active" for b in status.boards) and not any(tank.problem for tank in tanks)

    wait_for(is_operable)


def stranger(server, **options):
    return httpx.Client(base_url=server.url, trust_env=False, timeout=30, **options)


def operator(server):
    return stranger(server, headers={"authorization": f"Bearer {server.token}"})


def bearer(server, name):
    return {"authorization": f"Bearer {server.tokens[name]}"}


def sign_in(client, name, password=None):
    """Gives the client a session's cookie, if the answer is 204."""
    return client.post("/signin", json={"name": name, "password": password or password_of(name)})


def live(server, headers=None, path="/api/live", **options):
    """The WebSocket, as the operator unless other headers are given."""
    if headers is None:
        headers = {"authorization": f"Bearer {server.token}"}
    url = server.url.replace("http", "ws") + path
    return connect(url, additional_headers=headers, proxy=None, **options)


def updates(socket):
    while True:
        update = json.loads(socket.recv(30))
        socket.send("next")
        yield update

"""Clients of a running server's web API."""

import json

import httpx
from websockets.sync.client import connect


def stranger(server, **options):
    return httpx.Client(base_url=server.url, trust_env=False, timeout=30, **options)


def operator(server):
    return stranger(server, headers={"authorization": f"Bearer {server.token}"})


def live(server, headers=None, **options):
    """The WebSocket, as the operator unless other headers are given."""
    if headers is None:
        headers = {"authorization": f"Bearer {server.token}"}
    url = server.url.replace("http", "ws") + "/api/live"
    return connect(url, additional_headers=headers, proxy=None, **options)


def updates(socket):
    while True:
        update = json.loads(socket.recv(30))
        socket.send("next")
        yield update

"""The profile editor's routes, as a page uses them."""

from pathlib import Path

from hotfire.services.runtime import Runtime
from tests.serving import wait_for


def view(client):
    response = client.get("/api/profile/draft")
    assert response.status_code == 200, response.text
    return response.json()


def edit(client, do, **fields):
    """Returns the new view."""
    body = {"revision": client.get("/api/profile/revision").json(), "edit": {"do": do, **fields}}
    response = client.post("/api/profile/draft", json=body)
    assert response.status_code == 200, response.text
    return response.json()


def apply(client, seen):
    """Returns why it was refused, or ""."""
    body = {"revision": seen["revision"], "digest": seen["digest"] or ""}
    return client.post("/api/profile/apply", json=body, timeout=60).json()["reason"]


def follow(server):
    """Wait for the server's next run, and look at that one from now on. Returns the old run's folder."""
    old = server.run
    wait_for(lambda: server.runtime.launch().run != str(old.resolve()))
    server.runtime = Runtime.of(server.data)
    server.run = Path(server.runtime.launch().run)
    wait_for(lambda: server.status() and all(process.pid for process in server.runtime.host().processes))
    return old

"""Sessions, control and its hand-over, and changes to the accounts of a running server."""

import http.client
import itertools
import json
import shutil
from contextlib import ExitStack, suppress

import httpx
import pytest
from typer.testing import CliRunner
from websockets.exceptions import ConnectionClosed

from hotfire.accounts.attempts import MAX_WRONG
from hotfire.accounts.book import hash_password
from hotfire.accounts.store import Store
from hotfire.cli.user import app as user_app
from hotfire.services.runtime import Runtime
from tests.serving import Server, TextClient, add_account, password_of, wait_for
from tests.stands.example import write_example
from tests.web.clients import live, operator, sign_in, stranger, updates, wait_until_operable

_numbers = itertools.count(1)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    profile = write_example(tmp_path_factory.mktemp("stand") / "profile")
    with Server(profile, profile.parent / "data", accounts={"guest": "viewer"}) as server:
        yield server


@pytest.fixture
def person(server):
    """Makes a new account, and returns a client that has signed in to it."""
    with ExitStack() as clients:

        def make(role="operator"):
            client = clients.enter_context(stranger(server))
            client.name = f"{role}-{next(_numbers)}"
            client.token = add_account(server.data, client.name, role)
            assert sign_in(client, client.name).status_code == 204
            return client

        yield make
    with Store(server.data).changing() as book:
        book.accounts = [book.get("guest")]
    wait_for(lambda: server.status().crew.holder is None and not server.status().crew.asking)


def cookie_of(client):
    return {"cookie": "; ".join(f"{name}={value}" for name, value in client.cookies.items())}


def control(client, verb, **body):
    reply = client.post(f"/api/control/{verb}", json=body).json()
    return reply["refusal"] or reply["outcome"]


def wait_for_line(client, text):
    wait_for(lambda: any(text in line["text"] for line in client.get("/api/events").json()))


def restart_web(server):
    web = server.child("web")
    web.kill()
    wait_for(lambda: server.child("web").pid != web.pid)


def test_control_is_asked_for_handed_over_and_taken_over(server, person):
    first, second = person(), person()
    assert first.post("/api/debug", json={"on": False}).status_code == 200
    assert server.status().crew.holder == first.name
    assert second.post("/api/debug", json={"on": False}).json()["reason"] == f"{first.name} holds control"
    assert second.post("/api/calibration/trust", json={}).status_code == 409
    assert control(second, "take") == "no control"
    assert control(first, "release", to=second.name) == "other"

    assert control(second, "ask") == "done"
    assert server.status().crew.asking == [second.name]
    assert control(first, "release", to=second.name) == "done"
    assert control(first, "take", over=second.name) == "done"
    wait_for_line(first, f"{first.name} handed control to {second.name}")
    wait_for_line(first, f"{first.name} took control over from {second.name}")


def test_a_peer_yields_to_the_holder(server, person):
    holder = person()
    assert control(holder, "take") == "done"
    with TextClient(server.command_port) as peer:
        assert peer.ask("DEBUG_MODE:0") == f"ERR:{holder.name} holds control"
    assert control(holder, "release") == "done"
    with TextClient(server.command_port) as peer:
        assert peer.ask("DEBUG_MODE:0") == "OK"
    assert server.status().crew.holder is None


@pytest.mark.parametrize(
    ("change", "status", "line"),
    [
        (lambda book, name: book.accounts.remove(book.get(name)), 401, "the account was removed"),
        (lambda book, name: setattr(book.get(name), "role", "viewer"), 403, "the role is now viewer"),
        (
            lambda book, name: setattr(book.get(name), "password_hash", hash_password("another one")),
            401,
            "the password was changed",
        ),
    ],
)
def test_a_change_stops_the_next_command_closes_sockets_and_frees_control(
    server, person, change, status, line
):
    """A2"""
    leaver, other = person(), person()
    assert control(leaver, "take") == "done"
    with live(server, cookie_of(leaver)) as socket, live(server, cookie_of(other)) as kept:
        assert {leaver.name, other.name} == {each["name"] for each in other.get("/api/people").json()}
        with Store(server.data).changing() as book:
            change(book, leaver.name)
        assert leaver.post("/api/note", json={"text": "still here"}).status_code == status
        with pytest.raises(ConnectionClosed, match="your access has changed"):
            list(socket)
        wait_for(lambda: server.status().crew.holder is None)
        next(u for u in updates(kept) if any(e["text"] == f"{leaver.name}: {line}" for e in u["events"]))


def test_a_command_that_is_half_sent_does_not_outlast_a_removal(server, person):
    leaver, other = person(), person()
    body = json.dumps({"text": "from beyond"}).encode()
    slow = http.client.HTTPConnection(leaver.base_url.host, leaver.base_url.port, timeout=30)
    headers = cookie_of(leaver) | {"content-type": "application/json", "content-length": len(body)}
    slow.request("POST", "/api/note", headers=headers)
    other.get("/api/session")  # by now the gate has seen those headers
    with Store(server.data).changing() as book:
        book.accounts.remove(book.get(leaver.name))
    slow.send(body)
    assert slow.getresponse().status in (400, 401)
    slow.close()


def test_a_scenario_ends_with_its_player_though_they_hold_no_control(server, person):
    leaves, stays = person(), person()
    wait_until_operable(server)
    fault = {"kind": "dead_sensor", "target": "Fuel Tank"}  # so it waits, with no command given yet
    assert stays.post("/api/sim/inject", json=fault).status_code == 200
    wait_for(lambda: any(each.problem for each in server.status().readings if each.name == "Fuel Tank"))
    assert leaves.post("/api/sim/play", json={"scenario": "nominal"}).status_code == 200
    with Store(server.data).changing() as book:
        book.accounts.remove(book.get(leaves.name))
    wait_for(lambda: stays.get("/api/sim").json()["playback"]["outcome"] != "playing")
    assert stays.post("/api/sim/clear", json=fault).status_code == 200
    assert stays.get("/api/sim").json()["playback"]["outcome"] == "stopped"


def test_a_note_is_one_line_that_no_terminal_obeys(person):
    writer = person()
    assert writer.post("/api/note", json={"text": "a\n\x1b[2Kb\u202ec"}).status_code == 200
    wait_for_line(writer, rf"{writer.name}: a \x1b[2Kb\u202ec")


def test_a_revoked_token_stops_at_once(server, person):
    owner = person()
    headers = {"authorization": f"Bearer {owner.token}"}
    with live(server, headers) as socket:
        with Store(server.data).changing() as book:
            book.get(owner.name).revoke_token("tests")
        with pytest.raises(ConnectionClosed, match="your access has changed"):
            list(socket)
    assert owner.get("/api/status", headers=headers).status_code == 401
    assert owner.get("/api/status").status_code == 200


def test_sign_ins_and_refusals_are_on_the_timeline(person):
    viewer = person("viewer")
    viewer.post("/api/abort")
    wait_for_line(viewer, f"{viewer.name}: signed in as viewer from 127.0.0.1")
    wait_for_line(viewer, f"{viewer.name}: was refused POST /api/abort from 127.0.0.1 (a viewer may not")
    assert viewer.post("/api/signout").status_code == 204


def test_guesses_lock_out_only_the_guesser(server, person):
    target = person()
    with stranger(server, transport=httpx.HTTPTransport(local_address="127.0.0.2")) as guesser:
        wrong = [sign_in(guesser, target.name, "a guess") for _ in range(MAX_WRONG)]
        unknown = sign_in(guesser, "nobody")
        assert {(each.status_code, each.text) for each in wrong} == {(401, unknown.text)}
        limited = sign_in(guesser, target.name.upper())
        assert limited.status_code == 429
        assert 0 < int(limited.headers["retry-after"]) <= 60
    assert control(target, "take") == "done"
    with stranger(server) as elsewhere:
        assert sign_in(elsewhere, f" {target.name.upper()} ", password_of(target.name)).status_code == 204


@pytest.mark.parametrize(
    "body", ["{}", '{"name": "guest", "password": ""}', '{"name": "x", "password": "\\ud800"}']
)
def test_a_malformed_sign_in_is_refused(server, body):
    with stranger(server) as client:
        response = client.post("/signin", content=body, headers={"content-type": "application/json"})
        assert response.status_code == 422


def test_sessions_sign_outs_and_control_outlast_a_new_run(server, person):
    stays, leaves = person(), person()
    old_cookie, old_run = cookie_of(leaves), stays.get("/api/stand").json()["run"]
    assert leaves.post("/api/signout").status_code == 204
    change = {"do": "set", "path": ["network", "command_deadline_ms"], "value": 5000}
    revision = stays.get("/api/profile/revision").json()
    draft = stays.post("/api/profile/draft", json={"revision": revision, "edit": change}).json()
    applied = stays.post("/api/profile/apply", json={key: draft[key] for key in ("revision", "digest")})
    assert applied.json()["reason"] == ""

    def is_new_run():
        with suppress(httpx.TransportError):  # the old web process is closing
            return stays.get("/api/stand").json()["run"] != old_run

    wait_for(is_new_run, 120)
    server.runtime = Runtime.of(server.data)  # its slots are new
    assert leaves.get("/api/status", headers=old_cookie).status_code == 401
    assert wait_for(server.status).crew.holder == stays.name


def test_a_lost_store_and_a_restart_neither_open_the_door_nor_take_abort(server, person, tmp_path):
    stays, leaves = person(), person()
    assert control(leaves, "take") == "done"
    old_cookie = cookie_of(leaves)
    assert leaves.post("/api/signout").status_code == 204
    wait_for(lambda: server.status().crew.holder is None)
    assert control(stays, "take") == "done"

    store = Store(server.data)
    shutil.copytree(store.folder, tmp_path / "kept")
    store.file.write_text('{"format": 1, "acc')
    server.wait_for_alarm("accounts.json cannot be read")
    assert stays.get("/api/status").status_code == 200
    shutil.rmtree(store.folder)
    restart_web(server)

    assert leaves.get("/api/status", headers=old_cookie).status_code == 401
    assert leaves.get("/signin", params={"token": server.runtime.launch().token}).status_code == 401
    assert stays.post("/api/abort").json()["outcome"] == "done"
    assert server.status().crew.holder == stays.name
    shutil.copytree(tmp_path / "kept", store.folder)
    wait_for(lambda: not any(alarm.active for alarm in server.status().alarms if alarm.key == "accounts"))


def test_the_link_works_across_a_restart_and_until_there_is_an_account(plain_example, tmp_path):
    with Server(plain_example, tmp_path) as server, stranger(server) as browser, operator(server) as script:
        assert "set-cookie" not in browser.get("/signin?token=wr%C3%B6ng").headers
        response = browser.get(server.link)
        assert (response.status_code, response.headers["location"]) == (303, "/")
        cookie = response.headers["set-cookie"]
        assert cookie.startswith(f"hotfire-{browser.base_url.port}=")
        assert {"HttpOnly", "SameSite=strict"} <= set(cookie.split("; "))
        assert server.token not in cookie

        restart_web(server)
        assert control(browser, "take") == "done"
        assert server.output.count(server.token) == 1

        add_account(server.data, "operator", "operator")
        assert {client.post("/api/abort").status_code for client in (browser, script)} == {401}
        wait_for(lambda: server.status().crew.holder is None)


def test_the_first_account_waits_for_the_end_of_a_test(plain_example, tmp_path):
    def add():
        return CliRunner().invoke(user_app, ["add", "guest", "--data", tmp_path], "long enough\n")

    with Server(plain_example, tmp_path) as server, operator(server) as console:
        wait_until_operable(server)
        server.go("Armed")
        wait_for(lambda: server.status().state == "Armed")
        assert "signs every console out" in add().stderr
        assert console.get("/api/session").status_code == 200
        server.go("Idle")
        server.wait_for_state("Idle")
        assert add().exit_code == 0

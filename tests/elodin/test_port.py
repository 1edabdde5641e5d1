"""The port of a real server, on a simulated stand."""

import select
import socket
from contextlib import ExitStack

import pytest

from hotfire import open_run
from hotfire.journal.commands import ReleaseControl, TakeControl
from hotfire.services.core_link import CoreLink
from hotfire.services.elodin import connection
from hotfire.services.elodin.exchange import Client
from hotfire.services.runtime import Runtime, StartError
from hotfire.services.sockets import _elodin_port, open_sockets, reopen_sockets
from tests.elodin.bench import published
from tests.elodin.client import (
    CALIBRATION,
    NAVIGATION,
    Elodin,
    command,
    errors,
    named,
    navigation,
    packet,
    port_of,
    row,
    rows,
    subscribe,
    table,
    vtable,
)
from tests.serving import Server, hotfire, wait_for
from tests.stands.small import load, redline, write_small
from tests.web.clients import operator

BAY, LOG = b"\x70\x01", b"\x70\x02"
UNLISTED = "127.0.0.2"
DECLARED = '[publishers.bay]\nstale_ms = 60000\nchannels."Bay" = { component = "bay.p", unit = "psi" }\n'
TANK_RAW, TANK = b"\x20\x01", b"\x20\x11"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("elodin")
    profile = write_small(folder / "profile", DECLARED + redline("Bay", above=50, states=["Armed"]))
    with Server(profile, folder / "data") as server:
        with Elodin(port_of(server)) as client:
            assert client.ask(table(BAY, ("bay.p", "f", 0)) + row(BAY, "f", 1)) == []
        wait_for(lambda: not any(reading.problem for reading in server.status().readings))
        server.profile = profile
        yield server


def logged(server, words):
    return wait_for(lambda: [event.text for event in open_run(server.run).events if words in event.text])


def test_a_subscriber_gets_every_sample_once_as_the_run_has_it(server):
    with Elodin(port_of(server), UNLISTED) as client:
        client.ask(subscribe(TANK_RAW) + subscribe(TANK) * 3)
        client.until(lambda heard: len(rows(heard, TANK, "21x")) >= 50)
    raw, calibrated = rows(client.heard, TANK_RAW, "QB3xIIB"), rows(client.heard, TANK, "QB3xfIB")
    first_us, last_us = calibrated[0][0] // 1000, calibrated[-1][0] // 1000

    def stored():
        tank = open_run(server.run).samples("Tank")
        times_us = tank.time_ns // 1000
        return (
            len(tank)
            and times_us[-1] >= last_us
            and tank.take((times_us >= first_us) & (times_us <= last_us))
        )

    tank = wait_for(stored)
    assert [(row[0] // 1000, row[2], row[3]) for row in calibrated] == list(
        zip(tank.time_ns // 1000, tank.value, tank.raw, strict=True)
    )
    assert [row[2] for row in raw[:40]] == tank.raw[:40].tolist()


def test_a_peer_calibrates_under_its_name_and_yields_to_an_operator(server):
    def as_operator(asked):
        """As the printed link's holder: the server soon frees control that is held by no known operator."""
        with CoreLink(server.runtime, 10_000) as link:
            assert link.ask("operator", asked, operator="operator").outcome == "done"

    def is_done(sent):
        return not errors(client.ask(sent))  # a capture needs a whole window of samples

    with Elodin(port_of(server)) as client:
        client.ask(subscribe(CALIBRATION))
        wait_for(lambda: is_done(command(0, 2103)))
        assert rows(client.heard, CALIBRATION, "QBxHf") == [(1, 0, 2103, 0)]
        assert logged(server, "bench scripts asked to zero Line: done")
        as_operator(TakeControl())
        assert errors(client.ask(command(4, 2103))) == ["refused: operator holds control"]
        as_operator(ReleaseControl())
        assert is_done(command(4, 2103))


def test_a_short_row_is_an_alarm(server):
    with Elodin(port_of(server)) as client:
        assert errors(client.ask(packet(1, NAVIGATION, bytes(111)))) == ["impeller buffer underflow"]
    server.wait_for_alarm("Elodin table 45 00: rows from bench scripts (127.0.0.1) are refused")


def test_http_is_dropped(server):
    with Elodin(port_of(server)) as client:
        client.send(b"POST / HTTP/1.1\r\n\r\n" + command(4, 2101))
        assert (client.listen(), client.heard) == (False, [])
    assert logged(server, "does not speak Elodin")


def test_unlisted_clients_leave_room_for_peers(server):
    clients = [Elodin(port_of(server), UNLISTED) for _ in range(33)]
    try:
        assert clients[-1].until(errors) == ["too many connections"]
        with Elodin(port_of(server)) as peer:
            assert peer.ask() == []
    finally:
        for client in clients:
            client.socket.close()


def test_a_reader_that_stalls_is_dropped_and_another_loses_nothing(server):
    wide, count = b"\x70\x03", 2600  # over 10 MB
    with Elodin(port_of(server)) as sender, Elodin(port_of(server)) as stalled:
        sender.ask(table(wide, ("wide.n", "I", 4092)) + subscribe(wide))
        stalled.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        stalled.ask(subscribe(wide))
        for first in range(0, count, 100):
            sender.ask(b"".join(row(wide, "4092xI", n) for n in range(first, first + 100)))
        assert logged(server, "dropped bench scripts (127.0.0.1): it has ")
    assert rows(sender.heard, wide, "4092xI") == [(n,) for n in range(count)]
    assert wait_for(lambda: published(open_run(server.run)).get("wide.n") == list(range(count)))


def test_channels_outlast_restarts_and_a_spike_aborts_and_it_all_replays(server):
    """It stops the server, so it comes last."""

    def is_live(name):
        with operator(server) as web:
            return name in [channel["name"] for channel in web.get("/api/published").json()]

    field = ("log.count", "I", 0)
    with Elodin(port_of(server)) as client:
        client.ask(vtable(LOG, field) + row(LOG, "I", 1) + navigation(-3))
        wait_for(lambda: is_live("NAVIGATION.altitude"))
        client.ask(named("log.count"))
        wait_for(lambda: is_live("log.count"))
        for name in ("web", "sealer", "elodin-port"):
            server.child(name).kill()
        assert not client.listen()
    with Elodin(port_of(server)) as client:
        client.ask(vtable(LOG, field) + row(LOG, "I", 2) + table(BAY, ("bay.p", "f", 0)))
        wait_for(lambda: is_live("log.count"))
        server.go("Armed")
        client.ask(b"".join(row(BAY, "f", psi) for psi in (2, 51, 3)))
        assert "Bay" in wait_for(lambda: server.status().abort_cause)
    server.stop()
    run = open_run(server.run)
    assert (published(run)["log.count"], run.read("Bay")["value"].to_pylist()) == ([1, 2], [1, 2, 51, 3])
    for arguments in (("replay", server.run, "--profile", server.profile), ("runs", "verify", server.run)):
        result = hotfire(*arguments)
        assert result.returncode == 0, result.stdout + result.stderr


def test_a_taken_port_stops_only_a_real_stand_that_expects_publishers(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        plain = load(write_small(tmp_path / "plain", f"[database]\nport = {port}"))
        expecting = load(write_small(tmp_path / "expecting", f"[database]\nport = {port}\n{DECLARED}"))
        for profile, simulated in ((plain, False), (expecting, True)):
            with _elodin_port(profile, simulated) as sock:
                assert sock.getsockname()[0] == "127.0.0.1"
                assert sock.getsockname()[1] != port
        with pytest.raises(StartError, match=r"change \[database\] port"):
            _elodin_port(expecting, False)


def test_the_socket_outlasts_a_new_profile_unless_its_port_changes(tmp_path):
    old, new = (load(write_small(tmp_path / f"{n}", f"[database]\nport = {n}")) for n in (2240, 2241))
    sockets = open_sockets(old, Runtime(tmp_path), True, "127.0.0.1", 0)
    with ExitStack() as undo:
        for sock in (*vars(sockets).values(), *sockets.sim_boards.values()):
            if isinstance(sock, socket.socket):
                undo.enter_context(sock)
        kept = [
            reopen_sockets(sockets, old, each, True, undo).elodin is sockets.elodin for each in (old, new)
        ]
        assert kept == [True, False]


def test_a_subscriber_that_reads_nothing_stalls_long_before_its_limit_of_bytes(monkeypatch):
    clock_s = [0]
    monkeypatch.setattr(connection, "now_ns", lambda: clock_s[0] * 10**9)
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        Elodin(listener.getsockname()[1]),
        listener.accept()[0] as sock,
    ):
        link = connection.Connection(sock, Client("127.0.0.1", None, out=bytearray(7 << 20)), 0)
        link.send()
        assert link.stall(is_subscriber=True) is None
        clock_s[0] = 11
        assert link.stall(is_subscriber=True) == "it has read nothing for 10 s"
        assert link.stall(is_subscriber=False) is None


def test_only_a_small_read_shows_that_a_publisher_has_no_backlog():
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        Elodin(listener.getsockname()[1]) as sender,
        listener.accept()[0] as sock,
    ):
        link = connection.Connection(sock, Client("127.0.0.1", "flight"), 1)
        for size, is_caught_up in ((20_000, False), (100, True)):
            sender.send(bytes(size))
            assert select.select([sock], [], [], 30)[0]
            wait_for(lambda size=size: len(sock.recv(size, socket.MSG_PEEK)) == size)
            link.receive()
            assert (link.empty_ns > 1) == is_caught_up

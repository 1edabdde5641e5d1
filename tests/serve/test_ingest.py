"""Packets in, on real sockets."""

import socket
from datetime import timedelta

import httpx
import pytest

from hotfire import open_run
from hotfire.wire.codec import encode
from tests.fake_boards import FakeBoards
from tests.serving import hotfire, wait_for
from tests.stands.small import PT, SOLENOIDS, code, redline, write_small

ONE_MS = timedelta(milliseconds=1)


def test_i1_boards_flow_whether_they_start_before_or_after_the_server(tmp_path, serve):
    with FakeBoards(tmp_path / "profile") as boards:
        boards.silent = {PT}
        boards.start()
        server = serve(boards.folder)

        def links():
            return {board.id: board.link for board in server.status().boards}

        wait_for(lambda: links()[SOLENOIDS] == "active")
        assert links()[PT] == "missing"
        boards.silent = set()
        server.wait_until_ready()
        boards.silent = {PT}
        wait_for(lambda: links()[PT] == "lost")
        tank = server.status().readings[0]
        assert (tank.name, tank.value, tank.problem[:9], tank.age_ms >= 3000) == (
            "Tank",
            None,
            "stale for",
            True,
        )


def test_i3_one_sample_over_a_limit_aborts_and_is_in_the_run_and_the_replay(server, boards, tmp_path):
    server.go("Armed", "Press")
    wait_for(lambda: boards.open == {"Press"})
    sent = len(boards.tank_codes_sent)
    wait_for(lambda: len(boards.tank_codes_sent) > sent + 2)
    boards.spike_psi = 600
    wait_for(lambda: len(boards.tank_codes_sent) > sent + 8)
    boards.spike_psi = 700
    wait_for(lambda: boards.open == {"Tank Vent", "Dump"})
    assert server.status().abort_cause == "redline Tank above 650 psi: Tank read 700.0 psi"
    server.vent_and_stop()

    run = open_run(server.run)
    tank = run.read("Tank").to_pydict()
    peak = tank["raw"].index(code(700))
    assert tank["value"][peak] == pytest.approx(700)
    assert [tank["time"][peak + k] - tank["time"][peak] for k in (-1, 1)] == [-10 * ONE_MS, 10 * ONE_MS]

    lower = write_small(tmp_path / "lower", redline(above=550))
    report = hotfire("replay", server.run, "--profile", lower).stdout
    assert "replayed: entered Abort Vent" in report
    first = next(line for line in report.splitlines() if "in Press: abort" in line)
    sampled_s = (tank["time"][tank["raw"].index(code(600))] - run.started).total_seconds()
    assert first.endswith("Tank read 600.0 psi")
    assert sampled_s < float(first.split()[0]) < (tank["time"][peak] - run.started).total_seconds()


def test_strangers_and_malformed_packets_are_counted_and_never_stored(server, boards):
    boards.stop()
    boards.tank_psi = 900
    data = encode(boards.data(PT))
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as stranger:
        stranger.bind(("127.0.0.99", 0))
        stranger.sendto(data, boards.server)
    for junk in (data[:-1], b"", b"\x63" + data[1:], b"\x63" * 60_000):
        boards.sockets[PT].sendto(junk, boards.server)
    wait_for(lambda: sum(server.status().rejects.by_cause.values()) == 5)
    headers = {"Authorization": f"Bearer {server.token}"}
    debug = httpx.get(f"{server.url}/api/debug", headers=headers, trust_env=False).json()
    assert debug["rejects"] == {
        "by_cause": {"unknown sender": 1, "short body": 1, "short header": 1, "unknown type": 2},
        "unknown_senders": {"127.0.0.99": 1},
    }
    server.stop()
    assert max(open_run(server.run).read("Tank")["value"].to_pylist()) < 1


def test_i5_a_broken_profile_is_refused_before_anything_is_opened(tmp_path):
    edits = [("sensor_port = 5006", "sensor_port = 70000"), ('"127.0.0.21"', '"127.0.0.321"')]
    result = hotfire("serve", write_small(tmp_path / "profile", edits=edits), "--data", tmp_path / "data")
    assert result.returncode == 1
    assert "70000" in result.stderr
    assert "127.0.0.321" in result.stderr
    assert not (tmp_path / "data").exists()

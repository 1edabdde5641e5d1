"""`hotfire init`, `rehearse` and `sim`, as processes."""

import re
import shutil
import signal
import socket
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from hotfire.core.stand import Core
from hotfire.journal.file import read_journal
from hotfire.journal.records import Input
from hotfire.runs.progress import read_progress
from hotfire.runs.store import journal_path, read_manifest
from hotfire.sim.example import EXAMPLE
from hotfire.wire import packets as p
from hotfire.wire.codec import decode, encode
from tests.serving import HOTFIRE, free_port, hotfire
from tests.sim.stands import example


def files(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def copy_with(tmp_path, changes):
    folder = shutil.copytree(EXAMPLE, tmp_path / "stand")
    text = (folder / "config.toml").read_text()
    for old, new in changes.items():
        text = text.replace(old, str(new))
    (folder / "config.toml").write_text(text)
    return folder


def test_init_copies_the_example_and_never_overwrites(tmp_path):
    folder = tmp_path / "new" / "stand"
    assert hotfire("init", folder).returncode == 0
    assert files(folder) == files(EXAMPLE)
    (folder / "config.toml").write_text("mine")
    for taken in (folder, folder / "config.toml"):
        result = hotfire("init", taken)
        assert (result.returncode, "already exists" in result.stderr) == (1, True)
    assert (folder / "config.toml").read_text() == "mine"


def rehearse(scenario, data):
    result = hotfire("rehearse", EXAMPLE, scenario, "--data", data)
    run = Path(re.search("run: (.+)", result.stdout)[1])
    manifest = read_manifest(run)
    assert (manifest.simulated, read_progress(run, manifest).status) == (True, "finished")
    return result, run


def test_a_rehearsal_leaves_a_run_whose_inputs_give_its_outputs_again(tmp_path):
    result, run = rehearse("nominal", tmp_path)
    assert result.returncode == 0
    assert re.search(
        r"Entered Fire.*Entered Purge.*PASSED nominal.*times real time", result.stdout, re.DOTALL
    )
    records = [record for _, record in read_journal(journal_path(run))]
    core = Core(example().profile, {c.name: c.curve for c in read_manifest(run).layout.channels})
    assert [r for given in records if isinstance(given, Input) for r in (given, *core.step(given))] == records


def test_a_missed_expectation_fails_and_still_leaves_a_finished_run(tmp_path):
    path = tmp_path / "wrong.toml"
    path.write_text('steps = [{ go = "Armed" }, { inject = "lost_link" }, { expect = { state = "Fire" } }]')
    result, _ = rehearse(path, tmp_path)
    assert result.returncode == 1
    assert "FAILED wrong at step 3 of 3: expected state Fire (it is Armed)" in result.stdout


def test_an_unknown_scenario_lists_those_there_are_and_makes_no_run(tmp_path):
    result = hotfire("rehearse", EXAMPLE, "nominl", "--data", tmp_path)
    assert (result.returncode, "noisy-sensor, nominal" in result.stderr) == (1, True)
    assert list(tmp_path.iterdir()) == []


def test_sim_refuses_addresses_outside_loopback(tmp_path):
    result = hotfire("sim", copy_with(tmp_path, {'"127.0.0.21"': '"192.0.2.21"'}))
    assert result.returncode == 1
    assert '[boards.pt] from "192.0.2.21" to "127.0.0.21"' in result.stderr


def test_sim_refuses_a_type_that_the_profile_lacks():
    result = hotfire("sim", EXAMPLE, "--only-type", "TC")
    assert (result.returncode, "it has PT, LC, ACTUATOR, BALL_VALVE" in result.stderr) == (1, True)


@pytest.mark.parametrize(
    ("broadcast", "stop"), [("127.255.255.255", signal.SIGINT), ("127.0.0.255", signal.SIGTERM)]
)
def test_sim_speaks_udp_from_each_boards_address_and_counts_its_samples(tmp_path, broadcast, stop):
    samples, states, port = Counter(), {}, free_port()

    def take():
        data, (address, source_port) = server.recvfrom(2048)
        packet = decode(data)
        assert source_port == port
        if isinstance(packet, p.SensorData):
            samples[address] += len(packet.stamps_ms) * len(packet.connectors)
        elif isinstance(packet, p.BoardHeartbeat):
            states[address] = packet.board_state

    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as server:
        server.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
        server.bind(("127.0.0.1", 0))
        server.settimeout(20)
        changes = {"5005": port, "5006": server.getsockname()[1], "127.255.255.255": broadcast}
        changes['\nip = "127'] = f'\nlisten_port = {port}\nip = "127'
        command = [
            *HOTFIRE,
            "sim",
            copy_with(tmp_path, changes),
            "--only-type",
            "pt",
            "--only-type",
            "BALL_VALVE",
        ]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as sim:
            try:
                assert "3 boards" in sim.stdout.readline()
                server.sendto(encode(p.ServerHeartbeat(0)), (broadcast, port))
                server.sendto(encode(p.SensorConfig((1, 2, 3), 1, None, 0)), ("127.0.0.21", port))
                for _ in range(60):
                    take()
            finally:
                sim.send_signal(stop)
            printed = sim.stdout.read()
        server.setblocking(False)
        with pytest.raises(BlockingIOError):  # noqa: PT012
            while True:
                take()

    assert sim.returncode == 0
    assert states == {"127.0.0.21": 2, "127.0.0.22": 1, "127.0.0.71": 2}
    counts = {f"127.0.0.{id}": int(n) for id, n in re.findall(r"board (\d+) .*: (\d+) samples", printed)}
    assert counts == {"127.0.0.22": 0, **samples}
    assert len(samples) == 2

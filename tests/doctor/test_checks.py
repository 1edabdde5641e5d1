"""Each finding on both sides, for machines that a test cannot make of this one."""

import os
import socket
import subprocess
import sys
import time
from dataclasses import replace
from ipaddress import IPv4Address, IPv4Interface
from pathlib import Path

import psutil
import pytest

from hotfire.calibration.datasheet import datasheet_curves
from hotfire.deploy.reservations import Reservation, Reservations, dnsmasq_conf, read_reservations
from hotfire.deploy.system import Service, server_files
from hotfire.doctor import computer, dhcp, disk, network
from hotfire.doctor.server import check_server
from hotfire.profile.cameras import Camera, Cameras
from hotfire.profile.checks import Checks
from hotfire.runs.store import create_run
from hotfire.services.runtime import Runtime
from tests.serving import free_port
from tests.stands.small import SMALL, load, write_small

GB, MIB = 10**9, 2**20
AIR = '[boards.air]\ntype = "ENVIRONMENTAL"\nboard_id = 25'
CORE = """
from hotfire.services import core_loop
input("\\n")
core_loop._go_ahead_of_other_work()
core_loop._stay_in_memory()
input("\\n")
"""


def levels(results):
    return [result.level for result in results]


def stock(folder, extra=""):
    edits = [(f"127.0.0.{id_}", f"192.168.2.{id_}") for id_ in (21, 12, 71)]
    edits += [("127.255.255.255", "192.168.2.255"), ('bind_ip = "127.0.0.1"', 'bind_ip = "0.0.0.0"')]
    return load(write_small(folder, extra, edits))


@pytest.mark.parametrize(
    ("addresses", "extra", "level", "words"),
    [
        ({"eth0": "192.168.2.20/24", "wlan0": "10.0.0.5/24"}, AIR, "ok", "eth0 has 192.168.2.20"),
        ({}, "", "problem", "With a link: none. Without: eth9."),
        ({"eth0": "192.168.1.20/24"}, "", "problem", "With a link: eth0 192.168.1.20/24."),
        ({"eth0": "192.168.2.20/24", "wlan0": "192.168.2.7/24"}, "", "problem", "eth0 and wlan0 are both"),
        ({"eth0": "192.168.2.7/24"}, "", "warning", "older firmware can send only to 192.168.2.20"),
        ({"eth0": "192.168.2.7/24"}, AIR, "problem", '"air" can send only to 192.168.2.20'),
    ],
)
def test_interface(tmp_path, addresses, extra, level, words):
    addresses = [(name, IPv4Interface(address)) for name, address in addresses.items()]
    result = network.check_interface(stock(tmp_path, extra), addresses, ["eth9"])[-1]
    assert (result.level, words in result.message) == (level, True)


def test_a_connection_that_has_just_closed_does_not_count_as_a_taken_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        ports = [network.Port("the console", *listener.getsockname(), "choose another")]
        assert levels(network.check_ports(ports, None)) == ["problem"]
        with socket.create_connection(listener.getsockname()):
            listener.accept()[0].close()
    assert levels(network.check_ports(ports, None)) == ["ok"]


@pytest.fixture(autouse=True)
def systemd_says(tmp_path, monkeypatch):
    """Gives a function that sets how a unit is. The others are not installed."""
    (program := tmp_path / "systemctl").write_text('#!/bin/sh\ncat "$0-$3"\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    return lambda unit, file_state, state, pid=0: Path(f"{program}-{unit}").write_text(
        f"MainPID={pid}\nActiveState={state}\nUnitFileState={file_state}\n"
    )


def test_dhcp(tmp_path, monkeypatch, systemd_says):
    def found(wanted, interface="eth1"):
        results = dhcp.check_dhcp(Reservations(wanted, [], []), interface, conf)
        return [(each.level, each.message) for each in results]

    conf, board = (
        tmp_path / "dnsmasq.conf",
        Reservation("pt", "02:00:00:00:00:01", IPv4Address("192.168.2.21")),
    )
    with socket.socket(type=socket.SOCK_DGRAM) as sock:
        sock.bind(("127.0.0.1", free_port()))
        monkeypatch.setattr(dhcp, "_PORT", sock.getsockname()[1])
        conf.write_text(dnsmasq_conf([board], "eth1"))
        assert [level for level, _ in found([board]) + found([board], None)] == ["ok", "ok"]
        for changed in ({"mac": "02:00:00:00:00:02"}, {"ip": IPv4Address("192.168.2.2")}):
            lacks = f'{conf} lacks the profile\'s `mac` and `ip` for "pt".'
            assert found([replace(board, **changed)]) == [("warning", lacks)]
        assert "does not serve eth," in found([board], "eth")[0][1]
        systemd_says("hotfire-dhcp.service", "enabled", "active", os.getpid())
        monkeypatch.setattr(psutil.Process, "create_time", lambda _: 1000)
        for changed_s, is_unread in ((999, False), (1002, True), (time.time() + 3600, False)):
            os.utime(conf, (changed_s, changed_s))
            assert ("has changed since" in found([board])[0][1]) == is_unread
        systemd_says("hotfire-dhcp.service", "enabled", "inactive")
        assert "hotfire-dhcp.service is not running" in found([board])[0][1]
    conf.unlink()
    systemd_says("hotfire-dhcp.service", "", "inactive")
    assert ("No DHCP server runs" in found([board])[0][1], found([])[0][0]) == (True, "ok")


def test_a_mac_that_deploy_would_refuse_is_named(tmp_path):
    write_small(tmp_path, edits=[('ip = "127.0.0.21"', 'ip = "192.168.2.21"\nmac = "02:00:00:00:21"')])
    [result] = dhcp.check_dhcp(read_reservations(tmp_path), None, tmp_path / "dnsmasq.conf")
    assert (result.level, '"02:00:00:00:21" is not' in result.message) == ("warning", True)


@pytest.mark.parametrize(
    ("file_state", "state", "level"),
    [
        ("enabled", "activating", "problem"),
        ("enabled", "inactive", "problem"),
        ("enabled", "active", "ok"),
        ("disabled", "inactive", "ok"),
    ],
)
def test_a_service_that_does_not_come_up(tmp_path, monkeypatch, systemd_says, file_state, state, level):
    monkeypatch.setattr(Runtime, "of", lambda _: Runtime(tmp_path / "default"))
    systemd_says("hotfire.service", file_state, state)
    assert levels(check_server(None, tmp_path, None)) == [level]


def test_another_accounts_server_is_not_taken_for_none(tmp_path, monkeypatch):
    monkeypatch.setattr(Runtime, "of", lambda _: Runtime(tmp_path / "default"))
    (tmp_path / f"hotfire-{os.getuid() + 1}-service").mkdir()
    assert levels(check_server(None, tmp_path, None)) == ["ok"]  # it can be seen to have ended
    monkeypatch.setattr(os, "access", lambda *_: False)
    assert levels(check_server(None, tmp_path, None)) == ["unknown"]


def test_buffer():
    assert network.granted_buffer_bytes() == min(
        network.RECEIVE_BUFFER_BYTES, int(Path("/proc/sys/net/core/rmem_max").read_text())
    )
    assert levels(network.check_buffer(network.RECEIVE_BUFFER_BYTES, 0)) == ["ok"]
    assert levels(network.check_buffer(212_992, None)) == ["warning"]
    assert levels(network.check_buffer(network.RECEIVE_BUFFER_BYTES, 3)) == ["ok", "warning"]


@pytest.mark.parametrize(
    ("free_gb", "hourly_gb", "level"),
    [(24, 2, "ok"), (23, 2, "warning"), (1.9, 2, "problem"), (0.9, 0.001, "problem"), (1, 0, "ok")],
)
def test_space(free_gb, hourly_gb, level):
    assert disk.check_space(Path("runs"), free_gb * GB, disk.Demand(hourly_gb * GB)).level == level


def test_the_room_that_the_sheet_and_the_cameras_want():
    def found(free_gb, *cameras):
        demand = disk.demand_of(load(SMALL), Checks(), Cameras(cameras=cameras, keep_free_gb=50))
        result = disk.check_space(Path("runs"), free_gb * GB, demand)
        return result.level, result.message.split(". ")[1:]

    camera = Camera(name="pad", url="rtsp://127.0.0.1/pad")
    assert [found(5), found(50, camera)] == [("ok", []), ("ok", [])]
    assert found(4.9) == ("warning", ["Under 5 GB, the checkout's sheet fails."])
    assert found(49, camera) == ("warning", ["Under 50 GB, no video is recorded."])


def test_a_further_sensor_adds_its_samples_to_each_hour(tmp_path):
    wider = write_small(
        tmp_path, edits=[("active_connectors = [1, 2, 3]", "active_connectors = [1, 2, 3, 4]")]
    )
    few, more = (disk.demand_of(load(each), Checks(), Cameras()).per_hour_bytes for each in (SMALL, wider))
    assert more - few == pytest.approx(75 * 12 * 3600)  # nine samples in 120 ms, at 12 bytes each


def test_a_data_folder_that_cannot_be_written(tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "unmounted").symlink_to(tmp_path / "no disk")
    for name in ("file", "unmounted"):
        assert "No run can be written" in disk.check_disk(tmp_path / name / "data", disk.Demand())[0].message
    assert "GB are free" in disk.check_disk(tmp_path / "new/data", disk.Demand())[0].message


def test_shared_memory():
    ring = disk.RING_BYTES
    cases = [(2 * ring, False), (ring, False), (ring - MIB, False), (ring, True), (0, True)]
    found = [levels(disk.check_shared_memory(Path("/dev/shm"), *case)) for case in cases]
    assert found == [[], ["warning"], ["problem"], [], ["warning"]]


def test_clock(tmp_path):
    start_ns, profile = 1_800_000_000 * GB, load(SMALL)
    for utc_ns in (start_ns - 100 * GB, start_ns):
        run = create_run(tmp_path, profile, {}, datasheet_curves(profile), False, 0, utc_ns)
    (tmp_path / "runs/unreadable").mkdir()
    found = [computer.check_clock(tmp_path, start_ns + 1, state)[0].level for state in (True, False, None)]
    assert found == ["ok", "warning", "unknown"]
    [early] = computer.check_clock(tmp_path, start_ns - GB, True)
    assert (early.level, run.name in early.message) == ("problem", True)


@pytest.mark.parametrize(("step_s", "words"), [(0, None), (3725, "1:02:05 behind"), (-2, "0:00:02 ahead of")])
def test_a_clock_that_was_set_after_the_server_started(tmp_path, monkeypatch, step_s, words):
    profile, start_ns = load(SMALL), 1_800_000_000 * GB
    run = create_run(tmp_path, profile, {}, datasheet_curves(profile), False, 5 * GB, start_ns)
    monkeypatch.setattr(computer, "now_ns", lambda: 65 * GB)
    monkeypatch.setattr(time, "time_ns", lambda: start_ns + (60 + step_s) * GB + 10**8)
    assert [words in each.message for each in computer.check_run_clock(str(run))] == [True] * bool(words)


def test_a_core_with_and_without_its_privileges():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    foreseen = computer.check_realtime(None)
    assert os.sched_getscheduler(0) == os.SCHED_OTHER
    with subprocess.Popen([sys.executable, "-c", CORE], **pipes) as core:
        core.stdout.readline()
        assert levels(computer.check_realtime(core.pid)) == ["warning", "warning"]
        core.stdin.write(b"\n")
        core.stdout.readline()
        assert levels(computer.check_realtime(core.pid)) == levels(foreseen)
        core.stdin.write(b"\n")


def test_battery():
    found = [computer.check_battery(*state)[0].level for state in ((10, True), (80, False), (10, False))]
    assert found == ["ok", "warning", "problem"]
    assert levels(computer.check_battery(10, None)) == ["unknown"]


def test_deploys_files_clear_the_findings_on_sleep_and_logging_out(tmp_path):
    assert levels(computer.check_systemd(tmp_path)) == ["unknown"]
    (tmp_path / "run/systemd/system").mkdir(parents=True)
    assert levels(computer.check_systemd(tmp_path)) == ["warning", "warning"]
    for path, text in server_files(Service("pad", "/bin/python", [])).items():
        (copy := tmp_path / path.lstrip("/")).parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(text)
    (tmp_path / "etc/systemd/logind.conf").write_text("[Login]\n#KillUserProcesses=no\nRemoveIPC=yes\n")
    assert levels(computer.check_systemd(tmp_path)) == ["ok"]

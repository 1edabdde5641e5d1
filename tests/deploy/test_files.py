import os
import pwd
import re
import shlex
import shutil
import subprocess
import sys
from ipaddress import IPv4Interface

import pytest
from typer.testing import CliRunner

from hotfire.cli.main import build_app
from hotfire.deploy.system import DeployError, Service, server_files
from tests.stands.small import write_small

UNIT, DHCP_UNIT = "etc/systemd/system/hotfire.service", "etc/systemd/system/hotfire-dhcp.service"
DHCP = "etc/hotfire/dnsmasq.conf"
ODD = 'my 100%h $HOME ${USER} "é\\; stand'
DNSMASQ = shutil.which("dnsmasq", path="/usr/sbin")
needs_systemd = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")


@pytest.fixture
def deploy(tmp_path):
    def run(*options, macs=None, extra="", name="stand", subnet="192.168.2"):
        macs = {21: "4A-27-E2-3A-D5-49 ", 12: "da:3b:da:4c:fb:6d", 71: ""} | (macs or {})
        edits = [
            (f'ip = "127.0.0.{id_}"', f'ip = "{subnet}.{id_}"\nmac = "{mac}"') for id_, mac in macs.items()
        ]
        edits += [("127.255.255.255", f"{subnet}.255"), ('bind_ip = "127.0.0.1"', 'bind_ip = "0.0.0.0"')]
        folder = write_small(tmp_path / name, extra, edits)
        arguments = [folder, "-o", tmp_path / "out", "--data", tmp_path / f"{name} data", *options]
        return CliRunner().invoke(
            build_app(["deploy"]), ["deploy", *map(str, arguments)], catch_exceptions=False
        )

    return run


def hosts(tmp_path):
    return re.findall(r"^dhcp-host=(.+)", (tmp_path / "out" / DHCP).read_text(), re.MULTILINE)


def spare(key, last, mac):
    return f'[boards.{key}]\ntype = "TC"\nboard_id = {last}\nenabled = false\nmac = "{mac}"\n'


def test_boards_get_their_addresses_and_an_enabled_one_comes_before_a_spare(deploy, tmp_path):
    spares = [
        spare("later", 51, "02:00:00:00:00:51"),
        spare("same_address", 21, "02:00:00:00:00:21"),
        spare("same_mac", 52, "da:3b:da:4c:fb:6d"),
    ]
    result = deploy("--interface", "enp3s0", extra="".join(spares))
    assert hosts(tmp_path) == [
        "da:3b:da:4c:fb:6d,192.168.2.12",
        "4a:27:e2:3a:d5:49,192.168.2.21",
        "02:00:00:00:00:51,192.168.2.51",
    ]
    assert re.search(r'with no `mac`.*: "balls"\n', result.output)
    assert {"interface=enp3s0", "bind-dynamic", "port=0"} <= set(
        (tmp_path / "out" / DHCP).read_text().split()
    )


def test_it_writes_only_to_its_folder_and_the_steps_install_every_file(deploy, tmp_path):
    steps = deploy("--interface", "eth1", name=ODD).stdout
    assert {path.name for path in tmp_path.iterdir()} == {ODD, "out"}
    written = {
        str(path.relative_to(tmp_path / "out")) for path in tmp_path.glob("out/**/*") if path.is_file()
    }
    commands = [shlex.split(line) for line in steps.splitlines() if line.startswith("    ")]
    assert {(each[-2], each[-1]) for each in commands if each[:2] == ["sudo", "install"]} == {
        (path, f"/{path}") for path in written
    }
    assert ["hotfire", "doctor", str(tmp_path / ODD)] in [each[:3] for each in commands]


@pytest.mark.parametrize(
    "mac",
    [
        "4a:27",
        "01:00:5e:00:00:01",
        "00:00:00:00:00:00",
        r"02:00:00:00:00:01\ndhcp-script=x",
        "DA:3B:DA:4C:FB:6D",
    ],
)
def test_a_wrong_or_repeated_mac_is_refused_with_its_line(deploy, tmp_path, mac):
    result = deploy("--interface", "eth1", macs={71: mac})
    line = (tmp_path / "stand/config.toml").read_text().splitlines().index(f'mac = "{mac}"') + 1
    assert (result.exit_code, (tmp_path / "out").exists()) == (1, False)
    assert f"config.toml:{line}: error" in result.output


def test_the_interface_is_the_one_on_the_subnet_and_is_never_guessed(deploy, tmp_path, monkeypatch):
    addresses = [("wlan0", IPv4Interface("10.0.0.5/24"))]
    monkeypatch.setattr("hotfire.cli.deploy.machine_addresses", lambda: addresses)
    assert "name the boards' interface with --interface" in deploy().output
    assert [deploy("--interface", name).exit_code for name in ("eth*", "eth0,wlan0", "eth0\n")] == [1, 1, 1]
    assert not (tmp_path / "out").exists()
    addresses.append(("enp3s0", IPv4Interface("192.168.2.20/24")))
    deploy()
    assert "\ninterface=enp3s0\n" in (tmp_path / "out" / DHCP).read_text()
    assert "served on wlan0, but it is enp3s0" in deploy("--interface", "wlan0").stderr


@pytest.mark.parametrize(("address", "is_said"), [("10.0.0.5", 1), ("192.168.2.7", 1), ("192.168.2.20", 0)])
def test_it_says_when_the_computer_still_lacks_its_address(deploy, monkeypatch, address, is_said):
    addresses = [("eth1", IPv4Interface(f"{address}/24"))]
    monkeypatch.setattr("hotfire.cli.deploy.machine_addresses", lambda: addresses)
    assert deploy("--interface", "eth1").stderr.count("the address 192.168.2.20/24") == is_said


def test_what_would_keep_a_service_from_starting_is_said_beforehand(deploy, tmp_path):
    assert [deploy("--interface", "lo", "--port", port).exit_code for port in (0, 443)] == [1, 1]
    assert not (tmp_path / "out").exists()
    said = deploy("--interface", "no-such0", "--host", "192.0.2.7").stderr
    assert ("until there is an interface no-such0" in said, "lacks 192.0.2.7" in said) == (True, True)
    said = deploy("--interface", "lo", "--host", "0.0.0.0").stderr
    assert ("until there is" in said, "lacks" in said) == (False, False)


def test_the_service_gets_the_cameras_passwords_from_a_file_of_roots(deploy, tmp_path, monkeypatch):
    monkeypatch.setenv("HOTFIRE_CAMERA_PAD", "open sesame")
    assert "sudoedit" not in deploy("--interface", "lo").stdout
    camera = '[cameras.pad]\nurl = "rtsp://admin:${HOTFIRE_CAMERA_PAD}@127.0.0.1/stream"'
    steps, unit = deploy("--interface", "lo", extra=camera).stdout, (tmp_path / "out" / UNIT).read_text()
    path = re.search(r"^EnvironmentFile=-(.+)", unit, re.MULTILINE)[1]
    assert f"chmod 600 {path}\n    sudoedit {path}\n" in steps
    assert ("for HOTFIRE_CAMERA_PAD:" in steps, "sesame" in steps + unit) == (True, False)


def test_boards_on_loopback_get_no_dhcp(deploy, tmp_path):
    result = deploy(subnet="127.0.0")
    assert ((tmp_path / "out" / UNIT).exists(), (tmp_path / "out" / DHCP).exists()) == (True, False)
    assert "dhcp" not in result.stdout


def test_a_python_that_systemd_would_not_run_is_refused():
    with pytest.raises(DeployError, match="quote"):
        server_files(Service("pad", "/home/o'pad/bin/python", []))


@pytest.mark.skipif(not DNSMASQ, reason="needs dnsmasq")
def test_dnsmasq_accepts_the_file_and_the_units_options(deploy, tmp_path):
    deploy("--interface", "eth1")
    options = re.search(r"ExecStart=\S+ (.+)", (tmp_path / "out" / DHCP_UNIT).read_text())[1]
    options = options.replace("=/etc", f"={tmp_path}/out/etc").split()
    result = subprocess.run([DNSMASQ, "--test", *options], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "dnsmasq: syntax check OK.\n")


@needs_systemd
def test_systemd_reads_the_unit_as_it_is_meant(deploy, tmp_path, monkeypatch):
    (python := tmp_path / "a 5%n $b python").symlink_to(sys.executable)
    monkeypatch.setattr(sys, "executable", str(python))
    deploy("--interface", "eth1", name=ODD)
    verify = ["systemd-analyze", "verify", "--man=no", tmp_path / "out" / UNIT]
    result = subprocess.run(
        [*verify, *([tmp_path / "out" / DHCP_UNIT] if DNSMASQ else [])], capture_output=True, text=True
    )
    assert (result.returncode, "hotfire" in result.stderr) == (0, False), result.stderr

    dump = subprocess.run(
        verify, capture_output=True, text=True, env=os.environ | {"SYSTEMD_LOG_LEVEL": "debug"}
    ).stdout
    words = [word.replace("\\$", "$") for word in shlex.split(re.search(r"Command Line: (.+)", dump)[1])]
    assert words[:8] == [
        str(python),
        "-P",
        "-m",
        "hotfire",
        "serve",
        str(tmp_path / ODD),
        "--data",
        f"{tmp_path / ODD} data",
    ]
    settings = {line.strip() for line in dump.splitlines()}
    assert settings >= {
        *("Type: notify", "NotifyAccess: main", "WatchdogSec: 20s", "Restart: always", "OOMPolicy: continue"),
        *("KillMode: control-group", "TimeoutStopSec: infinity", "LimitRTPRIO: 10"),
        "ManagedOOMPreference: omit",
        f"User: {pwd.getpwuid(os.getuid()).pw_name}",
    }


@needs_systemd
def test_dhcp_comes_and_goes_with_its_adapter(deploy, tmp_path):
    deploy("--interface", "usb-pad.2")
    escape = ["systemd-escape", "--path", "--suffix=device", "/sys/subsystem/net/devices/usb-pad.2"]
    device = subprocess.check_output(escape, text=True).strip()
    assert {f"BindsTo={device}", f"WantedBy={device}"} <= set(
        (tmp_path / "out" / DHCP_UNIT).read_text().split()
    )


def test_cal_stars_profile(shared, tmp_path):
    arguments = ["deploy", str(shared / "profiles/le4"), "-o", str(tmp_path / "out"), "--interface", "eth1"]
    assert CliRunner().invoke(build_app(["deploy"]), [*arguments, "--data", str(tmp_path)]).exit_code == 0
    assert len(hosts(tmp_path)) == 10
    assert {"22:6e:f1:e0:70:fd,192.168.2.71", "90:2e:87:01:24:f1,192.168.2.81"} < set(hosts(tmp_path))

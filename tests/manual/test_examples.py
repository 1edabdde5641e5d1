"""The manual's commands and programs, run by a real shell in a home folder of their own.

Only what `Desk.adapt` replaces differs from the page: mostly ports, places and the ids of runs.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from hotfire.sim.example import EXAMPLE
from tests.diablo.recordings import CONFIG, hot_fire
from tests.firmware.images import build
from tests.manual.blocks import blocks_in, kind_of, lines_of
from tests.serving import Server, TextClient, free_port, password_of, wait_for
from tests.stands.example import write_example
from tests.web.clients import wait_until_operable

pytestmark = pytest.mark.long

SERVERS = r"hotfire (demo|serve|view)\b"
NEEDS_A_STAND = r"hotfire abort|curl |printf |TRANSITION:|hotfire\.connect"
# Not every computer has netcat.
NC = 'nc() { exec 3<>"/dev/tcp/127.0.0.1/${@: -1}"; cat >&3; head -1 <&3; }\n'


class Desk:
    """A user's home folder, with what the pages take for granted in it."""

    def __init__(self, home):
        self.home, self.data, self.stand, self.done = home, home / ".local/share/hotfire", None, set()
        outside = ("XDG_", "AWS_", "ELODIN_", "WEBVIEWER_", "PORT")
        self.env = {key: value for key, value in os.environ.items() if not key.startswith(outside)}
        self.env |= {"HOME": str(home), "no_proxy": "*"}
        self.env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def adapt(self, text):
        """An archive in a folder stands in for S3, which tests/archive covers."""
        replacements = {
            r"s3://[a-z]+/[a-z]+|/media/usb/season": self.home / "archive",
            r"20261107-220322-415|\bRUN\b|\bID\b": self.run,
            r"\bPROFILE\b": "my-stand",
            r"^hotfire (demo|serve|view|doctor)\b": r"\g<0> --port 0",
            r"^hotfire lut policy .*": r"\g<0> --points 2",  # the usual grid takes half a minute
            r"^hotfire calibration import \S+": r"\g<0> --profile my-stand --yes",  # no server, no terminal
            r"^hotfire abort": f"hotfire abort --data {self.stand.data if self.stand else self.data}",
        }
        if self.stand:
            replacements |= {"http://127.0.0.1:3000": self.stand.url, r"\b9998\b": self.stand.command_port}
        for pattern, replacement in replacements.items():
            text = re.sub(pattern, str(replacement), text)
        return text

    def call(self, *command, statuses=(0,)):
        done = subprocess.run(
            command, cwd=self.home, env=self.env, input=password_of("control"), capture_output=True, text=True
        )
        assert done.returncode in statuses, f"{command[-1]}\n{done.stdout}{done.stderr}"
        return done.stdout

    def shell(self, line, statuses=(0,)):
        return self.call("bash", "-o", "pipefail", "-c", NC * (" nc " in line) + line, statuses=statuses)

    def serve(self, line):
        """Until its link has led to a page; then it is stopped."""
        log = self.home / "server.log"
        with log.open("w") as output:
            pipes = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            server = subprocess.Popen(
                ["bash", "-c", f"exec {line}"], cwd=self.home, env=self.env, start_new_session=True, **pipes
            )
        try:
            wait_for(lambda: "/signin" in log.read_text() or server.poll() is not None, 60)
            link = re.search(r"http://127\.0\.0\.1:\d+/signin\S*", log.read_text())
            assert link, log.read_text()
            page = httpx.get(link[0], follow_redirects=True, trust_env=False, timeout=60)
            assert "<html" in page.text
            server.terminate()
            assert server.wait(60) in (0, -signal.SIGTERM), log.read_text()
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)
            server.wait()


def move_ports(profile):
    config = profile / "config.toml"
    text = re.sub(r"= (5006|9998)\b", lambda _: f"= {free_port()}", config.read_text())
    config.write_text(f"{text}\n[database]\nport = {free_port()}\n")


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    desk = Desk(home := tmp_path_factory.mktemp("home"))
    edits = [('"Fuel Tank" = "physics"', '"Fuel Tank" = "cubic"'), ('"Example stand"', '"Desert"')]
    move_ports(write_example(home / "my-stand", edits=edits))
    desk.run = Path(desk.shell("hotfire rehearse my-stand nominal").split()[-1]).name
    assert (desk.data / "runs" / desk.run).is_dir()
    desk.shell("hotfire archive push archive")

    for name in ("daq_20261107_140322", "daq_live"):
        hot_fire().save(home / ".local/share/elodin", name)
    (home / "config.toml").write_text(CONFIG)
    (home / "firmware.bin").write_bytes(build()[0])
    # A sensor of 1000 psi that gives a tenth of its supply at rest, and nine tenths at full scale.
    line = [0, 0, 1250 / 2**31, -125]
    points = [{"adc": (psi + 125) / 1250 * 2**31, "psi": psi, "t": 1.79e9} for psi in (0, 250, 500)]
    store = {"cubic_state": {"2101": {"role": "Fuel Tank", "points": points}}}
    (home / "cubic_calibration.json").write_text(json.dumps(store))
    (home / "calibration_2026-02-24.json").write_text(
        json.dumps({"calibration_polynomials": {"2": line, "4": line}})
    )
    for block in blocks_in("python"):
        if name := re.match(r"# (\w+\.py)\n", block.text):
            (home / name[1]).write_text(block.text)
    yield desk
    shutil.rmtree(home / ".local/share/elodin")  # sparse files that look 8 GiB long


def run_line(desk, line):
    """What it printed."""
    if re.match(SERVERS, line):
        return desk.serve(desk.adapt(line))
    if line.startswith("hotfire init"):
        shutil.move(desk.home / "my-stand", desk.home / "set aside")
        printed = desk.shell(line)
        assert (desk.home / "my-stand/config.toml").read_text() == (EXAMPLE / "config.toml").read_text()
        shutil.rmtree(desk.home / "my-stand")
        shutil.move(desk.home / "set aside", desk.home / "my-stand")
        return printed
    if line.startswith("hotfire doctor"):
        printed = desk.shell(desk.adapt(line), statuses=(1,))
        assert "was not heard" in printed  # no board is there
        return printed
    printed = desk.shell(desk.adapt(line))
    assert not printed.startswith("ERR")
    return printed


def run_block(desk, block):
    if block.language == "python":
        printed = desk.call(sys.executable, "-W", "error", "-c", desk.adapt(block.text))
        assert bool(printed) == ("print(" in block.text)
        return
    printed = None
    for line in lines_of(block):
        kind = kind_of(line)
        if kind == "answer":
            assert json.loads(printed) == json.loads(line)
        elif kind == "text command":
            with TextClient(desk.stand.command_port) as client:
                assert client.ask("DEBUG_MODE:1") == "OK"  # so that the table allows any state
                assert client.ask(line).startswith("OK")
                assert client.ask("ABORT") == "OK"
        elif kind == "command" and line not in desk.done:
            printed = run_line(desk, line)
            desk.done.add(line)


def each_block(needs_a_stand):
    shell = [b for b in blocks_in("sh") if {"command", "text command"} & set(map(kind_of, lines_of(b)))]
    chosen = [
        b for b in shell + blocks_in("python") if bool(re.search(NEEDS_A_STAND, b.text)) == needs_a_stand
    ]
    return pytest.mark.parametrize("block", chosen, ids=lambda block: block.name)


@each_block(needs_a_stand=False)
def test_alone(desk, block):
    run_block(desk, block)


@pytest.fixture(scope="module")
def stand(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stand")
    profile = write_example(folder / "profile", edits=[("hold_ms = 5000", "hold_ms = 100")])
    move_ports(profile)
    with Server(profile, folder / "data") as server:
        wait_until_operable(server)
        yield server


@each_block(needs_a_stand=True)
def test_beside_a_stand(desk, stand, block):
    desk.stand, desk.env["TOKEN"] = stand, stand.token
    if stand.status().abort_cause:
        stand.wait_for_state("Engine Abort")
    stand.go("Idle")
    headers = {"Authorization": f"Bearer {stand.token}"}
    httpx.post(f"{stand.url}/api/control/release", json={}, headers=headers, trust_env=False, timeout=60)
    run_block(desk, block)

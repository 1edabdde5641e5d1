"""What `make wheel` built, installed as a user would. `make wheel-check` runs this; `make test` does not."""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import tarfile
import tomllib
import zipfile
from pathlib import Path

import httpx
import pytest

from tests.serving import wait_for

ROOT = Path(__file__).parents[1]
UV = Path(sys.executable).with_name("uv")
STATIC = "hotfire/web/static/"
VERSION = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
WHEEL, SDIST = (ROOT / f"dist/hotfire-{VERSION}{end}" for end in ("-py3-none-any.whl", ".tar.gz"))


def run(*command, **options):
    # Without the suite's guard, since an installer needs its registry.
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    subprocess.run(list(map(str, command)), check=True, env=env, **options)


@pytest.fixture(scope="module")
def files():
    with zipfile.ZipFile(WHEEL) as wheel:
        return {name: wheel.read(name) for name in wheel.namelist()}


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    """Starts the wheel's `hotfire`: away from the checkout, with no Node, extra or development package."""
    home = tmp_path_factory.mktemp("home")
    run(UV, "venv", "--python", sys.executable, home / "venv")
    locked = home / "locked.txt"
    run(
        UV, "export", "-q", "--locked", "--no-dev", "--no-emit-project", "--no-hashes", "-o", locked, cwd=ROOT
    )
    run(UV, "pip", "install", "--python", home / "venv", "--compile-bytecode", "--constraint", locked, WHEEL)
    assert not [path for name in ("s3fs", "dask", "pytest") for path in home.glob(f"venv/lib/*/*/{name}")]
    env = {name: os.environ[name] for name in ("PYTHONPATH", "HOTFIRE_TEST_ESCAPES")}  # the guard's
    env |= {"HOME": str(home), "PATH": str(home / "venv/bin")}
    pipes = {
        "stdin": subprocess.DEVNULL,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.STDOUT,
        "text": True,
    }
    return lambda *arguments: subprocess.Popen(["hotfire", *arguments], cwd=home, env=env, **pipes)


def finish(process):
    output = process.communicate(timeout=120)[0]
    return process.returncode, output


@contextlib.contextmanager
def demo(start):
    with start("demo", "--port", "0") as server:
        try:
            link = next(line.split()[1] for line in server.stdout if line.startswith("Console:"))
            with httpx.Client(base_url=link.partition("/signin")[0], trust_env=False, timeout=30) as client:
                client.get(link)
                yield client
        finally:
            server.send_signal(signal.SIGTERM)
            code, output = finish(server)
    assert (code, "Traceback" in output) == (0, False), output


def test_the_demo_serves_its_console_fires_and_reports(start, files):
    assets = {name.removeprefix(STATIC): files[name] for name in files if name.startswith(f"{STATIC}assets/")}
    assert all(any(kind in name for name in assets) for kind in (".woff2", "elk-worker"))
    with demo(start) as client:
        assert client.get("/").content == files[f"{STATIC}index.html"]
        assert [name for name, content in assets.items() if client.get(name).content != content] == []
        client.post("/api/sim/play", json={"scenario": "nominal"}).raise_for_status()
        wait_for(lambda: client.get("/api/sim").json()["playback"]["outcome"] != "playing", 240)
        playback = client.get("/api/sim").json()["playback"]
        assert playback["outcome"] == "passed", playback
    run_id = re.search(r"[\d-]+-sim", finish(start("runs"))[1])[0]
    for command in (
        ["report", run_id],
        ["export", run_id, "-o", "run.csv"],
        ["sql", "SELECT max(time) FROM samples"],
    ):
        code, output = finish(start(*command))
        assert code == 0, output


def test_every_command_loads_and_the_archive_says_what_it_needs(start):
    assert finish(start("--version")) == (0, f"hotfire {VERSION}\n")
    assert finish(start("--help"))[0] == 0
    for command in (["runs", "--data", "s3://runs"], ["archive", "reports", "--into", "reports"]):
        code, output = finish(start(*command))
        assert (code, "[archive]" in output, "Traceback" in output) == (1, True, False), output


def test_it_carries_the_licences_of_what_it_bundles(files):
    notices = files[f"{STATIC}assets/licenses.md"].decode()
    bundled = json.loads((ROOT / "console/package.json").read_text())["dependencies"]
    assert [name for name in bundled if f"\n## {name} - " not in notices] == []
    assert all(words in notices for words in ("Eclipse Public License", "SIL Open Font License"))
    assert files[f"hotfire-{VERSION}.dist-info/licenses/LICENSE"] == (ROOT / "LICENSE").read_bytes()


def test_pip_installs_the_same_files_from_a_git_url(files, tmp_path):
    """The repository is made of the sdist, so that it has what is not committed yet."""
    with tarfile.open(SDIST) as sdist:
        sdist.extractall(tmp_path, filter="data")
    source, target = tmp_path / f"hotfire-{VERSION}", tmp_path / "target"
    git = ["git", "-C", source, "-c", "user.name=check", "-c", "user.email=check@localhost"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-q", "--no-gpg-sign", "-m", "Check"]):
        run(*git, *arguments)
    run(
        UV,
        "tool",
        "run",
        "pip",
        "install",
        "--no-deps",
        "--no-compile",
        "--target",
        target,
        f"git+{source.as_uri()}",
    )
    installed = {
        str(path.relative_to(target)): path for path in target.glob("hotfire/**/*") if path.is_file()
    }
    assert set(installed) == {name for name in files if name.startswith("hotfire/")}
    assert [name for name, path in installed.items() if path.read_bytes() != files[name]] == []

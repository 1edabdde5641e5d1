import os
import runpy
import signal
from pathlib import Path

import psutil
import pytest
from hypothesis import settings

from tests.archive.s3 import s3_server
from tests.serving import Reused, Server
from tests.stands.example import write_example
from tests.web.clients import wait_until_operable

pytest_plugins = ["tests.lanes"]

GUARD = Path(__file__).parent / "guard"
SHARED = Path(__file__).parents[2] / "shared"

# Under nohup or a script's &, servers would inherit its deafness. A handler is not passed on.
for number in (signal.SIGHUP, signal.SIGINT):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def escapes(tmp_path_factory):
    """The file in which the guard notes each attempt to leave loopback."""
    log = tmp_path_factory.mktemp("guard") / "escapes"
    log.touch()
    os.environ["HOTFIRE_TEST_ESCAPES"] = str(log)
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(GUARD), os.environ.get("PYTHONPATH")]))
    runpy.run_path(str(GUARD / "sitecustomize.py"))
    return log


@pytest.fixture(scope="session", autouse=True)
def no_process_is_left(escapes):
    yield
    assert [child.cmdline() for child in psutil.Process().children() if child.status() != "zombie"] == []


@pytest.fixture(autouse=True)
def nothing_leaves_loopback(escapes):
    yield
    attempts = escapes.read_text()
    escapes.write_text("")
    assert attempts == ""


@pytest.fixture(scope="session")
def shared():
    """Cal STAR's files and the Diablo stack's packet bytes, which are not part of this repository."""
    if not SHARED.is_dir():
        pytest.skip("../shared, with Cal STAR's files, is absent")
    return SHARED


@pytest.fixture(scope="session")
def plain_example(tmp_path_factory):
    """The example's folder without its camera, for tests that change nothing in it."""
    return write_example(tmp_path_factory.mktemp("plain") / "example")


@pytest.fixture(scope="module")
def reused(plain_example, tmp_path_factory):
    with Reused(lambda: Server(plain_example, tmp_path_factory.mktemp("data"))) as reused:
        yield reused


@pytest.fixture
def unstarted(reused):
    """The plain example, which a file's tests share until one of them enters a state."""
    server = reused.unstarted()
    wait_until_operable(server)
    return server


@pytest.fixture(scope="session")
def moto(tmp_path_factory, no_process_is_left):
    with s3_server(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture(scope="module")
def s3(moto):
    """The server. Until the file ends, its settings are in this process's environment and its children's."""
    with pytest.MonkeyPatch.context() as patch:
        for name, value in moto.env.items():
            patch.setenv(name, value)
        for name in ("AWS_PROFILE", "AWS_SESSION_TOKEN"):
            patch.delenv(name, raising=False)
        moto.fault()
        yield moto


@pytest.fixture
def bucket(s3):
    """The URL of a new bucket, on a server with no fault and no requests counted."""
    s3.fault()
    url = s3.bucket()
    s3.requests()
    return url

import pytest

from tests.archive.copies import Kept
from tests.archive.s3 import s3_server


@pytest.fixture(scope="session")
def s3(tmp_path_factory, no_process_is_left):
    """The server. Its settings are in this process's environment, and so in its children's."""
    with s3_server(tmp_path_factory.mktemp("s3")) as server, pytest.MonkeyPatch.context() as patch:
        for name, value in server.env.items():
            patch.setenv(name, value)
        for name in ("AWS_PROFILE", "AWS_SESSION_TOKEN"):
            patch.delenv(name, raising=False)
        yield server


@pytest.fixture
def bucket(s3):
    """The URL of a new bucket, on a server with no fault and no requests counted."""
    s3.fault()
    url = s3.bucket()
    s3.requests()
    return url


@pytest.fixture(params=["folder", "s3"])
def kept(request, tmp_path):
    if request.param == "folder":
        return Kept(str(tmp_path / "usb"))
    return Kept(request.getfixturevalue("bucket") + "/season 1", request.getfixturevalue("s3"))


@pytest.fixture
def usb(tmp_path):
    return Kept(str(tmp_path / "usb"))


@pytest.fixture
def a(tmp_path):
    return tmp_path / "a"


@pytest.fixture
def b(tmp_path):
    return tmp_path / "b"


@pytest.fixture(autouse=True)
def no_stand_is_seen(monkeypatch):
    """Another test's stand would hold back what this process runs without the command line."""
    monkeypatch.setattr("hotfire.services.burning.running_beside", lambda _: [])

import pytest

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


@pytest.fixture(autouse=True)
def no_stand_is_seen(monkeypatch):
    """Another test's stand would hold this process back, and lower its priority for good."""
    monkeypatch.setattr("hotfire.services.burning.running_beside", lambda _: [])

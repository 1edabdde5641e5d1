import pytest

from tests.archive.copies import Kept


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

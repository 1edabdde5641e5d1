import pytest


@pytest.fixture(autouse=True)
def alone(tmp_path, monkeypatch):
    """With a cache of its own, and not held back by another test's stand."""
    monkeypatch.setattr("hotfire.services.burning.running_beside", lambda _: [])
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "user-cache"))

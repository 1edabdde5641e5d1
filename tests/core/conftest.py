import pytest

from tests.core.rig import Rig
from tests.stands.small import load, write_small


@pytest.fixture
def build(tmp_path):
    """A rig on a variation of the small stand."""
    return lambda extra="", edits=(), **options: Rig(load(write_small(tmp_path, extra, edits)), **options)


@pytest.fixture
def rig(build):
    return build()

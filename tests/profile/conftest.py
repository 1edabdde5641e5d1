import pytest

from tests.profile.bench import Bench


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)

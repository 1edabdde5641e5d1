import shutil

import pytest

from tests.archive.conftest import no_stand_is_seen  # noqa: F401
from tests.batch.season import Day, write_store


@pytest.fixture(scope="session")
def season(tmp_path_factory):
    """Three runs on three days, and a store that corrects them. It is shared, so change only `data`."""
    folder = tmp_path_factory.mktemp("season")
    for day in range(3):
        Day(seed=day).save(folder, day)
    write_store(folder / "calibration")
    return folder


@pytest.fixture
def data(season, tmp_path):
    return shutil.copytree(season, tmp_path / "data")


@pytest.fixture(scope="session")
def ids(season):
    return sorted((run.name for run in (season / "runs").iterdir()), reverse=True)

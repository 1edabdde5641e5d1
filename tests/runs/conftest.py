import shutil

import pytest

from hotfire.runs.sealing import seal
from tests.runs import troubled
from tests.runs.bench import record_run


@pytest.fixture(scope="session")
def journal():
    return troubled.records()


@pytest.fixture(scope="session")
def sealed(journal, tmp_path_factory):
    """The troubled run. It is shared, so change only a `copy`."""
    run = record_run(tmp_path_factory.mktemp("sealed"), journal)
    seal(run)
    return run


@pytest.fixture(scope="session")
def expected(sealed, journal):
    return troubled.decoded(sealed, journal)


@pytest.fixture
def copy(sealed, tmp_path):
    return shutil.copytree(sealed, tmp_path / "runs" / sealed.name)

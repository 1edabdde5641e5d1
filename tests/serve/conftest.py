import contextlib

import pytest

from tests.fake_boards import FakeBoards
from tests.serving import Server
from tests.stands.small import redline

LONG_BURN = [("duration_ms = 2000\nextended_ms = 3000", "duration_ms = 60000\nextended_ms = 60000")]


@pytest.fixture
def boards(tmp_path):
    """The small stand, with a redline and a burn that outlasts any test."""
    with FakeBoards(tmp_path / "profile", redline(above=650), LONG_BURN) as boards:
        yield boards.start()


@pytest.fixture
def serve(tmp_path):
    """Starts servers that end with the test."""
    with contextlib.ExitStack() as stack:

        def start(folder, sim=False, **options):
            return stack.enter_context(Server(folder, tmp_path / "data", sim, **options))

        yield start


@pytest.fixture
def server(boards, serve):
    server = serve(boards.folder)
    server.wait_until_ready()
    return server

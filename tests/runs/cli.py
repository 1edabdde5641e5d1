from unittest.mock import patch

from typer.testing import CliRunner

from hotfire.cli.main import build_app


def hotfire(*arguments):
    """In this process, which is that of every later test, so its priority must stay as it is.

    It is blind to other tests' stands, which would hold it back.
    """
    with patch("hotfire.services.burning.running_beside", lambda _: []), patch("os.nice"):
        return CliRunner().invoke(build_app(arguments[:1]), [*map(str, arguments)], catch_exceptions=False)

from unittest.mock import patch

from typer.testing import CliRunner

from hotfire.cli.main import build_app


def hotfire(*arguments):
    """Blind to other tests' stands, which would hold this process back and lower its priority for good."""
    with patch("hotfire.services.burning.running_beside", lambda _: []):
        return CliRunner().invoke(build_app(arguments[:1]), [*map(str, arguments)], catch_exceptions=False)

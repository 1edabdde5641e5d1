from typer.testing import CliRunner

from hotfire.cli.main import build_app


def hotfire(*arguments):
    return CliRunner().invoke(build_app(arguments[:1]), [*map(str, arguments)], catch_exceptions=False)

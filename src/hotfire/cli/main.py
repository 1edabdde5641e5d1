"""The `hotfire` command. Each name below is a module beside this one, with a function `command`
or, if it has commands of its own, a Typer `app`.
"""

import sys
from collections.abc import Iterable
from importlib import import_module
from keyword import iskeyword
from typing import Annotated

import typer

COMMANDS = (
    "demo",
    "init",
    "check",
    "serve",
    "abort",
    "sim",
    "rehearse",
    "calibration",
    "flash",
    "user",
    "lut",
    "view",
    "runs",
    "report",
    "export",
    "sql",
    "import",
    "replay",
    "archive",
    "deploy",
    "doctor",
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version  # slow to import, and `hotfire abort` comes this way

        typer.echo(f"hotfire {version('hotfire')}")
        raise typer.Exit


def _options(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Run a liquid rocket test stand."""


def build_app(names: Iterable[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_options)
    for name in names:
        module = import_module(f"hotfire.cli.{name}_" if iskeyword(name) else f"hotfire.cli.{name}")
        if hasattr(module, "app"):
            app.add_typer(module.app, name=name)
        else:
            app.command(name)(module.command)
    return app


def main() -> None:
    # Only the command that is asked for is imported, so that `hotfire abort` starts at once.
    app = build_app([name for name in sys.argv[1:2] if name in COMMANDS] or COMMANDS)
    try:
        app(prog_name="hotfire")
    except PermissionError as error:  # even asking whether a file exists may raise it
        sys.exit(f"error: {error}")

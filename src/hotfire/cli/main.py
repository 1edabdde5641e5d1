"""The `hotfire` command. Each name below is a module beside this one, with a function `command`."""

import sys
from collections.abc import Iterable
from importlib import import_module

import typer

COMMANDS = ("demo", "init", "check", "serve", "abort", "sim", "rehearse", "replay", "runs", "export")


def build_app(names: Iterable[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback(help="Run a liquid rocket test stand.")(lambda: None)
    for name in names:
        app.command(name)(import_module(f"hotfire.cli.{name}").command)
    return app


def main() -> None:
    # Only the command that is asked for is imported, so that `hotfire abort` starts at once.
    build_app([name for name in sys.argv[1:2] if name in COMMANDS] or COMMANDS)(prog_name="hotfire")

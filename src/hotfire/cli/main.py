"""The `hotfire` command. Each name below is a module beside this one, with a function `command`
or, if it has commands of its own, a Typer `app`.
"""

import sys
from collections.abc import Iterable
from importlib import import_module
from keyword import iskeyword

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
)


def build_app(names: Iterable[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback(help="Run a liquid rocket test stand.")(lambda: None)
    for name in names:
        module = import_module(f"hotfire.cli.{name}_" if iskeyword(name) else f"hotfire.cli.{name}")
        if hasattr(module, "app"):
            app.add_typer(module.app, name=name)
        else:
            app.command(name)(module.command)
    return app


def main() -> None:
    # Only the command that is asked for is imported, so that `hotfire abort` starts at once.
    build_app([name for name in sys.argv[1:2] if name in COMMANDS] or COMMANDS)(prog_name="hotfire")

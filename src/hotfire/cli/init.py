"""`hotfire init`: a copy of the example profile."""

import shlex
import shutil
from pathlib import Path
from typing import Annotated

import typer

from hotfire.cli.common import fail
from hotfire.sim.example import EXAMPLE


def command(folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")]) -> None:
    """Copy the example profile, as a start for your own."""
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            fail(f"{folder} already exists and is not an empty folder; choose another name")
        # File by file, so that the copy does not inherit a read-only installation's permissions.
        for source in filter(Path.is_file, EXAMPLE.rglob("*")):
            copy = folder / source.relative_to(EXAMPLE)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
    except OSError as error:
        fail(f"cannot write to {folder}: {error.strerror}")
    name = shlex.quote(str(folder))
    typer.echo(f"Copied the example stand to {folder}. Next:")
    typer.echo(f"  hotfire check {name}\n  hotfire rehearse {name} nominal\n  hotfire serve {name} --sim")

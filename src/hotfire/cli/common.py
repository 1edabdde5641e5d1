"""Arguments and error reporting that the commands share."""

from pathlib import Path
from typing import Annotated, NoReturn

import platformdirs
import typer

DEFAULT_DATA = platformdirs.user_data_path("hotfire")

DataOption = Annotated[Path, typer.Option("--data", metavar="DIR", help="The folder that holds the runs.")]
ProfileArgument = Annotated[Path, typer.Argument(metavar="PROFILE", help="A profile folder.")]
RunArgument = Annotated[str, typer.Argument(metavar="RUN", help="A run's folder or id.")]


def fail(message: str) -> NoReturn:
    typer.echo(f"error: {message}", err=True)
    raise typer.Exit(1)

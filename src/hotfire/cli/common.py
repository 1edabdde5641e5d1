"""Arguments and error reporting that the commands share."""

from pathlib import Path
from typing import Annotated, Any, NoReturn

import platformdirs
import typer

from hotfire.runs.location import AnyPath, ArchiveError, data_folder, is_url

DEFAULT_DATA = platformdirs.user_data_path("hotfire")


def local_folder(text: str | AnyPath) -> Path:
    if is_url(text):
        fail("--data is a URL, and this command needs a folder; `hotfire archive pull` copies runs to one")
    return Path(str(text))


def _any_folder(text: str | Path) -> AnyPath:
    try:
        return data_folder(text)
    except ArchiveError as error:
        fail(str(error))


DataOption = Annotated[
    Path, typer.Option("--data", metavar="DIR", parser=local_folder, help="The folder that holds the runs.")
]
# For commands that only read runs. It gives an AnyPath, but Typer takes no union.
ReadDataOption = Annotated[
    Any,
    typer.Option(
        "--data",
        metavar="DIR",
        parser=_any_folder,
        help="The folder that holds the runs, or s3://BUCKET/PREFIX.",
    ),
]
ProfileArgument = Annotated[Path, typer.Argument(metavar="PROFILE", help="A profile folder.")]
RunArgument = Annotated[str, typer.Argument(metavar="RUN", help="A run's folder, URL or id.")]


def fail(message: str) -> NoReturn:
    typer.echo(f"error: {message}", err=True)
    raise typer.Exit(1)

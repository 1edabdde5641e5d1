"""Arguments and error reporting that the commands share."""

import getpass
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, NoReturn

import platformdirs
import typer

from hotfire.profile.findings import printable
from hotfire.runs.location import AnyPath, ArchiveError, data_folder, is_url

DEFAULT_DATA = platformdirs.user_data_path("hotfire")


def local_folder(text: str | AnyPath) -> Path:
    if is_url(text):
        fail("--data is a URL, and this command needs a folder; `hotfire archive pull` copies runs to one")
    return Path(str(text))


def _any_folder(text: str | Path) -> AnyPath:
    with failing_on(ArchiveError):
        return data_folder(text)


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


def fail(*lines: str) -> NoReturn:
    typer.echo("error: " + "\n".join(map(printable, lines)), err=True)
    raise typer.Exit(1)


@contextmanager
def failing_on(*kinds: type[Exception]) -> Iterator[None]:
    """For errors whose text is written for the user."""
    try:
        yield
    except kinds as error:
        fail(str(error))


@contextmanager
def ending_tidily() -> Iterator[None]:
    """SIGTERM then unwinds as Ctrl-C does, so that what is half written is removed."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def terminal_sender() -> str:
    """Who the event log says has asked."""
    try:
        name = getpass.getuser()
    except (KeyError, OSError):  # an id with no name, as in a container
        name = f"user {os.getuid()}"
    return f"{name} at a terminal"

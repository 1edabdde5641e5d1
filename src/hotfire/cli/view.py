import secrets
import socket
from pathlib import Path
from typing import Annotated

import typer

from hotfire.cli.common import DEFAULT_DATA, ReadDataOption, fail, failing_on
from hotfire.cli.greeting import address_of, sign_in_link
from hotfire.cli.tls import CertificateOption, KeyOption, tls_files
from hotfire.runs.finding import list_runs
from hotfire.runs.location import AnyPath, ArchiveError, ArchivePath
from hotfire.services.board_link import LOOPBACK


def command(
    data: ReadDataOption = DEFAULT_DATA,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Where the viewer listens.")] = LOOPBACK,
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, envvar="PORT", help="Its port; 0 picks a free one.")
    ] = 8000,
    public: Annotated[
        bool, typer.Option("--public", help="No sign-in: anyone may read runs and change their descriptions.")
    ] = False,
    certificate: CertificateOption = None,
    key: KeyOption = None,
) -> None:
    """Serve the run viewer, without a stand."""
    from hotfire.web.identity import People  # here, so that `hotfire --help` loads no web framework
    from hotfire.web.viewer.alone import serve
    from hotfire.web.viewer.service import elodin_folder

    _check(data)
    is_local = isinstance(data, Path)
    accounts = data if is_local else DEFAULT_DATA
    tls = tls_files(certificate, key)
    try:
        listener = socket.create_server((host, port), backlog=128)
    except OSError as error:
        fail(f"cannot serve the viewer on {host}:{port}: {error.strerror}; see --host and --port")
    token = None if public else secrets.token_urlsafe(24)
    address = address_of(host, listener.getsockname()[1], tls)
    shown = f"Runs:         {data.absolute() / 'runs'}\nElodin runs:  {elodin_folder()}"
    typer.echo(
        f"{shown if is_local else f'Archive:      {data} (read-only)'}\n"
        f"Viewer:       {sign_in_link(address, accounts, token) if token else f'{address}/ (public)'}"
    )
    serve(data, People(accounts, token) if token else None, tls, listener)


def _check(data: AnyPath) -> None:
    if isinstance(data, ArchivePath):
        with failing_on(ArchiveError):
            list_runs(data)
    elif data.exists() and not data.is_dir():
        fail(f"{data} is not a folder")
    elif (data / "run.json").exists():
        fail(f"{data} is one run; --data takes the folder that holds runs/")

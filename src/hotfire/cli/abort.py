import ctypes
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from hotfire.cli.common import DEFAULT_DATA, fail, terminal_sender
from hotfire.journal.commands import Abort
from hotfire.services.core_link import CoreLink
from hotfire.services.running import is_running, other_accounts_beside, running_as_anyone, running_beside
from hotfire.services.runtime import Runtime


def command(
    data: Annotated[
        Path | None,
        typer.Option(metavar="DIR", readable=False, help="Only the stand that has this data folder."),
    ] = None,
) -> None:
    """Abort every stand that you are running on this computer; as root, anyone's. It needs only the core."""
    runtime = Runtime.of(data or DEFAULT_DATA)
    if _reaches_everyone():
        stands = running_as_anyone(runtime, same_data=data is not None)
    else:
        stands = list(filter(is_running, [runtime])) if data else running_beside(runtime)
    if not stands:
        whose = "on this computer" if _reaches_everyone() else "as this user"
        where = f"with the data folder {data}" if data else whose
        fail(f"NOT ABORTED: no stand is running {where}", *_elsewhere(runtime))
    abort = partial(_abort, terminal_sender())
    with ThreadPoolExecutor(len(stands)) as pool:  # so that a silent core holds up no other
        problems = [problem for problem in pool.map(abort, stands) if problem]
    for line in [] if data else _elsewhere(runtime):
        typer.echo(line, err=True)
    if problems:
        fail(*problems)


def _reaches_everyone() -> bool:
    return sys.platform == "linux" and os.geteuid() == 0


def _elsewhere(runtime: Runtime) -> list[str]:
    names = [] if _reaches_everyone() else other_accounts_beside(runtime)
    return [f"A stand may be running as {name}. To abort it: sudo hotfire abort" for name in names]


def _use_files_as_owner(folder: Path) -> None:
    """In this thread alone. The core can answer only a socket of its own account, and open only its slots."""
    owner, libc = folder.lstat(), ctypes.CDLL(None)
    libc.setfsgid(owner.st_gid)
    libc.setfsuid(owner.st_uid)


def _abort(sender: str, runtime: Runtime) -> str | None:
    """Returns what went wrong, if anything."""
    if _reaches_everyone():
        _use_files_as_owner(runtime.folder)
    with CoreLink(runtime, wait_ms=5000) as link:
        answer = link.ask(sender, Abort())
    name, status = runtime.launch().profile.name, runtime.status()
    if answer.outcome == "unknown":
        return f"{name}: the core has not answered; the abort stays queued, and runs as soon as the core does"
    if answer.outcome == "refused":
        return f"{name}: NOT ABORTED: {answer.reason}"
    typer.echo(f"Aborted: {name} is in {status.state if status else 'its abort state'}.")
    return f"{name}: {answer.reason}" if answer.reason else None

import getpass
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated

import typer

from hotfire.cli.common import DEFAULT_DATA, fail
from hotfire.journal.commands import Abort
from hotfire.services.core_link import CoreLink
from hotfire.services.running import is_running, other_accounts_beside, running_beside
from hotfire.services.runtime import Runtime


def command(
    data: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Only the stand that has this data folder.")
    ] = None,
) -> None:
    """Abort every stand that you are running on this computer. It needs only the core, not the console."""
    runtime = Runtime.of(data or DEFAULT_DATA)
    stands = list(filter(is_running, [runtime])) if data else running_beside(runtime)
    if not stands:
        where = f"with the data folder {data}" if data else "as this user"
        fail("\n".join([f"NOT ABORTED: no stand is running {where}", *_elsewhere(runtime)]))
    with ThreadPoolExecutor(len(stands)) as pool:  # so that a silent core holds up no other
        problems = [problem for problem in pool.map(_abort, stands) if problem]
    for line in [] if data else _elsewhere(runtime):
        typer.echo(line, err=True)
    if problems:
        fail("\n".join(problems))


def _elsewhere(runtime: Runtime) -> list[str]:
    return [
        f"A stand may be running as {name}. To abort it: sudo -u {name} hotfire abort"
        for name in other_accounts_beside(runtime)
    ]


def _abort(runtime: Runtime) -> str | None:
    """Returns what went wrong, if anything."""
    with CoreLink(runtime, wait_ms=5000) as link:
        answer = link.ask(f"{getpass.getuser()} at a terminal", Abort())
    name, status = runtime.launch().profile.name, runtime.status()
    if answer.outcome == "unknown":
        return f"{name}: the core has not answered; the abort stays queued, and runs as soon as the core does"
    if answer.outcome == "refused":
        return f"{name}: NOT ABORTED: {answer.reason}"
    typer.echo(f"Aborted: {name} is in {status.state if status else 'its abort state'}.")
    return f"{name}: {answer.reason}" if answer.reason else None

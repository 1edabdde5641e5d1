import getpass

import typer

from hotfire.cli.common import DEFAULT_DATA, DataOption, fail
from hotfire.journal.commands import Abort
from hotfire.services.core_link import CoreLink
from hotfire.services.runtime import Runtime


def command(data: DataOption = DEFAULT_DATA) -> None:
    """Abort the running stand. It needs only the core, not the console."""
    runtime = Runtime.of(data)
    if not runtime.aborts_socket.exists():
        fail(f"NOT ABORTED: no stand is running with the data folder {data}")
    with CoreLink(runtime, wait_ms=5000) as link:
        answer = link.ask(f"{getpass.getuser()} at a terminal", Abort())
    if answer.outcome == "unknown":
        fail("the core has not answered; the abort stays queued, and runs as soon as the core does")
    if answer.outcome == "refused":
        fail(f"NOT ABORTED: {answer.reason}")
    status = runtime.status()
    typer.echo(f"Aborted: the stand is in {status.state}." if status else "Aborted.")
    if answer.reason:
        fail(answer.reason)

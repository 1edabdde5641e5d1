from typing import Annotated

import typer

from hotfire.calibration.store import Store
from hotfire.cli.check import load_or_fail
from hotfire.cli.common import DEFAULT_DATA, DataOption, ProfileArgument, fail, failing_on
from hotfire.cli.greeting import greeting
from hotfire.cli.tls import CertificateOption, KeyOption, tls_files
from hotfire.editor.files import EditError, finish_commit
from hotfire.services.board_link import LOOPBACK
from hotfire.services.launch import prepare
from hotfire.services.notify import Notifier, keep_watchdog_from_children
from hotfire.services.runtime import StartError
from hotfire.services.supervisor import Supervisor
from hotfire.services.terminal import Terminal, hold_signals

CONSOLE_PORT = 3000

HostOption = Annotated[str, typer.Option(metavar="ADDRESS", help="Where the console listens.")]
PortOption = Annotated[
    int, typer.Option(metavar="N", min=0, max=65535, help="The console's port; 0 picks a free one.")
]


def command(
    folder: ProfileArgument,
    sim: Annotated[bool, typer.Option("--sim", help="Use simulated boards, on loopback only.")] = False,
    data: DataOption = DEFAULT_DATA,
    host: HostOption = LOOPBACK,
    port: PortOption = CONSOLE_PORT,
    certificate: CertificateOption = None,
    key: KeyOption = None,
) -> None:
    """Run a stand: record it, sequence its valves and serve its console."""
    notifier = Notifier()
    try:
        finish_commit(folder)
    except (OSError, EditError) as error:
        fail(f"{folder} was left half replaced by the profile editor, and that cannot be finished: {error}")
    loaded, profile = load_or_fail(folder, Store.of(data, sim))
    with failing_on(StartError):
        server = prepare(
            loaded, profile, folder, data, sim, host, port, tls_files(certificate, key), typer.echo
        )
    hold_signals()
    keep_watchdog_from_children()
    terminal = Terminal()
    supervisor = Supervisor(server, terminal, notifier)
    doubt = supervisor.run(greeting(server))
    terminal.say(f"Stopped. The run is in {supervisor.server.launch.run}")
    terminal.close()
    if doubt:
        fail(f"THE STAND MAY NOT BE SAFE: its abort may not have reached the valves, since {doubt}")

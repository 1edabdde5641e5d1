from typing import Annotated

import typer

from hotfire.calibration.store import Store
from hotfire.cli.check import load_or_fail
from hotfire.cli.common import DEFAULT_DATA, DataOption, ProfileArgument, fail
from hotfire.services.board_link import LOOPBACK
from hotfire.services.launch import Server, prepare
from hotfire.services.runtime import StartError
from hotfire.services.supervisor import Supervisor
from hotfire.services.terminal import Terminal, hold_signals

HostOption = Annotated[str, typer.Option(metavar="ADDRESS", help="Where the console listens.")]
PortOption = Annotated[
    int, typer.Option(metavar="N", min=0, max=65535, help="The console's port; 0 picks a free one.")
]


def command(
    folder: ProfileArgument,
    sim: Annotated[bool, typer.Option("--sim", help="Use simulated boards, on loopback only.")] = False,
    data: DataOption = DEFAULT_DATA,
    host: HostOption = LOOPBACK,
    port: PortOption = 3000,
) -> None:
    """Run a stand: record it, sequence its valves and serve its console."""
    loaded, profile = load_or_fail(folder, Store.of(data, sim))
    try:
        server = prepare(profile, loaded.files, data, sim, host, port, typer.echo)
    except StartError as error:
        fail(str(error))
    hold_signals()
    terminal = Terminal()
    doubt = Supervisor(server, terminal).run(_greeting(server))
    terminal.say(f"Stopped. The run is in {server.launch.run}")
    terminal.close()
    if doubt:
        fail(f"THE STAND MAY NOT BE SAFE: its abort may not have reached the valves, since {doubt}")


def _greeting(server: Server) -> str:
    launch = server.launch
    host, port = server.sockets.web.getsockname()
    command_host, command_port = server.sockets.command_port.getsockname()
    wanted_port = launch.profile.network.command_port
    taken = "" if command_port == wanted_port else f" (another program has {wanted_port})"
    simulated = ", SIMULATED" if launch.simulated else ""
    return (
        f"Stand:         {launch.profile.name} ({launch.profile.digest[:8]}){simulated}\n"
        f"Recording to:  {launch.run}\n"
        f"Command port:  {command_host}:{command_port}{taken}\n"
        f"Console:       http://{LOOPBACK if host == '0.0.0.0' else host}:{port}/signin?token={launch.token}"
    )

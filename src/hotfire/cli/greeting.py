"""What `hotfire serve` prints once it is ready."""

from hotfire.services.board_link import LOOPBACK
from hotfire.services.launch import Server


def greeting(server: Server) -> str:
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
